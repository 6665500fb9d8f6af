"""The keywords of a machine that go with its units."""

import json

import pytest

from phasediag import InputError, Machine
from phasediag.model.axes import moved, windows


def test_spellings_of_units():
    assert Machine(units=" ReLU ").units == "relu"
    assert Machine(units=["Ternary: .5"]).units == "ternary:0.5"
    assert Machine(units="spin, gaussian") == Machine(units=("spin", "gaussian"))
    assert Machine(units="ternary:0.4").layer_units[1].potential == 0.8


def test_one_bias_stays_a_float():
    assert Machine(bias=[0.3]).bias == 0.3 and Machine(bias=[0.3, 0]).bias == (0.3, 0.0)
    assert moved(Machine(bias=0.1, depth="inf"), bias1=0.4).bias == (0.1, 0.4)


@pytest.mark.parametrize("name", ["sk", "hopfield", "Tubiana_Monasson"])
def test_named_machines_survive_json(name):
    machine = Machine.named(name, sigma=0.4)
    assert (machine.sigma, machine.gain) == (0.4, None)
    assert Machine.from_dict(json.loads(json.dumps(machine.to_dict()))) == machine


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"units": "potts"}, "unknown. Choose spin, bernoulli, ternary:D"),
        ({"units": "relu:1"}, "unknown"),
        ({"units": "ternary:x"}, "need a number D"),
        ({"units": "ternary:nan"}, "finite"),
        ({"units": []}, "0 kind"),
        ({"units": "spin,relu,spin"}, "3 kind.s., but the machine has 2 layer"),
        ({"bias": (0, 1, 2), "depth": "inf"}, "3 value.s., but the machine has 2 layer"),
        ({"gain": 1, "sigma": 1.0}, "both set the noise"),
        ({"gain": (1, 2)}, "gain has 2 value"),
        ({"retrieved": 1}, "only in an RBM with bounded visible units"),
        ({"retrieved": 1, "units": "spin,relu", "depth": "inf"}, "only in an RBM"),
        ({"retrieved": 1.5, "units": "spin,relu"}, "whole number"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(InputError, match=message):
        Machine(**keywords)


@pytest.mark.parametrize(
    ("machine", "axes", "message"),
    [
        (Machine(gain=1), ["sigma"], "Use the axis gain"),
        (Machine(), ["sigma", "gain"], "the same entry"),
        (Machine(), ["bias", "bias0"], "the same entry"),
        (Machine(), ["bias2"], "Use bias0 to bias1"),
        (Machine(), ["D"], "only ternary"),
    ],
)
def test_refused_axes(machine, axes, message):
    with pytest.raises(InputError, match=message):
        windows(machine, *((name, 0, 1) for name in axes))


def test_an_unknown_name():
    with pytest.raises(InputError, match="Choose sk, hopfield"):
        Machine.named("ising")
