"""Axes: the parameters of a machine that a scan or a diagram can vary."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.model.units import LEAST_OMEGA
from phasediag.runtime.numbers import LARGEST, is_sequence, number

WHOLE_AXES = (
    *("sigma", "w", "rho", "kappa", "temperature", "beta"),
    *("bias", "bias_std", "p", "gain", "D", "omega", "field", "field_bar"),
)
_FIELDS = ("field", "field_bar")
_ENTRY_AXIS = re.compile(r"(w|sigma|width|bias|field|field_bar)([0-9]{1,6})")

DIGITS, ROUND_OFF = 10, 1e-14
"""A value within this fraction of a decimal of so many digits is meant to be that decimal."""


class Axis(NamedTuple):
    """A parameter, and the window over which it varies."""

    name: str
    low: float
    high: float
    log: bool = False

    def value(self, fraction: Any) -> Any:
        """The parameter at a fraction of the window. It is exact at 0 and 1."""
        if self.log:
            return self.low ** (1 - fraction) * self.high**fraction
        return self.low * (1 - fraction) + self.high * fraction

    def fraction(self, value: Any) -> Any:
        """The inverse of `value`."""
        if self.log:
            return np.log(value / self.low) / np.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def printed(self, value: float, digits: int) -> str:
        """A computed place on the axis, as text. One that is 0 but for round-off reads 0."""
        zero = self.low < 0 < self.high and abs(value) < 1e-11 * (self.high - self.low)
        return "0" if zero else f"{value:.{digits}g}"


@dataclass(frozen=True)
class _Target:
    """What an axis sets: all of a parameter, or its entry `index`."""

    parameter: str
    index: int | None = None

    def overlaps(self, other: "_Target") -> bool:
        names = {self.parameter, other.parameter}
        shared = len(names) == 1 or names in ({"kappa", "width"}, {"sigma", "gain"})
        return shared and (None in (self.index, other.index) or self.index == other.index)


def axis_names(machine: Machine, names: Sequence[str]) -> list[str]:
    """The standard spelling of each name. Refuses axes that the machine lacks, or that collide."""
    standard = [standard_name(name) for name in names]
    targets = [_target(machine, name) for name in standard]
    for (a, first), (b, second) in combinations(zip(standard, targets, strict=True), 2):
        if a == b:
            raise InputError(f"the axis {a} is given twice. Choose two different parameters.")
        if first.overlaps(second):
            raise InputError(f"the axes {a} and {b} set the same entry. Replace one of them.")
    return standard


def windows(machine: Machine, *specs: Sequence[Any]) -> list[Axis]:
    """A machine's axes, from tuples (name, low, high) or (name, low, high, "log").

    A window may begin at β = 0, though no machine is that hot: its lines have a limit there.
    """
    axes = named_windows(specs, lambda names: axis_names(machine, names))
    for name, low, high, _ in axes:
        for end in (high,) if (name, low) == ("beta", 0) else (low, high):
            moved(machine, **{name: end})
    return axes


def named_windows(
    specs: Sequence[Sequence[Any]], checked_names: Callable[[list[Any]], list[str]]
) -> list[Axis]:
    """Axes from such tuples, whatever they stand for."""
    for spec in specs:
        if not is_sequence(spec) or len(spec) < 3 or tuple(spec[3:]) not in _SCALES:
            raise InputError(
                f"{spec!r} is not an axis. Write ('w', 0, 3), or ('kappa', 0.1, 10, 'log')."
            )
    return list(map(_window, checked_names([spec[0] for spec in specs]), specs))


_SCALES = ((), ("log",), ("linear",), (True,), (False,))


def _window(name: str, spec: Sequence[Any]) -> Axis:
    low, high = (number(f"the axis {name}", end) for end in spec[1:3])
    log = tuple(spec[3:]) in (("log",), (True,))
    if not low < high:
        raise InputError(f"the axis {name} runs from {low:g} to {high:g}. Put the lower end first.")
    if log and low <= 0:
        raise InputError(f"the logarithmic axis {name} starts at {low:g}. Start it above 0.")
    if log and high / low == np.inf:
        raise InputError(f"the logarithmic axis {name} spans over 308 decades. Start it higher.")
    return Axis(name, low, high, log)


def without_round_off(values: Array) -> Array:
    """An evenly spaced axis, linear or logarithmic, with 0.3 in place of 0.30000000000000004.

    A value that is near no short decimal stays as it is, and so does any other axis.
    """
    sizes = np.abs(values)
    if _evenly_spaced(values, largest := sizes.max()):
        decimals = np.round(values, min(DIGITS - 1 - int(np.floor(np.log10(largest))), 300))
        sizes[1:-1] = largest  # Sums leave their round-off within, but an end at 1e-20 is meant.
    elif values.min() > 0 and _evenly_spaced(np.log(values), 1):
        decimals = np.array([float(f"{value:.{DIGITS}g}") for value in values.tolist()])
    else:
        return values
    return np.where(np.abs(decimals - values) <= ROUND_OFF * sizes, decimals + 0.0, values)


def _evenly_spaced(values: Array, scale: float) -> bool:
    """Whether there are several steps, all alike and far above the round-off at this scale."""
    steps = np.diff(values)
    return len(steps) > 1 and bool(np.ptp(steps) + ROUND_OFF * scale < 1e-3 * abs(steps[0]))


def moved(machine: Machine, **values: float) -> Machine:
    """The machine at the given value of each axis."""
    for name, value in zip(axis_names(machine, list(values)), values.values(), strict=True):
        machine = machine.replace(**changes(machine, name, number(name, value)))
    return machine


def changes(machine: Machine, name: str, value: float) -> dict[str, Any]:
    """The keyword that an axis sets, with its new entries. All but β and Ω act linearly."""
    target = _target(machine, name)
    if name == "beta":
        return {"temperature": _temperature(value)}
    if target.parameter == "p":
        return {"law": _renumbered(machine.law, "sparse", value)}
    if target.parameter == "D":
        return {"units": _renumbered(machine.units, "ternary", value)}
    if target.parameter == "omega":
        return {"units": _renumbered(machine.units, "soft", _checked_omega(value))}
    if target.parameter in _FIELDS:
        entries = machine.bond_fields[_FIELDS.index(target.parameter)]
        entries[0, target.index] = value
        return {target.parameter: entries}
    if target == _Target("w"):
        w = np.array(machine.w)
        return {"w": value * (w / w.max() if w.any() else np.ones_like(w))}
    if target.index is None:
        return {target.parameter: value}
    keyword, entries = {
        "w": ("w", np.array(machine.w)),
        "sigma": ("sigma", machine.bond_sigma),
        "width": ("widths", machine.layer_widths),
        "bias": ("bias", machine.layer_bias),
    }[target.parameter]
    entries[..., target.index] = value
    return {keyword: entries}


def _renumbered(held: Any, name: str, value: float) -> Any:
    """Laws or units, with another number after each that has this name."""
    if isinstance(held, tuple):
        return [_renumbered(each, name, value) for each in held]
    return f"{name}:{value!r}" if isinstance(held, str) and held.startswith(f"{name}:") else held


def _checked_omega(omega: float) -> float:
    if omega == 0:
        raise InputError(
            "at omega = 0 a soft unit is a spin, which is another kind of unit. "
            f"Start the axis at {LEAST_OMEGA:g} or above."
        )
    return omega


def value_of(machine: Machine, name: str) -> float:
    """The value that a machine has on an axis. Of several entries, that is the largest."""
    if name in ("temperature", "beta"):
        return machine.T if name != "beta" else 1 / machine.T if machine.T else np.inf
    if name == "p":
        return max(law.p for law in machine.layer_laws if law.diluted)
    if name == "omega":
        return max(unit.omega for unit in machine.layer_units)
    if (target := _target(machine, name) if name.startswith("field") else None) is not None:
        return float(machine.bond_fields[_FIELDS.index(target.parameter), 0, target.index])
    if name == "D":
        return max((unit.potential / 2 for unit in machine.layer_units if unit.tunable), default=0)
    widths, stem = machine.layer_widths, name.rstrip("0123456789")
    ratios = (np.roll(widths, -1) / widths)[: machine.n_bonds]
    entries = {
        "w": machine.bond_w,
        "rho": machine.mode_rho,
        "sigma": machine.bond_sigma,
        "gain": machine.bond_sigma / ratios**0.25,
        "kappa": widths[1:] / widths[0],
        "width": widths,
        "bias": machine.layer_bias,
        "bias_std": machine.layer_bias_std,
    }[stem]
    return float(np.max(entries if stem == name else entries[..., _target(machine, name).index]))


def _temperature(beta: float) -> float:
    if beta == 0:
        raise InputError(
            "beta = 0 is an infinite temperature, where the free energy is infinite too. "
            "Start beta above 0, such as at 0.01."
        )
    return 1 / number("beta", beta, 1 / LARGEST)


def standard_name(name: str) -> str:
    """A parameter's name as the code spells it: `T` is `temperature`, `Bias-Std` is `bias_std`."""
    spelling = str(name).strip().lower().replace("-", "_")
    return {"t": "temperature", "d": "D", "β": "beta", "ω": "omega"}.get(spelling, spelling)


