"""From one checkpoint's arrays to a Network, with a record of each choice made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.network import Network
from phasediag.model.units import UNITS as KINDS
from phasediag.model.units import unit_names
from phasediag.readers.entry import Entry, listing
from phasediag.readers.weights import layout, scales, statements
from phasediag.readers.weights.energy import Layer, to_network
from phasediag.readers.weights.given import Choice, Given
from phasediag.readers.weights.leftovers import left_out, warn_of_leftovers
from phasediag.readers.weights.libraries import Library, library_of
from phasediag.readers.weights.units import described, layer_kinds, spelled
from phasediag.runtime.numbers import number

Conventions = dict[str, Choice]


def interpret(entries: Network | Sequence[Entry], given: Given) -> tuple[Network, Conventions]:
    """The network that the arrays describe, and the conventions by which they were read.

    Bernoulli units become spins, and continuous ones are divided by their σ. For the visible
    layer, that σ is the convention "visible_scale".
    """
    if isinstance(entries, Network):
        return _own_network(entries, given)
    library, flags, weights, others = _with_library(entries, given)

    def flagged(name: str, value: object, known: str = "file") -> Choice:
        return Choice(value, known if getattr(given, name) is None else "given")  # type: ignore[arg-type]

    def take(used: Sequence[Entry]) -> None:
        others[:] = [entry for entry in others if entry not in used]

    statements.refuse_other_machines(weights, others, flags)
    units = statements.find_units(weights, others, library, given)
    kinds = layer_kinds(str(units.value), len(weights) + 1)
    terms = list(scales.flagged_terms(others, kinds, flags))
    take([term.entry for term in terms])
    biases = layout.find_biases(weights, others, flags)
    take([bias.entry for bias in biases])
    rows = (
        flagged("rows", flags.rows, "layout") if flags.rows else layout.find_rows(weights, biases)
    )
    matrices, inside = _matrices(weights, str(rows.value), flags.biases_inside)
    vectors = layout.by_layer(biases, [*map(len, inside)], flags.biases is not None)
    layers = [
        Layer(kind, sum((scales.unit_values(e, len(bias), "biases") for e in found), bias))
        for kind, found, bias in zip(kinds, vectors, inside, strict=True)
    ]
    terms += scales.named_terms(others, layers, flags, units.origin)
    layers = scales.with_terms(layers, terms, flags.energy)
    if given.energy and not any(term.is_spread for term in terms):
        raise InputError(
            "--energy says how a layer's σ enters the energy, but none was found. Name it with "
            "--scales, as in --scales sigma:KEY,none, or leave out --energy."
        )
    temperature, stating = flagged("temperature", flags.temperature), list[Entry]()
    if flags.temperature is None:
        temperature, stating = statements.find_temperature(others)
    take([*stating, *(term.entry for term in terms)])

    notes = library.notes if library else {}
    unbiased = [i for i, found in enumerate(vectors) if not (found or flags.biases_inside)]
    warn_of_leftovers([e for e in others if e not in notes], weights, layers, unbiased, given)
    where = flags.biases_inside and f"the {flags.biases_inside} row and column"
    names = [[entry.name for entry in found] for found in vectors]
    guessed = "assumed" if any(bias.assumed for bias in biases) else "file"
    rescaled = any(np.any(layer.sigma != 1) for layer in layers)
    conventions = {
        "library": library and Choice(library.name, "layout"),
        "units": units,
        "rows": rows,
        "temperature": temperature,
        "weights": flagged("weights", [entry.name for entry in weights]),
        "biases": Choice(where, "given") if where else flagged("biases", names, guessed),
        "scales": flagged("scales", [_in_words(t) for t in terms if t.role != "offset"]),
        "offsets": flagged("offsets", [_in_words(t) for t in terms if t.role == "offset"]),
        "energy": flagged("energy", flags.energy, "layout") if rescaled else None,
        "visible_scale": _visible_scale(layers[0]),
        "left_out": Choice(left_out(others, notes), "file"),
    }
    network = to_network(matrices, layers, number("temperature", temperature.value, 0))
    return network, {name: c for name, c in conventions.items() if c and c.value != []}


def _with_library(
    entries: Sequence[Entry], given: Given
) -> tuple[Library | None, Given, list[Entry], list[Entry]]:
    """The library, its flags under the user's, the matrices of the bonds, and the other entries."""
    flags = given
    if library := library_of(entries, given):
        plain = {entry.key: entry for entry in library.reshaped}
        entries = [*plain.values(), *(entry for entry in entries if entry.key not in plain)]
        own = layout.matrices_named(entries, library.flags.weights)
        if given.weights is None or layout.matrices_named(entries, given.weights) == own:
            stated = {name: flag for name, flag in vars(given).items() if flag is not None}
            flags = replace(
                library.flags, **({"biases": None} if given.biases_inside else {}) | stated
            )
        else:
            library = None
    weights = layout.find_weights(entries, flags.weights)
    return library, flags, weights, [entry for entry in entries if entry not in weights]


