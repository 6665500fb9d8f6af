"""Drawing a layer of any kind of unit from its fields: p(s) ∝ g exp[β(hs − ε)] on each piece.

Only the unit's pieces are read, so this checks the solver's φ independently.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.units import SPIN, Unit
from phasediag.simulation.divergence import require_finite
from phasediag.simulation.envelopes import choose, under_envelopes
from phasediag.simulation.heat_bath import Singles, Streams, heat_bath

Chosen = Indices | int
"""The piece that each unit lies on, (chain, unit), or the one that they all do."""
Redraw = Callable[[Singles, Singles, Singles, Singles, Streams], Chosen | None]
"""Has the arguments of `heat_bath`, and overwrites the first. Only spins give no pieces."""


def conditional(unit: Unit, rng: np.random.Generator) -> Redraw:
    """The exact sampler of a layer. Spins draw on the streams, and other units on `rng`."""
    if unit == SPIN:
        return heat_bath
    return partial(_redraw, unit, rng)


def own_energy(unit: Unit, states: Singles, chosen: Chosen) -> Array:
    """Σ ε over a layer's units, (chain,). Where pieces overlap, s alone would not tell it."""
    a, b, c = np.transpose([(piece.a, piece.b, piece.c) for piece in unit.pieces])[:, chosen]
    return np.sum(states * (0.5 * a * states - b) + c, axis=-1, dtype=float)


def _redraw(
    unit: Unit,
    rng: np.random.Generator,
    states: Singles,
    field: Singles,
    bias: Singles,
    beta: Singles,
    streams: Streams,
) -> Chosen:
    one_normal = len(unit.pieces) == 1 and unit.high == math.inf
    sample = _among_points if unit.values else _normal if one_normal else under_envelopes
    h, betas = np.add(field, bias, dtype=float), beta[:, None].astype(float)
    states[...], chosen = sample(unit, h, betas, rng)
    return chosen


def _among_points(
    unit: Unit, h: Array, beta: Array, rng: np.random.Generator
) -> tuple[Array, Chosen]:
    """Choose each unit's value by its Boltzmann weight. `h` is (chain, unit)."""
    order = np.argsort([piece.low for piece in unit.pieces])
    s, _, a, b, c, g = np.transpose(unit.pieces)[:, order, None, None]
    gains = s * h - (s * (0.5 * a * s - b) + c)
    places = choose(g * np.exp(beta * (gains - gains.max(axis=0))), rng)
    return s.ravel()[places], order[places]


def _normal(unit: Unit, h: Array, beta: Array, rng: np.random.Generator) -> tuple[Array, Chosen]:
    """A normal of mean (h + b)/a and variance T/a, cut off below the unit's least value."""
    [piece] = unit.pieces
    mean, width = require_finite((h + piece.b) / piece.a), 1 / np.sqrt(beta * piece.a)
    if unit.linear:
        return mean + width * rng.standard_normal(h.shape), 0
    return piece.low + width * normal_excess((piece.low - mean) / width, rng), 0


def normal_excess(cut: Array, rng: np.random.Generator) -> Array:
    """z − cut, where z is a standard normal that is known to exceed `cut`.

    It is drawn by rejection, which takes fewer than two trials on average at any cut. The excess is
    never found as a difference of large numbers, so it keeps its digits where it is about 1/cut.
    """
    excess = np.empty(cut.size)
    for propose, own in ((_from_normal, cut < 0), (_from_exponential, cut >= 0)):
        waiting = np.flatnonzero(own)
        while waiting.size:
            excess[waiting] = trial = propose(cut.ravel()[waiting], rng)
            waiting = waiting[trial < 0]
    return excess.reshape(cut.shape)


def _from_normal(cut: Array, rng: np.random.Generator) -> Array:
    """One trial each, negative if it fails."""
    return rng.standard_normal(len(cut)) - cut


def _from_exponential(cut: Array, rng: np.random.Generator) -> Array:
    """One trial each, negative if it fails.

    An exponential t of rate λ, where λ − cut = 1/λ, is kept with probability exp[−(t − 1/λ)²/2].
    """
    mean = 2 / (cut + np.sqrt(cut**2 + 4))
    draw, test = rng.standard_exponential((2, len(cut)))
    return np.where((mean * (draw - 1)) ** 2 <= 2 * test, mean * draw, -1.0)
