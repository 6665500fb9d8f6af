"""The compiled core. Parameters arrive as arrays, so no machine recompiles anything.

No kernel allocates: each works in the arrays of `layout`, and is built without numba's reference
counting, which would otherwise cost as much as the arithmetic of a small machine.
"""

from phasediag.jit import kernel
from phasediag.saddle.kernels.compact import Compact

# Fused multiply-adds and reciprocals change only the last bit, and keep infinities and NaN.
_OPTIONS = {"_nrt": False, "fastmath": {"contract", "arcp"}}

entry = kernel(pipeline_class=Compact, **_OPTIONS)
"""A kernel that Python may call."""

inner = kernel(pipeline_class=Compact, no_cpython_wrapper=True, **_OPTIONS)
"""A kernel that only other kernels call."""

vectorised = kernel(no_cpython_wrapper=True, **_OPTIONS)
"""The same, for a loop that is long where there are many modes."""

small = kernel(
    cache=False, pipeline_class=Compact, no_cpython_wrapper=True, forceinline=True, **_OPTIONS
)
"""One whose machine code is merged into its callers', since a call would cost much of its work."""

inlined = kernel(cache=False, inline="always", **_OPTIONS)
"""One that is compiled as a part of its only caller, where that shortens the first run."""
