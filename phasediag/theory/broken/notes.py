"""What a broken state carries in its x besides its table, as an array (layer, note).

A layer's notes are its χ, χ_eq and least q, and then for each staircase its q₀, its rises and the
y, which all layers share. A symmetric state's notes are 0.
"""

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.broken import ladder
from phasediag.theory.broken.kernels.equations import Model, Shape
from phasediag.theory.broken.ladder import Counts
from phasediag.theory.broken.machine import mode_part
from phasediag.theory.broken.staircase import Staircase, power_law

CHI, CHI_EQUILIBRIUM, Q_MIN, STAIRCASES = range(4)

UNIT = 2.0**-100
"""Notes are multiplied by this, which loses no digit, so that they add nothing to a distance."""


def length(counts: Counts) -> int:
    """How many notes a layer has, for staircases of these numbers of steps."""
    return STAIRCASES + sum(1 + 2 * count for count in counts)


def written(layers: Array, stairs: list[Staircase]) -> Array:
    """The notes of some staircases. `layers` holds the first three, (layer, 3)."""
    parts = [part for s in stairs for part in (s.q_min, s.rises, np.tile(s.y, (len(layers), 1)))]
    return UNIT * np.column_stack([layers, *parts])


def per_layer(notes: Array) -> Array:
    """χ, χ_eq and the least q, (…, layer, 3)."""
    return notes[..., :STAIRCASES] / UNIT


def _parts(notes: Array, counts: Counts) -> list[tuple[Array, Array, Array]]:
    """Each staircase's q₀, rises and y."""
    blocks = np.split(notes[:, STAIRCASES:] / UNIT, np.cumsum([1 + 2 * k for k in counts]), axis=1)
    return [(b[:, 0], b[:, 1 : 1 + k], b[0, 1 + k :]) for b, k in zip(blocks, counts, strict=False)]


def staircases(model: Model, table: Array, notes: Array, counts: Counts) -> list[Staircase]:
    """The staircases that a state carries, as guesses for a machine. There may be none."""
    found, chi = [], per_layer(notes)[:, CHI_EQUILIBRIUM]
    for q_min, rises, y in _parts(notes, counts):
        if not (y > 0).all() or not rises.max() > 0:
            return []
        shape = Shape(len(y)) if len(counts) == 1 else ladder.continuous(model, table, len(y))
        if (
            not shape.grounded and not q_min.any()
        ):  # A field has come on, and q₀ grows as its ⅔ power.
            q_min = 0.5 * abs(mode_part(table)).max() ** (2 / 3) * rises.sum(axis=1) + 1e-3
            rises = rises * np.fmax(1 - q_min / rises.sum(axis=1), 0.1)[:, None]
        stairs = Staircase.of(model, shape, table.copy(), q_min, rises, y, chi)
        shape = ladder.discrete(stairs, len(y)) if len(counts) == 1 else shape
        found.append(Staircase(model, shape, stairs.table, stairs.u))
    return found


def overlap_function(
    temperature: float, q: Array, notes: Array, counts: Counts
) -> tuple[Array, Array] | None:
    """The corners of q(y): their y, (corner,), and q, (layer, corner). None if q is constant.

    The full solution's curve runs through the middle of each step of its finest staircase, and on
    to its own least and largest q.
    """
    _, rises, y = _parts(notes, counts)[-1]
    if not rises.any():
        return None
    q_min = per_layer(notes)[:, Q_MIN, None]
    shares = np.column_stack([np.zeros(len(q)), rises.cumsum(axis=1)]) / rises.sum(axis=1)[:, None]
    levels = q_min + (q[:, None] - q_min) * shares
    if len(counts) == 1:
        return y.repeat(2), levels.repeat(2, axis=1)[:, 1:-1]
    # Towards the top of a cold rise, y is a power of the gap Q − q, so it is interpolated as one.
    top = (temperature * per_layer(notes)[:, CHI]).sum() / rises.sum()
    edges = np.append(rises.sum(axis=0)[::-1].cumsum()[::-1] / rises.sum(), 0)  # Below the top.
    middles = (edges[1:] + edges[:-1]) / 2
    below = np.unique([*middles, *np.outer(middles[-6:], 0.7 ** np.arange(1, 12)).flat])[::-1]
    below = np.append(below, 0) if top else below
    curve = power_law(top + below, top + middles[::-1], y[::-1])
    foot = max(np.polyval(np.polyfit(1 - middles[:2], y[:2], 1), 0), 0)
    corners = np.array([np.interp(np.r_[1, below], edges[::-1], row[::-1]) for row in levels])
    corners[:, -1] = q
    return np.maximum.accumulate(np.r_[foot, curve]), corners
