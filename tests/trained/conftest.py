import pytest

from phasediag.trained import phase


@pytest.fixture
def no_diagram(monkeypatch):
    """Spare the tracing of a diagram, in tests that are about something else."""
    monkeypatch.setattr(phase, "nearest_line", lambda *_: None)
