"""Each kind of line: the saddle-point equations, plus one condition g = 0.

A line holds only while its states keep their labels, stay locally stable, and are beaten by no
rival. Where that ends there is a junction, of whatever kind.
"""

from abc import ABC, abstractmethod

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.continuation.tracer import PRECISION, Sample, clamp
from phasediag.continuation.window import Spot, Window
from phasediag.model.phases import PHASES
from phasediag.saddle.kernels import layout
from phasediag.saddle.kernels.relax import DESCEND, NEAREST, WEAK

DISTINCT = 1e-3
"""Two states that are closer than this are taken for one."""
MERGING = 0.05
"""Two states that are closer than this are near the point where their first-order line ends."""
PUSH = 3e-3
"""How far a state is pushed to see whether it returns, as it does on a continuous line."""
DRIFT = 2e-5
"""How far round-off can carry a weakly ordered state along a marginal direction."""


class Condition(ABC):
    """A line through the given states. A sample's `detail` is its list of `Spot`s."""

    order, noise = 2, 2e-12
    rank: int
    """Where several lines meet, that of least rank locates the junction best."""

    def __init__(self, window: Window, *spots: Spot) -> None:
        self.window, self.spots = window, spots
        self.guess = np.array([spot.x for spot in spots])
        self.scale = abs(spots[0].free_energy)  # Of energies, to make g a pure number.
        self._rivals: list[Array] = []
        self._node: tuple[int, ...] = ()

    @property
    def exact(self) -> bool:
        """Whether the line's states are replica symmetric, which makes its place exact."""
        return not any(spot.broken for spot in self.spots)

    @abstractmethod
    def value(self, spots: list[Spot]) -> float | None:
        """g, from the states just solved for."""

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        """Follow each state to u, stable or not."""
        spots = []
        for x in guess:
            if (spot := self.window.relax(u, x, NEAREST)) is None:
                return None
            spots.append(spot)
        value = self.value(spots)
        return None if value is None else Sample(u, value, np.array([s.x for s in spots]), spots)

    def admits(self, sample: Sample, normal: complex) -> bool:
        """Whether the line's states are still the equilibrium."""
        pairs = zip(sample.detail, self.spots, strict=True)
        return all(self.holds(now, first) for now, first in pairs) and self._unbeaten(sample)

    def confirms(self, sample: Sample, normal: complex) -> bool:
        """`admits`, after a full search for rivals."""
        self._rivals = [*self.window.search(sample.u), *self._rivals]
        return self.admits(sample, normal)

    def holds(self, spot: Spot, first: Spot) -> bool:
        """Whether a state is still of its first kind, and locally stable."""
        return spot.label == first.label and _stable(spot)

    def kind(self, sample: Sample, normal: complex) -> str:
        """The phases on the two sides, such as "SG/F"."""
        return _pair(sample.detail[0].phase, sample.detail[-1].phase)

    def _unbeaten(self, sample: Sample) -> bool:
        """Carry the other stable states along, with those of the survey as they come near."""
        starts = self._rivals
        if (node := self.window.node(sample.u)) != self._node:
            self._node, starts = node, [*starts, *self.window.nearby(sample.u)]
        known, own = list(sample.detail), len(sample.detail)
        for start in starts:
            spot = self.window.relax(sample.u, start)
            if spot is not None and all(spot.distance(other) > WEAK for other in known):
                known.append(spot)
        rivals = sorted(known[own:], key=lambda spot: spot.free_energy)[:4]
        beaten = bool(rivals) and all(rivals[0].beats(spot) for spot in sample.detail)
        self._rivals = [*starts[:6], rivals[0].x] if beaten else [spot.x for spot in rivals]
        return not beaten


