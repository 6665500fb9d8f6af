import json
import math
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from phasediag import InputError, Machine

MACHINES = [
    Machine(),
    Machine(depth="inf", rho=(0.1, -0.2), w=(2, 1), law="sparse:0.1"),
    Machine(widths=(784, 700, 500), sigma=(0.6, 0.4), w=[[2, 1], [1, 2]], temperature=0),
]


def test_defaults():
    assert Machine() == Machine(
        sigma=1, w=1, rho=0, kappa=1, depth=1, law="gaussian", temperature=1, bias=0, bias_std=0
    )


@pytest.mark.parametrize(
    ("keywords", "bonds", "widths"),
    [
        ({"kappa": 0.5}, 1, [1, 0.5]),
        ({"kappa": 2, "depth": 3}, 3, [1, 2, 2, 2]),
        ({"widths": [784, 700, 500]}, 2, [784, 700, 500]),
        ({"depth": math.inf}, 2, [1, 1]),
        ({"depth": "inf"}, 2, [1, 1]),
    ],
)
def test_shape(keywords, bonds, widths):
    machine = Machine(w=(2, 1, 0), sigma=0.3, rho=0.2, **keywords)
    assert (machine.n_bonds, machine.n_layers, machine.n_modes) == (bonds, len(widths), 3)
    assert machine.layer_widths.tolist() == widths
    assert machine.bond_w.tolist() == [[2, 1, 0]] * bonds
    assert machine.bond_sigma.tolist() == [0.3] * bonds
    assert machine.mode_rho.tolist() == [0.2] * 3


def test_it_is_frozen_and_takes_keywords_only():
    w = np.array([2.0, 1.0])
    machine = Machine(w=w)
    w[0] = 5
    assert machine == Machine(w=[2, 1])
    assert len({machine, Machine(w=(np.float32(2), np.int64(1)))}) == 1
    with pytest.raises(FrozenInstanceError):
        machine.sigma = 2
    with pytest.raises(TypeError):
        Machine(1.0)


@pytest.mark.parametrize("machine", MACHINES)
def test_it_survives_json_and_pickle(machine):
    assert Machine.from_dict(json.loads(json.dumps(machine.to_dict(), allow_nan=False))) == machine
    assert pickle.loads(pickle.dumps(machine)) == machine


def test_replace_switches_between_the_two_ways_of_giving_a_shape():
    assert Machine(kappa=2, w=3).replace(widths=(1, 2, 3)) == Machine(widths=(1, 2, 3), w=3)
    assert Machine(widths=(1, 2, 3)).replace(depth=4) == Machine(depth=4)
    with pytest.raises(InputError, match="Did you mean 'temperature'"):
        Machine().replace(temprature=1)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"w": -1}, "w = -1"),
        ({"w": []}, "w is empty"),
        ({"w": [[1, 2], [1]], "depth": 2}, "rows of w"),
        ({"w": [[1], [2]], "depth": 3}, "w has 2 row"),
        ({"w": [1, [2]]}, "w must be"),
        ({"w": [1] * 501}, "501 modes"),
        ({"w": 10**400}, "w"),
        ({"rho": (0.1, 0.2)}, "rho has 2 value"),
        ({"temperature": -1}, "temperature"),
        ({"temperature": math.inf}, "temperature is inf"),
        ({"temperature": "1"}, "temperature must be one number"),
        ({"bias": True}, "bias must be one number"),
        ({"bias": 1j}, "bias must be one number"),
        ({"bias_std": -0.1}, "bias_std"),
        ({"depth": 0}, "depth"),
        ({"depth": 1.5}, "depth"),
        ({"depth": 2001}, "depth"),
        ({"widths": [784]}, "widths has 1 layer"),
        ({"widths": [784, 0]}, "widths"),
        ({"widths": [1, 1e7]}, "widths differ"),
        ({"widths": [1, 2], "kappa": 2}, "widths already fixes"),
        ({"widths": [1, 2], "depth": 1}, "widths already fixes"),
        ({"depth": "inf", "kappa": 2}, "infinite depth"),
        ({"depth": "inf", "sigma": (1, 2)}, "infinite depth"),
        ({"depth": "inf", "w": [[1], [2]]}, "infinite depth"),
    ],
)
def test_bad_machines_are_refused(keywords, cause):
    with pytest.raises(InputError, match=cause):
        Machine(**keywords)


def test_t_is_another_spelling_of_temperature():
    cold = Machine(temperature=0.25)
    assert Machine(T=0.25) == Machine().replace(T=0.25) == Machine.from_dict({"T": 0.25}) == cold
    assert Machine.named("hopfield", T=0).temperature == 0
    assert replace(Machine(T=2), temperature=0.25) == cold
    assert cold.T == 0.25 and "T" not in cold.to_dict()
    for build in (Machine, cold.replace):
        with pytest.raises(InputError, match="another spelling"):
            build(T=1, temperature=1)


def test_a_notebook_shows_a_short_table():
    page = Machine(w=np.linspace(1, 2, 400), law=[0, 1, 5], T=0.25)._repr_html_()
    assert ">temperature<" in page and ">0.25<" in page
    assert len(page) < 3000
