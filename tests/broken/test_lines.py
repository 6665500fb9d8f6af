"""Lines that rest on broken states."""

import json
from pathlib import Path

import pytest
from pytest import approx

from phasediag import Diagram, Machine, boundary, diagram, solve, stable_states

ONSETS = json.loads((Path(__file__).parents[1] / "rsb_reference.json").read_text())["onsets"]


@pytest.mark.parametrize(
    ("name", "rsb"),
    [("RBM", "1"), ("three layers", "2"), ("four layers", "1"), ("biased RBM", "full")],
)
def test_reference_onset(name, rsb):
    w = ONSETS[name]["w"][rsb]
    [found] = boundary(Machine(**ONSETS[name]["machine"]), ("w", w - 0.3, w + 0.02), rsb=rsb)
    assert (found.kind, found.order, found.replica_symmetric) == ("SG/F", 2, False)
    assert found.value == approx(w, abs=1e-4 if rsb == "full" else 1e-5)
    assert found.approximate == (rsb != "full")


@pytest.mark.parametrize(("kappa", "temperature"), [(1, 0), (0.4, 0.3)])
def test_the_full_onset_of_an_rbm_is_at_sigma(kappa, temperature):
    machine = Machine(kappa=kappa, temperature=temperature)
    assert [solve(machine.replace(w=w), rsb="full").phase for w in (0.9999, 1.0001)] == ["SG", "F"]


def test_a_first_order_line_is_where_two_broken_states_tie():
    machine = Machine(law="binary", bias=1.2, temperature=0.15)
    [jump] = boundary(machine, ("w", 2.2, 2.6), rsb=1)
    assert (jump.kind, jump.order) == ("SG/F", 1)
    a, b = stable_states(machine.replace(w=jump.value), rsb=1)
    assert {a.phase, b.phase} == {"SG", "F"} and a.free_energy == approx(b.free_energy, abs=1e-8)
    assert abs(jump.value - boundary(machine, ("w", 2.2, 2.6))[0].value) > 1e-4


def test_a_diagram_keeps_its_exact_lines_and_its_theory(tmp_path):
    diagram(Machine(), ("w", 0.5, 1.6), ("T", 0.4, 1.3), rsb=1).save(tmp_path / "d.json")
    d = Diagram.load(tmp_path / "d.json")
    assert d.complete and d.rsb == 1
    assert [(line.kind, line.approximate) for line in d.lines] == [
        ("AT", False),
        ("P/F", False),
        ("P/SG", False),
        ("SG/F", True),
    ]
    assert [(p.kind, p.x, p.y) for p in d.points] == [
        ("triple", approx(1, abs=1e-4), approx(1, abs=1e-4))
    ]
    w, t = d.lines[-1].x, d.lines[-1].y
    chi = solve(Machine(w=0, temperature=t.min()), rsb=1).chi_equilibrium[0]
    assert w[t.argmin()] == approx(1 / chi, abs=1e-7)
