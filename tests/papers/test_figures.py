"""The numbers behind the figures, against closed forms."""

import ast
import json
from functools import cache
from math import cos, pi, sqrt
from pathlib import Path

import numpy as np
import pytest

import phasediag
from phasediag.papers.catalogue import FIGURES
from phasediag.papers.gallery import Gallery

GALLERY = Path(__file__).parents[2] / "figures"

plate = cache(Gallery().plate)


def table(name):
    return plate(name).table


def line(rows, kind, diagram=None):
    found = rows[(rows.kind == kind) & ((rows.diagram == diagram) | (diagram is None))]
    assert len(found) > 1
    return found


def cold_onset(rows, diagram=None):
    glassy = line(rows, "SG/F", diagram).sort_values("temperature").iloc[0]
    assert glassy.temperature < 1e-5
    return glassy.w


def test_rbm():
    rows = table("rbm")
    assert set(rows.kind) == {"P/SG", "P/F", "SG/F", "AT"}
    assert np.allclose(line(rows, "P/SG").temperature, 1)
    assert np.allclose(line(rows, "P/F").temperature, line(rows, "P/F").w)
    assert cold_onset(rows) == pytest.approx(sqrt(pi / 2), abs=1e-5)


@pytest.mark.parametrize("name", ["laws", "dbm-composition"])
def test_only_heavy_tails_compose(name):
    assert set(line(table(name), "F/CM").diagram) == {"laplace", "sparse:0.1"}


def test_three_layers_by_rho():
    rows = table("dbm-rho")
    for rho in (0.1, 0.5, 0.9):
        warm = line(rows, "P/F", f"ρ = {rho}")
        assert np.allclose(warm.w, warm.temperature / sqrt(1 + rho))


def test_narrowed_layers():
    rows = table("dbm-widths")
    onsets = [cold_onset(rows, name) for name in rows.diagram.unique()]
    assert onsets == pytest.approx([1.2169] * 4 + [1.0233, 1.1325], abs=1e-4)


def test_depths():
    rows = table("dbm-depths")
    for rho, sign in ((0.1, 1), (0.8, -1)):
        names = {depth: f"L = {depth}; ρ = {rho}" for depth in (1, 2, 4, 8)}
        assert (sign * np.diff([cold_onset(rows, name) for name in names.values()]) > 0).all()
        for depth, name in names.items():
            glass = sqrt(2 * cos(pi / (depth + 2)))
            assert np.allclose(line(rows, "P/SG", name).temperature, glass)


def test_infinite_depth():
    rows = table("infinite-depth").fillna({"kind": ""})
    assert cold_onset(rows, "ρ = ρ* = 0.4142") == pytest.approx(cold_onset(rows, "RBM"), abs=1e-5)
    assert cold_onset(rows, "ρ = 0.9") == pytest.approx(sqrt(pi) / 1.9, abs=1e-5)
    stars = rows[rows.diagram == "ρ*"].rho.to_numpy()
    assert abs(np.diff(stars[:41], 2)).max() < 1e-3  # Below T = 1 the curve has no visible corner.
    assert stars[[0, 20, 40, -1]] == pytest.approx([sqrt(2) - 1, 0.470, 0.447, 0], abs=5e-4)
    full = rows[rows.diagram == "ρ*, full RSB"]
    exact = np.maximum(sqrt(2) / np.maximum(full.temperature.to_numpy(float), 1) - 1, 0)
    assert len(full) > 15 and full.rho.to_numpy(float) == pytest.approx(exact, abs=1e-6)


def test_the_layers_of_an_rbm_can_be_swapped():
    edge = line(table("kappa"), "F/CM").sort_values("kappa")
    place = np.log(edge.kappa.to_numpy())
    assert np.interp(-place, place, edge.w) == pytest.approx(edge.w.to_numpy(), abs=1e-3)
    assert np.ptp(edge.w) > 0.03


def test_simulation_approaches_the_theory():
    rows = table("simulation")
    misses = (rows.value - rows.theory).abs().groupby(rows["size"])
    assert misses.mean().is_monotonic_decreasing
    assert misses.max().iloc[-1] < 0.05


def test_every_panel_of_a_learning_figure_has_its_numbers():
    fits = table("learn-ising").dropna(subset="fitted")
    assert fits.part.value_counts().to_dict() == {"coupling": 45, "field": 10}
    assert (fits.fitted - fits.true).abs().max() < 0.012
    ends = table("learn-gaussian").query("part == 'end'")
    assert list(ends.model_variances) == pytest.approx(list(ends.data_variances.clip(1)), rel=1e-6)
    assert len(ends) == 8


def test_the_rbm_has_a_colour_that_is_not_the_key_to_all_lines():
    legend = plate("infinite-depth").figure.axes[0].get_legend()
    colours = {line.get_label(): line.get_color() for line in legend.get_lines()}
    assert colours["RBM"] != colours["continuous"]


@pytest.mark.parametrize("name", ["rbm_figures", "dbm_figures", "onsets", "plate", "theory_claims"])
def test_the_theory_is_computed_through_the_public_interface(name):
    source = (Path(phasediag.__file__).parent / "papers" / f"{name}.py").read_text("utf-8")
    imported = {
        f"{node.module}.{alias.name}"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("phasediag")
        for alias in node.names
    }
    layout = (
        "phasediag.papers.",
        *(f"phasediag.plotting.{m}." for m in ("fitting", "latex", "panels", "style")),
    )
    computing = {
        name.removeprefix("phasediag.") for name in imported if not name.startswith(layout)
    }
    assert computing <= set(phasediag.__all__)


def test_the_committed_gallery_is_whole():
    page = (GALLERY / "README.md").read_text(encoding="utf-8")
    for name in FIGURES:
        assert f"phasediag figures {name}" in page
        assert all((GALLERY / f"{name}.{suffix}").exists() for suffix in ("png", "pdf", "csv"))
        assert b"/Type3" not in (GALLERY / f"{name}.pdf").read_bytes()
    record = json.loads((GALLERY / "claims.json").read_text())
    claims, full = record["claims"], record["claims_in_full_rsb"]
    assert [claim["number"] for claim in claims] == list(range(1, 13))
    assert all(claim["evidence"] for claim in claims)
    sources = (GALLERY.parent / "docs/reference/sources.md").read_text(encoding="utf-8")
    in_full = {claim["number"]: claim["verdict"] for claim in full}
    assert list(in_full) == [3, 4, 5, 6]
    for claim in claims:
        verdicts = f"{claim['verdict']} | {in_full.get(claim['number'], '–')}"
        row = f"| {claim['number']} | {claim['claim']} | {verdicts} |"
        assert row.replace("holds under", "under") in sources
