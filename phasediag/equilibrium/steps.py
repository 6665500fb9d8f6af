"""What the parts of a grid's work compute. Each function is a `Compute`."""

import json
from collections.abc import Callable, Iterable
from threading import Event
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.equilibrium.parts import Arrays
from phasediag.equilibrium.rows import fill_rows, seeded_rows
from phasediag.equilibrium.search import search
from phasediag.equilibrium.takeover import Node, take_over
from phasediag.equilibrium.ties import representatives
from phasediag.theory.protocol import Label, Order, Solution, Theory

MOST_STATES = 5
"""At each point, this many states of least free energy are carried on."""


class Batch(NamedTuple):
    """Some finished points. Candidates come in order of f, which is infinite for a missing one."""

    places: Indices  # (point, axis): the places in the grid
    thetas: Array  # (point, parameter)
    x: Array  # (point, candidate, size)
    readings: Array  # (point, candidate, n_readings)


Finish = Callable[[Theory, Batch], Arrays]
"""Makes of a batch what is kept of it."""


def search_nodes(theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    """The states at some `nodes` of a subgrid, (node, axis), which have these `thetas`."""
    states = [
        (node, state)
        for node, theta in zip(inputs["nodes"], inputs["thetas"], strict=True)
        if not stop.is_set()
        for state in representatives(theory, search(theory, theta.copy()))
    ]
    return {
        "nodes": _rows([node for node, _ in states], inputs["nodes"].shape[1]).astype(int),
        "x": _rows([state.x for _, state in states], theory.roots.size),
        "readings": _rows([state.readings for _, state in states], theory.n_readings),
        "labels": np.array([json.dumps(sorted(state.label)) for _, state in states], str),
    }


def _rows(rows: list[Array], length: int) -> Array:
    return np.reshape(rows, (len(rows), length))


def compare_nodes(compare: bool, theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    """From all that `search_nodes` found, the `known` states: (…, candidate, size), NaN-padded."""
    thetas = inputs["thetas"].copy()
    found: dict[Node, list[Solution]] = {node: [] for node in np.ndindex(thetas.shape[:-1])}
    columns = inputs["x"].copy(), inputs["readings"], map(_label, inputs["labels"])
    for node, x, readings, label in zip(map(tuple, inputs["nodes"]), *columns, strict=True):
        found[node].append(Solution(thetas[node], x, readings, label, frozenset(), 0.0))
    if compare:
        take_over(theory, found, thetas)
    rooms = min(max(1, *map(len, found.values())) + 1, MOST_STATES)
    known = np.full((*thetas.shape[:-1], rooms, theory.roots.size), np.nan)
    for node, solutions in found.items():
        for room, solution in enumerate(solutions[:rooms]):
            known[(*node, room)] = solution.x
    return {"known": known}


def _label(text: str) -> Label:
    orders: Iterable[list] = json.loads(text)
    return frozenset(Order(rank, name, tuple(which), *kind) for rank, name, which, *kind in orders)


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
        batch = Batch._make(part.take(kept, axis=0) for part in batch)
    return finish(theory, batch)
