"""A second solver, in mpmath and real space, that checks the fast one and shares no code with it.

Every function takes its own mpmath context `mp`, so the caller's precision is never touched.
"""

from typing import Any

Context = Any
"""An `mpmath.MPContext`."""

Real = Any
"""An `mpf` of that context. Its exponent is unbounded, so nothing underflows."""


def typed(mp: Context, parameter: float) -> Real:
    """A parameter as the decimal that was typed: 0.1 is one tenth, not the float nearest to it."""
    return mp.mpf(repr(float(parameter)))
