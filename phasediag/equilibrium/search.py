"""Find the locally stable states of one machine, with no starting point from the user.

Every start of the theory is relaxed. Its moves then vary the best states, until none of them
lowers the free energy. Each function returns distinct states, least f first.
"""

from bisect import insort
from collections.abc import Iterable
from functools import partial

from phasediag.arrays import Array
from phasediag.theory.protocol import Solution, Theory, same_state
from phasediag.theory.tolerances import TOLERANCES


def search(theory: Theory, theta: Array) -> list[Solution]:
    """Stable states, among which is the equilibrium."""
    descend = partial(_descend, theory)
    return theory.approach(theta, descend) if theory.singular(theta) else descend(theta)


def search_widely(theory: Theory, theta: Array) -> list[Solution]:
    """Those of `search`, and the metastable states that a far larger set of starts leads to."""
    found = search(theory, theta)
    return found and _improve(theory, collect(theory, theta, theory.unlikely_starts(theta), found))


def collect(
    theory: Theory, theta: Array, starts: Iterable[Array], found: list[Solution]
) -> list[Solution]:
    """Add to `found` each new state that the starts lead to, and return it."""
    for start in starts:
        new = theory.relax(theta, start)
        if new is not None and not any(same_state(new.x, old.x) for old in found):
            insort(found, new, key=lambda solution: solution.free_energy)
    return found


def _descend(theory: Theory, theta: Array) -> list[Solution]:
    return _improve(theory, collect(theory, theta, theory.starts(theta), []))


def _improve(theory: Theory, found: list[Solution]) -> list[Solution]:
    while found:
        best = found[0]
        collect(theory, best.theta, theory.moves(found), found)
        if not found[0].below(best, 0.1 * TOLERANCES.tie):
            break
    return found
