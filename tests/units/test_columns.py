"""How many columns are retrieved: equal mixtures, "auto", and the warning without it."""

import json

import numpy as np
import pytest
from pytest import approx

from phasediag import (
    AccuracyWarning,
    InputError,
    Machine,
    boundary,
    refine,
    scan,
    solve,
    stable_states,
)
from phasediag.api import columns
from phasediag.theory.layered.parameters import pack
from phasediag.theory.records import NEAREST
from phasediag.theory.symmetric.theory import ReplicaSymmetric

TM, HOPFIELD = Machine.named("tubiana-monasson"), Machine.named("hopfield")
SKEWED = [0.0] * 17 + [-1.0, 1.0, 2.0]


@pytest.mark.parametrize(
    ("machine", "size"),
    [
        (TM.replace(law="sparse:0.05"), 12),
        (TM.replace(law=SKEWED), 4),
        (HOPFIELD.replace(kappa=0.01), 3),
        (HOPFIELD.replace(kappa=1e-4, law="uniform", w=0.5), 2),
    ],
)
def test_one_column_stands_for_an_equal_mixture(machine, size):
    theory = ReplicaSymmetric(machine := machine.replace(retrieved=size))
    mixture = theory.mixtures.lowest(theory.chain(pack(machine)), size, size)
    (q, *_, m, chi), (upper_q, *_, upper_chi) = mixture.state.x.reshape(2, -1)
    start = theory.start((np.arange(size + 1) > 0) * m / size**0.5, (q, upper_q), (chi, upper_chi))
    each = theory.settle(pack(machine), start, NEAREST)
    assert theory.retrieved(each.label) == mixture.size == size
    assert mixture.state.free_energy == approx(each.free_energy, abs=1e-12)


def test_very_sparse_patterns_are_retrieved_by_the_dozen():
    """A separate solver gives f = 0.01732883 for 32 columns, and 0.018933 for the glass."""
    machine = TM.replace(law="sparse:0.01")
    state = solve(machine)
    assert (state.phase, state.machine) == ("CM", machine) and 50 <= state.condensed_modes[0] <= 55
    assert state.m.shape == state.mode_susceptibility.shape == (1, 1 + state.condensed_modes[0])
    assert solve(machine, start=state).free_energy == approx(state.free_energy, abs=1e-12)
    with pytest.warns(AccuracyWarning, match=f"mixture of {state.condensed_modes[0]} columns"):
        fewer = solve(machine.replace(retrieved=32))
    assert state.free_energy < fewer.free_energy == approx(0.01732883, abs=1e-8)


@pytest.mark.parametrize(
    "call",
    [solve, lambda m: scan(m, T=[0.03, 2]), lambda m: boundary(m, ("T", 0.03, 0.5))],
)
def test_there_is_a_warning_exactly_if_a_larger_mixture_is_lower(call):
    """With one column the equilibrium seems to be a glass, though three are lower."""
    with pytest.warns(AccuracyWarning, match="mixture of . columns.*auto"):
        call(TM.replace(bias=(-0.15, -2), retrieved=1))
    call(HOPFIELD.replace(kappa=0.02))


def test_an_unequal_mixture_counts_too():
    """Where a pattern is 0, cold spins are free to follow a second, more weakly."""
    machine = HOPFIELD.replace(law="sparse:0.8", kappa=1e-4, temperature=0.02)
    with pytest.warns(AccuracyWarning, match="mixture of 2 columns"):
        one = solve(machine)
    state = solve(machine.replace(retrieved="auto"))
    assert state.free_energy < one.free_energy and state.m[0, 2] < 0.3 * state.m[0, 1]


@pytest.mark.parametrize(
    ("p", "kappa", "temperature", "bias", "retrieved", "size"),
    [
        (0.3, 0.019, 0.014, (-0.06, -2.5), "auto", 18),
        (0.334, 0.006, 0.018, (-0.063, -3.56), 16, 14),
        (0.448, 0.033, 0.025, (-0.074, -2.6), 3, 3),
    ],
)
def test_the_search_is_as_good_as_a_wide_one(p, kappa, temperature, bias, retrieved, size):
    """The best mixture may be far larger than the kurtosis."""
    machine = TM.replace(law=f"sparse:{p}", kappa=kappa, T=temperature, bias=bias)
    state = solve(machine.replace(retrieved=retrieved))
    best = stable_states(machine.replace(retrieved=size))[0]
    assert state.condensed_modes == best.condensed_modes == [size]
    assert state.free_energy == approx(best.free_energy, abs=1e-12)


