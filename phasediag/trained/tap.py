"""The states of one given network, from the Thouless–Anderson–Palmer equations.

With fields θ, couplings J and magnetisations x, all in units of T:

    x_i = tanh(h_i − V_i x_i),    h_i = θ_i + Σ_j J_ij x_j,    V_i = Σ_j J_ij² (1 − x_j²)
    F/T = −Σ θ_i x_i − Σ J_ij x_i x_j − ½ Σ J_ij² (1 − x_i²)(1 − x_j²) − Σ S(x_i)

h and V depend on the neighbouring layers alone, and F is convex in x_i. Solving the first equation
for a whole layer therefore lowers F, however strong the couplings: this needs no damping.

Past the AT line the expansion behind F fails, and F has minima that are no states: x = 0 is one at
any temperature. An AT-unstable solution with q = 0, or with a negative entropy, is called spurious.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.special import entr

from phasediag.arrays import Array, Mask
from phasediag.errors import InputError
from phasediag.model.network import Network, require_spins
from phasediag.trained.spectrum import Spectrum

MAX_SWEEPS = 2000
TOLERANCE = 1e-8
STARTING_MODES = 8
"""The leading modes of each bond from which a search starts, with either sign."""

_SAME = 1e-3  # Two solutions whose root mean square difference is less are one state.

Layers = list[Array]
"""Magnetisations, one (start, unit) array per layer."""


@dataclass(frozen=True, eq=False)
class Sampled:
    """What Gibbs chains did that started in a state.

    Attributes:
        q: Their overlap in each layer, (layer,).
        distance: The root mean square difference of their magnetisations from the state's.
        verdict: "agrees", "differs" (they stay, but q does not match) or "leaves".
    """

    q: Array
    distance: float
    verdict: str


@dataclass(frozen=True, eq=False)
class TapState:
    """A solution of the TAP equations, in terms of ±1 spins.

    Attributes:
        free_energy: F per spin.
        q: The mean of x² in each layer, (layer,).
        m: Per bond, the lower layer's overlap with each measured mode, (mode,).
        m_bar: Likewise for the upper layer.
        at_eigenvalue: Above 1 the state is AT-unstable, and its F and q are not to be trusted.
        replica_symmetric: Whether `at_eigenvalue` is at most 1.
        reached_from: How many starts of each kind ("random", "modes", "data") ended here.
        magnetisations: x of each layer, (unit,).
        sampled: The sampler's result, if it was asked for.
    """

    free_energy: float
    q: Array
    m: tuple[Array, ...]
    m_bar: tuple[Array, ...]
    at_eigenvalue: float
    replica_symmetric: bool
    reached_from: dict[str, int]
    magnetisations: tuple[Array, ...]
    sampled: Sampled | None = None


@dataclass(frozen=True)
class Search:
    """How the search for states went.

    Attributes:
        starts: How many there were of each kind: "random", "modes", "data".
        unconverged: How many were still moving at the last sweep.
        spurious: How many ended in an AT-unstable solution with q = 0 or a negative entropy.
    """

    starts: dict[str, int]
    unconverged: int
    spurious: int


class Equations:
    """The TAP equations of a network at T > 0, for many starts at once."""

    def __init__(self, network: Network) -> None:
        self.temperature = require_spins(network, "the TAP solver").temperature
        self.couplings = [matrix / network.temperature for matrix in network.weights]
        self.squares = [matrix**2 for matrix in self.couplings]
        self.fields = [bias / network.temperature for bias in network.biases]

    def spread(self, layer: int, values: Array) -> Layers:
        """Starts with `values` in one layer, and the others following it as in naive mean field."""
        x = [np.zeros((len(values), len(field))) for field in self.fields]
        x[layer] = values
        for other in [*range(layer + 1, len(x)), *reversed(range(layer))]:
            x[other] = np.tanh(self.fields[other] + _gather(self.couplings, x, other))
        return x

    def quench(self, x: Layers) -> Layers:
        """A few sweeps without the reaction V, which would pull random spins down to x = 0."""
        for layer in [*range(1, len(x)), 0] * 10:
            x[layer] = np.tanh(self.fields[layer] + _gather(self.couplings, x, layer))
        return x

    def solve(self, starts: Layers) -> tuple[Layers, Mask]:
        """Sweep each start until it stops moving. Returns where it ended, and if it did stop."""
        ends = [values.copy() for values in starts]
        x, moving = list(starts), np.arange(len(starts[0]))
        for _ in range(MAX_SWEEPS):
            still = self._sweep(x) > TOLERANCE
            for end, values in zip(ends, x, strict=True):
                end[moving] = values
            x, moving = [values[still] for values in x], moving[still]
            if not moving.size:
                break
        return ends, ~np.isin(np.arange(len(starts[0])), moving)

    def _sweep(self, x: Layers) -> Array:
        """Update each layer in place. Returns each start's largest residual before the update."""
        residual = np.zeros(len(x[0]))
        variances = [1 - values**2 for values in x]
        for layer in [*range(1, len(x)), 0]:
            h = self.fields[layer] + _gather(self.couplings, x, layer)
            reaction = _gather(self.squares, variances, layer)
            y = h - reaction * x[layer]
            residual = np.maximum(residual, abs(np.tanh(y) - x[layer]).max(axis=1))
            x[layer] = _magnetisation(h, reaction, y)
            variances[layer] = 1 - x[layer] ** 2
        return residual

    def thermodynamics(self, x: Layers) -> tuple[Array, Array]:
        """F and the entropy −∂F/∂T, per spin, (start,)."""
        pairs = list(pairwise(x))
        spins = np.hstack(x)
        aligned = spins @ np.hstack(self.fields)
        aligned += sum(np.vecdot(a @ j, b) for (a, b), j in zip(pairs, self.couplings, strict=True))
        onsager = sum(
            np.vecdot((1 - a**2) @ squares, 1 - b**2) / 2
            for (a, b), squares in zip(pairs, self.squares, strict=True)
        )
        mixing = (entr((1 + spins) / 2) + entr((1 - spins) / 2)).sum(axis=1)
        count = spins.shape[1]
        return -self.temperature * (aligned + onsager + mixing) / count, (mixing - onsager) / count


