"""What the source distribution and the wheel hold besides the code."""

import re
import tomllib
from pathlib import Path

import phasediag

ROOT = Path(__file__).parents[2]


def test_the_marker_of_types_and_the_citation_are_shipped():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    assert "py.typed" in settings["package-data"]["phasediag"]
    assert "CITATION.cff" in (ROOT / "MANIFEST.in").read_text("utf-8").split()
    assert (ROOT / "phasediag" / "py.typed").exists() and (ROOT / "CITATION.cff").exists()


def test_type_checkers_see_every_public_name():
    stub = (ROOT / "phasediag" / "__init__.pyi").read_text("utf-8")
    homes = {name: home for home, name in re.findall(r"from (\S+) import (\w+) as", stub)}
    assert homes == {name: getattr(phasediag, name).__module__ for name in phasediag.__all__}