class Continuous(Condition):
    """A line on which the less ordered state turns marginal in some direction."""

    @abstractmethod
    def direction(self, spot: Spot) -> Array:
        """The marginal direction, shaped like x."""

    def admits(self, sample: Sample, normal: complex) -> bool:
        """Past a tricritical point, a push along the marginal direction grows on both sides."""
        if not super().admits(sample, normal):
            return False
        [spot] = sample.detail
        push = min(PUSH, 0.1 * spot.amplitude) or PUSH
        start = spot.x + push * self.direction(spot)
        sides = (clamp(spot.u + h * PRECISION * normal) for h in (0, 10, -10))
        pushed = (self.window.relax(u, start, DESCEND) for u in sides)
        return any(p is None or p.distance(spot) < 2 * push or _higher(p, spot) for p in pushed)


class Onset(Continuous):
    """A group condenses: its growth is 1 on the state without it."""

    rank = 0

    def __init__(self, window: Window, spot: Spot, groups: Mask) -> None:
        super().__init__(window, spot)
        self._entry = np.unravel_index((spot.growth * groups).argmax(), groups.shape)
        self._direction = window.solver.start(groups.astype(float))
        self._direction[:, 0] = 0

    def value(self, spots: list[Spot]) -> float | None:
        return float(spots[0].growth[self._entry]) - 1

    def direction(self, spot: Spot) -> Array:
        return self._direction

    def holds(self, spot: Spot, first: Spot) -> bool:
        return spot.label == first.label and _stable(spot, max(spot.growth[self._entry], 1))

    def kind(self, sample: Sample, normal: complex) -> str:
        """Equal modes condense together or alone, so the ordered side has to be solved."""
        [spot] = sample.detail
        starts = [spot.x, spot.x + PUSH * self._direction, *self.window.nearby(spot.u)]
        sides = [self.window.best(clamp(spot.u + h * normal), starts) for h in (1e-6, -1e-6)]
        ordered = max(
            (side for side in sides if side), key=lambda s: s.condensed.sum(), default=spot
        )
        return _pair(spot.phase, ordered.phase)


class Softening(Continuous):
    """A symmetry breaks: the leading eigenvalue of the symmetric state is 1."""

    rank = 3

    def value(self, spots: list[Spot]) -> float | None:
        return self.window.solver.softest()[0]

    def direction(self, spot: Spot) -> Array:
        self.window.relax(spot.u, spot.x, NEAREST)
        return self.window.solver.softest()[1]

    def holds(self, spot: Spot, first: Spot) -> bool:
        alike = spot.label[::2] == first.label[::2] and spot.growth.max() <= 1 + _SLACK
        return alike and self.window.count_symmetries(spot.x, DRIFT) >= first.symmetries


class AlmeidaThouless(Condition):
    """Replica symmetry breaks. Without a condensed mode, this is the P/SG line."""

    def __init__(self, window: Window, spot: Spot) -> None:
        super().__init__(window, spot)
        self.rank = 4 if spot.condensed.any() else 1

    @property
    def exact(self) -> bool:
        return True

    def value(self, spots: list[Spot]) -> float | None:
        return float(spots[0].summary[layout.AT_MARGIN]) / self.scale

    def holds(self, spot: Spot, first: Spot) -> bool:
        return spot.label[:2] == first.label[:2] and _stable(spot)

    def kind(self, sample: Sample, normal: complex) -> str:
        return "AT" if self.spots[0].condensed.any() else "P/SG"


class Coexistence(Condition):
    """A first-order line: two locally stable states have the same free energy."""

    order, rank, noise = 1, 2, 3e-15

    def value(self, spots: list[Spot]) -> float | None:
        a, b = spots
        return (a.free_energy - b.free_energy) / self.scale if a.distance(b) > DISTINCT else None


_SLACK = 10 * layout.MARGINAL


def _stable(spot: Spot, growth: float = 1.0) -> bool:
    return not spot.summary[layout.UNSTABLE] and spot.growth.max() <= growth + _SLACK


def _higher(a: Spot, b: Spot) -> bool:
    """Whether a is metastable beside b, though they were solved a hair apart."""
    return a.free_energy > b.free_energy * (1 - 1e-9)


def _pair(*phases: str) -> str:
    return "/".join(sorted(phases, key=PHASES.index))
