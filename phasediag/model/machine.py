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
from phasediag.model.keywords import (
    AUTO,
    LEAST_COLUMNS,
    UNIT_NOISE,
    check_count,
    checked_noise,
    checked_retrieved,
    checked_shape,
    checked_strengths,
    checked_units,
    one_or_many,
    overridden,
    spelt_out,
    takes_short_spellings,
)
from phasediag.model.laws import Law, parse_law
from phasediag.model.laws.given import checked_law
from phasediag.model.named import require_named
from phasediag.model.units import Unit, parse_unit
from phasediag.runtime.display import html_fields
from phasediag.runtime.numbers import LARGEST, number, numbers

Numbers = float | Sequence[float] | Array


@takes_short_spellings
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
        temperature: It may be 0. `T` is another spelling, here and in `replace`.
        bias: The mean of the units' biases: one number, or one per layer.
        bias_std: Their standard deviation, likewise.
        units: "spin", "bernoulli", "ternary:D", "gaussian" or "relu": one kind, or one per layer.
        gain: Instead of `sigma`, which is then None. The noise has variance gain²/N, where N is the
            width of the bond's lower layer.
        retrieved: How many columns of an RBM's noise may be retrieved, or "auto" for as many as the
            equilibrium needs. The noise then follows the law. It needs bounded visible units, and
            Gaussian or ReLU hidden ones.
    """

    sigma: Numbers | None = UNIT_NOISE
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
    retrieved: int | str = 0

    def __post_init__(self) -> None:
        checked = {
            **checked_shape(self.kappa, self.depth, self.widths),
            **checked_noise(self.sigma, self.gain),
            "w": checked_strengths(self.w),
            "law": checked_law(self.law),
            "temperature": number("temperature", self.temperature, 0),
            "bias": one_or_many(numbers("bias", self.bias, -LARGEST)),
            "bias_std": one_or_many(numbers("bias_std", self.bias_std, 0)),
            "units": checked_units(self.units),
            "retrieved": checked_retrieved(self.retrieved),
            "rho": one_or_many(numbers("rho", self.rho, -math.inf)),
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
            check_count(noise, len(getattr(self, noise)), "value", self.n_bonds, "bond")
        for name, entry in (("bias", "value"), ("bias_std", "value"), ("units", "kind")):
            if isinstance(given := getattr(self, name), tuple):
                check_count(name, len(given), entry, self.n_layers, "layer")
        if np.ndim(self.w) == 2:
            check_count("w", np.shape(self.w)[0], "row", self.n_bonds, "bond")
        if np.ndim(self.rho):
            check_count("rho", np.size(self.rho), "value", self.n_modes, "mode")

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
        if self.can_diverge:
            raise InputError(
                f"with the skewed law {self.law}, it is not known when two adjacent layers of "
                f"Gaussian or ReLU units have an equilibrium. Bound one of them, or {remedy}."
            )

    @classmethod
    def named(cls, name: str, /, **changes: Any) -> "Machine":
        """The machine "sk", "hopfield" or "tubiana-monasson", with some keywords changed."""
        return cls.from_dict(overridden(require_named(name).keywords, changes))

    @property
    def T(self) -> float:
        """The temperature."""
        return self.temperature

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
    def n_columns(self) -> int:
        """How many columns may be retrieved. With "auto", it is the number that is tried first."""
        return LEAST_COLUMNS if self.retrieved == AUTO else int(self.retrieved)

    @property
    def n_overlaps(self) -> int:
        """The length of a bond's m: its modes, and then the columns that may be retrieved."""
        return self.n_modes + self.n_columns

    @property
    def layer_units(self) -> tuple[Unit, ...]:
        """Each layer's kind of unit."""
        if isinstance(self.units, str):
            return (parse_unit(self.units),) * self.n_layers
        return tuple(map(parse_unit, self.units))

    @property
    def distinct_units(self) -> tuple[Unit, ...]:
        """Each kind of unit that it has, once."""
        names = [self.units] if isinstance(self.units, str) else self.units
        return tuple({unit.name: unit for unit in map(parse_unit, dict.fromkeys(names))}.values())

    @property
    def all_spins(self) -> bool:
        """Whether every unit is a spin."""
        return self.units == "spin" or set(self.units) == {"spin"}

    @property
    def can_freeze(self) -> bool:
        """Whether a glass may set in by a jump. With only spins and Gaussian units, none does."""
        return not all(unit.name == "spin" or unit.linear for unit in self.distinct_units)

    @property
    def can_diverge(self) -> bool:
        """Whether two unbounded layers are adjacent, so that there may be no equilibrium."""
        if all(unit.bounded for unit in self.distinct_units):
            return False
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

    def holding(self, m: Array) -> "Machine":
        """The machine with a number in place of "auto": that of the columns in m, (…, mode)."""
        auto = self.retrieved == AUTO
        return self.replace(retrieved=np.shape(m)[-1] - self.n_modes) if auto else self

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
        for name in spelt_out(keywords):
            if name not in known:
                close = difflib.get_close_matches(str(name).lower(), known, n=1)
                remedy = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."
                raise InputError(f"a machine has no parameter {name!r}. {remedy}")
        return cls(**keywords)

    def _repr_html_(self) -> str:
        return html_fields("Machine", self.to_dict() | {"law": str(self.law)})


def require_machine(machine: Any) -> Machine:
    """Refuse anything but a `Machine`."""
    if not isinstance(machine, Machine):
        raise InputError(f"{machine!r:.60} is not a Machine. Build one, like Machine(w=1.5).")
    return machine
