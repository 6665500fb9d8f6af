"""The named kinds of unit and the laws, as these kernels see them.

A kind's code is its place in `UNITS`.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.model.laws import Law
from phasediag.model.units import UNITS
from phasediag.runtime.jit import compiled
from phasediag.theory.layer import laws
from phasediag.theory.layer.unit import piece_records, thermal
from phasediag.theory.records import PIECE

KINDS = tuple(UNITS.values())
TRAITS = np.array(
    [(u.mirrored, *(u.values if len(u.values) == 2 else (math.nan, math.nan))) for u in KINDS]
)
"""A row for each kind. The last two columns are the values of a two-valued kind, else NaN."""
MIRRORED, LOWER, UPPER = range(3)

_PIECES = np.concatenate([piece_records(unit) for unit in KINDS]).view(PIECE)
_FIRST = np.cumsum([0] + [len(unit.pieces) for unit in KINDS])
_TOPS = np.array([unit.values[-2:] or (unit.low, unit.high) for unit in KINDS])


@compiled
def slopes(code: int, h: float, a: float, temperature: float) -> tuple[float, ...]:
    """φ, its first four derivatives by h, and the unit's entropy."""
    unit = thermal(_PIECES, _FIRST[code], _FIRST[code + 1], h, a, temperature)
    phi = h * unit.place - unit.cost + temperature * unit.log_mass
    return phi, unit.mean, unit.chi, unit.third, unit.fourth, unit.entropy


@compiled
def bend(code: int, a: float, temperature: float) -> tuple[float, float]:
    """The h at which φ′ bends, and the width of that bend, which is infinite if φ′ is linear.

    If the unit is mirrored, there is a bend at −h too.
    """
    low, high = _TOPS[code, 0], _TOPS[code, 1]
    if high == math.inf:
        return 0.0, math.sqrt(a * temperature) if low == 0 else math.inf
    middle = 0.5 * a * (low + high)
    if TRAITS[code, MIRRORED]:
        return max(middle, 0.0), temperature / high
    return middle, 2 * temperature / (high - low)


class LawTable(NamedTuple):
    """A `Law` before dilution."""

    code: int  # Its kind in `layer.laws`, or −1 if it was given as data.
    normal: int  # 1 if it is Gaussian.
    bound: Array  # (2,): the largest |u|, and where its core ends.
    atoms: Array  # (atom, 2): each value and its probability. A law with a density has none.


def law_table(law: Law) -> LawTable:
    """The law as the kernels read it."""
    bounds, atoms = np.array([law.bound, laws.core_of(law)]), np.array(law.atoms, float)
    code = -1 if law.tabulated else laws.kind_of(law)
    return LawTable(code, int(law.normal), bounds, atoms.reshape(-1, 2))


@compiled
def diluted(a: float, law: LawTable, p: float) -> tuple[float, float]:
    """E cos(au) and its derivative, for a built-in law that is not Gaussian."""
    value, slope, size = 1.0 - p, 0.0, 1.0 / math.sqrt(p)
    if law.code != laws.ATOMS:
        value, slope, _ = laws.of_density(law.code, a)
    for i in range(len(law.atoms)):
        u = size * law.atoms[i, 0]
        if u >= 0:  # Each positive atom stands for its image too.
            chance = p * law.atoms[i, 1] * (2 if u else 1)
            value, slope = value + chance * math.cos(a * u), slope - chance * u * math.sin(a * u)
    return value, slope
