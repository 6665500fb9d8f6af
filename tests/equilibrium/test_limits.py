"""The largest machines and scans, and the refusal of larger ones."""

from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from pytest import approx

from phasediag import InputError, Machine, scan, solve


def test_the_middle_of_a_thousand_bonds_is_the_bulk():
    machine = Machine(depth=1000, rho=0.7, w=1.5, temperature=0.8)
    state, bulk = solve(machine), solve(machine.replace(depth="inf"))
    assert (state.q[500], state.m[500, 0]) == approx((bulk.q[0], bulk.m[0, 0]), abs=1e-10)
    assert state.free_energy == approx(bulk.free_energy, abs=1e-3)


@pytest.mark.parametrize("law", ["gaussian", "laplace"])
def test_of_two_hundred_modes_the_weak_ones_change_nothing(law):
    machine = Machine(law=law, w=np.linspace(2, 0.1, 200), sigma=0.5)
    state = solve(machine)
    count = state.condensed_modes[0]
    assert (count == 1) if law == "gaussian" else (5 < count < 100)
    fewer = solve(machine.replace(w=machine.w[: count + 1]))
    assert state.m[0, : count + 1] == approx(fewer.m[0], abs=1e-9)
    assert not state.m[0, count:].any()


@pytest.fixture
def four_gigabytes(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=4 * 2**30))


def test_a_scan_of_ten_million_points_is_begun(four_gigabytes):
    class Begun(Exception):
        pass

    def stop(done, total):
        raise Begun(total)

    w, temperature = np.linspace(0, 3, 4000), np.linspace(0, 2, 2500)
    with pytest.raises(Begun, match=r"^10000000$"):
        scan(Machine(), w=w, T=temperature, workers=1, progress=stop)


def test_too_many_points_are_refused():
    axis = np.linspace(0, 1, 10**4)
    with pytest.raises(InputError, match=r"points\. Use at most"):
        scan(Machine(), w=axis, T=axis, sigma=axis)


def test_a_scan_too_large_for_the_memory_is_refused(four_gigabytes):
    axis = np.linspace(0, 1, 1000)
    with pytest.raises(InputError, match=r"GiB of memory.*fewer"):
        scan(Machine(depth=1000), w=axis, T=axis)


def test_bonds_and_modes_are_limited_jointly():
    with pytest.raises(InputError, match=r"2,000 bonds of 500 modes.*memory"):
        solve(Machine(depth=2000, w=np.ones(500)))