@pytest.mark.parametrize(
    ("p", "kappa", "temperature", "bias", "overlaps"),
    [
        (0.371, 0.056, 0.0145, (-0.067, -2.495), [0.2410, 0.2410, 0.1293, 0.1293]),
        (0.361, 0.059, 0.0164, (-0.057, -3.211), [0.2068, 0.2068, 0.2068, 0.1090, 0.1090]),
        (0.321, 0.057, 0.0138, (-0.063, -3.26), [0.1881] * 3 + [0.0969] * 5),
        (0.377, 0.014, 0.0206, (-0.096, -3.195), [0.2163, 0.2163]),
        (0.346, 0.014, 0.0142, (-0.1, -3.395), [0.1358, 0.1358]),
    ],
)
@pytest.mark.filterwarnings("ignore:a mixture of")
def test_a_mixture_that_needs_a_certain_activity_is_found(p, kappa, temperature, bias, overlaps):
    """The first three lie next to high states only. The others are as active as the glass."""
    machine = TM.replace(law=f"sparse:{p}", kappa=kappa, T=temperature, bias=bias)
    state = solve(machine := machine.replace(retrieved=len(overlaps)))
    assert state.m[0, 1:] == approx(overlaps, abs=1e-4)
    assert state.free_energy == approx(stable_states(machine)[0].free_energy, abs=1e-12)


def test_of_two_activities_with_the_same_shares_the_lower_is_found():
    """The other has q = 0.348 and f = −0.042514, and one column alone has −0.042525."""
    machine = TM.replace(law="sparse:0.448", kappa=0.033, T=0.025, bias=(-0.074, -2.6), retrieved=2)
    with pytest.warns(AccuracyWarning, match="mixture of 3 columns"):
        state = solve(machine)
    assert (state.q[0], state.free_energy) == approx((0.3996, -0.0427234), rel=2e-4)


def test_a_scan_lists_its_largest_count_and_agrees_with_solve(tmp_path):
    grid = scan(TM, p=[0.04, 0.3], folder=tmp_path)
    counts = [solve(TM.replace(law=f"sparse:{p}")).condensed_modes[0] for p in (0.04, 0.3)]
    assert grid.condensed_modes.values.ravel().tolist() == counts and counts[0] > 8
    assert grid.sizes["mode"] == 1 + counts[0] and not grid.m[1, 0, 3:].any()
    assert json.loads(grid.attrs["machine"])["retrieved"] == "auto"
    assert scan(TM, p=[0.04, 0.3], folder=tmp_path).identical(grid)


def test_a_family_may_leave_its_count_open():
    def family(sparsity):
        return TM.replace(law=f"sparse:{sparsity}")

    grid = scan(family, sparsity=[0.04, 0.3], variables="free_energy")
    assert grid.free_energy.values == approx(scan(TM, p=[0.04, 0.3]).free_energy.values, abs=1e-12)


def test_past_the_limit_there_is_a_warning(monkeypatch):
    monkeypatch.setattr(columns, "MAX_MODES", 12)
    with pytest.warns(AccuracyWarning, match="only 12 may be retrieved"):
        assert solve(TM.replace(law="sparse:0.03")).condensed_modes == [12]


def test_auto_lists_at_least_eight_and_serves_the_other_commands(cli):
    state = solve(HOPFIELD.replace(retrieved="Auto", kappa=0.01))
    assert state.m.shape == (1, 9) and state.machine.retrieved == "auto"
    assert float(refine(state, 15).free_energy) == approx(state.free_energy, abs=1e-12)
    run = cli("solve", "--machine", "hopfield", "--retrieved", "auto", "--json")
    assert json.loads(run.out)["machine"]["retrieved"] == "auto"
    with pytest.raises(InputError, match="whole number, or auto"):
        HOPFIELD.replace(retrieved="many")


def test_a_scan_carries_a_mixture_from_row_to_row():
    """No searched point of its row holds it. The value is a separate solver's."""
    axes = {"bias0": np.linspace(-3, 0, 31), "T": np.linspace(0.05, 1, 20)}
    point = scan(TM.replace(retrieved=8), variables="phase,free_energy", **axes).isel(
        bias0=28, temperature=1
    )
    assert (point.phase, point.free_energy.item()) == ("CM", approx(0.03528122, abs=1e-7))
