"""Every law in the registry, checked against itself and through the solver."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import phasediag
from phasediag import InputError, Machine, refine, solve
from phasediag.model.laws import LAWS, parse_law
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from tests.equilibrium.support import linearise


@pytest.mark.parametrize("name", LAWS)
def test_the_parts_of_a_law_describe_one_distribution(name):
    text = name + ":0.4" * LAWS[name].diluted
    law, a, step = parse_law(text), np.array([0, 0.01, 0.11, 0.12, 0.7, 2.5]), 1e-5
    assert str(law) == text and law.name == name

    phi = law.characteristic(a)
    for order in (1, 2):
        ahead, behind = (law.characteristic(a + h)[order - 1] for h in (step, -step))
        assert phi[order] == approx((ahead - behind) / (2 * step), abs=1e-8)
    assert [each[0] for each in phi] == approx([1, 0, -1])
    assert (phi[2][1] + 1) / a[1] ** 2 == approx(law.fourth_moment / 2, rel=1e-3)
    assert law.normal == np.allclose(phi[0], np.exp(-a * a / 2))
    if law.atoms:
        values, chances = np.transpose(law.atoms)
        assert np.cos(np.outer(a, values)) @ chances == approx(phi[0])

    plain = law.sample(np.random.default_rng(0), (400_000,))
    assert np.cos(np.outer(a, plain)).mean(axis=1) == approx(phi[0], abs=5e-3)
    assert law.bound == (approx(abs(plain).max(), rel=1e-4) if law.bound < np.inf else np.inf)

    # The kernels average over the distribution that the simulator draws from.
    u = law.draw(np.random.default_rng(1), (400_000,))
    assert [u.mean(), u.var(), np.mean(u**4)] == approx([0, 1, law.kurtosis], rel=0.04, abs=0.01)
    machine = Machine(law=text, w=2, sigma=0, bias=0.3, temperature=0.5)
    image, _ = linearise(machine, ReplicaSymmetric(machine).start(0.4))
    t = np.tanh((0.8 * u + 0.3) / 0.5)
    assert image[0, [0, 2]] == approx([np.mean(t * t), np.mean(u * t)], abs=4e-3)


def test_a_law_is_parsed_once():
    machine = Machine(law="Sparse: .3")
    assert machine.law == "sparse:0.3"
    assert machine.loading_law is machine.replace(w=2).loading_law


def test_a_law_that_the_kernels_or_the_integrals_do_not_know_is_refused(monkeypatch):
    state = solve(Machine(law="laplace", w=2))
    late = replace(LAWS["laplace"], name="late", characteristic=lambda a: (a, a, a))
    monkeypatch.setitem(LAWS, "late", late)
    with pytest.raises(InputError, match="compiled without the late law"):
        solve(Machine(law="late"))
    with pytest.raises(InputError, match="no real-space integrals for the late law"):
        refine(replace(state, machine=Machine(law="late", w=2)))


def test_the_manuals_new_law_needs_one_file_and_one_entry(tmp_path):
    """The law has kurtosis 2, so Landau's expansion gives m² = 3(1 − T)/2 below the Curie point."""
    package = Path(phasediag.__file__).parent
    shutil.copytree(package, tmp_path / "phasediag", ignore=shutil.ignore_patterns("__pycache__"))
    page = (package.parent / "docs" / "architecture.md").read_text(encoding="utf-8")
    laws = tmp_path / "phasediag" / "model" / "laws"
    (laws / "three.py").write_text(page.split("```python\n")[1].split("```")[0], encoding="utf-8")
    registry = (laws / "__init__.py").read_text(encoding="utf-8")
    entry = (
        "from phasediag.model.laws.three import THREE\nLAWS = {law.name: law for law in (THREE, "
    )
    registry = registry.replace("LAWS = {law.name: law for law in (", entry)
    (laws / "__init__.py").write_text(registry, encoding="utf-8")
    script = (
        "from phasediag import Machine, draw, solve\n"
        "machine = Machine(law='three', sigma=0, temperature=1 - 1e-4)\n"
        "print(*(solve(machine, quadrature=q).m.item() for q in ('auto', 'fourier')))\n"
        "print(len(set(draw(machine, 50).loadings[0][0].flat)))"
    )
    uncompiled = {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | uncompiled,
        capture_output=True,
        text=True,
    )
    found = list(map(float, done.stdout.split()))
    assert found == approx([1.5e-4**0.5, 1.5e-4**0.5, 3], rel=1e-3), done.stderr
