"""A diagram's files."""

import json
from pathlib import Path

import pandas
import pytest
from PIL import Image

from phasediag import Diagram, InputError, Machine, diagram
from phasediag.runtime.files import to_json
from phasediag.storage.diagram import as_record


@pytest.fixture(scope="module")
def traced():
    return diagram(Machine(depth="inf", rho=0.6), ("w", 0.1, 3, "log"))


def test_json_round_trip(traced, tmp_path):
    traced.save(tmp_path / "d.json")
    loaded = Diagram.load(tmp_path / "d.json")
    assert to_json(as_record(loaded)) == to_json(as_record(traced))
    assert loaded.machine == traced.machine and loaded.phase_at(0.3, 0.3) == "SG"


def test_format_version_1_opens():
    d = Diagram.load(Path(__file__).with_name("diagram_v1.json"))
    assert d.complete and d.machine == Machine(sigma=0.5)
    assert (d.phase_at(1.5, 1.1), d.phase_at(1.1, 1.5)) == ("F", "P")


def test_csv_holds_every_vertex_and_the_machine(traced, tmp_path):
    traced.save(tmp_path / "d.csv")
    table = pandas.read_csv(tmp_path / "d.csv")
    for line, (_, rows) in zip(traced.lines, table.groupby("line"), strict=True):
        assert set(rows.kind) == {line.kind} and rows.y.tolist() == pytest.approx(line.y, abs=1e-14)
    assert json.loads(table.about[0])["machine"]["depth"] == "inf"


def test_pictures_are_of_their_type_and_record_the_machine(traced, tmp_path):
    for name in ("d.png", "d.PDF", "d.svg"):
        traced.save(tmp_path / name)
    with Image.open(tmp_path / "d.png") as image:
        assert json.loads(image.info["Description"])["machine"]["rho"] == 0.6
    assert (tmp_path / "d.PDF").read_bytes().startswith(b"%PDF")
    assert "phasediag.diagram" in (tmp_path / "d.svg").read_text()
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "cannot be read"),
        ("[]", "not a phasediag diagram"),
        ('{"format": "phasediag.diagram", "format_version": 99}', "Upgrade"),
        ('{"format": "phasediag.diagram", "format_version": 1}', "cannot be read"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "d.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Diagram.load(tmp_path / "d.json")
