"""The kinds of unit, as kernels see them. A kind's code is its place in `UNITS`."""

import math

import numpy as np

from phasediag.model.units import UNITS
from phasediag.model.units.unit import Slopes
from phasediag.runtime.jit import dispatch, inner

KINDS = tuple(UNITS.values())

TRAITS = np.array(
    [
        (u.escaping, u.mirrored, *(u.values if len(u.values) == 2 else (math.nan, math.nan)))
        for u in KINDS
    ]
)
"""A row for each kind. The last two columns are the values of a two-valued kind, else NaN."""
ESCAPING, MIRRORED, LOWER, UPPER = range(4)

_slopes = dispatch([unit.slopes for unit in KINDS])
_bend = dispatch([unit.bend for unit in KINDS])


@inner
def slopes(code: int, h: float, a: float, temperature: float) -> Slopes:
    """See `Unit`."""
    return _slopes(code, (h, a, temperature))


@inner
def bend(code: int, a: float, temperature: float) -> tuple[float, float]:
    """See `Unit`."""
    return _bend(code, (a, temperature))
