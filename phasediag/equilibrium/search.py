"""Find the locally stable states of one machine, with no starting point from the user.

Every start of the theory is relaxed. Its moves then vary the best states, until none of them
lowers the free energy. Each function returns distinct states, least f first.
"""

from bisect import insort
from collections.abc import Iterable, Sequence
from itertools import chain

from phasediag.arrays import Array
from phasediag.theory.protocol import Solution, Theory, distance, same_state, soft_orders
from phasediag.theory.tolerances import TOLERANCES


def search(theory: Theory, theta: Array, earlier: Sequence[list[Solution]] = ()) -> list[Solution]:
    """Stable states, among which is the equilibrium.

    `earlier` holds the results of searches very close by. The latest one's states are extra starts.
    If the best state is like the best of any of them, it has had its moves, and they are skipped.
    """

    def search_at(theta: Array) -> list[Solution]:
        carried = [state.x for found in earlier[-1:] for state in found]
        found = collect(theory, theta, chain(theory.starts(theta), carried), [])
        if found and any(_alike(theory, found[0], best) for best, *_ in earlier):
            return found
        return _improve(theory, found)

    return theory.approach(theta, search_at) if theory.singular(theta) else search_at(theta)


def search_widely(theory: Theory, theta: Array) -> list[Solution]:
    """Those of `search`, and the metastable states that a far larger set of starts leads to."""
    found = search(theory, theta)
    return found and _improve(theory, collect(theory, theta, theory.unlikely_starts(theta), found))


def collect(
    theory: Theory, theta: Array, starts: Iterable[Array], found: list[Solution]
) -> list[Solution]:
    """Add to `found` each new state that the starts lead to, and return it."""
    for start in starts:
        add_state(found, theory.relax(theta, start))
    return found


def add_state(found: list[Solution], new: Solution | None) -> bool:
    """Put a state in its place among those found, and return whether it was new."""
    if new is None or any(same_state(new.x, old.x) for old in found):
        return False
    insort(found, new, key=lambda solution: solution.free_energy)
    return True


def _alike(theory: Theory, a: Solution, b: Solution) -> bool:
    """Whether two states of neighbouring machines are one, up to a symmetry."""
    gap = distance(theory.invariants(a.x), theory.invariants(b.x))
    return len(soft_orders(a)) == len(soft_orders(b)) and gap < TOLERANCES.fall


def _improve(theory: Theory, found: list[Solution]) -> list[Solution]:
    while found:
        best = found[0]
        collect(theory, best.theta, theory.moves(found), found)
        if not found[0].below(best, 0.1 * TOLERANCES.tie):
            break
    return found
