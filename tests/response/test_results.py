"""Where the responses appear: in states, scans, their files and plots, and `verify`."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import xarray

from phasediag import Machine, boundary, diagram, scan, solve, verify
from phasediag.model.axes import moved
from phasediag.model.responses import RESPONSES
from phasediag.theory.symmetric.solver import Solver


@pytest.mark.parametrize(
    ("machine", "axes", "rsb"),
    [
        (Machine(w=(1, 0.9), law="laplace"), {"w": [0, 2.5], "T": [0, 0.5, 2], "bias": [0, 1]}, 0),
        (Machine(units="relu", sigma=0.3, bias=0.2), {"w": [0.5, 1.2], "T": [0, 0.5]}, 0),
        (Machine(w=1.3), {"T": [0.3, 1.1]}, 1),
    ],
)
def test_a_scan_has_the_responses_of_its_states(machine, axes, rsb):
    grid = scan(machine, variables=RESPONSES, rsb=rsb, **axes)
    for place in np.ndindex(grid.specific_heat.shape):
        point = {name: values[i] for (name, values), i in zip(axes.items(), place, strict=True)}
        state = solve(moved(machine, **point), rsb=rsb)
        for name in RESPONSES:
            found = grid[name].values[place]
            assert found == pytest.approx(getattr(state, name), rel=1e-5, abs=1e-9), (name, point)


def test_a_machine_with_no_equilibrium_has_no_responses():
    grid = scan(Machine(units="gaussian", sigma=0.3), w=[0.5, 2])
    for name in RESPONSES:
        assert np.isfinite(grid[name][0]).all() and np.isnan(grid[name][1]).all()


def test_only_those_who_ask_pay_for_them(monkeypatch):
    monkeypatch.delattr("phasediag.theory.symmetric.response._Symmetric")
    assert diagram(x=("w", 0.5, 1.5), y=("T", 1.2, 2)).lines and boundary(Machine(), ("T", 0.5, 2))
    scan(Machine(), variables="phase,q,energy", w=[0.5, 2])
    state = solve(Machine(w=2))
    with pytest.raises(NameError, match="_Symmetric"):
        state.to_dict()


@pytest.mark.parametrize(("names", "evaluations"), [("susceptibility", 1), (RESPONSES, 5)])
def test_a_scan_evaluates_the_equations_few_times_more(names, evaluations, monkeypatch):
    counts, evaluated = [], Solver.evaluations

    def counted(solver, thetas, *arrays):
        counts.append(len(thetas) * len(arrays[-1]))
        return evaluated(solver, thetas, *arrays)

    monkeypatch.setattr(Solver, "evaluations", counted)
    scan(Machine(bias=0.2), variables=names, w=[0.5, 1.5, 2.5], T=[0.1, 0.7, 2])
    assert sum(counts) == 9 * evaluations


def test_a_state_keeps_them_through_pickle_and_replace():
    expected = solve(Machine(w=2, bias=0.2)).to_dict()
    for copied in (lambda s: pickle.loads(pickle.dumps(s)), lambda s: replace(s, error=0.0)):
        state = copied(solve(Machine(w=2, bias=0.2))).to_dict()
        assert [state[name] for name in RESPONSES] == [expected[name] for name in RESPONSES]


def test_the_command_line_prints_and_writes_them(cli):
    machine = ("--w", 1, "--sigma", 0.5)
    assert "mode_susceptibility" in cli("solve", *machine, "-T", 2).out
    record = json.loads(cli("solve", *machine, "-T", 2, "--json").out)
    assert record["mode_susceptibility"] == [[pytest.approx(2 / 3)]]
    names = ",".join(RESPONSES)
    run = cli("scan", "T=0.5:2:4", *machine, "--variables", names, "-o", "r.nc", "-o", "r.svg")
    assert run.status == 0
    written = xarray.load_dataset("r.nc")
    assert list(written.data_vars) == list(RESPONSES)
    assert written.mode_susceptibility.values.ravel()[1:] == pytest.approx([np.inf, 1.2, 2 / 3])


SMALL = {"sizes": (100, 200, 400), "samples": 8, "sweeps": 64, "workers": 1}


def test_verify_compares_them_with_a_paramagnet_s_fluctuations():
    machine = Machine(w=0.6, sigma=0.5, bias=0.3)
    result = verify(machine, **SMALL)
    assert result.verdict == "agree", result.reason
    names = {"magnetisation_0", "uniform_susceptibility", "mode_susceptibility_1", "specific_heat"}
    assert names <= result.observables.keys()

    state = solve(machine)
    doubled = replace(state, **{name: 2 * getattr(state, name) for name in RESPONSES})
    wrong = verify(machine, theory=doubled, **SMALL)
    assert wrong.verdict == "disagree" and not any(wrong.observables[k].agrees for k in names)
