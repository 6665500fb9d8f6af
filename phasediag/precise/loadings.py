"""One layer's averages over the noise and the loadings, for each law that can be served."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.precise import Context, Real
from phasediag.precise.averages import Averages, sharp_averages, spread_averages
from phasediag.precise.fields import Laplace, Normal, Uniform

MOST_ATOMS = 3**6

_DENSITIES: dict[str, type[Uniform | Laplace]] = {"uniform": Uniform, "laplace": Laplace}
"""The laws with a density whose sum with a normal field has closed integrals."""


class Signal(NamedTuple):
    """One mode's part in a field: A v + B u, where v and u have correlation ρ."""

    a: Real
    b: Real
    rho: Real


Overlaps = list[tuple[Real, Real]]
"""E[v t] and E[u t] for each signal."""


def require_served(machine: Machine) -> None:
    """Refuse a machine whose averages have no real-space form of moderate cost."""
    law, sides = machine.loading_law, min(machine.n_bonds, 2)
    remedy = "Leave out digits, or use the gaussian law."
    if values := law.n_values:
        if values ** (sides * machine.n_modes) > MOST_ATOMS:
            most = max(k for k in range(MOST_ATOMS) if values ** (sides * k) <= MOST_ATOMS)
            raise InputError(
                f"digits cannot serve {machine.n_modes} modes of the {law} law: it sums over every "
                f"value of a unit's loadings, which allows {most} modes at this depth. {remedy}"
            )
    elif not law.normal and (law.name not in _DENSITIES or law.diluted):
        raise InputError(f"digits has no real-space integrals for the {law} law. {remedy}")
    elif not law.normal and sides * machine.n_modes > 1:
        raise InputError(
            f"digits cannot serve this machine: with the {law} law, the real-space integrals "
            f"cover only an RBM with one mode. {remedy}"
        )


class Averager:
    """Averages over h = bias + √Δ z + Σ (A v + B u), for one machine at one precision."""

    def __init__(self, mp: Context, machine: Machine) -> None:
        self.mp, self.law = mp, machine.loading_law
        self.bias, self.temperature = typed(mp, machine.bias), typed(mp, machine.temperature)
        self._known: dict[tuple[Real, Real], Averages] = {}

    def __call__(self, variance: Real, signals: list[Signal]) -> tuple[Averages, Overlaps]:
        if self.law.normal or not signals:
            return self._merged(variance, signals)
        if self.law.atoms:
            return self._summed(variance, signals)
        return self._convolved(variance, *signals)

    def _merged(self, variance: Real, signals: list[Signal]) -> tuple[Averages, Overlaps]:
        """Gaussian loadings add to the noise, and E[v t] = E[v h] χ."""
        variance += sum(a**2 + 2 * rho * a * b + b**2 for a, b, rho in signals)
        found = self._normal(self.bias, variance)
        return found, [((a + r * b) * found.chi, (b + r * a) * found.chi) for a, b, r in signals]

    def _convolved(self, variance: Real, signal: Signal) -> tuple[Averages, Overlaps]:
        """One loading with a density. E[h t] = bias E t + Δχ + c E[u t] gives its overlap."""
        kind, c = _DENSITIES[self.law.name], signal.a + signal.b
        field = kind(self.mp, self.bias, variance, c)
        mirror = kind(self.mp, -self.bias, variance, c) if self.bias else field
        found = spread_averages(self.mp, field, mirror, self.temperature)
        h_t = found.log_cosh - self.temperature * found.entropy
        overlap = (h_t - self.bias * found.t - variance * found.chi) / c
        return found, [(overlap, overlap)]

    def _summed(self, variance: Real, signals: list[Signal]) -> tuple[Averages, Overlaps]:
        """Each value of discrete loadings leaves a normal field."""
        mp, weights, atoms, loadings = self.mp, [], [], []
        for choice in product(*map(self._atoms, signals)):
            chances, v, u = zip(*choice, strict=True)
            shift = mp.fsum(s.a * x + s.b * y for s, x, y in zip(signals, v, u, strict=True))
            weights.append(mp.fprod(chances))
            atoms.append(self._normal(self.bias + shift, variance))
            loadings.append(v + u)
        weighted = [weight * atom.t for weight, atom in zip(weights, atoms, strict=True)]
        overlaps = [mp.fdot(weighted, column) for column in zip(*loadings, strict=True)]
        found = Averages._make(mp.fdot(weights, column) for column in zip(*atoms, strict=True))
        return found, list(zip(overlaps[: len(signals)], overlaps[len(signals) :], strict=True))

    def _atoms(self, signal: Signal) -> Iterator[tuple[Real, Real, Real]]:
        """(probability, v, u). A loading absent from the field stands at its conditional mean."""
        mp, rho, p = self.mp, signal.rho, typed(self.mp, self.law.p)
        single = [(p * chance, value / mp.sqrt(p)) for value, chance in self.law.atoms]
        single += [(1 - p, mp.zero)] * (p < 1)
        for chance, v in single:
            if not signal.a or not signal.b:
                yield (chance, v, rho * v) if signal.a else (chance, rho * v, v)
                continue
            for other, u in single:
                if given := (1 - abs(rho)) * other + abs(rho) * (u == mp.sign(rho) * v):
                    yield chance * given, v, u

    def _normal(self, mean: Real, variance: Real) -> Averages:
        """Over a normal field. Opposite atoms and like layers share the work."""
        mp, key = self.mp, (abs(mean), variance)
        if not variance:
            return sharp_averages(mp, mean, self.temperature)
        if key not in self._known:
            field = Normal(mp, abs(mean), variance)
            mirror = Normal(mp, -abs(mean), variance) if mean else field
            self._known[key] = spread_averages(mp, field, mirror, self.temperature)
        return self._known[key]._replace(t=mp.sign(mean) * self._known[key].t)


def typed(mp: Context, parameter: float) -> Real:
    """A parameter as the decimal that was typed: 0.1 is one tenth, not the float nearest to it."""
    return mp.mpf(repr(float(parameter)))
