"""A SciPy distribution as many atoms: its own if it is discrete, or else a fine quadrature.

The functions take a frozen distribution, or one of SciPy's newer random variables.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws.atoms import NEGLIGIBLE, Atoms, compressed, merged, standardised

MOST_INTEGERS = 2**20
"""A discrete distribution is listed this far on either side of its median."""

MOST_PANELS = 50_000
"""A density that needs more at once is too rough to integrate."""

MOST_MIXED = 20_000
"""The atoms of a mixture's parts are compressed to at most this many."""

LOST = 1e-8
"""The atoms may miss this much of the probability, or of the variance."""

WIDEST = 1e90
"""A tail is followed to this many times the core's width. Beyond, a heavy one would underflow."""

_NODES, _WEIGHTS = legendre.leggauss(12)
_LOBATTO = np.r_[-1, legendre.Legendre.basis(12).deriv().roots().real, 1]
_LOBATTO_WEIGHTS = 2 / (13 * 12 * legendre.Legendre.basis(12)(_LOBATTO) ** 2)


def is_distribution(given: Any) -> bool:
    """Whether `given` behaves like a SciPy distribution of one variable."""
    return hasattr(given, "support") and (hasattr(given, "ppf") or hasattr(given, "icdf"))


def distribution_atoms(distribution: Any, name: str) -> tuple[Atoms, bool]:
    """The atoms, and whether they are the whole distribution. `name` is what messages call it."""
    listed = getattr(distribution, "dist", distribution)
    if hasattr(listed, "xk"):
        return Atoms(np.asarray(listed.xk, float), np.asarray(listed.pk, float)), True
    if hasattr(distribution, "components"):
        return _from_parts(distribution, name), False
    median = _quantiles(distribution, 0.5)
    if np.ndim(median) or not np.isfinite(median):
        raise InputError(
            f"the law {name} has parameters that are not valid. Give one valid number for each."
        )
    peaked = not hasattr(distribution, "pdf") or np.isinf(distribution.pdf(median))
    if peaked and hasattr(distribution, "pmf") and distribution.pmf(median) > 0:
        atoms = _on_integers(distribution, float(median), name)
        return atoms, bool(np.ptp(distribution.support()) < len(atoms.values))
    return _from_density(distribution, float(median), name), False


def _from_parts(mixture: Any, name: str) -> Atoms:
    """Each part is integrated on its own scale, since a rule for their sum can step over one."""
    values, chances = [], []
    for part, weight in zip(mixture.components, mixture.weights, strict=True):
        if weight:
            atoms, _ = distribution_atoms(part, name)
            values.append(atoms.values)
            chances.append(weight * atoms.chances / atoms.chances.sum())
    atoms = merged(np.concatenate(values), np.concatenate(chances))
    return compressed(standardised(atoms), MOST_MIXED)


def _quantiles(distribution: Any, chances: Any) -> Any:
    return (distribution.ppf if hasattr(distribution, "ppf") else distribution.icdf)(chances)


def _no_variance(name: str) -> InputError:
    return InputError(
        f"the law {name} has no finite variance, or tails too heavy to find it, so it cannot be "
        "scaled to variance 1. Choose lighter tails, or truncate them."
    )


def _on_integers(distribution: Any, median: float, name: str) -> Atoms:
    """The values around the median. One more stands for the variance of a tail that goes on."""
    variance = distribution.var() if hasattr(distribution, "var") else distribution.variance()
    if not 0 <= variance < np.inf:
        raise _no_variance(name)
    low, high = np.subtract(distribution.support(), median)
    for reach in 2 ** np.arange(8, MOST_INTEGERS.bit_length(), 2):
        steps = np.arange(round(max(low, -reach)), round(min(high, reach)) + 1.0)
        chances = distribution.pmf(median + steps)
        outer = np.abs(steps) > reach / 2
        if chances[outer] @ steps[outer] ** 2 <= NEGLIGIBLE * variance:
            break
    if abs(chances.sum() - 1) > LOST:
        raise InputError(
            f"the law {name} spreads over more than {MOST_INTEGERS:,} values. "
            "Give a continuous distribution, or a large sample."
        )
    missing = variance - chances @ (steps - chances @ steps) ** 2
    if missing > LOST * variance:
        far = 2 * steps[np.abs(steps).argmax()]
        steps, chances = np.r_[steps, far], np.r_[chances, missing / far**2]
    return Atoms(steps + median, chances)


