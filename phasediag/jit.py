"""The one way in which kernels are compiled."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_DEFAULTS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and cache the machine code on disk.

    numba notices a change to a kernel's own file, but not to the kernels that it calls. The cache
    is therefore named after all the sources in the kernel's folder.
    """

    def decorate(function: Function) -> Function:
        folder = Path(function.__code__.co_filename).parent
        function.__qualname__ += f"_{_checksum(folder):08x}"
        settings = {**_DEFAULTS, **options}
        try:
            return cast(Function, numba.njit(**settings)(function))
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            settings["cache"] = False
            return cast(Function, numba.njit(**settings)(function))

    return decorate


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
