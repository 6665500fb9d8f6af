"""What a theory remembers may save it work, but must not change its answers."""

import pytest
from pytest import approx

from phasediag import Machine, boundary
from phasediag.api.choice import Choice
from phasediag.equilibrium.search import search
from phasediag.theory.broken import linear
from phasediag.theory.layered.parameters import pack

GLASS = Machine(w=0.2, temperature=0.3)


def equilibrium(theory, machine):
    return search(theory, pack(machine))[0]


@pytest.mark.parametrize(
    "change", [{"w": 1.2}, {"temperature": 0.3001}, {"kappa": 1.01}, {"bias": 0.01}, {"sigma": 1.1}]
)
def test_an_earlier_machine_leaves_no_trace(change):
    choice, machine = Choice(GLASS, "auto", None, 2), GLASS.replace(**change)
    equilibrium(choice.theory, GLASS)
    later, fresh = equilibrium(choice.theory, machine), equilibrium(choice.new_theory(), machine)
    assert later.label == fresh.label
    assert later.free_energy == approx(fresh.free_energy, abs=1e-11)
    assert later.x == approx(fresh.x, abs=1e-7)


def test_a_glass_with_no_mode_serves_every_w(monkeypatch):
    theory = Choice(GLASS, "auto", None, 2).theory
    first = equilibrium(theory, GLASS)
    monkeypatch.delattr(linear, "linearise")
    assert theory.relax(pack(GLASS.replace(w=0.7)), first.x).free_energy == first.free_energy


def test_a_line_does_not_depend_on_the_workers():
    one, two = (boundary(GLASS, ("w", 0.5, 1.15), rsb=1, workers=n) for n in (1, 2))
    assert one and [line.value for line in one] == [line.value for line in two]
