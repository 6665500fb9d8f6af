"""The axis beta and families of machines, against plain axes and closed forms."""

import json
import math

import numpy as np
import pandas
import pytest

from phasediag import Diagram, InputError, Machine, boundary, diagram, scan, solve
from phasediag.api.choice import Choice
from phasediag.api.plane import over_window
from phasediag.continuation.window import Window


def nishimori(snr, load):
    return Machine(law="binary", w=snr, sigma=snr**0.5, kappa=load)


def ends(result, swap=lambda x, y: (x, y)):
    """Each line's kind and order, and its two ends."""
    return sorted(
        (
            line.kind,
            line.order,
            sorted(np.round(swap(line.x[i], line.y[i]), 6).tolist() for i in (0, -1)),
        )
        for line in result.lines
    )


@pytest.fixture(scope="module")
def planted():
    return diagram(nishimori, x=("snr", 0.1, 3), y=("load", 0.1, 4))


def test_the_nishimori_line_has_its_threshold_and_no_glass(planted):
    """The mode's growth is (w/T)², and the AT eigenvalue σ²/T², so both reach 1 at snr = 1."""
    assert planted.complete and {region.phase for region in planted.regions} == {"P", "F"}
    assert all(region.replica_symmetric for region in planted.regions)
    [line] = planted.lines
    assert line.kind == "P/F" and sorted(line.y[[0, -1]]) == [0.1, 4]
    np.testing.assert_allclose(line.x, 1, 0, 1e-8)


def test_on_the_nishimori_line_q_equals_m():
    grid = scan(nishimori, snr=[2.5, 0.5, 1.5, 2.5], load=[0.5, 1, 3])
    assert grid.q.dims == ("snr", "load", "layer") and grid.m.sel(snr=1.5).min() > 0.2
    np.testing.assert_allclose(grid.q.sel(layer=0), grid.m.squeeze(), 0, 1e-10)
    assert grid.free_energy[3, 2] == pytest.approx(solve(nishimori(2.5, 3)).free_energy, abs=1e-12)


def test_a_family_s_files_state_only_what_is_fixed(planted, tmp_path):
    assert planted.varied == ("sigma", "w", "kappa")
    for name in ("d.json", "d.csv"):
        planted.save(tmp_path / name)
    loaded = Diagram.load(tmp_path / "d.json")
    assert (loaded.varied, loaded.x_axis.name) == (planted.varied, "snr")
    assert loaded.phase_at(2, 1) == "F"
    attributes = scan(nishimori, snr=[1, 2], load=[1, 2]).attrs
    for record in (
        json.loads((tmp_path / "d.json").read_text()),
        json.loads(pandas.read_csv(tmp_path / "d.csv").about[0]),
        {name: json.loads(attributes[name]) for name in ("machine", "family")},
    ):
        fixed = record["family"]["fixed"]
        assert record["machine"] is None and (fixed["law"], fixed["temperature"]) == ("binary", 1)
        assert not fixed.keys() & {"sigma", "w", "kappa"}


PLANES = {
    "first order": (Machine(law="binary", sigma=0.2), ("bias", 0, 0.7), ("temperature", 0.2, 1.2)),
    "an edge": (Machine(units="gaussian", sigma=0.3), ("w", 0, 2), ("sigma", 0, 0.8)),
}


@pytest.mark.parametrize("name", PLANES)
def test_a_family_gives_the_diagram_of_the_same_plain_axes(name):
    """Its axes are reversed, so that no special value lies at their 0."""
    machine, (x, x0, x1), (y, y0, y1) = PLANES[name]

    def family(a, b):
        assert x0 <= a <= x1 and y0 <= b <= y1
        return machine.replace(**{x: x0 + x1 - a, y: y0 + y1 - b})

    found = diagram(family, ("a", x0, x1), ("b", y0, y1))
    plain = diagram(machine, (x, x0, x1), (y, y0, y1))
    ours, theirs = ends(found, lambda a, b: (x0 + x1 - a, y0 + y1 - b)), ends(plain)
    assert found.complete and [line[:2] for line in ours] == [line[:2] for line in theirs]
    np.testing.assert_allclose([e[2] for e in ours], [e[2] for e in theirs], 0, 1e-4)


def window(given, *specs):
    plane, axes = over_window(given, *specs)
    return Window(
        Choice(plane.machine, "auto", None, 0).theory, plane.parameters, axes, plane.zeros
    )


def test_a_family_takes_the_limits_of_plain_axes_and_is_not_called_outside():
    machine = Machine(depth=2)
    plain = window(machine, ("w", 0, 2), ("rho", 0, 1))
    found = window(lambda a, b: machine.replace(w=2 - a, rho=1 - b), ("a", 0, 2), ("b", 0, 1))
    assert found.theta(1 + 1j).tolist() == found.theta(2 + 3j).tolist() == plain.theta(0j).tolist()


def test_round_off_in_a_family_does_not_hide_a_symmetry():
    """One bond of two equal ones takes the lead, by a continuous transition."""
    machine = Machine(law="binary", depth=2, sigma=0.2, T=0.6, w=0.9)

    def family(rho):
        return machine.replace(rho=rho, sigma=(0.2, math.nextafter(0.2, 1)))

    [plain], [found] = (boundary(given, ("rho", 0.05, 1)) for given in (machine, family))
    assert (found.kind, found.order) == (plain.kind, plain.order) == ("F/F", 2)
    assert found.value == pytest.approx(plain.value, abs=1e-9)


