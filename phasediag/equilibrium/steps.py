"""What the parts of a grid's work compute. Each function is a `Compute`."""

from collections.abc import Callable
from threading import Event
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.equilibrium.parts import Arrays
from phasediag.equilibrium.rivals import MOST_STATES
from phasediag.equilibrium.rows import fill_rows, seeded_rows
from phasediag.equilibrium.search import search
from phasediag.equilibrium.ties import representatives
from phasediag.theory.protocol import Theory


class Batch(NamedTuple):
    """Some finished points. Candidates come in order of f, which is infinite for a missing one."""

    places: Indices  # (point, axis): the places in the grid
    thetas: Array  # (point, parameter)
    x: Array  # (point, candidate, size)
    readings: Array  # (point, candidate, n_readings)


Finish = Callable[[Theory, Batch], Arrays]
"""Makes of a batch what is kept of it."""


def search_places(theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    """The lowest states x at some `places`, which have these `thetas`. NaN pads them."""
    x = np.full((len(inputs["thetas"]), MOST_STATES, theory.roots.size), np.nan)
    for own, theta in zip(x, inputs["thetas"], strict=True):
        found = [] if stop.is_set() else representatives(theory, search(theory, theta.copy()))
        for room, state in enumerate(found[:MOST_STATES]):
            own[room] = state.x
    return {"places": inputs["places"], "x": x}


def relax_places(theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    """The x and readings that some starts `x`, (point, …, size), lead to. NaN is no start."""
    x = np.array(inputs["x"], float, order="C")
    starts = x.reshape(-1, x.shape[-1])
    thetas = np.repeat(inputs["thetas"], len(starts) // len(x), axis=0)
    readings, given = np.full((len(starts), theory.n_readings), np.inf), ~np.isnan(starts[:, 0])
    starts[~given] = 0
    theory.relaxer(given, thetas, starts, readings)()
    return {"places": inputs["places"], "x": x, "readings": readings.reshape(*x.shape[:-1], -1)}


def finish_places(finish: Finish, theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    """`finish` some points from their candidates `x`, which come in order of f."""
    found = relax_places(theory, inputs, stop)
    return finish(theory, Batch(thetas=np.array(inputs["thetas"]), **found))


def sweep_rows(finish: Finish, theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    """Carry the `seeds` along some rows, and `finish` every point but the `shared` ones.

    See `seeded_rows` and `fill_rows` for the other inputs.
    """
    # Arrays that have come over a network may be read-only, for which kernels would compile anew.
    thetas, values, bounds = (
        np.require(inputs[name], requirements=("C", "A", "W"))
        for name in ("thetas", "values", "bounds")
    )
    rows = seeded_rows(theory, thetas, values, bounds, inputs["seeded"], inputs["seeds"])
    fill_rows(theory, rows, inputs["fine"], stop)
    if stop.is_set():
        return {}
    batch = Batch(inputs["places"], thetas, rows.x, rows.readings)
    if len(shared := inputs["shared"]):
        kept = np.delete(np.arange(len(thetas)), shared)
        # The copies are in Fortran's order, since `finish` reads them a column at a time.
        batch = Batch._make(part.T.take(kept, axis=-1).T for part in batch)
    return finish(theory, batch)
