"""A second solver, in mpmath and real space, that checks the fast one and shares no code with it.

Every function takes its own mpmath context `mp`, so the caller's precision is never touched.
"""

from typing import Any

Context = Any
"""An `mpmath.MPContext`."""

Real = Any
"""An `mpf` of that context. Its exponent is unbounded, so nothing underflows."""
