"""The cache of kernels may be damaged, full, unwritable or shared. The kernel here is tiny."""

import errno
import os
import runpy
import subprocess
import sys

import llvmlite.binding
import numba
import pytest
from numba.core import event

from phasediag.runtime import cache

SOURCE = """
import numpy as np
from phasediag.runtime.jit import kernel

@kernel
def shift(x: object):
    return x + 0x1234567

@kernel
def twice(x: object):
    return shift(shift(x))

if __name__ == "__main__":
    print(*shift(np.array([1])), *shift(np.array([0.5])))
"""
SHIFT = 0x1234567


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "tiny.py").write_text(SOURCE)
    numba.njit(lambda: 0)()  # numba reads its environment again when it compiles.
    cache._say_unkept.cache_clear()
    yield tmp_path / "cache"
    cache._computer.cache_clear()


@pytest.fixture
def fresh(folder):
    """Gives a kernel as a new process would have it."""
    return lambda name="shift": runpy.run_path(folder.with_name("tiny.py"), run_name=__name__)[name]


def loads(kernel, x=1):
    """Whether the kernel came from the cache. Either way, it must be right."""
    with event.install_recorder("numba:run_pass") as passes:
        assert kernel(x) == x + SHIFT
    return not passes.buffer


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
        ("seal", lambda content: b""),
    ],
)
def test_a_damaged_cache_is_rebuilt(fresh, folder, pattern, damage):
    assert not loads(fresh())
    [file] = folder.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [loads(fresh()), loads(fresh())] == [False, True]


def test_damaged_files_that_cannot_be_removed_are_not_loaded(fresh, folder, monkeypatch):
    loads(fresh())
    [file] = folder.rglob("*.nbc")
    file.write_bytes(other_constant(file.read_bytes()))
    monkeypatch.setattr("shutil.rmtree", lambda *_, **__: None)
    assert [loads(fresh()), loads(fresh())] == [False, False]


def test_a_full_cache_stops_no_kernel_and_is_reported_once(fresh, folder, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.replace", full)  # numba puts each file in its place by this.
        assert fresh("twice")(1) == 1 + 2 * SHIFT
        assert not loads(fresh())
    [note] = caplog.messages
    assert "No space left" in note and "NUMBA_CACHE_DIR" in note
    assert not list(folder.rglob("*.nb?"))
    assert [loads(fresh()), loads(fresh())] == [False, True]


def test_an_unwritable_cache_stops_no_kernel(fresh, monkeypatch, caplog):
    monkeypatch.setattr("os.access", lambda *_: False)
    assert not loads(fresh()) and "no folder" in caplog.text


@pytest.mark.parametrize("difference", ["processor", "arguments"])
def test_no_job_loads_code_that_was_made_for_another(fresh, folder, monkeypatch, difference):
    loads(fresh())
    first = {file: file.read_bytes() for file in folder.rglob("*.nb?")}
    with monkeypatch.context() as patch:
        if difference == "processor":
            patch.setattr(llvmlite.binding, "get_host_cpu_name", lambda: "another")
            cache._computer.cache_clear()
        assert not loads(fresh(), 0.5 if difference == "arguments" else 1)
    cache._computer.cache_clear()
    assert len(list(folder.rglob("*.nb?"))) == 2 * len(first) == 4
    assert all(file.read_bytes() == content for file, content in first.items())
    assert loads(fresh())


def test_first_runs_at_once_leave_one_sound_folder_for_each_signature(folder):
    command = [sys.executable, folder.with_name("tiny.py")]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {job.communicate()[0] for job in jobs} == {f"{SHIFT + 1} {SHIFT + 0.5}\n"}
    assert [cache._is_sealed(each) for each in folder.glob("*/*")] == [True, True]


def test_code_that_was_edited_since_its_import_is_not_kept(fresh, folder, monkeypatch):
    source = folder.with_name("tiny.py")
    monkeypatch.setitem(cache._STAMPS, source, source.stat().st_mtime_ns)
    imported = fresh()
    source.write_text(SOURCE.replace("0x1234567", "1"))
    os.utime(source, (0, 0))
    assert not loads(imported)
    cache._STAMPS[source] = 0
    assert fresh()(1) == 2


def test_the_users_own_kernels_keep_their_folder(fresh):
    loads(fresh())
    assert os.environ["NUMBA_CACHE_DIR"] == numba.config.CACHE_DIR
