"""Verification along an axis, and the lines that it crosses."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from itertools import pairwise

import numpy as np

from phasediag.api.accuracy import warn
from phasediag.api.boundary import Transition, boundary
from phasediag.api.solve import solve, with_count
from phasediag.api.state import State
from phasediag.arrays import Array, Mask
from phasediag.errors import ConvergenceError, InputError
from phasediag.model.axes import axis_names, moved
from phasediag.model.breaking import Rsb, checked_rsb
from phasediag.model.machine import Machine, require_machine
from phasediag.runtime.files import PathLike
from phasediag.runtime.numbers import LARGEST, is_sequence, numbers
from phasediag.runtime.resources import Progress
from phasediag.simulation.experiment import Measurement
from phasediag.verification import invariants, responses
from phasediag.verification.campaign import Campaign
from phasediag.verification.crossing import (
    Curves,
    binder_curves,
    find_crossing,
    susceptibility_curves,
)
from phasediag.verification.defaults import SAMPLES, SIZES, SWEEPS
from phasediag.verification.equilibration import equilibration_doubt
from phasediag.verification.findings import Crossing, Verdict
from phasediag.verification.plan import Plan
from phasediag.verification.results import Verification, VerificationAlong
from phasediag.verification.starts import expected_order
from phasediag.verification.surroundings import survey
from phasediag.verification.verdict import judge

MAX_POINTS = 500
_CURVE_POINTS = 120
_ON_LINE = 1e-4
"""A value this near a line, in steps of the grid, is on neither side of it."""


def verify_along(
    machine: Machine,
    axis: str,
    values: Sequence[float] | Array,
    *,
    sizes: Sequence[int] = SIZES,
    samples: int = SAMPLES,
    seed: int = 0,
    sweeps: int = SWEEPS,
    tempering: bool = False,
    rsb: Rsb = 0,
    folder: PathLike | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> VerificationAlong:
    """`verify` at each of the `values` of an axis, and the Binder crossing at each continuous line.

    The options are those of `verify`. The false alarms are shared among all points. Every point
    uses the same seeds, so that the simulated curves are smooth and their errors are correlated.
    """
    plan = Plan(sizes, samples, seed, sweeps, tempering)
    rsb = checked_rsb(rsb)
    [axis] = axis_names(require_machine(machine), [axis])
    grid = _checked_grid(axis, values)
    machines = [with_count(moved(machine, **{axis: value}), rsb) for value in grid]
    machine = machine.replace(retrieved=max(each.n_columns for each in machines))
    machines = [moved(machine, **{axis: value}) for value in grid]
    campaign = Campaign(machines, plan, folder, executor, workers)

    states = []
    for value, point in zip(grid, machines, strict=True):
        try:
            states.append(solve(point, rsb=rsb))
        except InputError as error:
            raise InputError(f"at {axis} = {value:g}, {error}") from None
    surroundings = [survey(state, plan.sizes[0], plan.tempering) for state in states]
    lines = _lines(machine, axis, grid, rsb, workers)
    fine = _finer(grid, [line.value for line in lines])
    theory = _theory(machine, axis, fine, rsb) | dict(zip(grid, states, strict=True))
    solved = {
        value: invariants.of_theory(state.machine, state)
        | responses.of_theory(state.machine, state)
        for value, state in theory.items()
    }

    orders = [expected_order(state, state) for state in states]
    measured = campaign.run(orders, progress)
    points = [
        judge(state.machine, state, state, around, plan, own, order, len(grid))
        for state, around, own, order in zip(states, surroundings, measured, orders, strict=True)
    ]
    settled = [
        not equilibration_doubt(point, plan, own, order)
        for point, own, order in zip(machines, measured, orders, strict=True)
    ]
    continuous = [line for line in lines if line.order == 2 and "/" in line.kind]
    return VerificationAlong(
        *_overall(axis, grid, points, settled.count(False)),
        machine,
        plan,
        rsb=rsb,
        axis=axis,
        values=grid,
        points=points,
        crossings=[
            crossing
            for line in continuous
            for crossing in _crossings(line, grid, theory, measured, settled, plan)
        ],
        curve_values=fine,
        curves={
            name: np.array([solved.get(x, {}).get(name, np.nan) for x in fine])
            for name in dict.fromkeys(name for value in grid for name in solved[value])
        },
        curve_broken=np.array([x in theory and not theory[x].replica_symmetric for x in fine]),
    )


def _checked_grid(axis: str, values: Sequence[float] | Array) -> Array:
    count = len(values) if is_sequence(values) else 1
    if not 2 <= count <= MAX_POINTS or len(set(numbers(axis, values, -LARGEST))) < count:
        raise InputError(
            f"the axis {axis} has {count:,} value(s). Give from 2 to {MAX_POINTS}, all different."
        )
    return np.sort(np.array(values, dtype=float))


def _lines(
    machine: Machine, axis: str, grid: Array, rsb: Rsb, workers: int | None
) -> list[Transition]:
    try:
        return boundary(machine, (axis, grid[0], grid[-1]), rsb=rsb, workers=workers)
    except ConvergenceError as error:
        warn(f"no crossing is sought, since the theory's lines were not found: {error}")
        return []


def _finer(grid: Array, places: Sequence[float]) -> Array:
    """Values for the theory's curves: more of the grid, each line, and one between two lines."""
    steps = np.linspace(0, len(grid) - 1, _CURVE_POINTS)
    middles = [(a + b) / 2 for a, b in pairwise(places)]
    return np.union1d(np.interp(steps, np.arange(len(grid)), grid), [*grid, *places, *middles])


