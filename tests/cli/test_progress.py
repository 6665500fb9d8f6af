"""Long work shows that it is alive, whether or not it can count its steps."""

import io
import re
import threading

import pytest

from phasediag.cli import console


class Stream(io.StringIO):
    """Standard error, which tells when some text has been shown."""

    def __init__(self, terminal, awaited):
        super().__init__()
        self.isatty, self.awaited, self.shown = lambda: terminal, awaited, threading.Event()

    def write(self, text):
        count = super().write(text)
        if re.search(self.awaited, self.getvalue()):
            self.shown.set()
        return count


def watch(monkeypatch, terminal, awaited):
    monkeypatch.setattr(console, "QUIET_SECONDS", 0.05)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stream := Stream(terminal, awaited))
    return stream


@pytest.mark.parametrize("terminal", [False, True])
def test_work_that_never_reports_shows_its_time(monkeypatch, terminal):
    stream = watch(monkeypatch, terminal, r"solving.* \d+ s")
    with console.working("solving"):
        assert stream.shown.wait(60)


def test_a_terminal_shows_the_share_done(monkeypatch):
    stream = watch(monkeypatch, True, "scanning.*25%")
    with console.working("scanning") as progress:
        progress(1000, 4000)
        assert stream.shown.wait(60)


def test_a_log_shows_the_count(monkeypatch):
    stream = watch(monkeypatch, False, "scanning: 1,000 of 4,000")
    with console.working("scanning") as progress:
        progress(1000, 4000)
        assert stream.shown.wait(60)


def test_quick_work_shows_nothing(monkeypatch, capsys):
    monkeypatch.setattr(console, "QUIET_SECONDS", 3600)
    with console.working("solving") as progress:
        progress(1, 2)
    assert capsys.readouterr().err == ""
