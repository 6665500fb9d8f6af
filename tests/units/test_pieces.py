"""A unit is data, so lists of pieces other than the five kinds need no code of their own."""

import json
import math
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax

from phasediag import (
    InputError,
    Machine,
    Network,
    boundary,
    diagram,
    draw,
    locate,
    refine,
    scan,
    solve,
)
from phasediag.model.units import Piece, Unit
from tests.units.test_kinds import slopes

STATES = json.loads((Path(__file__).parents[1] / "pieces_reference.json").read_text())["states"]
"""From a separate, slow solver."""
DOUBLE_RELU = {"pieces": [{"low": 0, "a": 1, "b": -0.3}, {"high": 0, "a": 2, "b": 0.2}]}


@pytest.mark.parametrize("name", STATES)
def test_reference_state(name):
    """The file holds the overlaps without their signs."""
    expected = dict(STATES[name])
    state = solve(Machine(**expected.pop("machine")))
    assert state.phase == expected.pop("phase")
    for field, right in expected.items():
        right = {"entropy": -np.inf, "at_eigenvalue": np.inf}[field] if right is None else right
        found = abs(getattr(state, field)) if field in ("m", "m_bar") else getattr(state, field)
        np.testing.assert_allclose(found, right, rtol=0, atol=1e-8, err_msg=field)
    again = solve(state.machine, start=state)
    assert again.m == approx(state.m, abs=1e-9)


def points(*rows):
    return [{"low": s, "high": s, "a": a, "b": b, "c": c} for s, a, b, c in rows]


def random_pieces(rng):
    """Points, intervals of either curvature, half-lines and lines, which overlap freely."""
    for kind in rng.integers(6, size=rng.integers(2, 6)):
        low, high = np.sort(rng.uniform(-2, 2, 2))
        ends = [(low, low), (low, high), (low, high), (None, high), (low, None), (None, None)][kind]
        a, (b, c) = rng.uniform(-1 if kind < 3 else 0.3, 3), rng.normal(0, 0.4, 2)
        yield dict(zip(("low", "high"), ends, strict=True), a=a, b=b, c=c, g=rng.uniform(0.3, 3))


def least_energies(unit, h):
    """The s of a cold unit in each field, from each piece's ends and its vertex."""
    offers = [
        (s + 0 * h, s * (h + p.b - p.a * s / 2) - p.c)
        for p in unit.pieces
        for s in (p.low, p.high, np.clip((h + p.b) / p.a, p.low, p.high))
        if np.isfinite(s).all()
    ]
    s, gains = np.transpose(offers, (1, 0, 2))
    return np.take_along_axis(s, gains.argmax(axis=0)[None], axis=0)[0]


def test_every_jump_of_a_cold_unit_is_found():
    """In the first, round-off can tip a concave piece at the field where its ends tie."""
    tipping = [{"low": -0.983, "high": 1.131, "a": 1.319, "b": -0.301, "c": 0.248}]
    tipping += [{"low": 1.353, "high": 1.372, "a": -0.979, "b": -0.165, "c": 0.26}]
    rng, z = np.random.default_rng(0), np.linspace(-8, 8, 40_001)
    weights = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
    for pieces in [tipping, *([*random_pieces(rng)] for _ in range(60))]:
        units, bias = [{"pieces": pieces}, "spin"], rng.uniform(-1, 1)
        machine = Machine(units=units, sigma=0, w=0, bias=bias, bias_std=0.7, T=0)
        right = weights @ least_energies(machine.layer_units[0], bias + 0.7 * z) ** 2
        assert solve(machine).q[0] == approx(right, rel=1e-3, abs=1e-3), pieces


@pytest.mark.parametrize(
    ("pieces", "temperature"),
    [
        (points((-1.354, 2, 0.46, 0), (-1.216, 1.58, 0.29, 0.07), (-0.237, 1.5, 0.06, 0.2)), 0.03),
        (points(*((s, 0.02, 0, 0) for s in np.linspace(-1, 1, 40))), 0.05),
    ],
    ids=["uneven", "crowded"],
)
def test_a_warm_unit_of_many_points(pieces, temperature):
    units, z = [{"pieces": pieces}, "spin"], np.linspace(-9, 9, 4001)
    machine = Machine(units=units, sigma=0, w=0, bias=-0.3, bias_std=0.9, T=temperature)
    s, _, a, b, c, _ = np.transpose(machine.layer_units[0].pieces)[..., None]
    means = (s * softmax((s * (0.9 * z - 0.3 + b - a * s / 2) - c) / temperature, 0)).sum(axis=0)
    assert solve(machine).q[0] == approx(softmax(-z * z / 2) @ means**2, abs=1e-11)


