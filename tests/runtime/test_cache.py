"""The cache of kernels may be damaged, full, unwritable or shared. The kernel here is tiny."""

import errno
import runpy
from pathlib import Path

import llvmlite.binding
import numpy as np
import pytest
from numba.core import caching

from phasediag.runtime import cache

SOURCE = """
from phasediag.runtime.jit import kernel

@kernel
def shift(x):
    return x + 0x1234567

@kernel
def twice(x):
    return shift(shift(x))
"""
SHIFT = 0x1234567


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("numba.core.config.reload_config", lambda: None)
    (tmp_path / "tiny.py").write_text(SOURCE)
    cache._say_unkept.cache_clear()
    yield tmp_path / "cache"
    cache._computer.cache_clear()


@pytest.fixture
def fresh(folder):
    """Gives a kernel as a new process would have it."""
    return lambda name="shift": runpy.run_path(folder.with_name("tiny.py"), run_name=__name__)[name]


def loads(kernel, x=1):
    """Whether the kernel came from the cache. Either way, it must be right."""
    assert kernel(x) == x + SHIFT
    return bool(kernel.stats.cache_hits)


def other_constant(content):
    """Damage that leaves a valid pickle of valid machine code."""
    assert SHIFT.to_bytes(4, "little") in content
    return content.replace(SHIFT.to_bytes(4, "little"), bytes(4))


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbc", lambda content: content[:1000]),
        ("*.nbc", other_constant),
        ("*.nbi", lambda content: bytes(len(content))),
        ("*.seal", lambda content: b""),
    ],
)
def test_a_damaged_cache_is_rebuilt(fresh, folder, pattern, damage):
    assert not loads(fresh())
    [file] = folder.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [loads(fresh()), loads(fresh())] == [False, True]


def test_damaged_files_that_cannot_be_removed_are_not_loaded(fresh, folder, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    loads(fresh())
    [file] = folder.rglob("*.nbc")
    file.write_bytes(other_constant(file.read_bytes()))
    monkeypatch.setattr(Path, "unlink", refuse)
    assert not loads(fresh())


def test_a_full_cache_stops_no_kernel_and_is_reported_once(fresh, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, "_save_data", full)
        assert fresh("twice")(1) == 1 + 2 * SHIFT
    [note] = caplog.messages
    assert "No space left" in note and "NUMBA_CACHE_DIR" in note
    assert [loads(fresh()), loads(fresh())] == [False, True]


def test_an_unwritable_cache_stops_no_kernel_even_on_windows(fresh, monkeypatch, caplog):
    """There, `tempfile` takes a refusal for a name that is in use, and tries again and again."""
    tries = []

    def in_use(path, *_, **__):
        tries.append(path)
        assert len(tries) < 1000
        raise FileExistsError

    kernel = fresh()
    monkeypatch.setattr("os.makedirs", lambda *_, **__: None)
    monkeypatch.setattr("os.open", in_use)
    assert not loads(kernel) and tries and "no folder" in caplog.text


@pytest.mark.parametrize("difference", ["processor", "arguments"])
def test_first_runs_at_once_do_not_load_each_others_code(fresh, folder, monkeypatch, difference):
    """Each finds the index empty, as when two processes save at the same moment."""
    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, "_load_index", lambda _: {})
        loads(fresh())
        first = {file: file.read_bytes() for file in folder.rglob("*.nb?")}
        if difference == "processor":
            patch.setattr(llvmlite.binding, "get_host_cpu_name", lambda: "another")
            cache._computer.cache_clear()
        loads(fresh(), np.float64(0.5) if difference == "arguments" else 1)
    cache._computer.cache_clear()
    assert len(list(folder.rglob("*.nb?"))) == 2 * len(first) == 4
    assert all(file.read_bytes() == content for file, content in first.items())
    assert loads(fresh())
