"""The compiled core. Parameters arrive as arrays, so no machine recompiles anything.

No kernel allocates: each works in the arrays of `layout`, and is built without numba's reference
counting, which would otherwise cost as much as the arithmetic of a small machine.
"""

from phasediag.jit import kernel

entry = kernel(_nrt=False)
"""A kernel that Python may call."""

inner = kernel(_nrt=False, no_cpython_wrapper=True)
"""A kernel that only other kernels call."""

small = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
"""A short kernel with several callers. Passing it the arrays would cost more than its work."""

inlined = kernel(_nrt=False, inline="always")
"""A kernel with one caller, of which it is compiled as a part."""
