"""A diagram's files."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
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


def test_a_long_law_is_cut_to_fit_the_tables_and_adds_no_row(traced, tmp_path):
    machine = Machine(law=np.random.default_rng(0).laplace(size=25_000))
    for name in ("long.csv", "long.dat"):
        replace(traced, machine=machine).save(tmp_path / name)
    traced.save(tmp_path / "short.csv")
    table, short = (pandas.read_csv(tmp_path / name) for name in ("long.csv", "short.csv"))
    assert table.iloc[:, :7].equals(short.iloc[:, :7]) and table.iloc[1:, 7:].isna().all(axis=None)
    cells = list(csv.reader((tmp_path / "long.csv").read_text().splitlines()))[1][7:]
    head = (tmp_path / "long.dat").read_text().partition("# x y line")[0].splitlines()
    assert cells == [line.removeprefix("# ") for line in head] and max(map(len, cells)) < 2**15
    record = json.loads("".join(table.filter(regex="^about").iloc[0]))
    assert Machine.from_dict(record["machine"]) == machine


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
