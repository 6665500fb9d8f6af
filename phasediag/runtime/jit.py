"""How kernels are compiled: on first call, without the GIL, and cached on disk."""

import os
import re
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted

from phasediag.runtime.cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=NamedTuple)


def is_tested(version: tuple[int, int]) -> bool:
    """Whether `internals` is known to work with this version of numba."""
    return (0, 61) <= version <= (0, 68)


PLAIN = os.environ.get("PHASEDIAG_PLAIN") == "1" or not is_tested(numba.version_info.short)
"""Whether to use only what numba documents. The results are the same, but they take longer."""

_SHORT: dict[str, Any] = {}
_HIDDEN: dict[str, Any] = {}
if not PLAIN:
    from phasediag.runtime import internals

    _SHORT, _HIDDEN = internals.SHORT_CODE, internals.NO_WRAPPER

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^ *from (phasediag[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

_DEFAULTS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Fused multiply-adds and reciprocals change only the last bit, and keep infinities and NaN.
    "fastmath": {"contract", "arcp"},
}


def compiler(cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    """A decorator like `numba.njit`, with the package's defaults.

    numba's cache notices a change to a kernel's own file, but not to the files that it imports,
    nor how it is compiled. So the cache is also given a checksum of all that.
    """

    def decorate(function: Function) -> Function:
        compiled = numba.njit(**_DEFAULTS | options)(function)
        if cache and is_jitted(compiled):  # It is not, under NUMBA_DISABLE_JIT.
            keep_on_disk(compiled, (PLAIN, _checksum(Path(function.__code__.co_filename))))
        return cast(Function, compiled)

    return decorate


kernel = compiler(**_SHORT)
"""A function that Python may call."""

inner = compiler(cache=False, **_SHORT, **_HIDDEN)
"""One that only kernels call."""

small = compiler(cache=False, forceinline=True, **_SHORT, **_HIDDEN)
"""One whose machine code is merged into its callers', since a call would cost much of its work."""

vectorised = compiler(cache=False, **_HIDDEN)
"""One with a loop that is long where there are many modes."""

inlined = compiler(cache=False, inline="always")
"""One that is compiled as a part of its only caller, where that shortens the first run."""


def dispatch(functions: Sequence[Callable[..., Any]]) -> Callable[[int, tuple[Any, ...]], Any]:
    """A kernel that calls the function at a given place in a registry, with a tuple of arguments.

    numba does not reliably cache a kernel that takes another as an argument.
    """
    own = small(functions[0])
    if len(functions) == 1:
        return _closure(functions[0], lambda place, arguments: own(*arguments))
    rest = dispatch(functions[1:])
    return _closure(
        functions[0],
        lambda place, arguments: rest(place - 1, arguments) if place else own(*arguments),
    )


def seam(otherwise: Callable[..., Any]) -> Callable[[Function], Callable[..., Any]]:
    """A decorator for a kernel whose first argument may be None, in which case `otherwise` runs.

    numba compiles for each type of argument, and prunes the branch that None rules out. So a
    caller that passes None neither compiles the kernel nor pays for the test.
    """

    def decorate(function: Function) -> Callable[..., Any]:
        full, plain = inner(function), inlined(otherwise)
        # numba cannot inline a call with *arguments, so each count has its own form.
        forms: dict[int, Callable[..., Any]] = {
            1: lambda a: plain(a) if a is None else full(a),
            2: lambda a, b: plain(a, b) if a is None else full(a, b),
            3: lambda a, b, c: plain(a, b, c) if a is None else full(a, b, c),
            4: lambda a, b, c, d: plain(a, b, c, d) if a is None else full(a, b, c, d),
        }
        return _closure(function, forms[function.__code__.co_argcount])

    return decorate


def _closure(callee: Callable[..., Any], body: Callable[..., Any]) -> Callable[..., Any]:
    """A small kernel that is named after the function that it calls.

    numba tells functions of one name apart by the order in which it compiled them. That order
    differs between processes, whose machine code is joined through the cache.
    """
    body.__qualname__ = f"to.{callee.__module__}.{callee.__qualname__}"
    return small(body)


index = np.uintp
"""Marks an index in an inner loop as not negative, which spares numba a test of its sign."""


def for_kernels(record: Record) -> Record:
    """What to give a kernel in place of a named tuple of arrays. It shares those arrays."""
    return record if PLAIN else cast(Record, internals.Reference(record))


@cache
def _checksum(source: Path) -> int:
    """The checksum of a file, and of every file of the package that it reaches by imports."""
    reached = [source]
    for path in reached:
        reached += [other for other in _imports(path) if other not in reached]
    return zlib.crc32(b"".join(path.read_bytes() for path in reached))


@cache
def _imports(source: Path) -> list[Path]:
    """The files of the package that a file imports from. An imported name may be a module too."""
    stems = [
        _ROOT.joinpath(*module.decode().split("."), name.decode())
        for module, names in _IMPORT.findall(source.read_bytes())
        for name in (b"", *re.findall(rb"\b[a-z]\w*", names))
    ]
    paths = (path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py"))
    return list(map(Path, filter(os.path.isfile, dict.fromkeys(paths))))
