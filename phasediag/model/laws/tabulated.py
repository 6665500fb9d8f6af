"""A law that a user gives as data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import LAWS, SMALLEST_P, parse_law
from phasediag.model.laws.atoms import (
    MOST_ATOMS,
    SAME,
    Atoms,
    compressed,
    folded,
    is_skewed,
    standardised,
    unfolded,
)
from phasediag.model.laws.law import Law

Sampler = Callable[[np.random.Generator, tuple[int, ...]], Array]

_RAREST = 1e30
"""In standard deviations. The fourth power of a value must stay far from overflow."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TabulatedLaw(Law):
    """A law that the solver knows by its atoms. Two are equal if their records are.

    Attributes:
        record: What rebuilds the law, fit for JSON.
        finer: A rule with twice as many atoms, which shows the error of `atoms`.
    """

    record: Mapping[str, Any]
    finer: tuple[tuple[float, float], ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TabulatedLaw) and self.record == other.record

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<law {self.name}>"


def tabulate(
    name: str, given: Atoms, record: Mapping[str, Any], whole: bool, sample: Sampler | None = None
) -> Law:
    """The law of some atoms, shifted and scaled. It is a built-in law if it equals one.

    `whole` says that the atoms are the law itself, and not a fine quadrature of it. They are also
    what is drawn from, unless `sample` is given.
    """
    with np.errstate(all="ignore"):
        table = standardised(given)
    _require_spread(table, name)
    if skewed := is_skewed(table):
        atoms, finer = (compressed(table, n * MOST_ATOMS) for n in (1, 2))
    else:
        sizes = folded(table)
        if known := _equal_discrete_law(sizes) or (None if whole else _equal_density(sizes)):
            return known
        table = unfolded(sizes)
        atoms, finer = (unfolded(compressed(sizes, n * MOST_ATOMS // 2)) for n in (1, 2))
    return TabulatedLaw(
        name=name,
        title=name,
        characteristic=partial(_characteristic, atoms),
        sample=sample or partial(_sample, table),
        fourth_moment=float((atoms.chances * atoms.values**2) @ atoms.values**2),
        bound=float(np.abs(atoms.values).max()),
        atoms=atoms.pairs(),
        tabulated=True,
        skewed=skewed,
        exact=whole and len(atoms.values) == len(table.values),
        record=record,
        finer=finer.pairs(),
    )


def _require_spread(table: Atoms, name: str) -> None:
    """Refuse a law whose variance underflows, or comes mostly from values beyond `_RAREST`."""
    near = np.abs(table.values) < _RAREST
    if not np.isfinite(table.values).all() or table.chances[near] @ table.values[near] ** 2 < 0.5:
        raise InputError(
            f"the law {name} owes its variance to values that are too rare, or too close together, "
            "to compute with. Leave out the rarest values, or give them in a smaller unit."
        )


def _equal_discrete_law(sizes: Atoms) -> Law | None:
    """The binary or sparse law, if |u| takes one value besides 0."""
    if np.count_nonzero(sizes.values) > 1 or sizes.chances[-1] < SMALLEST_P * (1 - SAME):
        return None
    p = float(Fraction(sizes.chances[-1]).limit_denominator(10**7))  # Drops the round-off.
    return parse_law("binary" if p == 1 else f"sparse:{max(p, SMALLEST_P)!r}")


def _equal_density(sizes: Atoms) -> Law | None:
    """The built-in law with the same characteristic function, if there is one."""
    a = np.linspace(0.25, 4, 16)
    own = [np.cos(each * sizes.values) @ sizes.chances for each in a]
    equal = (law for law in LAWS.values() if np.abs(law.characteristic(a)[0] - own).max() < SAME)
    return next(equal, None)


def _characteristic(atoms: Atoms, a: Any) -> tuple[Any, Any, Any]:
    """φ = E exp(iau) over the atoms, and its two derivatives. They are complex."""
    terms = np.exp(1j * np.multiply.outer(a, atoms.values)) * atoms.chances
    return terms.sum(axis=-1), 1j * terms @ atoms.values, -terms @ atoms.values**2


def _sample(atoms: Atoms, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return rng.choice(atoms.values, shape, p=atoms.chances)
