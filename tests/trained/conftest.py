import pytest

from phasediag.trained import phase, spectrum


@pytest.fixture
def no_diagram(monkeypatch):
    """Spare the tracing of a diagram, in tests that are about something else."""
    monkeypatch.setattr(phase, "nearest_line", lambda *_: None)


@pytest.fixture
def no_entries(monkeypatch):
    """Spare the statistics of the noise's entries, in tests that are not about the fit."""
    monkeypatch.setattr(spectrum, "noise_entries", lambda *_: None)
