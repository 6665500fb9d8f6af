"""The checks of a machine's keywords, each by itself. `Machine` checks how they fit together."""

import math
from collections.abc import Mapping
from functools import wraps
from typing import Any, TypeVar

from phasediag.errors import InputError
from phasediag.runtime.numbers import LARGEST, is_sequence, number, numbers, whole_number

Class = TypeVar("Class", bound=type)

MAX_BONDS = 2000
MAX_MODES = 500
MAX_WIDTH_RATIO = 1e6
AUTO, LEAST_COLUMNS = "auto", 8
"""A machine with this `retrieved` may retrieve any number of columns, and lists at least these."""

_RIVALS = {
    "widths": ("kappa", "depth"),
    "kappa": ("widths",),
    "depth": ("widths",),
    "sigma": ("gain",),
    "gain": ("sigma",),
}


class _Default(float):
    """A number that the user did not give."""


UNIT_NOISE = _Default(1)


def spelt_out(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords, with `temperature` in place of its other spelling, `T`."""
    if "T" in keywords and "temperature" in keywords:
        raise InputError("T is another spelling of temperature. Give one of them.")
    return {"temperature" if name == "T" else name: value for name, value in keywords.items()}


def takes_short_spellings(cls: Class) -> Class:
    """Let a dataclass be built from keywords that are not `spelt_out`.

    A second field would not do, since `dataclasses.replace` would then pass both spellings.
    """
    build = vars(cls)["__init__"]

    @wraps(build)
    def __init__(self: Any, *args: Any, **keywords: Any) -> None:
        build(self, *args, **spelt_out(keywords))

    cls.__init__ = __init__  # type: ignore[misc]
    return cls


def overridden(keywords: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`keywords` with `changes` applied, less any other way of giving what those give."""
    keywords, changes = spelt_out(keywords), spelt_out(changes)
    displaced = {
        rival
        for name, rivals in _RIVALS.items()
        if changes.get(name) is not None
        for rival in rivals
    }
    return {name: value for name, value in keywords.items() if name not in displaced} | changes


def checked_noise(sigma: Any, gain: Any) -> dict[str, Any]:
    if gain is None:
        return {"sigma": one_or_many(numbers("sigma", 1 if sigma is None else sigma, 0))}
    if sigma is not None and sigma is not UNIT_NOISE:
        raise InputError("sigma and gain both set the noise. Give one of them.")
    return {"sigma": None, "gain": one_or_many(numbers("gain", gain, 0))}


def checked_field(name: str, given: Any) -> tuple[tuple[float, ...], ...] | None:
    """Its rows, as far as the last bond and the last mode that have a field. None if none has."""
    if given is None:
        return None
    rows = given if is_sequence(given) and any(map(is_sequence, given)) else [given]
    rows = [() if is_sequence(r) and not len(r) else numbers(name, r, -LARGEST) for r in rows]
    if not (places := [(b, k) for b, row in enumerate(rows) for k, h in enumerate(row) if h]):
        return None
    bonds, modes = (1 + max(each) for each in zip(*places, strict=True))
    return tuple((row + (0.0,) * modes)[:modes] for row in rows[:bonds])


def checked_retrieved(given: Any) -> int | str:
    if not isinstance(given, str):
        return whole_number("retrieved", given, 0, MAX_MODES)
    if given.strip().lower() != AUTO:
        raise InputError(f"retrieved is {given!r:.60}. Give a whole number, or {AUTO}.")
    return AUTO


def checked_shape(kappa: Any, depth: Any, widths: Any) -> dict[str, Any]:
    if widths is not None:
        if kappa is not None or depth is not None:
            raise InputError("widths already fixes kappa and depth. Give widths, or those two.")
        return {"widths": _checked_widths(widths)}
    kappa = number("kappa", 1 if kappa is None else kappa, 1 / MAX_WIDTH_RATIO, MAX_WIDTH_RATIO)
    if str(depth).strip().lower() != "inf":
        depth = whole_number("depth", 1 if depth is None else depth, 1, MAX_BONDS)
        return {"kappa": kappa, "depth": depth}
    if kappa != 1:
        raise InputError(
            "all layers are alike at infinite depth. Leave out kappa, or give a finite depth."
        )
    return {"kappa": kappa, "depth": math.inf}


def _checked_widths(given: Any) -> tuple[float, ...]:
    widths = numbers("widths", given, 1e-12)
    if not 2 <= len(widths) <= MAX_BONDS + 1:
        raise InputError(
            f"widths has {len(widths)} layer(s). Give from 2 to {MAX_BONDS + 1:,}, like 784,500."
        )
    if max(widths) > MAX_WIDTH_RATIO * min(widths):
        raise InputError(
            f"widths differ too much. Keep them within a factor of {MAX_WIDTH_RATIO:g}."
        )
    return widths


def checked_strengths(w: Any) -> tuple[float, ...] | tuple[tuple[float, ...], ...]:
    by_bond = is_sequence(w) and len(w) > 0 and all(is_sequence(row) for row in w)
    rows = tuple(numbers("w", row, 0) for row in (w if by_bond else [w]))
    if len({len(row) for row in rows}) > 1:
        raise InputError("the rows of w differ in length. Fill the shorter rows with zeros.")
    if len(rows[0]) > MAX_MODES:
        raise InputError(f"w has {len(rows[0]):,} modes. Keep the strongest {MAX_MODES}, or fewer.")
    return rows if by_bond else rows[0]


def one_or_many(values: tuple[float, ...]) -> float | tuple[float, ...]:
    return values[0] if len(values) == 1 else values


def check_count(name: str, given: int, unit: str, wanted: int, owner: str) -> None:
    if given != wanted:
        hint = " A decimal takes a point, not a comma: 0.5." if unit == "value" else ""
        raise InputError(
            f"{name} has {given} {unit}(s), but the machine has {wanted} {owner}(s). "
            f"Give one for all, or one per {owner}.{hint}"
        )