def _gather(matrices: Sequence[Array], x: Layers, layer: int) -> Array:
    """Σ_j M_ij x_j over the layers below and above, (start, unit)."""
    if layer == 0:
        return x[1] @ matrices[0].T
    total = x[layer - 1] @ matrices[layer - 1]
    return total + x[layer + 1] @ matrices[layer].T if layer < len(matrices) else total


def _magnetisation(h: Array, reaction: Array, guess: Array) -> Array:
    """tanh y, where y + V tanh y = h, by two Newton steps from `guess`.

    The left side is concave for y > 0, so the steps converge if kept above a lower bound on |y|.
    """
    size = abs(h)
    least = np.maximum(size - reaction, size / (1 + reaction))
    y = np.clip(guess * np.sign(h), least, size)
    for _ in range(2):
        x = np.tanh(y)
        y = np.maximum(y - (y + reaction * x - size) / (1 + reaction * (1 - x * x)), least)
    return np.copysign(np.tanh(y), h)


def tap_states(
    network: Network,
    spectra: Sequence[Spectrum],
    random_starts: int,
    data: Array | None,
    rng: np.random.Generator,
) -> tuple[list[TapState], Search]:
    """The distinct states, least F first, and how the search went.

    `data` holds ±1 visible configurations to start from, (start, unit). Mirror images x and −x of
    equal F, as without biases, are one state.
    """
    if data is not None and data.shape[1] != network.widths[0]:
        raise InputError(
            f"the data have {data.shape[1]} columns, but the visible layer has "
            f"{network.widths[0]} units. Remove any column of labels, or check --rows."
        )
    equations = Equations(network)
    starts, kinds = _starts(equations, spectra, random_starts, data, rng)
    ends, converged = equations.solve(starts)
    ends = [values[converged] for values in ends]
    free_energy, entropy = equations.thermodynamics(ends)
    unbiased = max(abs(field).max() for field in equations.fields) < 1e-5
    states, spurious = [], 0
    for members in _distinct(np.hstack(ends), free_energy):
        best = members[0]
        x = [values[best] for values in ends]
        overlaps = x[0] @ spectra[0].lower.vectors
        if unbiased and max(overlaps, key=abs, default=0) < 0:
            x = [-values for values in x]
        reached_from = Counter(kinds[converged][members].tolist())
        state = _state(x, float(free_energy[best]), reached_from, spectra, network.temperature)
        if not state.replica_symmetric and (state.q.max() < _SAME**2 or entropy[best] < 0):
            spurious += len(members)
        else:
            states.append(state)
    return states, Search(dict(Counter(kinds.tolist())), int((~converged).sum()), spurious)


