"""The states of one given network: the distinct solutions of its TAP equations.

Past the AT line the expansion behind those equations fails, and F has minima that are no states:
x = 0 is one at any temperature. An AT-unstable solution is called spurious if it has q = 0, or if
its discrete units have a negative entropy. So is a start on which the equations break down.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.trained.spectrum import Spectrum
from phasediag.trained.tap_equations import Equations, Layers, chosen
from phasediag.trained.tap_units import Moments

STARTING_MODES = 8
"""The leading modes of each bond from which a search starts, with either sign. It starts from as
many of the largest columns, where a Gaussian or ReLU layer could retrieve them."""

_SAME = 1e-3  # Two solutions whose relative root mean square difference is less are one state.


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
    """A solution of the TAP equations.

    Attributes:
        free_energy: F per unit.
        q: The mean of x² in each layer, (layer,).
        m: Per bond, the lower layer's overlap with each measured mode, (mode,).
        m_bar: Likewise for the upper layer.
        at_eigenvalue: Above 1 the state is AT-unstable, and its F and q are not to be trusted.
        replica_symmetric: Whether `at_eigenvalue` is at most 1.
        reached_from: How many starts of each kind ended here.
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

    @property
    def left(self) -> bool:
        """Whether the sampler was run, and left the state."""
        return self.sampled is not None and self.sampled.verdict == "leaves"

    @property
    def stable(self) -> bool:
        """Whether the state is AT-stable, and the sampler did not leave it."""
        return self.replica_symmetric and not self.left


@dataclass(frozen=True)
class Search:
    """How the search for states went.

    Attributes:
        starts: How many there were of each kind: "random", "modes", "columns", "data".
        unconverged: How many were still moving at the last sweep.
        spurious: How many ended in a spurious solution, or where the equations break down.
    """

    starts: dict[str, int]
    unconverged: int
    spurious: int


def tap_states(
    network: Network,
    spectra: Sequence[Spectrum],
    random_starts: int,
    data: Array | None,
    rng: np.random.Generator,
) -> tuple[list[TapState], Search]:
    """The distinct states, least F first, and how the search went.

    `data` holds values of the visible units to start from, (start, unit). Mirror images x and −x of
    equal F, as without biases, are one state if every unit can take both signs.
    """
    equations = Equations(network)
    starts, kinds = _starts(equations, spectra, random_starts, data, rng)
    ends, converged, broken = equations.solve(starts)
    ends = chosen(ends, converged)
    free_energy, entropy = equations.thermodynamics(ends)
    relative = _relative(equations, ends)
    mirrored = all(unit.mirrored for unit in network.layer_units)
    states, spurious = [], int(broken.sum())
    for members in _distinct(np.hstack(relative), free_energy / network.temperature, mirrored):
        best = members[0]
        layers = chosen(ends, best)
        if mirrored:
            layers = _upright(equations, layers, spectra[0])
        reached_from = Counter(kinds[converged][members].tolist())
        state = _state(layers, float(free_energy[best]), reached_from, spectra, network.temperature)
        at_zero = max(np.mean(x[best] ** 2) for x in relative) < _SAME**2
        if not state.replica_symmetric and (at_zero or entropy[best] < 0):
            spurious += len(members)
        else:
            states.append(state)
    unconverged = int((~converged & ~broken).sum())
    return states, Search(dict(Counter(kinds.tolist())), unconverged, spurious)


def _starts(
    equations: Equations,
    spectra: Sequence[Spectrum],
    count: int,
    data: Array | None,
    rng: np.random.Generator,
) -> tuple[Layers, np.ndarray]:
    """All the starts, and the kind of each."""
    layers = zip(equations.responses, equations.biases, strict=True)
    random = [response.random((count, len(bias)), rng) for response, bias in layers]
    batches = [("random", equations.quench(random))]
    for kind, layer, directions in _directions(equations, spectra):
        signs = np.sign(directions[:, :STARTING_MODES].T)
        values = equations.responses[layer].pattern(np.vstack([signs, -signs]))
        batches.append((kind, equations.spread(layer, values)))
    if data is not None:
        batches.append(("data", equations.spread(0, data)))
    kinds = np.array([kind for kind, layers in batches for _ in layers[0].x])
    by_layer = zip(*(layers for _, layers in batches), strict=True)
    return [Moments(*np.hstack(layer)) for layer in by_layer], kinds