def _target(machine: Machine, name: str) -> _Target:
    if name.rstrip("0123456789") == "sigma" and machine.gain is not None:
        raise InputError(f"a machine given by its gain has no axis {name}. Use the axis gain.")
    if entry := _ENTRY_AXIS.fullmatch(name):
        return _entry_target(machine, entry[1], int(entry[2]))
    if name not in WHOLE_AXES:
        raise InputError(
            f"there is no axis {name!r}. Choose {', '.join(WHOLE_AXES)}, or one entry: "
            "w1, w2, …, sigma1, …, width0, …, bias0, …, field1, …"
        )
    if name in _FIELDS:
        return _Target(name, 0)
    if name == "rho" and machine.n_bonds == 1:
        raise InputError("an RBM has no inner layer, so no axis rho. Give a depth of 2 or more.")
    if name == "p" and not any(law.diluted for law in machine.distinct_laws):
        raise InputError("only the sparse law has an axis p. Give a law like sparse:0.1.")
    if name == "D" and not any(unit.tunable for unit in machine.layer_units):
        raise InputError("only ternary units have an axis D. Give units like ternary.")
    if name == "omega" and not any(unit.omega for unit in machine.layer_units):
        raise InputError("only soft units have an axis omega. Give units like spin,soft:0.5.")
    if name == "kappa" and machine.periodic:
        raise InputError("there is no axis kappa at infinite depth. Give a finite depth.")
    if name == "kappa" and machine.widths is not None:
        raise InputError("a machine given by widths has no axis kappa. Use width0, width1, …")
    return _Target("temperature" if name == "beta" else name)


def _entry_target(machine: Machine, parameter: str, label: int) -> _Target:
    if machine.periodic and parameter not in ("w", "bias", *_FIELDS):
        raise InputError(
            f"there is no axis {parameter}{label} at infinite depth. Give a finite depth."
        )
    first, count, owner = {
        "w": (1, machine.n_modes, "mode"),
        "sigma": (1, machine.n_bonds, "bond"),
        "width": (0, machine.n_layers, "layer"),
        "bias": (0, machine.n_layers, "layer"),
        **dict.fromkeys(_FIELDS, (1, machine.n_overlaps, "mode")),
    }[parameter]
    if not first <= label < first + count:
        raise InputError(
            f"the machine has {count} {owner}(s), so no axis {parameter}{label}. "
            f"Use {parameter}{first} to {parameter}{first + count - 1}, or add a {owner}."
        )
    return _Target(parameter, label - first)
