"""Drawing a layer of any kind of unit from its fields: p(s) ∝ exp[β(hs − a₀s²/2)].

Only a kind's values and its potential are read, so this checks the solver's φ independently.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from phasediag.arrays import Array
from phasediag.model.units import SPIN, Unit
from phasediag.simulation.divergence import require_finite
from phasediag.simulation.heat_bath import Singles, Streams, heat_bath

Redraw = Callable[[Singles, Singles, Singles, Singles, Streams], None]
"""Has the arguments of `heat_bath`, and overwrites the first."""


def conditional(unit: Unit, rng: np.random.Generator) -> Redraw:
    """The exact sampler of a layer. Spins draw on the streams, and other units on `rng`."""
    if unit == SPIN:
        return heat_bath
    return partial(_redraw, unit, rng)


def _redraw(
    unit: Unit,
    rng: np.random.Generator,
    states: Singles,
    field: Singles,
    bias: Singles,
    beta: Singles,
    streams: Streams,
) -> None:
    sample = _among_values if unit.bounded else _continuous
    states[...] = sample(unit, np.add(field, bias, dtype=float), beta[:, None].astype(float), rng)


def _among_values(unit: Unit, h: Array, beta: Array, rng: np.random.Generator) -> Array:
    """Choose each unit's value by its Boltzmann weight. `h` is (chain, unit)."""
    values = np.array(unit.values)
    s = values[:, None, None]
    gains = s * h - 0.5 * unit.potential * s**2
    weights = np.exp(beta * (gains - gains.max(axis=0)))
    for index in range(1, len(values)):
        weights[index] += weights[index - 1]
    return values[np.sum(weights[:-1] <= rng.random(h.shape) * weights[-1], axis=0)]


def _continuous(unit: Unit, h: Array, beta: Array, rng: np.random.Generator) -> Array:
    """A normal of mean h/a₀ and variance T/a₀, cut off below the unit's least value."""
    mean, width = require_finite(h / unit.potential), 1 / np.sqrt(beta * unit.potential)
    if unit.mirrored:
        return mean + width * rng.standard_normal(h.shape)
    return unit.low + width * normal_excess((unit.low - mean) / width, rng)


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
