"""The compiled core. Parameters arrive as arrays, so no machine recompiles anything.

No kernel allocates: each works in the arrays of `layout`, and is built without numba's reference
counting, which would otherwise cost as much as the arithmetic of a small machine.
"""

from phasediag.jit import kernel

# Fused multiply-adds and reciprocals change only the last bit, and keep infinities and NaN.
_OPTIONS = {"_nrt": False, "fastmath": {"contract", "arcp"}}

entry = kernel(**_OPTIONS)
"""A kernel that Python may call."""

inner = kernel(no_cpython_wrapper=True, **_OPTIONS)
"""A kernel that only other kernels call."""

small = kernel(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
"""A short kernel with several callers. Passing it the arrays would cost more than its work."""

inlined = kernel(inline="always", **_OPTIONS)
"""A kernel with one caller, of which it is compiled as a part."""
