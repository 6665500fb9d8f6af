"""Keep compiled kernels on disk, in a cache that may be shared, damaged or full.

Each kernel has a folder for each signature, named for all that its machine code depends on. A job
compiles into a folder of its own, seals it with a checksum, and then gives it that name. So jobs
that race never write to one file, and numba is shown only a folder whose seal is unbroken.
"""

import gc
import hashlib
import logging
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^ *from (phasediag[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_SETTINGS = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK", "OPT")
"""Those of numba's environment variables that change the machine code."""
_SEAL = "seal"
_STAMPS = {path: path.stat().st_mtime_ns for path in _PACKAGE.glob("[a-z]*/**/*.py")}
"""When each source file was last written, as of the time when the package is imported."""


class _Outdated(Exception):
    """The package was edited or upgraded while this job ran."""


def cached(
    compiler: Callable[..., Any], function: Callable[..., Any], signature: object
) -> Callable[..., Any]:
    """A function as `numba.njit` or `numba.cfunc` compiles it for one signature.

    It is loaded from the cache, or else added to it.
    """

    def build(keep: bool) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and few of them are garbage.
        try:
            return compiler(signature, cache=keep)(function)
        finally:
            if collecting:
                gc.enable()

    source = Path(function.__code__.co_filename)
    try:
        inputs = repr((function.__qualname__, signature, source, _checksum(source), _computer()))
        name = f"{function.__name__}-{hashlib.sha256(inputs.encode()).hexdigest()[:20]}"
        return _kept(_root() / name, partial(build, True))
    except _Outdated:
        return build(False)
    except OSError as error:
        _say_unkept(error.strerror or str(error))
        return build(False)


def _kept(folder: Path, build: Callable[[], Any]) -> Any:
    """What `build` gives when numba's cache is a sound copy of `folder`."""
    if _is_sealed(folder):
        return _in_folder(folder, build)
    shutil.rmtree(folder, ignore_errors=True)
    own = folder.with_name(f"{folder.name}.{os.urandom(6).hex()}")
    own.mkdir()
    try:
        kernel = _in_folder(own, build)
        with suppress(OSError):  # Another job has got there first, or the disk has just filled.
            (own / _SEAL).write_bytes(_seal_of(own))
            own.rename(folder)
        return kernel
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _in_folder(folder: Path, build: Callable[[], Any]) -> Any:
    """`build` with NUMBA_CACHE_DIR set to a folder. The user's own kernels keep theirs."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return build()
    finally:
        config.CACHE_DIR = usual


def _is_sealed(folder: Path) -> bool:
    """numba would pass over a folder that it cannot write to, so such a one counts as unsealed."""
    try:
        return os.access(folder, os.W_OK) and (folder / _SEAL).read_bytes() == _seal_of(folder)
    except OSError:
        return False


def _seal_of(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != _SEAL)
    return repr([zlib.crc32(file.read_bytes()) for file in files]).encode()


def _root() -> Path:
    """The first writable folder of NUMBA_CACHE_DIR, the package's own, and the user's cache."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for parent in (os.environ.get("NUMBA_CACHE_DIR"), _PACKAGE / "__pycache__", home):
        with suppress(OSError):
            if parent:
                (root := Path(parent, "phasediag-kernels")).mkdir(parents=True, exist_ok=True)
                if os.access(root, os.W_OK):
                    return root
    raise OSError("no folder for them is writable")


@cache
def _computer() -> tuple[object, ...]:
    """The user and the processor, and all else outside the package that a folder depends on."""
    processor = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        processor.append(llvm.get_host_cpu_features().flatten())
    settings = [os.environ.get(f"NUMBA_{name}") for name in _SETTINGS]
    versions = sys.version, numba.__version__, np.__version__
    return (os.path.expanduser("~"), *processor, *settings, *versions)


@cache
def _checksum(source: Path) -> int:
    """The checksum of a file, and of every file of the package that it reaches by imports.

    numba itself notices only a change to the first. A file that has been written since it was
    imported no longer describes the code that runs.
    """
    reached = [source]
    for path in reached:
        reached += [other for other in _imports(path) if other not in reached]
    checksum = zlib.crc32(b"".join(path.read_bytes() for path in reached))
    if any(path.stat().st_mtime_ns != _STAMPS[path] for path in _STAMPS.keys() & reached):
        raise _Outdated
    return checksum


@cache
def _imports(source: Path) -> list[Path]:
    """The files of the package that a file imports from. An imported name may be a module too."""
    stems = [
        _PACKAGE.parent.joinpath(*module.decode().split("."), name.decode())
        for module, names in _IMPORT.findall(source.read_bytes())
        for name in (b"", *re.findall(rb"\b[a-z]\w*", names))
    ]
    paths = (path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py"))
    return list(map(Path, filter(os.path.isfile, dict.fromkeys(paths))))


@cache
def _say_unkept(cause: str) -> None:
    """This is logged, since a warning that is turned into an error would stop the run."""
    logging.getLogger("phasediag").warning(
        "The compiled kernels cannot be kept (%s), so the next run will compile them again. "
        "Set NUMBA_CACHE_DIR to a folder that has room.",
        cause,
    )