@pytest.mark.parametrize(
    "machine", [Machine(w=1.5), Machine(w=0.6, sigma=0.3, units="spin,gaussian")]
)
def test_beta_is_the_inverse_of_the_temperature_and_may_begin_at_0(machine):
    plain, found = boundary(machine, ("T", 0.2, 3))[::-1], boundary(machine, ("beta", 0, 5))
    assert plain and [t.kind for t in found] == [t.kind for t in plain]
    assert [1 / t.value for t in found] == pytest.approx([t.value for t in plain], abs=1e-9)


def test_a_family_with_broken_symmetry():
    """With no mode, the glass sets in at T = σ."""

    def family(u):
        return Machine(w=0, sigma=u * u, T=0.5)

    [onset] = boundary(family, ("u", 0.1, 0.72), rsb=1)
    assert onset.kind == "P/SG" and onset.value == pytest.approx(0.5**0.5, abs=1e-6)
    found = scan(family, u=[1], rsb=1, variables="free_energy").free_energy.item()
    assert found == pytest.approx(solve(family(1), rsb=1).free_energy, abs=1e-9)
    assert found > solve(family(1)).free_energy + 1e-4


def test_a_line_reaches_beta_0():
    """Gaussian units have an equilibrium, at any temperature, while w + σ²/w < 1."""
    found = diagram(Machine(units="gaussian", sigma=0.3), ("w", 0.4, 2), ("beta", 0, 2))
    [edge] = found.lines
    assert found.complete and sorted(edge.y[[0, -1]]) == [0, 2]
    np.testing.assert_allclose(edge.x, 0.9, 0, 1e-9)


def test_a_scan_over_beta():
    grid, other = scan(Machine(w=2), beta=[0.25, 1, 4]), scan(Machine(w=2), T=[4, 1, 0.25])
    np.testing.assert_allclose(grid.free_energy, other.free_energy, 0, 1e-12)
    with pytest.raises(InputError, match="Start beta above 0"):
        scan(Machine(), beta=[0, 1])


def test_round_off_in_a_fixed_parameter_is_no_narrow_window():
    def family(a, b):
        return Machine(w=a, T=2 * b**0.5 * b**0.5 / b)

    assert window(family, ("a", 0, 3), ("b", 1, 3)).tolerances.zoom > 0.9


def test_p_and_d_may_vary():
    def family(a):
        return Machine(law=f"sparse:{a}", units=f"ternary:{1 - a}", w=3, sigma=0.3, T=0.5)

    grid = scan(family, a=[0.3, 0.9])
    assert json.loads(grid.attrs["family"])["varied"] == ["p", "D"]
    np.testing.assert_allclose(grid.q, [solve(family(a)).q for a in (0.3, 0.9)], 0, 1e-9)


@pytest.mark.parametrize(
    ("family", "cause"),
    [
        (lambda a: Machine(T=1 / a), "fails at a = 0: ZeroDivisionError"),
        (lambda a: Machine(w=1.5 - a), "fails at a = 2: w = -0.5 is out of range"),
        (lambda b: Machine(), "fails at a = .*unexpected keyword argument 'a'"),
        (lambda a: Machine() if a < 2 else None, "returns None at a = 2"),
        (lambda a: Machine(depth=1 + (a == 2)), "its depth is 2 at a = 2, but 1 at a = 1"),
        (lambda a: Machine(w=[1] * (1 + (a == 0))), "number of modes is 2 at a = 0"),
        (lambda a: Machine(units="spin" if a else "bernoulli"), "bernoulli at a = 0"),
        (lambda a: Machine(law=[0, 1, 3 + a]), "its law is .* at a = 0"),
        (lambda a: Machine(depth=1 + (0.4 < a < 0.6)), r"its depth is 2 at a = 0\.[45]"),
        ("sk", "not a Machine"),
    ],
)
def test_a_bad_family_is_refused_with_the_point(family, cause):
    with pytest.raises(InputError, match=cause):
        boundary(family, ("a", 0, 2))
    with pytest.raises(InputError, match=cause):
        scan(family, a=np.linspace(0, 2, 5))


def test_a_forced_rule_must_serve_every_machine_of_a_family():
    with pytest.raises(InputError, match="T = 0"):
        boundary(lambda a: Machine(T=1 - a), ("a", 0, 1), quadrature="hermite")
    with pytest.raises(InputError, match="T = 0"):
        scan(lambda a: Machine(T=a * a), a=[-1, 0, 1, 2], quadrature="hermite")


def test_a_family_s_axes_keep_their_names():
    found = scan(lambda T, q: Machine(w=T, T=q), T=[3], q=[4], variables="phase")
    assert found.phase.dims == ("T", "q") and found.phase.item() == "P"
    with pytest.raises(InputError, match="Rename the axis q"):
        scan(lambda q: Machine(w=q), q=[1])
    with pytest.raises(InputError, match="given twice"):
        diagram(nishimori, ("snr", 1, 2), ("snr", 1, 2))