def _theory(machine: Machine, axis: str, values: Array, rsb: Rsb) -> dict[float, State]:
    """The equilibrium at each value where it is found."""
    theory = {}
    for value in values:
        with suppress(ConvergenceError):
            theory[value] = solve(moved(machine, **{axis: value}), rsb=rsb)
    if missing := len(values) - len(theory):
        warn(f"the theory's curves have gaps: no equilibrium was found at {missing} value(s).")
    return theory


def _overall(
    axis: str, grid: Array, points: Sequence[Verification], unsettled: int
) -> tuple[Verdict, str]:
    counts = Counter(point.verdict for point in points)
    tally = (
        f"Of {len(points)} points, {counts['agree']} agree, {counts['disagree']} disagree and "
        f"{counts['inconclusive']} are inconclusive."
    )
    if unsettled:
        tally += f" The chains did not equilibrate at {unsettled} of them."
    if counts["agree"] and not counts["disagree"]:
        return "agree", tally
    verdict: Verdict = "disagree" if counts["disagree"] else "inconclusive"
    first = [point.verdict for point in points].index(verdict)
    return verdict, f"{tally} At {axis} = {grid[first]:.4g}: {points[first].reason}"


def _crossings(
    line: Transition,
    grid: Array,
    theory: Mapping[float, State],
    measured: Sequence[Measurement],
    settled: Sequence[bool],
    plan: Plan,
) -> Iterator[Crossing]:
    """The crossings at one line, sought among all points that keep the order of its two sides.

    The sides are read from the theory next to the line, since a point of the grid may lie on the
    line itself, or beyond a second one.
    """
    values = np.array(sorted(theory))
    states = [theory[value] for value in values]
    margin = _ON_LINE * np.diff(grid).min()
    after, above = np.searchsorted(values, [line.value - margin, line.value + margin])
    below = after - 1
    if below < 0 or above == len(values):
        return
    ordered, families = _scaling_curves(line.kind, (below, above), states, measured, plan)
    if ordered[below] == ordered[above]:
        return  # No order parameter vanishes on one side only, as with a bias at P/SG.
    stretch = np.cumsum(np.diff(ordered, prepend=ordered[0]))
    span = np.flatnonzero(np.isin(stretch[np.searchsorted(values, grid)], stretch[[below, above]]))
    for curves in families:
        value, error = find_crossing(grid, plan.sizes, curves, span[:: 1 if ordered[above] else -1])
        nearest = np.argsort(np.abs(grid - (line.value if value is None else value)))[:2]
        yield Crossing(
            kind=line.kind,
            quantity=curves.quantity,
            theory=line.value,
            replica_symmetric=line.replica_symmetric,
            approximate=line.approximate,
            value=value,
            error=error,
            equilibrated=all(settled[point] for point in nearest),
            curves=curves.resampled[0],
            curve_errors=curves.resampled.std(axis=0),
        )


def _scaling_curves(
    kind: str,
    sides: tuple[int, int],
    states: Sequence[State],
    measured: Sequence[Measurement],
    plan: Plan,
) -> tuple[Mask, list[Curves]]:
    """In which `states` the order that differs between two of them is on, and what measures it."""
    if kind == "P/SG":
        moments = np.array([samples.q_moments for samples in measured])
        susceptibility = np.array([samples.susceptibility for samples in measured])
        return np.array([state.q.any() for state in states]), [
            binder_curves("binder_q", moments, plan.seed),
            susceptibility_curves(susceptibility, plan.sizes, plan.seed),
        ]
    m = np.abs([state.m for state in states])
    below, above = m[list(sides)]
    onset = np.abs(above - below) * (above * below == 0)
    bond, mode = np.unravel_index(onset.argmax(), onset.shape)
    moments = np.array([samples.m_moments[..., bond, mode] for samples in measured])
    return m[:, bond, mode] > 0, [binder_curves("binder_m", moments, plan.seed)]
