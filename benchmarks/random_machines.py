"""Seeded random machines and windows, from across the whole parameter space."""

import numpy as np

from phasediag import InputError, Machine
from phasediag.model.axes import Axis, windows
from phasediag.model.units import UNITS
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric

LAWS = ("gaussian", "binary", "uniform", "laplace", "sparse")

_WINDOWS = {
    "w": (0, 3),
    "temperature": (0, 2),
    "sigma": (0, 1.5),
    "rho": (0, 1),
    "kappa": (0.05, 20, "log"),
    "bias": (0, 1.5),
    "bias_std": (0, 1.5),
    "p": (0.05, 1),
    "w1": (0, 3),
    "w2": (0, 3),
    "sigma1": (0, 2),
    "width0": (0.1, 10, "log"),
    "width1": (0.1, 3),
}
_GENERAL_WINDOWS = {"D": (-0.5, 1.5), "gain": (0, 2), "bias0": (-1, 0.5), "bias1": (-1.5, 0.5)}
_PIECED_WINDOWS = {
    "field": (-0.3, 0.3),
    "field1": (0, 0.5),
    "field2": (-0.2, 0.4),
    "field_bar": (-0.4, 0.2),
    "omega": (0.05, 1),
}


def random_machine(rng: np.random.Generator, most_bonds: int = 8, most_modes: int = 6) -> Machine:
    """A machine of any law. About a third are cold, and a third biased."""
    bonds, modes = (int(rng.integers(1, most + 1)) for most in (most_bonds, most_modes))
    periodic = rng.random() < 0.05
    law = str(rng.choice(LAWS))

    def sometimes(chance: float, low: float, high: float, size: int | None = None) -> np.ndarray:
        return rng.uniform(low, high, size) * (rng.random() < chance)

    def per_bond() -> bool:
        return not periodic and rng.random() < 0.2

    w = rng.uniform(0.5, 3) * np.sort(rng.uniform(rng.choice([0.3, 0.9]), 1, modes))[::-1]
    cold = rng.choice([0.0, 10 ** rng.uniform(-4, -1)], p=[0.3, 0.7])
    return Machine(
        **({"depth": "inf"} if periodic else _shape(rng, bonds)),
        law=f"sparse:{10 ** rng.uniform(-1.5, 0):.3f}" if law == "sparse" else law,
        w=w * rng.uniform(0.5, 1.2, (bonds, modes)) if per_bond() else w,
        sigma=rng.uniform(0, 1.2, bonds) if per_bond() else sometimes(0.93, 0.02, 1.3),
        rho=sometimes(0.85, -1, 1, modes if rng.random() < 0.3 else None),
        temperature=cold if rng.random() < 0.3 else rng.uniform(0.1, 2),
        bias=sometimes(0.25, -1.5, 1.5),
        bias_std=sometimes(0.15, 0, 1),
    )


def random_general(rng: np.random.Generator, most_bonds: int = 4, most_modes: int = 3) -> Machine:
    """A machine with any kinds of unit, which has an equilibrium. A fifth may retrieve columns."""
    while True:
        retrieves = rng.random() < 0.2
        machine = random_machine(
            rng, 1 if retrieves else most_bonds, 1 if retrieves else most_modes
        )
        layers = machine.n_layers
        kinds = rng.choice(list(UNITS), layers if rng.random() < 0.7 else 1).tolist()
        changes: dict[str, object] = {"w": np.array(machine.w) * rng.choice([0.4, 1, 2])}
        if retrieves and not machine.periodic:
            kinds = [rng.choice(["spin", "bernoulli", "ternary"]), rng.choice(["gaussian", "relu"])]
            changes = {"gain": rng.uniform(0.5, 2), "kappa": 10 ** rng.uniform(-2.5, -0.5)}
            changes |= {"w": rng.choice([0, 0.5]), "retrieved": int(rng.integers(1, 4))}
        for name, low, chance in (("bias", -1.2, 0.6), ("bias_std", 0, 0.2)):
            changes[name] = rng.uniform(low, 0.7, layers) * (rng.random() < chance)
        units = [f"{k}:{rng.uniform(-0.5, 1.2):.3f}" if UNITS[k].tunable else k for k in kinds]
        machine = machine.replace(units=units, **changes)
        if not machine.all_spins and ReplicaSymmetric(machine).divergence(pack(machine)) < 0:
            return machine


