"""The lines across which a metastable state goes on with a new label, such as its AT line."""

from collections.abc import Iterator

from phasediag.continuation.conditions import Threshold
from phasediag.continuation.junctions import Piece
from phasediag.continuation.strands import Strand, new_strand
from phasediag.continuation.tracer import Sample, correct
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Label, Solution, distance, soft_orders


class MetastableThreshold(Threshold):
    """A threshold of a state that is locally stable, but beaten by another."""

    def admits(self, sample: Sample) -> bool:
        holds = self.is_first_instability(sample) and not self.changes(sample)
        return holds and not self._unbeaten(sample)

    def confirms(self, sample: Sample) -> bool:
        return True


def metastable_thresholds(window: Window, pieces: list[Piece]) -> list[Strand[Threshold]]:
    """Those of the states that coexist on the first-order lines, or else of retrieval states."""
    coexisting = {
        soft_orders(state) for p in pieces if p.condition.order == 1 for state in p.condition.states
    }
    strands: list[Strand[Threshold]] = []
    for a, b in _changes(window, coexisting, strands):
        orders = frozenset([min(a.label ^ b.label)])
        if any(order.silent or order in window.theory.steep for order in orders):
            continue
        curve = MetastableThreshold(window, b if orders <= a.label else a, orders)
        root = correct(
            curve, a.u, (b.u - a.u) / abs(b.u - a.u), curve.guess, window.tolerances.reach
        )
        if root and curve.admits(root.sample) and (new := new_strand(curve, root.sample, strands)):
            strands.append(new)
    return strands


def _changes(
    window: Window, kinds: set[Label], traced: list[Strand[Threshold]]
) -> Iterator[tuple[Solution, Solution]]:
    """Tiny brackets across which a metastable state of one of these kinds changes its label.

    Those on a line that has been `traced` by then are left out.
    """
    for a, u in window.metastable():
        own = soft_orders(a)
        followed = own in kinds or (not kinds and window.theory.retrieved(a.label))
        if not followed or window.has_like(a, u):
            continue
        if any(soft_orders(s.curve.states[0]) == own and s.crosses(a.u, u) for s in traced):
            continue
        if not (b := _carried(window, a, u)) or b.label == a.label:
            continue
        while abs(a.u - b.u) > window.tolerances.bracket:
            if not (middle := _carried(window, a, 0.5 * (a.u + b.u))):
                break
            a, b = (middle, b) if middle.label == a.label else (a, middle)
        else:
            yield a, b


def _carried(window: Window, state: Solution, u: complex) -> Solution | None:
    """The same state at u, unless it falls on the way."""
    moved = window.relax(u, state.x)
    same = moved and soft_orders(moved) == soft_orders(state)
    return (
        moved
        if moved and same and distance(moved.x, state.x) < 4 * window.tolerances.jump
        else None
    )
