"""The compiled core. Parameters arrive as arrays, so no machine recompiles anything.

No kernel allocates: each works in the arrays of `layout`, and is built without numba's reference
counting, which would otherwise cost as much as the arithmetic of a small machine.
"""

from phasediag.jit import kernel

entry = kernel(_nrt=False)
"""A kernel that Python may call."""

inner = kernel(_nrt=False, no_cpython_wrapper=True)
"""A kernel that only other kernels call. It compiles faster."""
