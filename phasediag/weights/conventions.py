"""From one checkpoint's arrays to a Network of ±1 spins, with a record of each choice made."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning, InputError
from phasediag.model.network import Network
from phasediag.model.numbers import LARGEST, number
from phasediag.reading.opening import DamagedError
from phasediag.weights import layout
from phasediag.weights.entry import Entry
from phasediag.weights.formats import parse_format
from phasediag.weights.layout import Choice
from phasediag.weights.libraries import LIBRARIES
from phasediag.weights.units import (
    UNITS,
    layer_kinds,
    parse_kinds,
    real_values,
    refuse_other_units,
    spelled,
    stated_units,
    to_spins,
)

Conventions = dict[str, Choice]

_LIKE_TEMPERATURE = ("t", "temp", "temperature", "beta", "inverse_temperature")


@dataclass(frozen=True, kw_only=True)
class Given:
    """What the user says about the files: the arguments of `locate` of the same names."""

    format: str | None = None
    units: str | Sequence[str] | None = None
    rows: str | None = None
    temperature: float | None = None
    weights: Sequence[str] | None = None
    biases: Sequence[str | None] | None = None
    biases_inside: str | None = None
    scales: Sequence[str | None] | None = None
    offsets: Sequence[str | None] | None = None
    energy: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            object.__setattr__(self, "format", parse_format(self.format))
        if self.units is not None:
            object.__setattr__(self, "units", spelled(parse_kinds(self.units)))
        one_of("rows", self.rows, ["lower", "upper"])
        one_of("biases_inside", self.biases_inside, ["first", "last"])
        if self.temperature is not None:
            number("temperature", self.temperature, 0)
        for name in ("weights", "biases"):
            keys = getattr(self, name)
            if isinstance(keys, str):
                object.__setattr__(self, name, [key.strip() for key in keys.split(",")])
            elif keys is not None and not (
                isinstance(keys, list | tuple) and all(isinstance(key, str | None) for key in keys)
            ):
                raise InputError(
                    f"{name} takes the keys of arrays. Pass the arrays themselves in a dict: "
                    "locate({'W': W, 'vbias': a, 'hbias': b}, units='01')."
                )
        if self.biases is not None and self.biases_inside:
            raise InputError("the biases are given both by key and inside the matrix. Choose one.")


def one_of(name: str, value: Any, allowed: Sequence[str]) -> None:
    """Refuse a `value` that is neither None nor allowed."""
    if value is not None and value not in allowed:
        raise InputError(f"{name} is {value!r}. Choose {' or '.join(map(repr, allowed))}.")


def _own_network(network: Network, given: Given) -> tuple[Network, Conventions]:
    """A Network states all its conventions. Only its temperature can be overridden."""
    agreeing = Given(units=given.units and "pm1", rows=given.rows and "lower")
    if replace(given, temperature=None, format=None) != agreeing:
        raise InputError(
            "a phasediag network states its own layout: ±1 units, with the lower layer in the "
            "rows. Leave out --units, --rows, --weights, --biases and --biases-inside."
        )
    temperature = Choice(network.temperature, "file")
    if given.temperature is not None:
        temperature = Choice(float(given.temperature), "given")
        network = Network(network.weights, network.biases, given.temperature, units=network.units)
    return network, {
        "units": Choice(spelled(network.layer_units), "file"),
        "rows": Choice("lower", "file"),
        "temperature": temperature,
    }


def interpret(entries: Network | Sequence[Entry], given: Given) -> tuple[Network, Conventions]:
    """The network that the arrays describe, and the conventions by which they were read."""
    if isinstance(entries, Network):
        return _own_network(entries, given)
    stated = stated_units(entries)
    weights = _weights(entries, given)
    others = [entry for entry in entries if entry not in weights]
    refuse_other_units(weights, others)
    rows = Choice(given.rows, "given") if given.rows else layout.find_rows(weights, others)
    matrices = [_finite(entry).reshape(layout.stored_shape(entry)) for entry in weights]
    matrices = [matrix.T if rows.value == "upper" else matrix for matrix in matrices]
    widths = _widths(weights, matrices)
    if given.biases_inside:
        matrices, biases = _split_off_biases(matrices, given.biases_inside)
        vectors: list[list[Entry]] = []
        bias_choice = Choice(f"the {given.biases_inside} row and column", "given")
    else:
        vectors, origin = _bias_entries(weights, others, widths, given)
        biases = [_summed(found, width) for found, width in zip(vectors, widths, strict=True)]
        bias_choice = Choice([[entry.name for entry in found] for found in vectors], origin)
    unused = [e for e in others if e.axes and not any(e in found for found in vectors)]
    if given.biases is None and not given.biases_inside:
        _warn_of_unread_biases(vectors, unused, widths)

    units, library = _units((given.units and str(given.units)) or None, stated, weights, others)
    kinds = layer_kinds(str(units.value), len(widths))
    matrices, biases, names = to_spins(matrices, biases, kinds)
    temperature = _temperature(others, given)
    conventions = {
        "library": Choice(library, "layout") if library else None,
        "units": units,
        "rows": rows,
        "temperature": temperature,
        "weights": Choice([e.name for e in weights], "given" if given.weights else "file"),
        "biases": bias_choice,
        "left_out": Choice([_left_out(entry) for entry in unused], "file") if unused else None,
    }
    network = Network(matrices, biases, number("temperature", temperature.value, 0), units=names)
    return network, {name: choice for name, choice in conventions.items() if choice}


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


def _finite(entry: Entry) -> Array:
    values = real_values(entry)
    if values.size and not -LARGEST <= values.min() <= values.max() <= LARGEST:
        raise DamagedError(
            f"{entry} holds NaN, or a number beyond ±{LARGEST:g}. "
            "The training may have diverged: give an earlier checkpoint."
        )
    return values


def _widths(weights: Sequence[Entry], matrices: Sequence[Array]) -> list[int]:
    widths = layout.chain([(len(matrix), matrix.shape[1]) for matrix in matrices])
    if widths is None:
        raise InputError(
            f"the matrices {layout.listing(weights)} are neither checkpoints of one shape nor "
            "bonds that share their layers. Give the files from the visible layer up, name the "
            "matrices with --weights, or check --rows."
        )
    return widths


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


def _bias_entries(
    weights: Sequence[Entry], others: Sequence[Entry], widths: Sequence[int], given: Given
) -> tuple[list[list[Entry]], str]:
    if given.biases is None:
        return layout.find_biases(weights, others, widths)
    keys = [None if str(key).lower() == "none" else key for key in given.biases]
    keys = keys * len(widths) if keys == [None] else keys
    if len(keys) != len(widths):
        raise InputError(
            f"--biases has {len(keys)} key(s), but the machine has {len(widths)} layers. "
            "Name one per layer, from the visible one up, and none where it has none."
        )
    vectors = [layout.named(others, key) if key else [] for key in keys]
    for key, found in zip(keys, vectors, strict=True):
        if key and len(found) != 1:
            raise InputError(
                f"{len(found)} arrays are named {key!r}. Choose among {layout.listing(others)}."
            )
    return vectors, "given"


def _summed(vectors: Sequence[Entry], width: int) -> Array:
    total = np.zeros(width)
    for entry in vectors:
        if (entry.axes or (1,)) != (width,):
            raise InputError(
                f"the biases {entry} have the shape {entry.shape}, but their layer has {width} "
                "units. Check --rows, or name one vector per layer with --biases."
            )
        total += _finite(entry).ravel()
    return total


def _warn_of_unread_biases(
    vectors: Sequence[Sequence[Entry]], unused: Sequence[Entry], widths: Sequence[int]
) -> None:
    for layer, (found, width) in enumerate(zip(vectors, widths, strict=True)):
        if not found and (fitting := [entry for entry in unused if entry.axes == (width,)]):
            warnings.warn(
                f"layer {layer} was given no biases, though {fitting[0].leaf!r} has its "
                "length. If those are its biases, name them with --biases.",
                AccuracyWarning,
                stacklevel=2,
            )


def _left_out(entry: Entry) -> str:
    notes = [note for library in LIBRARIES for name, note in library.left_out if name == entry.leaf]
    return ", ".join([f"{entry.name} {entry.shape}", *notes])


def _units(
    given: str | None, stated: str | None, weights: Sequence[Entry], others: Sequence[Entry]
) -> tuple[Choice, str | None]:
    """The units, and the name of the library if it is its layout that tells them."""
    if stated:
        if given not in (None, stated):
            raise InputError(
                f"{weights[0].file!r} states that its units are {UNITS[stated]}. Leave out --units."
            )
        return Choice(stated, "file"), "rbms"
    if given:
        return Choice(given, "given"), None
    for library in LIBRARIES:
        if library.wrote(weights, others):
            return Choice("01", "layout"), library.name
    raise InputError(
        f"{weights[0].file!r} does not say whether its units are {{0, 1}} or ±1, and a wrong guess "
        "changes every coupling fourfold. Give --units 01 or --units pm1."
    )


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
