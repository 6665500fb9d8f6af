"""An ensemble of Boltzmann machines, described by its parameters."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import Law, parse_law
from phasediag.model.numbers import is_sequence, number, numbers, whole_number

MAX_BONDS = 2000
MAX_MODES = 500
MAX_WIDTH_RATIO = 1e6

Numbers = float | Sequence[float] | Array


@dataclass(frozen=True, kw_only=True)
class Machine:
    """An ensemble of layered machines of ±1 spins, in the limit of wide layers.

    Bond b joins layers b − 1 and b by W = Σ_α w_α u_α v_αᵀ / M + noise of variance σ²/M, where M
    is the geometric mean of the two widths. Layer 0 is visible.

    Attributes:
        sigma: The noise: one number, or one per bond.
        w: The modes' strengths: one number per mode, or a row of them per bond.
        rho: The correlation of an inner unit's two loadings: one number, or one per mode.
        kappa: Each hidden layer's width over the visible one's. 1 by default.
        depth: The number of bonds, 1 by default. `math.inf` or "inf" is the bulk of a long chain.
        widths: Every layer's width, in any unit. Instead of `kappa` and `depth`, then both None.
        law: Of the loadings: "gaussian", "binary", "uniform", "laplace" or "sparse:p".
        temperature: T, which may be 0.
        bias: The mean of the units' biases.
        bias_std: Their standard deviation.
    """

    sigma: Numbers = 1.0
    w: Numbers | Sequence[Sequence[float]] = 1.0
    rho: Numbers = 0.0
    kappa: float | None = None
    depth: float | str | None = None
    widths: Sequence[float] | Array | None = None
    law: str = "gaussian"
    temperature: float = 1.0
    bias: float = 0.0
    bias_std: float = 0.0

    def __post_init__(self) -> None:
        checked = {
            **_checked_shape(self.kappa, self.depth, self.widths),
            "sigma": _one_or_many(numbers("sigma", self.sigma, 0)),
            "w": _checked_strengths(self.w),
            "law": str(parse_law(str(self.law))),
            "temperature": number("temperature", self.temperature, 0),
            "bias": number("bias", self.bias),
            "bias_std": number("bias_std", self.bias_std, 0),
            "rho": _one_or_many(numbers("rho", self.rho, -math.inf)),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._check_counts()
        numbers("rho", self.rho, -1, 1)  # After the counts, which explain a decimal comma.

    def _check_counts(self) -> None:
        for name, per_bond in (("sigma", np.ndim(self.sigma) == 1), ("w", np.ndim(self.w) == 2)):
            if per_bond and self.periodic:
                raise InputError(
                    f"{name} is given per bond, but all bonds are alike at infinite depth. "
                    f"Give one {name} for all, or a finite depth."
                )
        if np.ndim(self.sigma):
            _check_count("sigma", np.size(self.sigma), "value", self.n_bonds, "bond")
        if np.ndim(self.w) == 2:
            _check_count("w", np.shape(self.w)[0], "row", self.n_bonds, "bond")
        if np.ndim(self.rho):
            _check_count("rho", np.size(self.rho), "value", self.n_modes, "mode")

    @property
    def loading_law(self) -> Law:
        """The law that `law` names."""
        return parse_law(self.law)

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
    def layer_widths(self) -> Array:
        """Each layer's width, (layer,): `widths`, or 1, κ, κ, …"""
        if self.widths is not None:
            return np.array(self.widths)
        return np.array([1.0] + [self.kappa] * (self.n_layers - 1))

    @property
    def bond_sigma(self) -> Array:
        """σ of each bond, (bond,)."""
        return np.full(self.n_bonds, self.sigma)

    @property
    def bond_w(self) -> Array:
        """w of each bond and mode, (bond, mode)."""
        return np.full((self.n_bonds, self.n_modes), self.w)

    @property
    def mode_rho(self) -> Array:
        """ρ of each mode, (mode,)."""
        return np.full(self.n_modes, self.rho)

    def replace(self, **changes: Any) -> "Machine":
        """A copy with some keywords changed. `widths` displaces `kappa` and `depth`, and back."""
        return Machine.from_dict(overridden(self.to_dict(), changes))

    def to_dict(self) -> dict[str, Any]:
        """The keywords that build this machine, fit for JSON: infinite depth is "inf"."""
        keywords = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.periodic:
            keywords["depth"] = "inf"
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
    """`keywords` with `changes` applied, less the way of giving the shape that they replace."""
    displaced = {"kappa", "depth"} if changes.get("widths") is not None else set()
    if changes.get("kappa") is not None or changes.get("depth") is not None:
        displaced.add("widths")
    return {name: value for name, value in keywords.items() if name not in displaced} | dict(
        changes
    )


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