@pytest.mark.parametrize("units", ["levels:4", "box", ["spin", DOUBLE_RELU]], ids=str)
@pytest.mark.parametrize("rsb", [1, "full"])
def test_the_energy_of_a_glass_is_the_derivative_of_beta_f(units, rsb):
    cold, state, warm = (
        solve(Machine(units=units, w=0, T=1 / beta), rsb=rsb) for beta in (4.004, 4, 3.996)
    )
    slope = (4.004 * cold.free_energy - 3.996 * warm.free_energy) / 0.008
    assert state.phase == "SG" and state.energy == approx(slope, abs=1e-6)


def test_the_glass_line_of_soft_units():
    """With α = 1/(1 + κ) and S² = α(1 − α), α/gain² = αΩ + S/2 + √(S² + 4αΩ(1 − Ω)S)/2."""
    machine = Machine(units="spin,soft:0.5", w=0, gain=1, kappa=0.5)
    [line] = diagram(machine, ("omega", 0.01, 1), ("gain", 0, 1.5)).lines
    alpha, S, omega = 2 / 3, math.sqrt(2) / 3, line.x
    right = alpha * omega + S / 2 + np.sqrt(S**2 + 4 * alpha * omega * (1 - omega) * S) / 2
    assert line.kind == "P/SG" and alpha / line.y**2 == approx(right, abs=1e-8)


@pytest.mark.parametrize(("omega", "capacity"), [(1, 0.113556), (0.6, 0.038070), (0.4, 0.008757)])
def test_the_capacity_of_soft_units(omega, capacity):
    machine = Machine.named("hopfield", units=f"spin,soft:{omega}", gain=2, T=1, kappa=0.003)
    [end] = boundary(machine, ("kappa", 0.002, 0.2), start="F")
    assert end.value == approx(capacity, abs=1e-6)


def test_a_family_may_change_the_pieces_through_a_mirrored_unit():
    def family(threshold):
        pieces = [{"low": 0, "a": 1, "b": -threshold}, {"high": 0, "a": 1, "b": 0.2}]
        return Machine(units=["spin", {"pieces": pieces}], w=0, sigma=0.4)

    grid = scan(family, threshold=[0.0, 0.2, 0.5])
    assert grid.q.values == approx(np.array([solve(family(t)).q for t in (0, 0.2, 0.5)]), abs=1e-10)
    assert (grid.q.values[:, 1] > 0).tolist() == [True, False, True]


def test_unequal_tails_bound_the_noise():
    """The value is from a bisection on the plain iteration of the two χ."""
    units = [
        {"pieces": [{"low": 0, "a": up}, {"high": 0, "a": down}]} for up, down in ((1, 3), (2, 0.8))
    ]
    machine = Machine(units=units, kappa=0.6, w=0, sigma=0.6)
    assert boundary(machine, ("sigma", 0.1, 0.7))[-1].value == approx(0.5688944, abs=2e-7)
    with pytest.raises(InputError, match="no equilibrium"):
        solve(machine)


def test_a_unit_survives_its_files(tmp_path, cli):
    machine = Machine(units=["soft:0.3", DOUBLE_RELU], law=["laplace", {"values": [0, 1, 2]}])
    machine = machine.replace(sigma=0.3, field_bar=0.1)
    draw(machine, 20).save(tmp_path / "network.npz")
    loaded = Network.load(tmp_path / "network.npz")
    assert (loaded.machine, loaded.layer_units) == (machine, machine.layer_units)
    (toml := tmp_path / "machine.toml").write_text(
        'units = ["spin", {pieces = [{LOW = 0, a = 1, b = -0.3}, {high = 0, a = 2, b = 0.2}]}]'
    )
    record = json.loads(cli("solve", "--machine", str(toml), "--json").out)["machine"]
    assert Machine.from_dict(record) == Machine(units=["spin", DOUBLE_RELU])
    with pytest.raises(InputError, match="can be located"):
        locate(loaded)
    with pytest.raises(InputError, match="digits cannot serve a unit that is given as pieces"):
        refine(solve(Machine(units={"pieces": [{"low": 0, "high": 1}]})))


