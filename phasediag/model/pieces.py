"""From what a user gives as units to what a machine holds, and to the record that rebuilds it.

A machine holds the standard name of a built-in unit, and a user's own `Unit` itself. The record of
that is {"pieces": [{"low": …, "high": …, "a": …, "b": …, "c": …, "g": …}, …]}.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.model.units import MAX_PIECES, Piece, Unit, parse_unit
from phasediag.runtime.numbers import LARGEST, is_sequence, number

Units = str | Unit | tuple[str | Unit, ...]

_EXAMPLE = '{"pieces": [{"low": 0, "high": None, "a": 1}]}'


def checked_units(given: Any) -> Units:
    """One unit for all layers, or a tuple with one for each."""
    entries = given.split(",") if isinstance(given, str) else given
    held = tuple(map(_held, entries if is_sequence(entries) else [entries]))
    return held[0] if len(held) == 1 else held


def units_record(units: Units) -> Any:
    """The same, fit for JSON."""
    if isinstance(units, tuple):
        return tuple(map(units_record, units))
    if isinstance(units, str):
        return units
    rows = ([v if math.isfinite(v) else None for v in piece] for piece in units.pieces)
    return {"pieces": [dict(zip(Piece._fields, row, strict=True)) for row in rows]}


def _held(given: Any) -> str | Unit:
    if isinstance(given, Unit) and given.own:
        return given
    return _own_unit(given) if isinstance(given, Mapping) else str(parse_unit(str(given)))


def _own_unit(record: Mapping[Any, Any]) -> Unit:
    if [str(key).lower() for key in record] != ["pieces"]:
        raise InputError(f"the unit has the keys {list(record)!s:.60}. Write it like {_EXAMPLE}.")
    [given] = record.values()
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= MAX_PIECES:
        raise InputError(f"a unit needs a list of 1 to {MAX_PIECES} pieces, like {_EXAMPLE}.")
    pieces = tuple(_piece(f"piece {i}", each) for i, each in enumerate(given, 1))
    unit = Unit("pieces", "custom", pieces, own=True)
    if unit.low == unit.high:
        raise InputError(f"the unit has only the value {unit.low:g}. Give it another piece.")
    return unit


def _piece(name: str, given: Any) -> Piece:
    keys = {str(key).lower(): key for key in given} if isinstance(given, Mapping) else None
    if keys is None or len(keys) < len(given) or keys.keys() - {*Piece._fields}:
        raise InputError(
            f"{name} is {given!r:.80}. Give a dictionary with some of the keys "
            f"{', '.join(Piece._fields)}."
        )
    entries = {"low": -math.inf, "high": math.inf}
    for key, value in ((key, given[typed]) for key, typed in keys.items()):
        if not (key in entries and (value is None or np.array_equal(value, entries[key]))):
            entries[key] = number(f"the {key} of {name}", value, -LARGEST)
    piece = Piece(**entries)
    if piece.low > piece.high:
        raise InputError(
            f"{name} is empty: it runs from {piece.low:g} down to {piece.high:g}. Swap its ends."
        )
    if piece.g <= 0:
        raise InputError(f"{name} has no weight: its g is {piece.g:g}. Give a g above 0.")
    if not piece.bounded and piece.a < 1 / LARGEST:
        raise InputError(
            f"the weight of {name} cannot be normalised: it reaches infinity with a = {piece.a:g}. "
            "Give it an a above 0, or both its ends."
        )
    return piece
