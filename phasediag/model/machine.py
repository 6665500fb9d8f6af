"""An ensemble of Boltzmann machines, described by its parameters."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import Law, parse_law
from phasediag.model.laws.given import checked_law
from phasediag.model.named import require_named
from phasediag.model.numbers import LARGEST, is_sequence, number, numbers, whole_number
from phasediag.model.units import Unit, parse_unit

MAX_BONDS = 2000
MAX_MODES = 500
MAX_WIDTH_RATIO = 1e6

Numbers = float | Sequence[float] | Array

_RIVALS = {
    "widths": ("kappa", "depth"),
    "kappa": ("widths",),
    "depth": ("widths",),
    "sigma": ("gain",),
    "gain": ("sigma",),
}


class _Default(float):
    """A number that the user did not give."""


_UNIT_NOISE = _Default(1)


@dataclass(frozen=True, kw_only=True)
class Machine:
    """An ensemble of layered machines, in the limit of wide layers.

    Bond b joins layers b − 1 and b by W = Σ_α w_α u_α v_αᵀ / M + noise of variance σ²/M, where M
    is the geometric mean of the two widths. Layer 0 is visible.

    Attributes:
        sigma: The noise: one number, or one per bond.
        w: The modes' strengths: one number per mode, or a row of them per bond.
        rho: The correlation of an inner unit's two loadings: one number, or one per mode.
        kappa: Each hidden layer's width over the visible one's. 1 by default.
        depth: The number of bonds, 1 by default. `math.inf` or "inf" is the bulk of a long chain.
        widths: Every layer's width, in any unit. Instead of `kappa` and `depth`, then both None.
        law: Of the loadings: "gaussian", "binary", "uniform", "laplace" or "sparse:p"; a frozen
            SciPy distribution; or a sequence of equally likely values. The last two are shifted
            and scaled to mean 0 and variance 1, and are then held as a `Law`.
        temperature: T, which may be 0.
        bias: The mean of the units' biases: one number, or one per layer.
        bias_std: Their standard deviation, likewise.
        units: "spin", "bernoulli", "ternary:D", "gaussian" or "relu": one kind, or one per layer.
        gain: Instead of `sigma`, which is then None. The noise has variance gain²/N, where N is the
            width of the bond's lower layer.
        retrieved: How many columns of an RBM's noise may be retrieved. The noise then follows the
            law. It needs bounded visible units, and Gaussian or ReLU hidden ones.
    """

    sigma: Numbers | None = _UNIT_NOISE
    w: Numbers | Sequence[Sequence[float]] = 1.0
    rho: Numbers = 0.0
    kappa: float | None = None
    depth: float | str | None = None
    widths: Sequence[float] | Array | None = None
    law: Any = "gaussian"
    temperature: float = 1.0
    bias: Numbers = 0.0
    bias_std: Numbers = 0.0
    units: str | Sequence[str] = "spin"
    gain: Numbers | None = None
    retrieved: int = 0

    def __post_init__(self) -> None:
        checked = {
            **_checked_shape(self.kappa, self.depth, self.widths),
            **_checked_noise(self.sigma, self.gain),
            "w": _checked_strengths(self.w),
            "law": checked_law(self.law),
            "temperature": number("temperature", self.temperature, 0),
            "bias": _one_or_many(numbers("bias", self.bias, -LARGEST)),
            "bias_std": _one_or_many(numbers("bias_std", self.bias_std, 0)),
            "units": _checked_units(self.units),
            "retrieved": whole_number("retrieved", self.retrieved, 0, MAX_MODES),
            "rho": _one_or_many(numbers("rho", self.rho, -math.inf)),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._check_counts()
        self._check_retrieval()
        numbers("rho", self.rho, -1, 1)  # After the counts, which explain a decimal comma.
        if self.loading_law.skewed:
            self._check_skew()

    def _check_counts(self) -> None:
        noise = "sigma" if self.gain is None else "gain"
        by_bond = {noise: isinstance(getattr(self, noise), tuple), "w": np.ndim(self.w) == 2}
        for name, per_bond in by_bond.items():
            if per_bond and self.periodic:
                raise InputError(
                    f"{name} is given per bond, but all bonds are alike at infinite depth. "
                    f"Give one {name} for all, or a finite depth."
                )
        if by_bond[noise]:
            _check_count(noise, len(getattr(self, noise)), "value", self.n_bonds, "bond")
        for name, entry in (("bias", "value"), ("bias_std", "value"), ("units", "kind")):
            if isinstance(given := getattr(self, name), tuple):
                _check_count(name, len(given), entry, self.n_layers, "layer")
        if np.ndim(self.w) == 2:
            _check_count("w", np.shape(self.w)[0], "row", self.n_bonds, "bond")
        if np.ndim(self.rho):
            _check_count("rho", np.size(self.rho), "value", self.n_modes, "mode")

    def _check_retrieval(self) -> None:
        if self.retrieved and [unit.bounded for unit in self.layer_units] != [True, False]:
            raise InputError(
                "columns are retrieved only in an RBM with bounded visible units and Gaussian or "
                "ReLU hidden ones. Give units like spin,gaussian at depth 1, or set retrieved to 0."
            )
        if self.retrieved and self.periodic:
            raise InputError("columns are retrieved only in an RBM. Give depth 1, or retrieved 0.")

    def _check_skew(self) -> None:
        remedy = "make the law symmetric by listing each value with both signs"
        if self.mode_rho.min() < 0:
            raise InputError(
                f"a negative rho sets u = −v, which the skewed law {self.law} does not allow. "
                f"Keep rho from 0 to 1, or {remedy}."
            )
        if any(not (a.bounded or b.bounded) for a, b in pairwise(self.layer_units)):
            raise InputError(
                f"with the skewed law {self.law}, it is not known when two adjacent layers of "
                f"Gaussian or ReLU units have an equilibrium. Bound one of them, or {remedy}."
            )

    @classmethod
    def named(cls, name: str, /, **changes: Any) -> "Machine":
        """The machine "sk", "hopfield" or "tubiana-monasson", with some keywords changed."""
        return cls.from_dict(overridden(require_named(name).keywords, changes))

    @property
    def loading_law(self) -> Law:
        """The law that `law` names or holds."""
        return self.law if isinstance(self.law, Law) else parse_law(self.law)

    @property
    def periodic(self) -> bool:
        """Whether the depth is infinite: a ring of two layers and two bonds."""
        return self.depth == math.inf

    @property
    def n_bonds(self) -> int:
        """L, the number of bonds: 2 at infinite depth."""
        if self.widths is not None:
            return len(self.widths) - 1
        return 2 if self.periodic else int(self.depth or 1)

    @property
    def n_layers(self) -> int:
        """L + 1, the number of layers: 2 at infinite depth."""
        return self.n_bonds + (not self.periodic)

    @property
    def n_modes(self) -> int:
        """K, the number of modes."""
        return int(np.shape(self.w)[-1])

    @property
    def n_overlaps(self) -> int:
        """The length of a bond's m: its modes, and then the columns that may be retrieved."""
        return self.n_modes + self.retrieved

    @property
    def layer_units(self) -> tuple[Unit, ...]:
        """Each layer's kind of unit."""
        if isinstance(self.units, str):
            return (parse_unit(self.units),) * self.n_layers
        return tuple(map(parse_unit, self.units))

    @property
    def all_spins(self) -> bool:
        """Whether every unit is a spin."""
        return self.units == "spin" or set(self.units) == {"spin"}

    @property
    def can_diverge(self) -> bool:
        """Whether two unbounded layers are adjacent, so that there may be no equilibrium."""
        return any(not (a.bounded or b.bounded) for a, b in pairwise(self.layer_units))

    @property
    def layer_bias(self) -> Array:
        """The mean bias of each layer, (layer,)."""
        return np.full(self.n_layers, self.bias)

    @property
    def layer_bias_std(self) -> Array:
        """The standard deviation of each layer's biases, (layer,)."""
        return np.full(self.n_layers, self.bias_std)

    @property
    def layer_widths(self) -> Array:
        """Each layer's width, (layer,): `widths`, or 1, κ, κ, …"""
        if self.widths is not None:
            return np.array(self.widths)
        return np.array([1.0] + [self.kappa] * (self.n_layers - 1))

    @property
    def bond_sigma(self) -> Array:
        """σ of each bond, (bond,). A gain g gives σ² = g² √(upper width / lower width)."""
        if self.gain is None:
            return np.full(self.n_bonds, self.sigma)
        ratios = np.roll(self.layer_widths, -1) / self.layer_widths
        return np.asarray(self.gain) * ratios[: self.n_bonds] ** 0.25

    @property
    def bond_w(self) -> Array:
        """w of each bond and mode, (bond, mode)."""
        return np.full((self.n_bonds, self.n_modes), self.w)

    @property
    def mode_rho(self) -> Array:
        """ρ of each mode, (mode,)."""
        return np.full(self.n_modes, self.rho)

    def replace(self, **changes: Any) -> "Machine":
        """A copy with some keywords changed.

        `widths` displaces `kappa` and `depth`, and `gain` displaces `sigma`, and the other way.
        """
        return Machine.from_dict(overridden(self.to_dict() | {"law": self.law}, changes))

    def to_dict(self) -> dict[str, Any]:
        """The keywords that build this machine, fit for JSON.

        Infinite depth is "inf", and a law that was given as data is a dictionary.
        """
        keywords = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.periodic:
            keywords["depth"] = "inf"
        if self.loading_law.tabulated:
            keywords["law"] = dict(self.law.record)
        return {name: value for name, value in keywords.items() if value is not None}

    @classmethod
    def from_dict(cls, keywords: Mapping[str, Any]) -> "Machine":
        """Build a machine from keywords, refusing any that is misspelt."""
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                close = difflib.get_close_matches(str(name).lower(), known, n=1)
                remedy = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."
                raise InputError(f"a machine has no parameter {name!r}. {remedy}")
        return cls(**keywords)


