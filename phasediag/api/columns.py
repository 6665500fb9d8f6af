"""How many columns an equilibrium retrieves: try larger mixtures, and then make room or warn."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from phasediag.api.accuracy import warn
from phasediag.api.choice import Choice
from phasediag.arrays import Array
from phasediag.equilibrium.lattice import Lattice, spaced
from phasediag.equilibrium.search import search
from phasediag.model.family import Family
from phasediag.model.keywords import AUTO, MAX_MODES
from phasediag.model.machine import Machine
from phasediag.theory.layered.parameters import with_columns
from phasediag.theory.protocol import SCALE, Solution

Result = TypeVar("Result")
Given = TypeVar("Given", bound=Machine | Family)

SAMPLED = 100
"""The size of a scan's subgrid for larger mixtures, and the most points that it adds to that."""
BY_MODE = ("m", "m_bar", "mode_susceptibility")
"""The fields that have an entry for each column."""


class Equilibrium(NamedTuple):
    """What is needed of one to compare it with larger mixtures."""

    theta: Array
    free_energy: float
    retrieved: int


def counted(given: Given, count: int) -> Given:
    """A machine, or a family, that may retrieve this many columns."""
    if isinstance(given, Machine):
        return given if count == given.n_columns else given.replace(retrieved=count)  # type: ignore[return-value]
    return lambda **axes: given(**axes).replace(retrieved=count)  # type: ignore[return-value, operator]


def with_enough_columns(
    machine: Machine, compute: Callable[[int], tuple[Result, int]], least: int = 0
) -> Result:
    """What `compute` gives for a count of columns, with the count that its equilibria need.

    If they need more, it is computed again or, with the user's own count, there is a warning.
    """
    auto = machine.retrieved == AUTO
    count = max(machine.n_columns, min(least, MAX_MODES) * auto)
    while True:
        result, needed = compute(count)
        if needed <= count:
            return result
        if not auto or count == MAX_MODES:
            remedy = f'Set retrieved to "{AUTO}".' if count < MAX_MODES else "Make the law denser."
            warn(
                f"a mixture of {needed:,} columns has a lower free energy, but only {count} may be "
                f"retrieved, so the equilibrium is missed. {remedy}"
            )
            return result
        count = min(needed + 2 + needed // 8, MAX_MODES)


def needed_columns(choice: Choice, equilibria: Iterable[Equilibrium]) -> int:
    """The size of the largest mixture that beats one of some equilibria, or else 0.

    Where breaking could raise a mixture's f, a search in the chosen theory decides.
    """
    if not choice.machine.retrieved or choice.machine.loading_law.normal:
        return 0
    lower = [
        (size, known.free_energy - state.free_energy, state, known)
        for size, state, known in _larger_mixtures(choice, list(equilibria))
        if _beats(choice, state, known)
    ]
    best = {
        size: (state, known) for size, _, state, known in sorted(lower, key=lambda each: each[:2])
    }
    for size, (state, known) in reversed(best.items()):
        if not (choice.rsb and state.approximate and size <= MAX_MODES):
            return size
        theory = Choice(counted(choice.machine, size), "auto", None, choice.rsb).theory
        found = search(theory, with_columns(choice.theory.chain(known.theta), size))
        if found and _beats(choice, found[0], known):
            return size
    return 0


def _larger_mixtures(
    choice: Choice, equilibria: list[Equilibrium]
) -> Iterator[tuple[int, Solution, Equilibrium]]:
    """The best equal mixture at each, and any of one more column where all have condensed."""
    count, chain = choice.machine.n_columns, choice.theory.chain
    for known in equilibria:
        if mixture := choice.mixtures.lowest(chain(known.theta), count + 1):
            yield *mixture, known
    if spent := [known for known in equilibria if known.retrieved == count < MAX_MODES]:
        theory = Choice(counted(choice.machine, count + 1), "auto", None, 0).theory
        for known in spent:
            found = search(theory, with_columns(chain(known.theta), count + 1))
            larger = (state for state in found if theory.retrieved(state.label) > count)
            yield from ((count + 1, state, known) for state in larger)


def _beats(choice: Choice, state: Solution, known: Equilibrium) -> bool:
    tie = choice.theory.tolerances.same_energy * state.readings.item(SCALE)
    return state.free_energy < known.free_energy - tie


def among(choice: Choice, states: Sequence[Solution], most: int) -> list[Equilibrium]:
    """At most so many of some states, evenly spaced."""
    chosen = spaced(len(states), most)
    retrieved = choice.theory.retrieved
    return [
        Equilibrium(s.theta, s.free_energy, retrieved(s.label)) for s in (states[i] for i in chosen)
    ]


def sampled(grid: Lattice, f: Array, retrieved: Array) -> list[Equilibrium]:
    """Those of a scan at which to try larger mixtures, from its f and its counts of columns.

    They are a subgrid, and some of the points beside a change in the count. The equilibrium's f has
    a ridge there, which is where another state is likeliest to win.
    """
    each = math.ceil(SAMPLED ** (1 / max(sum(n > 1 for n in f.shape), 1)))
    subgrid = np.ravel_multi_index(np.ix_(*(spaced(n, each) for n in f.shape)), f.shape)
    beside = np.zeros(f.shape, bool)
    for axis in range(f.ndim):
        own, changes = (
            np.moveaxis(beside, axis, 0),
            np.diff(np.moveaxis(retrieved, axis, 0), axis=0) != 0,
        )
        own[1:] |= changes
        own[:-1] |= changes
    ridge = np.flatnonzero(beside)
    points = np.r_[np.ravel(subgrid), ridge[spaced(len(ridge), SAMPLED)], retrieved.argmax()]
    points = np.unique(points[np.isfinite(f.flat[points])])
    return [
        *map(Equilibrium, grid.thetas(grid.places(points)), f.flat[points], retrieved.flat[points])
    ]


def retrieved_counts(machine: Machine, m: Array) -> Any:
    """How many columns each state has condensed, from m, (…, bond, mode)."""
    return (abs(m[..., 0, machine.n_modes :]) > 0).sum(axis=-1)


def trimmed(fields: dict[str, Any], machine: Machine, most: int) -> dict[str, Any]:
    """Fields with no more columns than the `most` that are retrieved, or than a machine lists."""
    length = machine.n_modes + max(machine.n_columns, most)
    return {k: v[..., :length] if k in BY_MODE else v for k, v in fields.items()}
