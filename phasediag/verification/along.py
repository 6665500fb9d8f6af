"""Verification along an axis, and the lines that it crosses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.continuation.boundary import boundary
from phasediag.errors import InputError
from phasediag.files import PathLike
from phasediag.model.axes import axis_names, moved
from phasediag.model.machine import Machine, require_machine
from phasediag.model.numbers import LARGEST, is_sequence, numbers
from phasediag.resources import Progress
from phasediag.saddle.solve import solve
from phasediag.saddle.state import State
from phasediag.simulation.experiment import Measurement
from phasediag.verification import invariants
from phasediag.verification.campaign import Campaign
from phasediag.verification.crossing import (
    Curves,
    binder_curves,
    find_crossing,
    susceptibility_curves,
)
from phasediag.verification.defaults import SAMPLES, SIZES, SWEEPS
from phasediag.verification.equilibration import too_slow
from phasediag.verification.plan import Plan
from phasediag.verification.results import Crossing, Verdict, Verification, VerificationAlong
from phasediag.verification.surroundings import survey
from phasediag.verification.verdict import judge

MAX_POINTS = 500
_CURVE_POINTS = 120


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
    [axis] = axis_names(require_machine(machine), [axis])
    grid = _checked_grid(axis, values)
    machines = [moved(machine, **{axis: value}) for value in grid]
    campaign = Campaign(machines, plan, folder, executor, workers)

    states = [solve(point) for point in machines]
    surroundings = [survey(state, plan.sizes[0]) for state in states]
    lines = boundary(machine, (axis, grid[0], grid[-1]), workers=workers)
    places = [line.value for line in lines]
    steps = np.linspace(0, len(grid) - 1, _CURVE_POINTS)
    fine = np.union1d(np.interp(steps, np.arange(len(grid)), grid), [*grid, *places])
    theory = [solve(moved(machine, **{axis: value})) for value in fine]
    curves = [invariants.of_theory(state.machine, state) for state in theory]

    measured = campaign.run([np.array([state.m, state.m_bar]) for state in states], progress)
    points = [
        judge(state.machine, state, around, plan, own, len(grid))
        for state, around, own in zip(states, surroundings, measured, strict=True)
    ]
    continuous = [(line.kind, line.value) for line in lines if line.order == 2]
    return VerificationAlong(
        *_overall(axis, grid, points),
        machine,
        plan,
        axis=axis,
        values=grid,
        points=points,
        crossings=list(_crossings(continuous, grid, states, measured, plan)),
        curve_values=fine,
        curves={name: np.array([curve[name] for curve in curves]) for name in curves[0]},
    )


def _checked_grid(axis: str, values: Sequence[float] | Array) -> Array:
    count = len(values) if is_sequence(values) else 1
    if not 2 <= count <= MAX_POINTS or len(set(numbers(axis, values, -LARGEST))) < count:
        raise InputError(
            f"the axis {axis} has {count:,} value(s). Give from 2 to {MAX_POINTS}, all different."
        )
    return np.sort(np.array(values, dtype=float))


def _overall(axis: str, grid: Array, points: Sequence[Verification]) -> tuple[Verdict, str]:
    counts = Counter(point.verdict for point in points)
    tally = (
        f"Of {len(points)} points, {counts['agree']} agree, {counts['disagree']} disagree and "
        f"{counts['inconclusive']} are inconclusive."
    )
    if counts["agree"] and not counts["disagree"]:
        return "agree", tally
    verdict: Verdict = "disagree" if counts["disagree"] else "inconclusive"
    first = [point.verdict for point in points].index(verdict)
    return verdict, f"{tally} At {axis} = {grid[first]:.4g}: {points[first].reason}"


def _crossings(
    lines: Sequence[tuple[str, float]],
    grid: Array,
    states: Sequence[State],
    measured: Sequence[Measurement],
    plan: Plan,
) -> Iterator[Crossing]:
    """The crossings at each line (kind, place), sought among all points that keep its two sides."""
    for kind, place in lines:
        after = int(np.clip(np.searchsorted(grid, place), 1, len(grid) - 1))
        ordered, families = _scaling_curves(kind, after, states, measured, plan)
        if kind == "AT" or ordered[after] == ordered[after - 1]:
            continue  # No order parameter vanishes on one side only, as with a bias at P/SG.
        stretch = np.cumsum(np.diff(ordered, prepend=ordered[0]))
        span = np.flatnonzero(np.isin(stretch, stretch[[after - 1, after]]))
        for curves in families:
            value, error = find_crossing(
                grid, plan.sizes, curves, span[:: 1 if ordered[after] else -1]
            )
            nearest = np.argsort(np.abs(grid - (place if value is None else value)))[:2]
            yield Crossing(
                kind=kind,
                quantity=curves.quantity,
                theory=place,
                value=value,
                error=error,
                equilibrated=not any(too_slow(plan, measured[point]) for point in nearest),
                curves=curves.resampled[0],
                curve_errors=curves.resampled.std(axis=0),
            )


def _scaling_curves(
    kind: str, after: int, states: Sequence[State], measured: Sequence[Measurement], plan: Plan
) -> tuple[Mask, list[Curves]]:
    """At which points the order of a line just before point `after` is on, and what measures it."""
    if kind == "P/SG":
        moments = np.array([samples.q_moments for samples in measured])
        susceptibility = np.array([samples.susceptibility for samples in measured])
        return np.array([state.q.any() for state in states]), [
            binder_curves("binder_q", moments, plan.seed),
            susceptibility_curves(susceptibility, plan.sizes, plan.seed),
        ]
    m = np.abs([state.m for state in states])
    onset = np.abs(m[after] - m[after - 1]) * (m[after] * m[after - 1] == 0)
    bond, mode = np.unravel_index(onset.argmax(), onset.shape)
    moments = np.array([samples.m_moments[..., bond, mode] for samples in measured])
    return m[:, bond, mode] > 0, [binder_curves("binder_m", moments, plan.seed)]
