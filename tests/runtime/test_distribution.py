"""What the source distribution and the wheel hold besides the code."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_marker_of_types_and_the_citation_are_shipped():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    assert "py.typed" in settings["package-data"]["phasediag"]
    assert "CITATION.cff" in (ROOT / "MANIFEST.in").read_text("utf-8").split()
    assert (ROOT / "phasediag" / "py.typed").exists() and (ROOT / "CITATION.cff").exists()
