"""Short records of axes and machines, by which two scans are compared apart from round-off.

They are kept in a scan's folder, so they depend on what the user gave and never on the solver.
To compute one differently is to change that folder's format.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.runtime.files import plain

ROUND_OFF, NEAR_ZERO = 1e-12, 1e-14
"""Numbers are alike within the first fraction of themselves, or the second of their scale."""

MOST_MEANS = 64
"""The length of the longest sketch."""

_GOLDEN = (5**0.5 - 1) / 2


def alike(a: Any, b: Any, scale: float = 1.0) -> bool:
    """Whether two JSON values differ only by round-off. A list's largest number sets its scale."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(alike(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        scale = max([scale, *(abs(x) for x in b if isinstance(x, float))])
        return len(a) == len(b) and all(alike(x, y, scale) for x, y in zip(a, b, strict=True))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=ROUND_OFF, abs_tol=NEAR_ZERO * scale)
    return bool(a == b)


def sketch(values: ArrayLike) -> list[float]:
    """The values if they are few, and otherwise a mean of each stretch of them."""
    flat = np.ravel(values)
    return list(map(_uneven_mean, np.array_split(flat, min(flat.size, MOST_MEANS))))


def _uneven_mean(values: ArrayLike) -> float:
    """No two weights are equal, so it changes if any value does, or if two change places."""
    flat = np.ravel(values)
    weights = 1 + np.arange(flat.size) * _GOLDEN % 1
    return float((flat * (weights / weights.sum())).sum())


def sketch_machines(machines: Iterable[Machine]) -> dict[str, list[float]]:
    """A sketch of each parameter that is a number, or several, over all the machines."""
    columns: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for machine in machines:
        for name, value in _parameters(machine).items():
            if isinstance(value, int | float):
                columns[name].append(value)
            elif np.asarray(value).dtype.kind in "if":
                columns[name].append(_uneven_mean(value))
    return {name: sketch(column) for name, column in columns.items()}


def alike_sketches(stored: Mapping[str, Any], own: Mapping[str, list[float]]) -> bool:
    """Whether two results of `sketch_machines` agree. A parameter that is new must be fixed."""
    fixed = {name: means[:1] * len(means) for name, means in own.items()}
    return alike({**fixed, **stored}, dict(own))


def alike_machines(stored: Any, own: Any) -> bool:
    """Whether two sets of keywords build alike machines. One that is left out has its default."""
    if not (isinstance(stored, dict) and isinstance(own, dict)):
        return stored is own
    try:
        return alike(*(plain(_parameters(Machine.from_dict(each))) for each in (stored, own)))
    except InputError:
        return False


def _parameters(machine: Machine) -> dict[str, Any]:
    """The keywords, with the numbers of the laws and of the units taken out of them."""
    laws, units, keywords = machine.layer_laws, machine.layer_units, machine.to_dict()
    if isinstance(machine.law, tuple):
        named = zip(keywords["law"], laws, strict=True)
        keywords["law"] = [record if law.tabulated else law.name for record, law in named]
        keywords["p"] = [law.p for law in laws]
    elif not laws[0].tabulated:
        keywords |= {"law": laws[0].name, "p": laws[0].p}
    if pieces := [piece[2:] for unit in units if unit.own for piece in unit.pieces]:
        keywords["pieces"] = pieces
    return keywords | {"units": [u.kind for u in units], "D": [u.potential for u in units]}
