"""Exact draws from any pieces, by rejection under exponential envelopes.

An interval is cut at the vertex of its exponent. At the distance t from the heavier end of each
half, the weight has fallen by exp(−λt − At²/2), with λ ≥ 0 and A = βa. That lies below exp(k − rt):
a tangent if A ≥ 0, and the chord if not. A half is chosen by the mass of its envelope, and t from
the envelope itself. About half of the trials or more are kept, and no error function is needed.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.units import Piece, Unit
from phasediag.simulation.divergence import require_finite

BATCH = 2**18
"""So many units times pieces are drawn together."""
FLAT = 1e-100
"""The rate r of an envelope that does not fall."""


class Envelope(NamedTuple):
    """That of a point, or of half an interval. Each field has an entry for every unit."""

    log_mass: Any
    start: Any  # s at t = 0
    way: Any = 0.0  # ds/dt
    length: Any = 0.0
    rate: Any = 1.0  # r
    slack: Any = 0.0  # r − λ
    curvature: Any = 0.0  # A
    lift: Any = 0.0  # k


def choose(weights: Array, rng: np.random.Generator) -> Indices:
    """A place along the first axis for each of the other entries, by its weight."""
    for index in range(1, len(weights)):
        weights[index] += weights[index - 1]
    return np.asarray(np.sum(weights[:-1] <= rng.random(weights.shape[1:]) * weights[-1], axis=0))


def under_envelopes(
    unit: Unit, h: Array, beta: Array, rng: np.random.Generator
) -> tuple[Array, Indices]:
    """Each unit's s, and the piece that it lies on. `h` is (chain, unit)."""
    fields, betas = require_finite(h).ravel(), np.broadcast_to(beta, h.shape).ravel()
    s, chosen = np.empty(h.size), np.empty(h.size, np.int64)
    for waiting in np.array_split(np.arange(h.size), math.ceil(h.size * len(unit.pieces) / BATCH)):
        while waiting.size:
            s[waiting], chosen[waiting], kept = _trial(unit, fields[waiting], betas[waiting], rng)
            waiting = waiting[~kept]
    return s.reshape(h.shape), chosen.reshape(h.shape)


def _trial(unit: Unit, h: Array, beta: Array, rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """One proposal for each unit, its piece, and whether it is kept."""
    listed = [(i, each) for i, p in enumerate(unit.pieces) for each in _envelopes(p, h, beta)]
    table = np.array([np.broadcast_arrays(*envelope) for _, envelope in listed])
    places = choose(np.exp(table[:, 0] - table[:, 0].max(axis=0)), rng)
    own = Envelope(*table[places, :, np.arange(len(h))].T)
    t = -np.log1p(rng.random(len(h)) * np.expm1(-own.rate * own.length)) / own.rate
    shortfall = own.lift - t * (own.slack - 0.5 * own.curvature * t)
    kept = rng.standard_exponential(len(h)) >= shortfall
    return own.start + own.way * t, np.array([i for i, _ in listed])[places], kept


def _envelopes(piece: Piece, h: Array, beta: Array) -> Iterator[Envelope]:
    low, high, a, b, c, g = piece

    def log_weight(s: Any) -> Any:
        return beta * (s * (h + b - 0.5 * a * s) - c) + math.log(g)

    if low == high:
        yield Envelope(log_weight(low), low)
        return
    vertex = np.clip((h + b) / a, low, high) if a else np.where(h + b > 0, high, low)
    for end, outwards in ((low, -1.0), (high, 1.0)):
        start, way = (vertex, outwards) if a >= 0 else (end, -outwards)
        length, curvature = np.abs(end - vertex), beta * a
        fall = np.maximum(way * beta * (a * start - h - b), 0)
        if a >= 0:
            rate = np.maximum(0.5 * (fall + np.sqrt(fall**2 + 4 * curvature)), FLAT)
        else:
            rate = np.maximum(fall + 0.5 * curvature * length, FLAT)
        lift = 0.5 * np.maximum(curvature, 0) / rate**2
        with np.errstate(divide="ignore"):
            log_mass = log_weight(start) + lift + np.log(-np.expm1(-rate * length) / rate)
        yield Envelope(log_mass, start, way, length, rate, rate - fall, curvature, lift)
