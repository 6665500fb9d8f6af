"""How kernels are compiled: on first call, without the GIL, and cached on disk.

Four habits keep plain numba quick to compile and to run:

- State is in arrays of records. A record keeps its names, and is passed by address.
- Kernels are loops over numbers, and Python allocates their room.
- Calls are shallow, since each caller optimises the machine code of its callees again.
- Only what Python calls is a `kernel`. The rest is `compiled` or `inlined`.

A part that several kernels share, or that only some machines need, is a `routine`. It is compiled
once, on its own, and kernels reach it through its address.
"""

import os
import threading
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from phasediag.runtime.cache import cached

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of an array whose type is a `record`."""
Records = Any
"""Such an array."""

index: Any = np.uintp
"""Marks an index in an inner loop as not negative, which lets the loop be vectorised."""

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Fused multiply-adds and reciprocals change only the last bit, and keep infinities and NaN.
    "fastmath": {"contract", "arcp"},
}

_SCALARS = {float: numba.float64, int: numba.int64, bool: numba.boolean}
_PLAIN_PYTHON = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
_COMPILING = threading.Lock()
_FLAGS: dict[Callable[..., None], set[str]] = {}
_ROUTINES: dict[int, Callable[..., None]] = {}
"""By their addresses. This keeps their machine code alive."""


def record(**fields: type) -> np.dtype[Any]:
    """A type of record, from the types of its fields: float, int, bool or complex."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def compiled_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator for a function that only kernels call. It takes the options of `numba.njit`."""
    return lambda function: _implemented(function, function, options)


def inlined_with(**options: Any) -> Callable[[Function], Function]:
    """The same for one that is compiled as a part of its caller."""
    return cast(Callable[[Function], Function], numba.njit(inline="always", **_OPTIONS | options))


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """The same for one that Python calls. Other kernels may call it too."""

    def decorate(function: Function) -> Function:
        versions: dict[tuple[Any, ...], Callable[..., Any]] = {}
        latest: Callable[..., Any] = _uncompiled

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal latest
            try:
                return latest(*arguments)
            except TypeError:  # It was compiled for other types, if at all.
                signature = _signature(function, arguments)
            with _COMPILING:
                if signature not in versions:
                    compiler = partial(numba.njit, nogil=True, **_OPTIONS | options)
                    versions[signature] = cached(compiler, function, signature)
            latest = version = versions[signature]
            return version(*arguments)

        return _implemented(cast(Function, call), function, options)

    return decorate


compiled = compiled_with()
inlined = inlined_with()
kernel = kernel_with()


def reordered(*flags: str) -> Callable[[Function], Function]:
    """A decorator for a routine whose sums may be reordered, so that they are vectorised.

    It takes further flags of `fastmath`. They all hold for what is `inlined` there, too. Only a
    routine may have them, because a caller would reorder the sums again: the last bit would then
    differ between the run that compiles and the runs that use the cache.
    """

    def decorate(function: Function) -> Function:
        _FLAGS[function] = {"reassoc", *flags}
        return function

    return decorate


@cache
def routine(function: Callable[..., None]) -> int:
    """Compile a function on its own, and return the address by which `call_routine` reaches it.

    It returns nothing, and its arguments are annotated as numbers or as a kind of `Bundle`.
    """
    if _PLAIN_PYTHON:
        _ROUTINES[id(function)] = function
        return id(function)
    signature = numba.void(*(_SCALARS.get(hint) or hint.numba_type for hint in _hints(function)))
    flags = _OPTIONS["fastmath"] | _FLAGS.get(function, set())
    compiler = partial(numba.cfunc, error_model="numpy", fastmath=flags)
    with _COMPILING:
        callback: Any = cached(compiler, function, signature)
    _ROUTINES[callback.address] = callback
    return int(callback.address)


def _call_in_python(address: int, arguments: tuple[Any, ...]) -> None:
    _ROUTINES[address](*arguments)


@intrinsic
def _call_address(context: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        passed = [builder.extract_value(values[1], i) for i in range(len(arguments))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), passed)

    return numba.void(address, arguments), generate


call_routine: Callable[..., Any] = _call_in_python if _PLAIN_PYTHON else _call_address
"""Call a `routine` from a kernel. Nothing checks that the arguments have exactly its types."""


def _implemented(called: Function, function: Callable[..., Any], options: Any) -> Function:
    """Let kernels call `called`, which is then `function` compiled with some options."""

    @wraps(function)
    def choose(*_: Any) -> Callable[..., Any]:
        return function

    overload(called, jit_options=_OPTIONS | options)(choose)
    return called


def _hints(function: Callable[..., Any]) -> list[Any]:
    return [hint for name, hint in function.__annotations__.items() if name != "return"]


def _uncompiled(*_: Any) -> None:
    raise TypeError


def _signature(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The types of some arguments. A number has its annotated type, so that none is truncated."""
    pairs = zip(_hints(function), arguments, strict=True)
    return tuple(_SCALARS.get(hint) or numba.typeof(argument) for hint, argument in pairs)
