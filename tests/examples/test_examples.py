"""The examples run, find what they say they find, and end in a figure."""

import json
import runpy
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_notebook_and_its_sliders(monkeypatch):
    pytest.importorskip("ipywidgets")
    matplotlib.use("agg")
    shown = []
    monkeypatch.setattr(pyplot, "show", lambda: (shown.append(pyplot.gca()), pyplot.close()))
    cells = json.loads((EXAMPLES / "first_diagram.ipynb").read_text(encoding="utf-8"))["cells"]
    *first, last = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    exec("\n".join(first), names := {})
    assert names["check"].verdict == "agree" and eval(last, names).axes
    names["explore"].widget.children[0].value = 1.5
    [triple] = [line for line in shown[-1].lines if line.get_gid() == "triple"]
    assert triple.get_xydata()[0] == pytest.approx([1.5, 1.5], abs=1e-6)


def test_hopfield():
    found = runpy.run_path(EXAMPLES / "hopfield.py")
    assert found["capacity"] == pytest.approx(0.137906, abs=1e-5)
    assert Path("hopfield.pdf").read_bytes().startswith(b"%PDF")


def test_training():
    checkpoints = runpy.run_path(EXAMPLES / "training.py")["location"].checkpoints
    assert (checkpoints[0].phase, checkpoints[-1].phase) == ("P", "F")
    assert Path("training.png").read_bytes().startswith(b"\x89PNG")