def _starts(
    equations: Equations,
    spectra: Sequence[Spectrum],
    count: int,
    data: Array | None,
    rng: np.random.Generator,
) -> tuple[Layers, np.ndarray]:
    """All the starts, and the kind of each."""
    random = [rng.choice([-1.0, 1.0], (count, len(field))) for field in equations.fields]
    batches = [("random", equations.quench(random))]
    for bond, spectrum in enumerate(spectra):
        patterns = np.sign(spectrum.lower.vectors[:, :STARTING_MODES].T)
        batches.append(("modes", equations.spread(bond, np.vstack([patterns, -patterns]))))
    if data is not None:
        batches.append(("data", equations.spread(0, data)))
    kinds = np.array([kind for kind, x in batches for _ in x[0]])
    return [np.vstack(layer) for layer in zip(*(x for _, x in batches), strict=True)], kinds


def _distinct(x: Array, free_energy: Array) -> list[list[int]]:
    """The starts that ended in each state, least F first. `x` is (start, unit)."""
    overlaps = x @ x.T / x.shape[1]
    q = overlaps.diagonal()
    same = q[:, None] + q - 2 * abs(overlaps) < _SAME**2
    same &= np.isclose(free_energy[:, None], free_energy, rtol=1e-6, atol=0)
    states: dict[int, list[int]] = {}
    for start in np.argsort(free_energy, kind="stable").tolist():
        first = next((other for other in states if same[start, other]), start)
        states.setdefault(first, []).append(start)
    return list(states.values())


def _state(
    x: Sequence[Array],
    free_energy: float,
    reached_from: Counter[str],
    spectra: Sequence[Spectrum],
    temperature: float,
) -> TapState:
    m, m_bar, beside = [], [], []
    for spectrum, lower, upper in zip(spectra, x, x[1:], strict=False):
        sides = ((spectrum.lower, lower), (spectrum.upper, upper))
        counts = [max(side.live.sum(), 1) for side, _ in sides]
        m.append(lower @ spectrum.lower.vectors / np.sqrt(counts[0]))
        m_bar.append(upper @ spectrum.upper.vectors / np.sqrt(counts[1]))
        r = [((1 - values[side.live] ** 2) ** 2).sum() for side, values in sides]
        beside.append(
            (spectrum.bond.sigma / temperature) ** 2 * np.sqrt(np.prod(r) / np.prod(counts))
        )
    at_eigenvalue = float(eigvalsh_tridiagonal(np.zeros(len(x)), beside)[-1])
    return TapState(
        free_energy=free_energy,
        q=np.array([(values**2).mean() for values in x]),
        m=tuple(m),
        m_bar=tuple(m_bar),
        at_eigenvalue=at_eigenvalue,
        replica_symmetric=at_eigenvalue <= 1,
        reached_from=dict(reached_from),
        magnetisations=tuple(x),
    )