def _directions(
    equations: Equations, spectra: Sequence[Spectrum]
) -> Iterator[tuple[str, int, Array]]:
    """A kind of start, a layer, and directions in it, (unit, direction), the likeliest first.

    A mode is set in a bounded layer if its bond has one, since only there is its full size known.
    """
    bounded = [response.unit.bounded for response in equations.responses]
    for bond, spectrum in enumerate(spectra):
        if bounded[bond + 1] and not bounded[bond]:
            yield "modes", bond + 1, spectrum.upper.vectors
        else:
            yield "modes", bond, spectrum.lower.vectors
        if bounded[bond] and not bounded[bond + 1]:
            largest = np.argsort(-equations.squares[bond].sum(axis=0), kind="stable")
            yield "columns", bond, equations.couplings[bond][:, largest[:STARTING_MODES]]


def _relative(equations: Equations, layers: Layers) -> list[Array]:
    """Each layer's x, over the root mean square of its values if they are unbounded."""
    return [
        x if response.unit.bounded else x / np.sqrt(np.mean(x * x + v, axis=1, keepdims=True))
        for response, (x, v) in zip(equations.responses, layers, strict=True)
    ]


def _distinct(x: Array, free_energy: Array, mirrored: bool) -> list[list[int]]:
    """The starts that ended in each state, least F first. `x` is (start, unit), and F is over T."""
    overlaps = x @ x.T / x.shape[1]
    q = overlaps.diagonal()
    same = q[:, None] + q - 2 * (abs(overlaps) if mirrored else overlaps) < _SAME**2
    same &= abs(free_energy[:, None] - free_energy) <= 1e-6 * np.maximum(abs(free_energy), 0.5)
    states: dict[int, list[int]] = {}
    for start in np.argsort(free_energy, kind="stable").tolist():
        first = next((other for other in states if same[start, other]), start)
        states.setdefault(first, []).append(start)
    return list(states.values())


def _upright(equations: Equations, layers: Layers, first: Spectrum) -> Layers:
    """Without biases, the mirror image whose largest visible overlap is positive."""
    pairs = zip(equations.biases, equations.responses, strict=True)
    unbiased = max(abs(bias).max() * response.size for bias, response in pairs) < 1e-5
    if unbiased and max(layers[0].x @ first.lower.vectors, key=abs, default=0) < 0:
        return [Moments(-x, v) for x, v in layers]
    return layers


def _state(
    layers: Layers,
    free_energy: float,
    reached_from: Counter[str],
    spectra: Sequence[Spectrum],
    temperature: float,
) -> TapState:
    """The AT matrix has σ²√(RR̃) beside its diagonal, where R is a layer's mean of (v/T)²."""
    m, m_bar, beside = [], [], []
    for spectrum, lower, upper in zip(spectra, layers, layers[1:], strict=False):
        sides = ((spectrum.lower, lower), (spectrum.upper, upper))
        counts = [max(side.live.sum(), 1) for side, _ in sides]
        m.append(lower.x @ spectrum.lower.vectors / np.sqrt(counts[0]))
        m_bar.append(upper.x @ spectrum.upper.vectors / np.sqrt(counts[1]))
        r = [(layer.v[side.live] ** 2).sum() for side, layer in sides]
        beside.append(
            (spectrum.bond.sigma / temperature) ** 2 * np.sqrt(np.prod(r) / np.prod(counts))
        )
    at_eigenvalue = float(eigvalsh_tridiagonal(np.zeros(len(layers)), beside)[-1])
    return TapState(
        free_energy=free_energy,
        q=np.array([(x**2).mean() for x, _ in layers]),
        m=tuple(m),
        m_bar=tuple(m_bar),
        at_eigenvalue=at_eigenvalue,
        replica_symmetric=at_eigenvalue <= 1,
        reached_from=dict(reached_from),
        magnetisations=tuple(x for x, _ in layers),
    )