def _from_density(distribution: Any, median: float, name: str) -> Atoms:
    """A quadrature that holds all the probability.

    The density alone can hide a narrow or a distant part, such as a histogram's lone bin. The
    cumulative distribution cannot, but it may be slow or inexact, so it only looks for a shortfall.
    """
    marks = _quantiles(distribution, np.r_[1e-6, 1e-4, np.linspace(0.01, 0.99, 15), 0.9999])
    core = _Core(median, (marks[-2] - marks[2]) / 4)
    if not core.width:
        return Atoms(np.array([median]), np.ones(1))
    edges = np.r_[marks, *(_ladder(distribution, median, s * core.width, name) for s in (-1, 1))]
    atoms, allowed = _integrated(distribution, edges, core, name), max(LOST, core.noise)
    if atoms.chances.sum() <= 1 - allowed:
        far = core.width * np.geomspace(10, WIDEST, 90)
        edges = np.r_[edges, median - far, median + far]
        atoms = _integrated(distribution, edges, core, name, sought=LOST / 10)
    if not abs(atoms.chances.sum() - 1) < allowed:
        raise InputError(
            f"the density of the law {name} integrates to {atoms.chances.sum():.9g}, and not to 1. "
            "Give a large sample of it instead."
        )
    return atoms


class _Core(NamedTuple):
    """Where most of a density lies."""

    median: float
    width: float

    @property
    def noise(self) -> float:
        """The density's relative round-off, which is large in a narrow peak far from 0."""
        return float(100 * np.spacing(abs(self.median)) / self.width)


def _integrated(
    distribution: Any, edges: Array, core: _Core, name: str, sought: float | None = None
) -> Atoms:
    """Gauss–Legendre panels, halved until Lobatto's rule, which sees ends and middle, agrees.

    That goes on without end at a jump or a pole of the density. There a tiny panel becomes one
    atom, whose probability comes from the cumulative distribution. A panel is also halved if that
    shows it to lack the probability `sought`.
    """
    edges = np.unique(np.clip(edges[np.isfinite(edges)], *distribution.support()))
    low, high, parts, (median, width) = edges[:-1], edges[1:], [], core
    while len(low):
        if len(low) > MOST_PANELS:
            raise InputError(
                f"the density of the law {name} is too rough, or does not integrate to 1. "
                "Give a large sample."
            )
        values, chances = _rule(distribution, low, high, _NODES, _WEIGHTS)
        check = _rule(distribution, low, high, _LOBATTO, _LOBATTO_WEIGHTS)[1].sum(axis=1)
        middle, total = (low + high) / 2, chances.sum(axis=1)
        allowed = 1e-13 / (1 + ((middle - median) / width) ** 2) + max(1e-11, core.noise) * total
        done = (np.abs(total - check) <= allowed) & np.isfinite(total)
        if sought:
            done &= ~(distribution.cdf(high) - distribution.cdf(low) - total > sought)
        tiny = ~done & (high - low < 1e-13 * width + 1e-10 * np.abs(middle))
        parts.append((values[done].ravel(), chances[done].ravel()))
        if tiny.any():
            parts.append((middle[tiny], distribution.cdf(high[tiny]) - distribution.cdf(low[tiny])))
        rest = ~done & ~tiny
        low, high = np.r_[low[rest], middle[rest]], np.r_[middle[rest], high[rest]]
    return Atoms(*map(np.concatenate, zip(*parts, strict=True)))


def _ladder(distribution: Any, median: float, width: float, name: str) -> Array:
    """Edges on the side of the median that the sign of `width` gives, until the tail is spent."""
    steps = np.sinh(np.linspace(0, 4, 129)).tolist()
    while True:
        share = distribution.pdf(median + width * steps[-1]) * abs(width) * steps[-1] ** 3
        if not share > NEGLIGIBLE / 100 or (steps[-1] > WIDEST and share < LOST / 10):
            return median + width * np.array(steps)
        if steps[-1] > WIDEST:
            raise _no_variance(name)
        steps.append(2 * steps[-1])


def _rule(
    distribution: Any, low: Array, high: Array, nodes: Array, weights: Array
) -> tuple[Array, Array]:
    """A rule's values and probabilities, (panel, node). Some densities overflow to NaN for 0."""
    radius = (high - low)[:, None] / 2
    values = low[:, None] + radius * (1 + nodes)
    density = np.asarray(distribution.pdf(values))
    return values, np.where(np.isnan(density), 0, density) * radius * weights
