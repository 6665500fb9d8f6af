"""What a layer of one kind of unit adds to the TAP equations. All energies are in units of T.

A unit in the field H of its neighbours' means, and under their reaction Γ, has the mean x = φ′(h)
and the variance v = φ″(h), where h = H − Γx, and φ is taken at the potential a₀ − Γ.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import entr

from phasediag.arrays import Array
from phasediag.model.units import SPIN, Unit
from phasediag.runtime.jit import Records, kernel
from phasediag.theory.layer.unit import piece_records, thermal


class Moments(NamedTuple):
    """The mean and the variance of each unit of a layer, both (start, unit)."""

    x: Array
    v: Array


class Response:
    """A layer of any kind in the registry.

    Attributes:
        potential: a₀/T.
        size: The least scale of s: 1 if it is bounded, and otherwise that of a free unit, √(T/a₀).
    """

    def __init__(self, unit: Unit, temperature: float) -> None:
        self.unit, self.potential = unit, unit.potential / temperature
        self.size = 1.0 if unit.bounded else self.potential**-0.5
        self._pieces = piece_records(unit)

    def random(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        """Random values that the units can take."""
        if self.unit.bounded:
            return rng.choice(self.unit.values, shape)
        return np.maximum(rng.normal(0, self.size, shape), self.unit.low)

    def pattern(self, signs: Array) -> Array:
        """Values that are high where `signs` is 1, and low where it is −1."""
        if self.unit.bounded:
            return np.clip(signs, self.unit.values[0], self.unit.values[-1])
        return np.maximum(self.size * signs, self.unit.low)

    def pinned(self, x: Array) -> Moments:
        """The moments of a start with these means."""
        return Moments(x, np.zeros_like(x))

    def naive(self, field: Array) -> Moments:
        """The moments without a reaction."""
        return Moments(*self._solve(field, np.zeros_like(field), field)[:2])

    def update(self, field: Array, reaction: Array, old: Moments) -> tuple[Moments, Array]:
        """The moments that solve the equations, and each start's largest relative change."""
        x, v, _ = self._solve(field, reaction, field - reaction * old.x)
        square = np.maximum(x * x + v, self.size**2)
        change = np.maximum(abs(x - old.x) / np.sqrt(square), abs(v - old.v) / square)
        return Moments(x, v), change.max(axis=1)

    def entropy(self, field: Array, reaction: Array, x: Array) -> Array:
        """Each unit's own entropy, (start, unit)."""
        return self._solve(field, reaction, field - reaction * x)[2]

    def continuous_entropy(self, field: Array, reaction: Array, v: Array) -> Array:
        """The entropy that a continuous unit has once all others are fixed, or 0 if it is bounded.

        Its neighbours' values give it a field of mean H and variance Γ(1 + Γv).
        """
        if self.unit.bounded:
            return np.zeros_like(field)
        spread, none = np.sqrt(reaction * (1 + reaction * v)), np.zeros_like(field)
        nodes, weights = hermegauss(7)
        entropies = [self.entropy(field + z * spread, none, none) for z in nodes]
        return np.average(entropies, axis=0, weights=weights)

    def _solve(self, field: Array, reaction: Array, guess: Array) -> Array:
        flat = field.ravel(), reaction.ravel(), guess.ravel()
        return _solve(self._pieces, self.potential, *flat).reshape(3, *field.shape)


class SpinResponse(Response):
    """Spins, for which v = 1 − x² and NumPy's tanh serves a whole layer several times faster."""

    def pinned(self, x: Array) -> Moments:
        return Moments(x, 1 - x**2)

    def naive(self, field: Array) -> Moments:
        return self.pinned(np.tanh(field))

    def update(self, field: Array, reaction: Array, old: Moments) -> tuple[Moments, Array]:
        """x = tanh y, where y + Γ tanh y = H, by two Newton steps.

        The left side is concave for y > 0, so they converge if kept above a lower bound on |y|.
        """
        guess, size = field - reaction * old.x, abs(field)
        least = np.maximum(size - reaction, size / (1 + reaction))
        y = np.clip(guess * np.sign(field), least, size)
        for _ in range(2):
            x = np.tanh(y)
            y = np.maximum(y - (y + reaction * x - size) / (1 + reaction * (1 - x * x)), least)
        return self.pinned(np.copysign(np.tanh(y), field)), abs(np.tanh(guess) - old.x).max(axis=1)

    def entropy(self, field: Array, reaction: Array, x: Array) -> Array:
        return np.asarray(entr((1 + x) / 2) + entr((1 - x) / 2))


def response(unit: Unit, temperature: float) -> Response:
    """The response of a layer of these units."""
    return (SpinResponse if unit == SPIN else Response)(unit, temperature)


@kernel
def _solve(pieces: Records, potential: float, field: Array, reaction: Array, guess: Array) -> Array:
    """x, v and the entropy, (3, unit), at the h for which h + Γφ′(h) = H.

    The left side has a slope of at least 1, so its miss bounds the distance to the root. Newton's
    steps are kept within those bounds, by bisection.
    """
    found = np.empty((3, field.size))
    for i in range(field.size):
        h, low, high, last = guess[i], -math.inf, math.inf, math.inf
        for _ in range(200):
            unit = thermal(pieces, 0, len(pieces), h, potential - reaction[i], 1.0)
            x, v, entropy = unit.mean, unit.chi, unit.entropy
            found[0, i], found[1, i], found[2, i] = x, v, entropy
            miss = h + reaction[i] * x - field[i]
            if not abs(miss) > 1e-12 * (abs(h) + abs(field[i]) + math.sqrt(reaction[i])):
                break
            low, high = max(low, min(h, h - miss)), min(high, max(h, h - miss))
            step = -miss / (1 + reaction[i] * v)
            if not (low <= h + step <= high and abs(step) < 0.7 * last):
                step = 0.5 * (low + high) - h
            h, last = h + step, abs(step)
    return found
