"""The averages of one layer by Parseval's sum: which waves it needs, and the sum over them."""

import math
from typing import NamedTuple

from phasediag.runtime.jit import Record, call_routine, compiled, inlined, reordered
from phasediag.theory.layer import laws, parseval, series
from phasediag.theory.layer.parseval import BLOCK, PLAIN, WINDOW_REACH, Block, Spectra
from phasediag.theory.layer.unit import DECAY
from phasediag.theory.records import MOST_WAVES, Room

LEVEL = 256
"""A series that would be much longer than this is summed in levels. See `over_waves`."""
FINITE = "nnan", "nsz"
"""No NaN can arise in the sums. A complex number times a real one is then two products."""


class Level(NamedTuple):
    """The waves between two windows. See `parseval.window`."""

    k_low: float  # The end of the window below it, or 0 for the first level.
    k_high: float  # The end of its own window, or ∞ if it needs none.
    k_last: float  # That of its last wave, or 0 if it would add nothing.
    step: float
    cut: float  # The largest |c u| that is counted.
    is_last: bool


@compiled
def _next_level(room: Room, p: float, layer: Record, k_low: float) -> Level:
    """The level above the window that ends at `k_low`, which blurs the field over `blur`."""
    bends, later = room.bends, k_low > 0
    blur, nearest, furthest = WINDOW_REACH / k_low if later else 0.0, math.inf, 0.0
    for i in range(layer.n_bends):
        distance = math.fabs(bends[i].field - layer.bias)
        nearest, furthest = min(nearest, distance), max(furthest, distance)
    noise = math.sqrt(2.0 * DECAY * layer.variance)
    near = furthest + noise + 2.0 * blur if later else math.inf
    reach, cut = laws.signal_reach(room, p, layer, near)
    k_last, period, windowed = series.whole(room, layer, reach + blur)
    if later and nearest > reach + blur + noise:
        return Level(k_low, 0.0, 0.0, 1.0, cut, True)
    margin = series.window_margin(layer)
    k_short = max((2.0 * math.pi * LEVEL - margin) / period, 4.0 * k_low)
    if k_last < 2.0 * k_short and k_last * period < 2.0 * math.pi * MOST_WAVES:
        k_high = k_last if windowed else math.inf
        return Level(k_low, k_high, k_last, 2.0 * math.pi / period, cut, True)
    period += margin / max(k_short, 1e-300)
    return Level(k_low, k_short, k_short, 2.0 * math.pi / period, cut, False)


@compiled
def over_waves(room: Room, i: int) -> None:
    """Parseval's sum. It has one level, unless the field is cold and nearly noiseless.

    Each level holds the waves between two windows. Short waves matter only where a bend of the unit
    meets a kink or an atom of the law. So a higher level can have a shorter period, and the levels
    end once they add nothing. If they grow too long first, the last one's share is the error.
    """
    point, layer, out, terms = room.point[0], room.layers[i], room.averages[i], room.terms
    p, count = point.sparsity, layer.n_terms
    k_low, work, out.hermite = 0.0, 0.0, False  # The work is E[φ′ Σ c v].
    while True:
        level = _next_level(room, p, layer, k_low)
        if not level.k_last / level.step < MOST_WAVES:
            out.error = out.error if k_low else math.inf
            break
        size, chi, earlier, work = math.ceil(level.k_last / level.step), out.chi, work, 0.0
        call_routine(layer.fill_waves, (room, i, level.step, size))
        laws.start_factors(room, level.step, level.cut, count)
        call_routine(point.sum_level, (room, i, level.k_low, level.k_high, level.step, size))
        for j in range(count):
            work += terms[j].c * terms[j].overlap
        spread, change = math.sqrt(layer.signal), math.fabs(out.chi - chi)
        blur = max(math.sqrt(layer.variance), point.temperature)
        out.error = max(math.fabs(work - earlier) / spread, change * blur)
        if level.is_last or (k_low and change * spread < 1e-12 and out.error < 1e-13):
            out.error = 0.0
            break
        k_low = level.k_high
    series.complete(room, layer, work, out)


@reordered(*FINITE)
def sum_real_level(room: Room, i: int, low: float, high: float, step: float, size: int) -> None:
    """Add the waves between two windows to layer i's averages, under a symmetric law."""
    _sum_level(room, i, room.real_spectra, 0.0, (low, high), Block(0, size, step))


@reordered(*FINITE)
def sum_complex_level(room: Room, i: int, low: float, high: float, step: float, size: int) -> None:
    """The same under a skewed law."""
    _sum_level(room, i, room.complex_spectra, 1j, (low, high), Block(0, size, step))


@inlined
def _sum_level(
    room: Room,
    i: int,
    spectra: Spectra,
    imaginary: complex,
    ends: tuple[float, float],
    waves: Block,
) -> None:
    """Sum some waves, a block at a time. For `imaginary`, see `laws.next_factors`."""
    layer, out, weights = room.layers[i], room.averages[i], spectra[-1, PLAIN]
    for first in range(0, waves.size, BLOCK):
        block = Block(first, min(BLOCK, waves.size - first), waves.step)
        parseval.weigh(weights, block, layer.variance, ends[0], ends[1])
        laws.next_factors(room, spectra, imaginary, block, layer.n_terms)
        laws.multiply_by_characteristic(room, spectra, block.size, layer.n_terms)
        parseval.add_waves(room, weights, block, layer.temperature, out)
        parseval.add_waves_to_terms(room, spectra, block.size, layer.n_terms)
        if layer.spread_waves:
            call_routine(layer.spread_waves, (room, i, first, block.size, waves.size))
