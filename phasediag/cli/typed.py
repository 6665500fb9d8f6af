"""Numbers and axes, as they are typed on the command line."""

from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.axes import windows
from phasediag.model.machine import Machine
from phasediag.runtime.numbers import whole_number

MAX_AXIS_POINTS = 10**8


def typed_number(name: str, text: str) -> float:
    """One number, as typed after a flag."""
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(
            f"{name}: {text!r} is not a number. Write one number, with a decimal point: 0.5."
        ) from None


def typed_numbers(name: str, text: str) -> list[float]:
    """Numbers separated by commas."""
    return [typed_number(name, part) for part in text.split(",")]


def typed_window(text: str) -> tuple[Any, ...]:
    """`w=0:3` or `kappa=0.1:10:log`, as the tuple that `diagram` and `boundary` take."""
    return _typed_axis(text, 2, "w=0:3, or kappa=0.1:10:log")


def typed_grid(machine: Machine, text: str) -> tuple[str, Array]:
    """`w=0:3:200` or `kappa=0.1:10:50:log`, as the axis's name and its values."""
    name, low, high, count, *scale = _typed_axis(text, 3, "w=0:3:200, or kappa=0.1:10:50:log")
    [axis] = windows(machine, (name, *sorted([low, high]), *scale))
    count = whole_number(f"the number of points along {axis.name}", count, 2, MAX_AXIS_POINTS)
    return axis.name, (np.geomspace if axis.log else np.linspace)(low, high, count)


def _typed_axis(text: str, count: int, example: str) -> tuple[Any, ...]:
    name, _, rest = text.partition("=")
    parts = [part.strip().lower() for part in rest.split(":")]
    if len(parts) < count or parts[count:] not in ([], ["log"]):
        raise InputError(f"the axis {text!r} is not understood. Write it like {example}.")
    return (name, *(typed_number(f"the axis {name}", p) for p in parts[:count]), *parts[count:])
