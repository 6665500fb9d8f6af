"""Let the states at the nodes of a grid take over their neighbours, where they are lower there."""

from collections.abc import Mapping
from functools import lru_cache

from phasediag.arrays import Array
from phasediag.equilibrium.search import collect
from phasediag.equilibrium.ties import representatives
from phasediag.theory.protocol import Solution, Theory
from phasediag.theory.tolerances import TOLERANCES

Node = tuple[int, ...]


@lru_cache(maxsize=8192)
def neighbours(node: Node, step: int) -> tuple[Node, ...]:
    """The nodes one step away along each axis."""
    return tuple((*node[:axis], i + step, *node[axis + 1 :]) for axis, i in enumerate(node))


def take_over(
    theory: Theory, found: dict[Node, list[Solution]], thetas: Mapping[Node, Array] | Array
) -> None:
    """Try each node's best state on its neighbours, since a search can miss one.

    `found` holds the states of each node, least f first, and gains the new ones. Only neighbours
    that agree on a single state are passed over.
    """
    waiting = [node for node, solutions in found.items() if solutions]
    while waiting:
        ours = found[node := waiting.pop()]
        for other in filter(found.__contains__, neighbours(node, 1) + neighbours(node, -1)):
            theirs = found[other]
            if len(ours) == len(theirs) == 1 and ours[0].label == theirs[0].label:
                continue
            states = collect(theory, thetas[other], [ours[0].x], list(theirs))
            if len(states) > len(theirs):
                found[other] = representatives(theory, states)
                if not theirs or found[other][0].below(theirs[0], TOLERANCES.tie):
                    waiting.append(other)
