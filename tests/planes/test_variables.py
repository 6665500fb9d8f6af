"""A scan of some of its variables."""

import numpy as np
import pytest

from phasediag import AccuracyWarning, InputError, Machine, scan
from phasediag.api.variables import VARIABLES


@pytest.mark.parametrize("machine", [Machine(), Machine(units="gaussian", sigma=0.3)])
def test_each_variable_alone_is_what_it_is_among_all(machine):
    whole = scan(machine, w=[2, 0.5])
    assert list(whole.data_vars) == list(VARIABLES)
    for name in VARIABLES:
        alone = scan(machine, variables=[name], w=[2, 0.5])
        assert list(alone.data_vars) == [name] and alone[name].identical(whole[name])
        assert set(alone.dims) == set(whole[name].dims)


def test_what_is_not_named_is_not_computed(monkeypatch):
    for name in ("condensed", "true_overlaps"):
        monkeypatch.delattr(f"phasediag.theory.layered.report.{name}")
    assert scan(Machine(T=2), variables="free_energy", w=[0]).free_energy.item() == pytest.approx(
        -2 * np.log(2) - 1 / 8
    )


def test_the_memory_guard_counts_only_what_is_named(monkeypatch):
    def refuse(needed, *_):
        raise MemoryError(needed)

    monkeypatch.setattr("phasediag.api.scan.require_memory", refuse)
    needs, axes = [], {"w": np.linspace(0, 1, 1000), "T": np.linspace(1, 2, 1000)}
    for variables in ("energy", "energy,q,q_min,self_overlap"):
        with pytest.raises(MemoryError) as refusal:
            scan(Machine(), variables=variables, **axes)
        needs.append(refusal.value.args[0])
    assert needs[1] - needs[0] == 10**6 * 2 * 8  # Only q takes memory, and it has two layers.


def test_warnings_do_not_depend_on_the_variables():
    with pytest.warns(AccuracyWarning, match="hermite is inaccurate"):
        scan(Machine(w=2), variables="phase", quadrature="hermite", nodes=4, T=[0.2])
    with pytest.warns(AccuracyWarning, match="a mixture of 2 columns"):
        scan(Machine.named("tubiana-monasson", retrieved=1), variables="energy", p=[0.3])


@pytest.mark.parametrize("variables", [[], "", ["q", "nonsense"], 3])
def test_bad_variables_are_refused(variables):
    with pytest.raises(InputError, match="no variable"):
        scan(Machine(), variables=variables, w=[1])
