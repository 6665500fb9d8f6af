"""The two kinds of line. Each is the theory's equations, plus one condition g = 0.

On a `Threshold` a margin is 0, and on a `Coexistence` two free energies are equal. A line holds
only while its states keep their labels, stay locally stable, and are beaten by no rival. Where
that ends there is a junction.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.landau import expand, is_odd
from phasediag.continuation.tracer import Sample, Second, clamp
from phasediag.continuation.window import Window
from phasediag.theory.protocol import (
    COEXISTENCE_RANK,
    SCALE,
    Label,
    Order,
    Solution,
    Theory,
    distance,
    soft_orders,
)

MOST_RIVALS = 4
"""How many other stable states are carried along a line."""
PLAIN_SIDE = 0.03
"""How far from a line a state is solved, to be sure that it has none of the line's order."""
LONGEST_UNCHECKED = 0.13
"""The longest stretch of a continuous line on which Landau's quartic term is only extrapolated."""
ALIGNED = 0.9
"""The least cosine between two directions that count as one, such as a jump's and its order's."""
STEEPNESS = 1e-4
"""About the slope of the difference in f by a margin, where it takes over from the expansion."""


class Condition(ABC):
    """A line through the given states. A sample's `detail` is its list of solutions.

    Attributes:
        order: 1 if the state jumps across the line, else 2.
        rank: Where several lines meet, the one of least rank locates the junction best.
        orders: Those that set in on it, if a margin places it.
        noise: How far round-off can move g.
        of_replicas: Whether an order that is not soft sets in on it.
        silent: Whether that order is, so that the line parts no regions.
        falls: Whether it is a spinodal.
    """

    of_replicas = silent = falls = False
    orders: Label = frozenset()
    order: int
    rank: int
    noise: float

    def __init__(self, window: Window, *states: Solution) -> None:
        self.window, self.tolerances, self.states = window, window.tolerances, states
        self.guess = np.array([state.x for state in states])
        self.approximate = any(state.approximate for state in states)
        self._rivals: list[Array] = []
        self._victor: list[Array] = []
        self._node: tuple[int, ...] = ()

    @abstractmethod
    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        """Follow each state to u, stable or not, and give g."""

    @abstractmethod
    def admits(self, sample: Sample) -> bool:
        """Whether the line's states are still the equilibrium."""

    @abstractmethod
    def kind(self, sample: Sample, normal: complex) -> str:
        """The phases on the two sides, such as "SG/F"."""

    def _is_own(self, state: Solution, sample: Sample) -> bool:
        """Whether a state is the one beyond the line, which the sample does not hold."""
        return False

    def confirms(self, sample: Sample) -> bool:
        """`admits`, after a search for rivals."""
        self._rivals = [*self.window.search(sample.u), *self._rivals]
        return self.admits(sample)

    def jump(self, sample: Sample) -> float:
        """How far the state moves across the line. It is infinite if that is not followed."""
        return distance(*sample.unknowns) if len(sample.unknowns) == 2 else math.inf

    def obstacle(self, sample: Sample) -> Second | None:
        """The margin of an order that one of the states has gained, or else a rival's lead in f."""
        window, theory = self.window, self.window.theory
        if len(sample.detail) < len(self.states):
            return None
        for i, (state, first) in enumerate(zip(sample.detail, self.states, strict=True)):
            changed = {order for order in window.differences(state, first) if not order.soft}
            if orders := (state.unstable | changed) - self.orders:
                return partial(_margin, theory, i, min(orders))
        return partial(_lead, theory, self._victor[0]) if self._victor else None

    def is_shown(self, sample: Sample) -> bool:
        """Whether no rival beats the line's states or, among metastable lines, whether one does.

        The other stable states are carried along, with those of the survey as they come near. The
        last to beat the line is always tried, since it may not exist a few steps back.
        """
        starts = self._rivals
        if (node := self.window.node(sample.u)) != self._node:
            self._node, starts = node, [*starts, *self.window.nearby(sample.u)]
        known, own = list(sample.detail), len(sample.detail)
        relax = partial(self.window.theory.relax, known[0].theta)
        for state in self.window.each(relax, [*starts, *self._victor]):
            if state and all(distance(state.x, other.x) > self.tolerances.rival for other in known):
                known.append(state)
        others = (state for state in known[own:] if not self._is_own(state, sample))
        rivals = sorted(others, key=lambda state: state.free_energy)[:MOST_RIVALS]
        wins = (r for r in rivals if all(self.window.beats(r, state) for state in sample.detail))
        shown = bool(victor := next(wins, None)) == self.window.metastable_only
        self._rivals = [state.x for state in rivals] if shown else starts[:6]
        if victor:
            self._victor = [victor.x]
            self.window.remember(sample.u, victor)
        return shown

    def _named(self, *labels: Label) -> str:
        theory = self.window.theory
        return "/".join(sorted(map(theory.phase, labels), key=theory.phases.index))


