"""Let the states at the nodes of a grid take over their neighbours, where they are lower there."""

from collections.abc import Mapping
from functools import lru_cache

from phasediag.arrays import Array
from phasediag.equilibrium.search import add_state
from phasediag.equilibrium.ties import representatives
from phasediag.runtime.helpers import Map
from phasediag.theory.protocol import Solution, Theory
from phasediag.theory.tolerances import TOLERANCES

Node = tuple[int, ...]


@lru_cache(maxsize=8192)
def neighbours(node: Node, step: int) -> tuple[Node, ...]:
    """The nodes one step away along each axis."""
    return tuple((*node[:axis], i + step, *node[axis + 1 :]) for axis, i in enumerate(node))


def take_over(
    theory: Theory,
    found: dict[Node, list[Solution]],
    thetas: Mapping[Node, Array] | Array,
    each: Map = map,
) -> None:
    """Try each node's best state on its neighbours, since a search can miss one.

    `found` holds the states of each node, least f first, and gains the new ones. Only neighbours
    that agree on a single state are passed over. A node that gains a lower state has another turn.
    """
    waiting = {node for node, solutions in found.items() if solutions}
    while waiting:
        trials = [
            (other, found[node][0].x)
            for node in sorted(waiting)
            for other in neighbours(node, 1) + neighbours(node, -1)
            if other in found and not _agree(found[node], found[other])
        ]
        waiting, states = set(), each(lambda t: theory.relax(thetas[t[0]], t[1]), trials)
        for (other, _), new in zip(trials, states, strict=True):
            if add_state(theirs := list(before := found[other]), new):
                found[other] = representatives(theory, theirs)
                if not before or found[other][0].below(before[0], TOLERANCES.tie):
                    waiting.add(other)


def _agree(ours: list[Solution], theirs: list[Solution]) -> bool:
    return len(ours) == len(theirs) == 1 and ours[0].label == theirs[0].label
