"""From one checkpoint's arrays to a Network, with a record of each choice made."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning, InputError
from phasediag.model.network import Network
from phasediag.model.units import UNITS as KINDS
from phasediag.model.units import unit_names
from phasediag.reading.opening import DamagedError
from phasediag.runtime.numbers import number
from phasediag.weights import layout
from phasediag.weights.energy import Layer, to_network
from phasediag.weights.entry import Entry
from phasediag.weights.given import Given
from phasediag.weights.layout import Choice
from phasediag.weights.leftovers import left_out, warn_of_leftovers
from phasediag.weights.libraries import Library, library_of
from phasediag.weights.marks import find_units, refuse_other_machines
from phasediag.weights.scales import Term, apply_terms, find_terms, role_by_name
from phasediag.weights.units import described, layer_kinds, spelled

Conventions = dict[str, Choice]

_LIKE_TEMPERATURE = ("t", "temp", "temperature", "beta", "inverse_temperature")


def interpret(entries: Network | Sequence[Entry], given: Given) -> tuple[Network, Conventions]:
    """The network that the arrays describe, and the conventions by which they were read.

    Bernoulli units become spins, and continuous ones are divided by their σ. For the visible
    layer, that σ is the convention "visible_scale".
    """
    if isinstance(entries, Network):
        return _own_network(entries, given)
    library, weights, others = _parts(entries, given)
    rows = Choice(given.rows, "given") if given.rows else layout.find_rows(weights, others, library)
    matrices, inside = _matrices(weights, str(rows.value), given.biases_inside)
    widths = [len(bias) for bias in inside]
    vectors = _named_biases(others, len(widths), given)
    others = [entry for entry in others if [entry] not in vectors]
    units = find_units(weights, others, library, given)
    kinds = layer_kinds(str(units.value), len(widths))
    terms = find_terms(others, widths, units, library, given)
    others = [entry for entry in others if all(entry is not term.entry for term in terms)]

    origin = "given"
    if given.biases is None and not given.biases_inside:
        candidates = [entry for entry in others if not role_by_name(entry)]
        vectors, origin = layout.find_biases(weights, candidates, widths, library)
    layers = [
        Layer(kind, sum((layout.unit_values(e, len(bias), "biases") for e in found), bias))
        for kind, found, bias in zip(kinds, vectors, inside, strict=True)
    ]
    layers, energy = apply_terms(layers, terms, library, given)
    unused = [entry for entry in others if not any(entry in found for found in vectors)]
    unused = [entry for entry in unused if not (entry.axes and entry.is_text())]
    unbiased = [i for i, found in enumerate(vectors) if not found and not given.biases_inside]
    warn_of_leftovers(unused, layers, unbiased, library, given)
    temperature = _temperature(others, given)

    bias_names = [[entry.name for entry in found] for found in vectors]
    where = given.biases_inside and f"the {given.biases_inside} row and column"
    conventions = {
        "library": library and Choice(library.name, "layout"),
        "units": units,
        "rows": rows,
        "temperature": temperature,
        "weights": Choice([e.name for e in weights], "given" if given.weights else "file"),
        "biases": Choice(where or bias_names, origin),
        "scales": _listed([t for t in terms if t.role != "offset"], given.scales),
        "offsets": _listed([t for t in terms if t.role == "offset"], given.offsets),
        "energy": energy,
        "visible_scale": _visible_scale(layers[0]),
        "left_out": Choice(left_out(unused, library), "file"),
    }
    network = to_network(matrices, layers, number("temperature", temperature.value, 0))
    return network, {name: c for name, c in conventions.items() if c and c.value != []}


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


def _parts(
    entries: Sequence[Entry], given: Given
) -> tuple[Library | None, list[Entry], list[Entry]]:
    """The library that wrote the machine, the matrices of its bonds, and the other entries."""
    if library := library_of(entries):
        entries = library.arranged(entries)
    weights = _weights(entries, given)
    if library and not library.states_units and weights[0].leaf not in library.matrices:
        library = None
    others = [entry for entry in entries if entry not in weights]
    refuse_other_machines(weights, others, given)
    return library, weights, others


def _weights(entries: Sequence[Entry], given: Given) -> list[Entry]:
    weights = layout.find_weights(entries, given.weights)
    missing = [key for key in given.weights or () if not layout.find_weights(entries, [key])]
    if missing or not weights:
        wanted = f"matrix {missing[0]!r}" if missing else "matrix of weights"
        raise DamagedError(
            f"{entries[0].file!r} has no {wanted}. It holds {layout.listing(entries)}. "
            "Check the file, or name a matrix with --weights."
        )
    return weights


def _matrices(
    weights: Sequence[Entry], rows: str, biases_inside: str | None
) -> tuple[list[Array], list[Array]]:
    """Each bond's matrix, (lower unit, upper unit), and each layer's biases that lay inside."""
    matrices = [entry.numbers().reshape(layout.stored_shape(entry, rows)) for entry in weights]
    matrices = [matrix.T if rows == "upper" else matrix for matrix in matrices]
    widths = layout.chain([(len(matrix), matrix.shape[1]) for matrix in matrices])
    if widths is None:
        raise InputError(
            f"the matrices {layout.listing(weights)} are neither checkpoints of one shape nor "
            "bonds that share their layers. Give the files from the visible layer up, name the "
            "matrices with --weights, or check --rows."
        )
    if biases_inside:
        return _split_off_biases(matrices, biases_inside)
    return matrices, [np.zeros(width) for width in widths]


def _split_off_biases(matrices: Sequence[Array], where: str) -> tuple[list[Array], list[Array]]:
    """Take the biases out of matrices that hold them in their first or last row and column.

    Such a file gives each layer one more unit, which is always 1. The weights of that unit are the
    biases of the neighbouring layers.
    """
    constant, rest = (0, slice(1, None)) if where == "first" else (-1, slice(-1))
    biases = [np.zeros(len(matrices[0]) - 1)]
    for matrix in matrices:
        biases[-1] = biases[-1] + matrix[rest, constant]
        biases.append(matrix[constant, rest])
    return [matrix[rest, rest] for matrix in matrices], biases


def _named_biases(others: Sequence[Entry], layers: int, given: Given) -> list[list[Entry]]:
    keys = [None] * layers if given.biases is None else given.per_layer("biases", layers)
    return [[layout.the_one_named(others, key)] if key else [] for key in keys]


def _listed(terms: Sequence[Term], keys: Sequence[str | None] | None) -> Choice:
    names = [f"{term.entry.name}, the {term.role} of layer {term.layer}" for term in terms]
    return Choice(names, "file" if keys is None else "given")


def _visible_scale(layer: Layer) -> Choice | None:
    rescaled = not layer.kind.bounded and (layer.scale != 1).any()
    return Choice(layer.scale.tolist(), "file") if rescaled else None


def _temperature(others: Sequence[Entry], given: Given) -> Choice:
    if given.temperature is not None:
        return Choice(float(given.temperature), "given")
    for entry in others:
        if not entry.axes and entry.leaf == "temperature":
            stated = entry.read().item()
            if isinstance(stated, int | float):
                return Choice(float(stated), "file")
    for entry in others:
        if not entry.axes and entry.leaf in _LIKE_TEMPERATURE and entry.read().item() != 1:
            warnings.warn(
                f"T = 1 is assumed, though the file has {entry.leaf!r}. If that sets the "
                "temperature, give it with -T.",
                AccuracyWarning,
                stacklevel=2,
            )
    return Choice(1.0, "assumed")