def random_unit(rng: np.random.Generator, bounded: bool | None = None) -> object:
    """A unit other than the five, or now and then one of them."""

    def piece(low: float | None, high: float | None, least: float) -> dict[str, float | None]:
        drawn = rng.uniform([least, -0.5, 0, 0.5], [2.5, 0.5, 0.3, 2])
        return {"low": low, "high": high} | dict(zip("abcg", drawn.tolist(), strict=True))

    ends = np.sort(rng.uniform(-1.5, 1.5, 4)).tolist()
    finite = ["spin", "bernoulli", "box", f"levels:{rng.integers(3, 8)}"]
    finite += [[piece(s, s, -0.5) for s in ends], [piece(*ends[:2], -1), piece(*ends[2:], -1)]]
    infinite = ["relu", f"soft:{10 ** rng.uniform(-1.5, 0):.3f}"]
    infinite += [[piece(0, None, 0.7), piece(None, 0, 0.7)], [piece(0, 0, 0), piece(None, None, 1)]]
    choices = {None: finite + infinite, True: finite, False: infinite}[bounded]
    unit = choices[rng.integers(len(choices))]
    return unit if isinstance(unit, str) else {"pieces": unit}


def random_pieced(rng: np.random.Generator, most_bonds: int = 3, most_modes: int = 2) -> Machine:
    """A machine that has an equilibrium, and often pieces, a law per layer and fields together."""
    while True:
        machine = random_general(rng, most_bonds, most_modes)
        sides = [True, False] if machine.retrieved else [None] * machine.n_layers
        laws = [f"sparse:{rng.uniform(0.1, 1):.3f}", *LAWS[:-1]]
        shape = (2, machine.n_bonds, machine.n_overlaps)
        fields = rng.normal(0, 10 ** rng.uniform(-3, -0.3), shape) * (rng.random(shape) < 0.4)
        changes = [
            {"units": [random_unit(rng, bounded) for bounded in sides]},
            {"law": rng.choice(laws, machine.n_layers).tolist()},
            {"field": fields[0], "field_bar": fields[1]},
        ]
        for change in changes:
            machine = machine.replace(**change) if rng.random() < 0.7 else machine
        if ReplicaSymmetric(machine).divergence(pack(machine)) < 0:
            return machine


def random_mixture(rng: np.random.Generator) -> Machine:
    """A cold, shallow machine with sparse modes of like strength: it has very many states."""
    depth = int(rng.choice([1, 1, 2, 3]))
    return Machine(
        depth=depth,
        law=f"sparse:{rng.uniform(0.05, 0.8):.3f}",
        w=np.sort(rng.uniform(0.6, 1, rng.integers(2, 6 if depth == 1 else 4)))[::-1],
        rho=rng.random(),
        kappa=10 ** rng.uniform(-1.3, 0.5),
        sigma=rng.choice([0, 0.03, 0.1]),
        temperature=rng.uniform(0.01, 0.1),
        bias=rng.uniform(0.05, 0.6) * (rng.random() < 0.8),
    )


def _shape(rng: np.random.Generator, bonds: int) -> dict[str, object]:
    style = rng.random()
    if style < 0.25:
        return {"widths": 10 ** rng.uniform(-1, 1, bonds + 1)}
    return {"depth": bonds, "kappa": 1.0 if style < 0.55 else 10 ** rng.uniform(-2, 2)}


def random_window(rng: np.random.Generator, machine: Machine, pieced: bool = False) -> list[Axis]:
    """Two axes that the machine has. Those of ρ and the bias sometimes run through 0."""
    choices = _WINDOWS if machine.all_spins else _WINDOWS | _GENERAL_WINDOWS
    choices = choices | (_PIECED_WINDOWS if pieced else {})
    while True:
        specs = []
        for name in rng.choice(list(choices), 2, replace=False):
            low, high, *scale = choices[name]
            low = -0.6 * high if name in ("rho", "bias") and rng.random() < 0.3 else low
            specs.append((str(name), low, high, *scale))
        try:
            return windows(machine, *specs)
        except InputError:
            continue