def _margin(theory: Theory, which: int, order: Order, sample: Sample) -> float:
    held = which < len(sample.detail)
    return theory.margin(sample.detail[which], order) if held else math.nan


def _lead(theory: Theory, start: Array, sample: Sample) -> float:
    """By how much the rival that a start leads to lies below a sample's state."""
    own = sample.detail[0]
    rival = theory.relax(own.theta, start, stable=False)
    return (own.free_energy - rival.free_energy) / own.readings.item(SCALE) if rival else math.nan


class Threshold(Condition):
    """A continuous line, on which some orders of one name set in. g is the largest margin.

    A steep order always sets in with a jump, so its line is of first order, however faint that is.
    """

    def __init__(self, window: Window, state: Solution, orders: Label) -> None:
        super().__init__(window, state)
        self.orders, self.noise = orders, self.tolerances.margin_noise
        first, *others = sorted(order for order in orders if order.soft) or [min(orders)]
        margin = partial(window.theory.margin, state)
        self.leading = max(first, *others, key=margin) if others else first
        if state.amplitude and not self.leading.soft:  # Round-off moves a faint order far.
            self.noise += self.tolerances.force_noise / state.amplitude
        self.rank, self.order = self.leading.rank, 1 if orders & window.theory.steep else 2
        self.of_replicas, self.silent = not self.leading.soft, self.leading.silent
        self._soft = self._direction(state)
        self._quartics: list[tuple[complex, float]] = []
        if abs(self._soft @ state.x) > self.tolerances.margin_noise:
            self._remove_trace_of_order(state)

    def _direction(self, state: Solution) -> Array:
        """The unit vector along which the orders set in, or 0 if they are not soft."""
        theory = self.window.theory
        soft = theory.direction(state, self.orders) if self.leading.soft else 0 * state.x
        return soft / (np.linalg.norm(soft) or 1)

    def _remove_trace_of_order(self, state: Solution) -> None:
        """A state just past the line has too little order to be labelled, but enough to stray.

        A state from the plain side has none, and shows how much to take away. It must be soft in
        the same direction, since another branch can have the same label.
        """
        for side in (1, 1j, -1, -1j):
            plain = self.window.relax(clamp(state.u + PLAIN_SIDE * side), state.x)
            soft = self._direction(plain) if plain and plain.label == state.label else None
            if plain and soft is not None and abs(soft @ self._soft) > ALIGNED:
                self._soft = soft
                self.guess[0] -= self._soft * (self._soft @ (state.x - plain.x))
                return

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        if (state := self.follow(u, guess[0])) is None:
            return None
        margin = self.window.theory.margin(state, self.leading)
        return None if math.isnan(margin) else Sample(u, margin, state.x[None], [state])

    def follow(self, u: complex, x: Array) -> Solution | None:
        """The state at u. Nothing pulls it back along its soft direction, so drift is removed."""
        drift = self.leading.soft and self._soft.dot(x - self.guess[0])
        state = self.window.short_of(u, x - drift * self._soft if drift else x, self.orders)
        if state and self.leading.soft and self.orders & state.label:
            # It has slipped onto the ordered branch, whose margin has the opposite sign.
            slip = self._soft @ (state.x - self.guess[0])
            return None if abs(slip) > self.tolerances.copy else state
        if state and not self.leading.soft and self.states[0].amplitude and not state.amplitude:
            return None  # It has lost its order, and the margin of what is left says nothing of it.
        return state

    def changes(self, sample: Sample) -> Label:
        """The other orders in which a sample's state differs from the line's own."""
        state = self.window.theory.tested(sample.detail[0])
        return self.window.differences(state, self.states[0]) - self.orders

    def admits(self, sample: Sample) -> bool:
        vanishing = (
            self.leading.soft and 0 < sample.detail[0].amplitude < self.tolerances.negligible
        )
        holds = not vanishing and self.is_first_instability(sample) and not self.changes(sample)
        return holds and self.is_shown(sample) and not self.is_abrupt(sample)

    def confirms(self, sample: Sample) -> bool:
        self._quartics = []
        return super().confirms(sample)

    def _is_own(self, state: Solution, sample: Sample) -> bool:
        """Within the error of the margin, an order may just have set in.

        One that is steep but not soft does so with a jump in x, and none in f.
        """
        [own] = sample.detail
        gained = soft_orders(state) - own.label <= self.orders <= state.label
        if not (gained and soft_orders(own) <= state.label):
            return False
        if self.order == 1:
            return self.of_replicas and not state.below(own, self.tolerances.marginal)
        return distance(state.x, own.x) < self.tolerances.fall

    def is_first_instability(self, sample: Sample) -> bool:
        """Whether the state is stable, but for what is marginal on this line."""
        [state], margin = sample.detail, self.window.theory.margin
        most = self.tolerances.slack + (max(sample.value, 0) if self.leading.soft else 0)
        return all(margin(state, order) <= most for order in state.unstable)

    def is_abrupt(self, sample: Sample) -> bool:
        """Whether the state would jump here, as it does past a tricritical point."""
        if not self.leading.soft or self._stays_continuous(sample.u):
            return False
        expansion = expand(self.window, sample.detail[0], self.orders)
        if expansion is None or expansion.abrupt:
            self._quartics = []
            return expansion is not None
        self._quartics = [*self._quartics[-1:], (sample.u, expansion.b)]
        return False

    def _stays_continuous(self, u: complex) -> bool:
        """Whether the last two quartic terms show that it cannot have halved on the way to u.

        They say nothing of a cubic term. On an edge no later vertex would reveal a mistake.
        """
        on_edge = u != clamp(u, self.tolerances.near_edge)
        if len(self._quartics) < 2 or self.window.theory.lopsided or on_edge:
            return False
        (earlier, old), (latest, new) = self._quartics
        way, base = abs(u - latest), abs(latest - earlier)
        near = way < min(8 * base, LONGEST_UNCHECKED)
        return near and 2 * way * abs(new - old) < new * base

    def kind(self, sample: Sample, normal: complex) -> str:
        [state], theory = sample.detail, self.window.theory
        less, more = state.label - self.orders, state.label | self.orders
        if self.leading.soft:
            return self._named(less, self.ordered_side(state, normal) or more)
        same = theory.phase(less) == theory.phase(more)
        return self.leading.name if same else self._named(less, more)

    def ordered_side(self, state: Solution, normal: complex) -> Label | None:
        """The label beyond the line, where equal modes may condense together or alone.

        It is solved ever further from the line, until the new order is strong enough to decide.
        """
        window, tolerances, label = self.window, self.tolerances, None
        pushed = state.x + tolerances.push * window.theory.direction(state, self.orders)
        for offset, side in product(np.geomspace(tolerances.beside, 0.2, 6), (normal, -normal)):
            u = clamp(state.u + float(offset) * side)
            found = window.best(u, [state.x, pushed, *window.nearby(u)])
            if found and any(
                order.name == self.leading.name for order in found.label - state.label
            ):
                label = found.label
                if distance(found.x, state.x) > tolerances.negligible:
                    break
        return label


