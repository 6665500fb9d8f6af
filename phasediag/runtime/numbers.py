"""Checks of single parameters. Each refusal names the parameter."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from phasediag.errors import InputError

LARGEST = 1e12
"""No parameter may exceed this, so that squares and products of parameters stay finite."""


def number(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    """`value` as a finite float in [low, high]."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float):
        quotes = ", without quotes" if isinstance(value, str) else ""
        raise InputError(f"{name} must be one number, not {value!r}. Write it like 0.5{quotes}.")
    if value != value or value in (math.inf, -math.inf):
        raise InputError(f"{name} is {value}. Give a finite number.")
    if not low <= value <= high or abs(value) > 1e300:
        shown = f"{Decimal(value):.2e}" if isinstance(value, int) and abs(value) > 1e20 else value
        raise InputError(f"{name} = {shown} is out of range. Give {_range(value, low, high)}.")
    return float(value) + 0.0


def numbers(name: str, value: Any, low: float, high: float = LARGEST) -> tuple[float, ...]:
    """One number or a sequence of them, as a tuple of floats in [low, high]."""
    entries = list(value) if is_sequence(value) else [value]
    if not entries:
        raise InputError(f"{name} is empty. Give at least one number.")
    return tuple(number(name, entry, low, high) for entry in entries)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int in [low, high]."""
    if not number(name, value, -math.inf, math.inf).is_integer() or not low <= value <= high:
        raise InputError(
            f"{name} = {value:g} is not allowed. Give a whole number from {low:,} to {high:,}."
        )
    return int(value)


def checked_seed(seed: Any) -> int:
    """A seed for NumPy's generators."""
    return whole_number("seed", seed, 0, 2**64 - 1)


def is_sequence(value: Any) -> bool:
    """Whether `value` holds several entries."""
    return isinstance(value, list | tuple | range) or np.ndim(value) > 0


def _range(value: Any, low: float, high: float) -> str:
    if low == -math.inf:
        return "a smaller number"
    if high == LARGEST and value < low:
        return f"a number of at least {low:g}"
    return f"a number from {low:g} to {high:g}"
