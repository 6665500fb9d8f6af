"""No command fails halfway for the sake of its standard output or standard error."""

import errno
import io
import json
import sys
from pathlib import Path

import pytest

from phasediag import Machine, draw

LOCATE = ("locate", "σ.npz", "--starts", 0, "-o", "σ.json")


class Failing(io.RawIOBase):
    def __init__(self, error):
        self.error = error

    def writable(self):
        return True

    def write(self, _):
        raise self.error


@pytest.fixture
def run(cli):
    """Runs a command with some standard streams replaced, and gives its result."""
    draw(Machine(w=1.7, sigma=0.5), 30, seed=1).save("σ.npz")

    def run(*arguments, **streams):
        with pytest.MonkeyPatch.context() as patch:
            for name, stream in streams.items():
                patch.setattr(sys, name, stream)
            return cli(*arguments)

    return run


def full():
    raw = Failing(OSError(errno.ENOSPC, "No space left on device"))
    return io.TextIOWrapper(io.BufferedWriter(raw), "utf-8")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_what_an_encoding_lacks_is_escaped(run, encoding):
    def printed(*arguments):
        stream = io.TextIOWrapper(io.BytesIO(), encoding)
        assert run(*arguments, stdout=stream).status == 0
        return stream.buffer.getvalue().decode(encoding)

    assert r"\u03c3_v" in printed("learn", "--help")
    assert r"\u03c3" in printed(*LOCATE)
    assert "σ.npz" in str(json.loads(printed(*LOCATE, "--json")))


def test_a_full_standard_output_is_named_and_the_files_are_written(run):
    done = run(*LOCATE, stdout=full())
    assert done.status == 1 and Path("σ.json").exists()
    assert done.err.splitlines()[-1].startswith("error: standard output could not be written (No")


def test_a_full_log_stops_nothing(run):
    assert run(*LOCATE, stderr=full()).status == 0


def test_a_closed_pipe_ends_quietly(run):
    pipe = io.TextIOWrapper(io.BufferedWriter(Failing(BrokenPipeError())), "utf-8")
    assert run("--help", stdout=pipe) == (1, "", "")