@pytest.mark.parametrize(
    ("units", "keywords"),
    [
        ("levels:7,box", {"T": 0.5, "sigma": 0.4, "bias": 0.1}),
        ("box,levels:4", {"T": 0, "sigma": 0.4, "bias": 0.2, "law": "binary"}),
        ("box", {"T": 0.2, "sigma": 0, "law": "binary"}),
        ("soft:0.4,spin", {"T": 0.5, "sigma": 0.4, "bias": 0.1}),
        ("soft:0.4,spin", {"T": 0, "sigma": 0.4, "bias": 0.2, "law": "binary"}),
    ],
)
def test_closed_forms_in_mpmath_confirm_the_named_units(units, keywords):
    state = solve(Machine(units=units, w=2.1, **keywords))
    precise = refine(state, 12).to_dict()
    for name in ("q", "m", "chi", "self_overlap", "free_energy", "energy", "entropy"):
        assert np.array(precise[name], float) == approx(getattr(state, name), abs=1e-9)


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ({"pieces": []}, "1 to 64 pieces"),
        ({"pieces": [{"a": 1}] * 65}, "1 to 64 pieces"),
        ({"pieces": [{"low": 1, "high": 0}]}, "piece 1 is empty"),
        ({"pieces": [{"a": 1}, {"low": math.inf, "a": 1}]}, "low of piece 2 is inf"),
        ({"pieces": [{"a": math.nan}]}, "a of piece 1 is nan"),
        ({"pieces": [{"a": "1"}]}, "must be one number"),
        ({"pieces": [{"low": 0}]}, "cannot be normalised"),
        ({"pieces": [{"a": 1, "g": 0}]}, "has no weight"),
        ({"pieces": [{"a": 1, "theta": 0}]}, "some of the keys"),
        ({"pieces": [{"low": 1, "high": 1}]}, "only the value 1"),
        ({"low": 0}, "has the keys"),
        ("levels:65", "from 2 to 64"),
        ("soft", "need a number"),
        ("soft:1.5", "out of range"),
    ],
)
def test_a_bad_unit_is_refused_with_its_cause(units, cause):
    with pytest.raises(InputError, match=cause):
        Machine(units=units)


RULE = mp.calculus.quadrature.GaussLegendre(mp.mp).calc_nodes(6, 150)
"""96 nodes and their weights."""
BOX = Piece(-1.0, 2.0, a=0.5, b=0.2)
UNEVEN = (Piece(-0.5, 0.25, c=0.1, g=2.0), Piece(0.0, 0.0, g=0.3), Piece(1.0, 1.5, a=1.0, b=0.8))


def phi(unit, h, a, temperature):
    """φ from its definition. The reaction has moved each piece's a by as much as the unit's."""

    def mass(piece):
        def weight(s):
            stiffness = piece.a + a - unit.potential
            return mp.exp(((h + piece.b) * s - stiffness * s * s / 2 - piece.c) / temperature)

        if piece.low == piece.high:
            return weight(mp.mpf(piece.low))
        half = (mp.mpf(piece.high) - piece.low) / 2
        return half * mp.fsum(w * weight(piece.low + half * (1 + x)) for x, w in RULE)

    return temperature * mp.log(sum(piece.g * mass(piece) for piece in unit.pieces))


@pytest.mark.parametrize("pieces", [(BOX,), UNEVEN], ids=["box", "overlapping"])
@pytest.mark.parametrize(
    "case", [(0.3, 0.5, 0.7), (0.1, 0.0, 0.3), (-0.4, -0.8, 0.2), (0.2, 2.0, 0.02), (5, 0.3, 0.1)]
)
def test_finite_intervals_for_either_sign_of_the_potential(pieces, case):
    unit = Unit("some", "some", pieces)
    with mp.workdps(30):
        h, a, t = map(mp.mpf, case)
        right = [*mp.diffs(lambda h: phi(unit, h, a, t), h, 4)]
        right.append(mp.diff(lambda t: phi(unit, h, a, t), t))
    assert slopes(unit, *case) == approx(list(map(float, right)), rel=1e-9, abs=1e-13)
