"""One layer's averages over the noise and the loadings, for each law that can be served."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from phasediag.errors import InputError
from phasediag.model.laws import Law
from phasediag.model.machine import Machine
from phasediag.model.units import Unit
from phasediag.precise import Context, Real
from phasediag.precise.atoms import exact_atoms, listed
from phasediag.precise.averages import Averages, Integrator
from phasediag.precise.fields import Laplace, Normal, Uniform

MOST_ATOMS = 3**6

_DENSITIES: dict[str, type[Uniform | Laplace]] = {"uniform": Uniform, "laplace": Laplace}
"""The laws with a density whose sum with a normal field has closed integrals."""


class Signal(NamedTuple):
    """One mode's part in a field: A v + B u, where v and u have correlation ρ."""

    a: Real
    b: Real
    rho: Real


class Site(NamedTuple):
    """A layer's unit in the potential a s²/2, and the normal part of its field."""

    unit: Unit
    a: Real
    bias: Real
    variance: Real


Overlaps = list[tuple[Real, Real]]
"""E[v φ′] and E[u φ′] for each signal."""


def require_served(machine: Machine, columns: int = 0) -> None:
    """Refuse a machine whose averages have no real-space form of moderate cost.

    Of the columns that may be retrieved, only the `columns` that a state does retrieve count.
    """
    if any(unit.own for unit in machine.distinct_units):
        raise InputError("digits cannot serve a unit that is given as pieces, so leave out digits.")
    for law in {str(law): law for law in machine.layer_laws}.values():
        _require_law_served(machine, law, columns)


def _require_law_served(machine: Machine, law: Law, columns: int) -> None:
    driven = machine.bond_fields[..., : machine.n_modes].any(axis=(0, 1))
    modes, sides = (
        int((machine.bond_w.any(axis=0) | driven).sum()) + columns,
        min(machine.n_bonds, 2),
    )
    remedy = "Leave out digits." if columns else "Leave out digits, or use the gaussian law."
    if law.atoms and not listed(law):
        raise InputError(
            f"digits cannot serve the {law} law, which is known only to the precision of a table. "
            "Leave out digits, or give a built-in law or a short list of values."
        )
    if values := law.n_values:
        if values ** (sides * modes) > MOST_ATOMS:
            most = max(k for k in range(MOST_ATOMS) if values ** (sides * k) <= MOST_ATOMS)
            raise InputError(
                f"digits cannot serve {modes} modes{' and columns' * bool(columns)} of the {law} "
                "law: it sums over every value of a unit's loadings, which allows "
                f"{most} modes at this depth. {remedy}"
            )
    elif not law.normal and (law.name not in _DENSITIES or law.diluted):
        raise InputError(f"digits has no real-space integrals for the {law} law. {remedy}")
    elif not law.normal and sides * modes > 1:
        raise InputError(
            f"digits cannot serve this machine: with the {law} law, the real-space integrals "
            f"cover only an RBM with one mode or retrieved column. {remedy}"
        )


class Averager:
    """Averages over h = bias + √Δ z + Σ (A v + B u), for one law at one precision."""

    def __init__(self, mp: Context, law: Law, integrate: Integrator) -> None:
        self.mp, self.law, self._integrate = mp, law, integrate
        self._single = exact_atoms(mp, self.law) if self.law.atoms else []
        self._known: dict[Site | tuple[Site, Real], Averages] = {}

    def __call__(self, site: Site, signals: list[Signal]) -> tuple[Averages, Overlaps]:
        if self.law.normal or not signals:
            return self._merged(site, signals)
        if self.law.atoms:
            return self._summed(site, signals)
        return self._convolved(site, *signals)

    def _merged(self, site: Site, signals: list[Signal]) -> tuple[Averages, Overlaps]:
        """Gaussian loadings add to the noise, and E[v φ′] = E[v h] χ."""
        added = sum(a**2 + 2 * rho * a * b + b**2 for a, b, rho in signals)
        found = self._normal(site._replace(variance=site.variance + added))
        return found, [((a + r * b) * found.chi, (b + r * a) * found.chi) for a, b, r in signals]

    def _convolved(self, site: Site, signal: Signal) -> tuple[Averages, Overlaps]:
        """One loading with a density. E[h φ′] = bias E φ′ + Δχ + c E[u φ′] gives its overlap."""
        kind, c = _DENSITIES[self.law.name], signal.a + signal.b
        if (site, c) not in self._known:
            field = kind(self.mp, site.bias, site.variance, c)
            self._known[site, c] = self._integrate(site.unit, site.a, field)
        found = self._known[site, c]
        overlap = (found.work - site.bias * found.magnetisation - site.variance * found.chi) / c
        return found, [(overlap, overlap)]

    def _summed(self, site: Site, signals: list[Signal]) -> tuple[Averages, Overlaps]:
        """Each value of discrete loadings leaves a normal field."""
        mp, weights, atoms, loadings = self.mp, [], [], []
        for choice in product(*map(self._atoms, signals)):
            chances, v, u = zip(*choice, strict=True)
            shift = mp.fsum(s.a * x + s.b * y for s, x, y in zip(signals, v, u, strict=True))
            weights.append(mp.fprod(chances))
            atoms.append(self._normal(site._replace(bias=site.bias + shift)))
            loadings.append(v + u)
        weighted = [p * atom.magnetisation for p, atom in zip(weights, atoms, strict=True)]
        overlaps = [mp.fdot(weighted, column) for column in zip(*loadings, strict=True)]
        found = Averages._make(mp.fdot(weights, column) for column in zip(*atoms, strict=True))
        return found, list(zip(overlaps[: len(signals)], overlaps[len(signals) :], strict=True))

    def _atoms(self, signal: Signal) -> Iterator[tuple[Real, Real, Real]]:
        """(probability, v, u). A loading absent from the field stands at its conditional mean."""
        mp, rho, single = self.mp, signal.rho, self._single
        for chance, v in single:
            if not signal.a or not signal.b:
                yield (chance, v, rho * v) if signal.a else (chance, rho * v, v)
                continue
            for other, u in single:
                if given := (1 - abs(rho)) * other + abs(rho) * (u == mp.sign(rho) * v):
                    yield chance * given, v, u

    def _normal(self, site: Site) -> Averages:
        """Over a normal field. Like layers share the work, and so do a mirrored unit's ±h."""
        sign = self.mp.sign(site.bias) if site.unit.mirrored else 1
        site = site._replace(bias=sign * site.bias)
        if site not in self._known:
            field = Normal(self.mp, site.bias, site.variance)
            self._known[site] = self._integrate(site.unit, site.a, field)
        return self._known[site]._replace(magnetisation=sign * self._known[site].magnetisation)