def thresholds(window: Window, a: Solution, b: Solution) -> Iterator[Threshold]:
    """The continuous lines that could explain how two labels differ, the likeliest first."""
    differences = window.differences(a, b)
    for _, name in sorted({order[:2] for order in differences}):
        orders = frozenset(order for order in differences if order.name == name)
        less = min(a, b, key=lambda state: len(orders & state.label))
        yield Threshold(window, less, orders - less.label)


class Coexistence(Condition):
    """A first-order line. g is the difference of two free energies, over the scale of energy.

    If one state only adds orders to the other, the line can end at a tricritical point. The last
    stretch before it is traced by Landau's expansion, and its samples hold only the plainer state.
    """

    order, rank = 1, COEXISTENCE_RANK

    def __init__(self, window: Window, a: Solution, b: Solution) -> None:
        a, b = window.aligned(a, b)
        onset = next(thresholds(window, a, b), None)
        super().__init__(window, *((b, a) if onset and onset.states[0] is b else (a, b)))
        lost = {order.name for order in self.states[0].label - self.states[1].label}
        self._onset = (
            onset if onset and onset.leading.soft and onset.leading.name not in lost else None
        )
        self.noise = self.tolerances.noise

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        if self._onset and distance(*guess) < self.tolerances.merging:
            sample, guess = self._expanded(self._onset, u, guess)
            if sample is not None:
                return sample
        a = self.window.relax(u, guess[0], stable=False)
        b = a and self.window.relax(u, guess[1], stable=False)
        if a is None or b is None or distance(a.x, b.x) <= self.tolerances.distinct:
            return None
        value = (a.free_energy - b.free_energy) / a.readings.item(SCALE)
        return Sample(u, value, np.array([a.x, b.x]), [a, b])

    def _expanded(self, onset: Threshold, u: complex, guess: Array) -> tuple[Sample | None, Array]:
        """The sample by Landau's expansion if that is the more accurate, and a better guess."""
        state = onset.follow(u, guess[0])
        expansion = state and expand(self.window, state, onset.orders)
        if not state or not expansion or not (transition := expansion.transition()):
            return None, guess
        (band, jump), direction = transition, expansion.direction
        if not self.window.theory.lopsided and distance(*guess) > self.tolerances.distinct:
            # With three equal modes a whole plane is soft, and the expansion can miss its way.
            cosine = _cosine(expansion.response, guess[1] - guess[0])
            fits = abs(cosine) >= ALIGNED and is_odd(self.window, state, direction)
            if not fits or (not jump and distance(*guess) > expansion.reach):
                return None, guess
            jump *= np.sign(cosine)
        ordered = jump and self.window.theory.hold(
            state.theta, state.x + jump * direction, direction
        )
        guess = np.array([state.x, ordered.x if ordered else state.x + jump * direction])
        sample = Sample(u, STEEPNESS * (band - expansion.a), guess, [state])
        # The band is proportional to 1/c, so a small c magnifies its noise.
        narrow = band <= self.tolerances.narrow_band * min(abs(expansion.c), 1)
        return sample if expansion.d or narrow else None, guess

    def admits(self, sample: Sample) -> bool:
        pairs = zip(sample.detail, self.states, strict=False)
        holds = not any(now.unstable or self.window.differences(now, first) for now, first in pairs)
        return holds and distance(*sample.unknowns) > 0 and self.is_shown(sample)

    def _is_own(self, state: Solution, sample: Sample) -> bool:
        """A sample by expansion only predicts its second state."""
        near = distance(state.x, sample.unknowns[1]) < 0.3 * distance(*sample.unknowns)
        return near and len(sample.detail) == 1

    def kind(self, sample: Sample, normal: complex) -> str:
        return self._named(*(state.label for state in self.states))


def _cosine(a: Array, b: Array) -> float:
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))