def _own_network(network: Network, given: Given) -> tuple[Network, Conventions]:
    """A Network states all its conventions. Only its temperature can be overridden."""
    if others := [unit for unit in network.layer_units if unit.name not in KINDS]:
        raise InputError(
            f"the network has {others[0].title} units, but only those of {unit_names(basic=True)} "
            "units can be located. Solve its ensemble instead."
        )
    units = spelled(network.layer_units)
    agreeing = Given(units=given.units and units, rows=given.rows and "lower")
    if replace(given, temperature=None, format=None) != agreeing:
        raise InputError(
            f"a phasediag network states its own layout: {described(units)} units, with the lower "
            "layer in the rows. Leave out --units, --rows and the flags that name arrays."
        )
    temperature = network.temperature if given.temperature is None else given.temperature
    if not network.all_spins or temperature != network.temperature:
        layers = list(map(Layer, network.layer_units, network.biases))
        network = to_network(network.weights, layers, temperature)
    return network, {
        "units": Choice(units, "file"),
        "rows": Choice("lower", "file"),
        "temperature": Choice(temperature, "file" if given.temperature is None else "given"),
    }


def _matrices(
    weights: Sequence[Entry], rows: str, biases_inside: str | None
) -> tuple[list[Array], list[Array]]:
    """Each bond's matrix, (lower unit, upper unit), and each layer's biases that lay inside.

    A file with biases inside gives each layer one more unit, which is always 1. The weights of that
    unit are the biases of the neighbouring layers.
    """
    if (widths := layout.widths_of(weights, rows)) is None:
        raise InputError(
            f"the matrices {listing(weights)} are neither checkpoints of one shape nor bonds that "
            "share their layers. Give the files from the visible layer up, name the matrices with "
            "--weights, or check --rows."
        )
    matrices = [
        entry.numbers().reshape(n, -1) if rows == "lower" else entry.numbers().reshape(-1, n).T
        for entry, n in zip(weights, widths, strict=False)
    ]
    if not biases_inside:
        return matrices, [np.zeros(width) for width in widths]
    constant, rest = (0, slice(1, None)) if biases_inside == "first" else (-1, slice(-1))
    biases = [np.zeros(widths[0] - 1)]
    for matrix in matrices:
        biases[-1] = biases[-1] + matrix[rest, constant]
        biases.append(matrix[constant, rest])
    return [matrix[rest, rest] for matrix in matrices], biases


def _in_words(term: scales.Term) -> str:
    return f"{term.entry.name}, the {term.role} of layer {term.layer}"


def _visible_scale(layer: Layer) -> Choice | None:
    rescaled = not layer.kind.bounded and (layer.scale != 1).any()
    return Choice(layer.scale.tolist(), "file") if rescaled else None