def require_machine(machine: Any) -> Machine:
    """Refuse anything but a `Machine`."""
    if not isinstance(machine, Machine):
        raise InputError(f"{machine!r:.60} is not a Machine. Build one, like Machine(w=1.5).")
    return machine


def overridden(keywords: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`keywords` with `changes` applied, less any other way of giving what those give."""
    displaced = {
        rival
        for name, rivals in _RIVALS.items()
        if changes.get(name) is not None
        for rival in rivals
    }
    return {name: value for name, value in keywords.items() if name not in displaced} | {**changes}


def _checked_noise(sigma: Any, gain: Any) -> dict[str, Any]:
    if gain is None:
        return {"sigma": _one_or_many(numbers("sigma", 1 if sigma is None else sigma, 0))}
    if sigma is not None and sigma is not _UNIT_NOISE:
        raise InputError("sigma and gain both set the noise. Give one of them.")
    return {"sigma": None, "gain": _one_or_many(numbers("gain", gain, 0))}


def _checked_units(given: Any) -> str | tuple[str, ...]:
    texts = given if is_sequence(given) else str(given).split(",")
    kinds = tuple(str(parse_unit(str(text))) for text in texts)
    return kinds[0] if len(kinds) == 1 else kinds


def _checked_shape(kappa: Any, depth: Any, widths: Any) -> dict[str, Any]:
    if widths is not None:
        if kappa is not None or depth is not None:
            raise InputError("widths already fixes kappa and depth. Give widths, or those two.")
        return {"widths": _checked_widths(widths)}
    kappa = number("kappa", 1 if kappa is None else kappa, 1 / MAX_WIDTH_RATIO, MAX_WIDTH_RATIO)
    if str(depth).strip().lower() != "inf":
        depth = whole_number("depth", 1 if depth is None else depth, 1, MAX_BONDS)
        return {"kappa": kappa, "depth": depth}
    if kappa != 1:
        raise InputError(
            "all layers are alike at infinite depth. Leave out kappa, or give a finite depth."
        )
    return {"kappa": kappa, "depth": math.inf}


def _checked_widths(given: Any) -> tuple[float, ...]:
    widths = numbers("widths", given, 1e-12)
    if not 2 <= len(widths) <= MAX_BONDS + 1:
        raise InputError(
            f"widths has {len(widths)} layer(s). Give from 2 to {MAX_BONDS + 1:,}, like 784,500."
        )
    if max(widths) > MAX_WIDTH_RATIO * min(widths):
        raise InputError(
            f"widths differ too much. Keep them within a factor of {MAX_WIDTH_RATIO:g}."
        )
    return widths


def _checked_strengths(w: Any) -> tuple[float, ...] | tuple[tuple[float, ...], ...]:
    by_bond = is_sequence(w) and len(w) > 0 and all(is_sequence(row) for row in w)
    rows = tuple(numbers("w", row, 0) for row in (w if by_bond else [w]))
    if len({len(row) for row in rows}) > 1:
        raise InputError("the rows of w differ in length. Fill the shorter rows with zeros.")
    if len(rows[0]) > MAX_MODES:
        raise InputError(f"w has {len(rows[0]):,} modes. Keep the strongest {MAX_MODES}, or fewer.")
    return rows if by_bond else rows[0]


def _one_or_many(values: tuple[float, ...]) -> float | tuple[float, ...]:
    return values[0] if len(values) == 1 else values


def _check_count(name: str, given: int, unit: str, wanted: int, owner: str) -> None:
    if given != wanted:
        hint = " A decimal takes a point, not a comma: 0.5." if unit == "value" else ""
        raise InputError(
            f"{name} has {given} {unit}(s), but the machine has {wanted} {owner}(s). "
            f"Give one for all, or one per {owner}.{hint}"
        )
