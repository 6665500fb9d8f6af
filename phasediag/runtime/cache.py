"""Make numba's cache on disk safe to share, to damage and to fill.

numba keeps an index for each function, and numbers its files of machine code as they come. Two
processes that compile at once can both take number 1, so that one's index points at the other's
code, which may be for another processor or for arguments of other types. And it loads whatever
bytes it finds.

The files are named after the function. So before each compilation we rename the function after
all that its code depends on, and processes that share a file then write equivalent code to it.
Beside the files we put a seal, which holds their checksums, and we let numba load nothing else.
"""

import hashlib
import logging
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core.compiler_lock import global_compiler_lock

_SETTINGS = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK")
"""Those of numba's settings that say which instructions it may use, or change what they do."""

_TEMPORARY_NAMES = 20
"""How many names `tempfile` may try. On Windows it tries 2³¹ in a folder that is not writable."""


def keep_on_disk(kernel: Any, sources: object) -> None:
    """Cache a kernel's machine code. `sources` must change whenever that code goes stale."""
    name, numbas_compile = kernel.py_func.__qualname__, kernel.compile

    def compile_or_load(signature: Any) -> Any:
        with global_compiler_lock:
            inputs = repr((name, sources, signature, _computer()))
            entry = _sound_entry(kernel, name, hashlib.sha256(inputs.encode()).hexdigest()[:16])
            misses = kernel.stats.cache_misses.total()
            try:
                code = numbas_compile(signature)
                if entry and kernel.stats.cache_misses.total() > misses:
                    entry.seal()
            except OSError as error:
                code = numbas_compile(signature)  # It holds the code that it failed to save.
                _say_unkept(error.strerror)
            return code

    kernel.compile = compile_or_load


class _Entry:
    """The files of one kernel, for one type of arguments on one kind of computer."""

    def __init__(self, folder: str, key: str) -> None:
        self._folder, self._key, self._seal = Path(folder), key, Path(folder, f"{key}.seal")

    def seal(self) -> None:
        with suppress(FileNotFoundError):  # Another process found them unsealed, and will do it.
            self._seal.write_bytes(self._checksums())

    def discard_unless_sealed(self) -> None:
        with suppress(OSError):
            if self._seal.read_bytes() == self._checksums():
                return
        for file in self._files():
            file.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"*_{self._key}-*.nb[ic]"))

    def _checksums(self) -> bytes:
        return repr([zlib.crc32(file.read_bytes()) for file in self._files()]).encode()


def _sound_entry(kernel: Any, name: str, key: str) -> _Entry | None:
    """Point numba at files that are whole or absent. None if there is no folder for them."""
    while True:
        kernel.py_func.__qualname__ = f"{name}_{key}"
        try:
            with _few_temporary_names():
                kernel.enable_caching()
        except RuntimeError:
            _say_unkept("no folder for them is writable")
            return None
        entry = _Entry(kernel.stats.cache_path, key)
        try:
            entry.discard_unless_sealed()
            return entry
        except OSError:  # They are another user's. A name that nobody else takes avoids them.
            _say_unkept(f"files in {kernel.stats.cache_path!r} cannot be replaced")
            key = os.urandom(8).hex()


@cache
def _computer() -> tuple[object, ...]:
    """The processor, and all else outside the package that machine code depends on."""
    processor = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        processor.append(llvm.get_host_cpu_features().flatten())
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    return (*processor, *settings, sys.version, numba.__version__, np.__version__)


@contextmanager
def _few_temporary_names() -> Iterator[None]:
    """numba tests a folder with `tempfile`, and must learn soon that it should try the next."""
    usual, tempfile.TMP_MAX = tempfile.TMP_MAX, _TEMPORARY_NAMES  # type: ignore[misc]
    try:
        yield
    finally:
        tempfile.TMP_MAX = usual  # type: ignore[misc]


@cache
def _say_unkept(cause: str | None) -> None:
    """This is logged, since a warning that is turned into an error would stop the run."""
    logging.getLogger("phasediag").warning(
        "The compiled kernels cannot be kept (%s), so the next run will compile them again. "
        "Set NUMBA_CACHE_DIR to a folder that has room.",
        cause,
    )
