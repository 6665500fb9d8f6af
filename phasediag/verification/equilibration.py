"""Whether the chains reached equilibrium."""

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.simulation.experiment import LONGEST, TIMES_PER_RUN, Measurement
from phasediag.simulation.retrieval import n_retrieved
from phasediag.simulation.starts import Starts
from phasediag.verification import invariants
from phasediag.verification.plan import Plan

UNSETTLED = 0.25
"""The fraction of one size's machines that may be too slow. They still count in means."""

SPREADS = 2.0
"""By how many machine-to-machine standard deviations the two starts may differ."""

HELD = 0.75
"""A machine holds its patterns if the weakest has this share of the expected overlap, or more."""


def equilibration_doubt(
    machine: Machine, plan: Plan, samples: Measurement, order: Array
) -> str | None:
    """Why the chains cannot be trusted and what to change, or None if they can.

    `order` holds the m and m̄ that guided them, (side, bond, overlap).
    """
    starts = Starts.of(machine, order, plan.tempering)
    if np.any(samples.diverged):
        return _divergence(plan, samples)
    if starts is Starts.CUED and (lost := _patterns_lost(machine, plan, samples, order)):
        return lost
    cause = _starts_differ(machine, plan, samples, starts) or _too_slow(plan, samples)
    if cause is None:
        return None
    remedy = f"--sweeps {LONGEST * plan.sweeps // 2} or smaller sizes"
    if starts is Starts.CUED:
        remedy = f"larger sizes or --sweeps {LONGEST * plan.sweeps // 2}"
    elif not plan.tempering:
        remedy = f"--tempering, {remedy}"
    return f"The chains did not equilibrate: {cause}. Try {remedy}."


def _divergence(plan: Plan, samples: Measurement) -> str:
    counts = np.count_nonzero(samples.diverged, axis=1)
    at = np.flatnonzero(counts)[-1]
    return (
        f"Of the {plan.samples} machines with {plan.sizes[at]:,} visible units, {counts[at]} "
        "diverged: their units grow without bound, so they have no averages. Take larger sizes, "
        "or weaker couplings."
    )


def _patterns_lost(machine: Machine, plan: Plan, samples: Measurement, order: Array) -> str | None:
    """A small machine can lose a pattern by chance, and no power of 1/N describes how often.

    If every machine loses one, then it is the theory that is in doubt.
    """
    weakest = machine.n_modes + n_retrieved(machine, order) - 1
    lost = np.abs(samples.m[:, :, 0, 0, weakest]) < HELD * abs(order[0, 0, weakest])
    if lost.all() or not lost.any():
        return None
    at = np.flatnonzero(lost.any(axis=1))[-1]
    return (
        f"Of the {plan.samples} machines with {plan.sizes[at]:,} visible units, {lost[at].sum()} "
        f"did not hold the retrieved patterns. Take sizes from {2 * plan.sizes[at]:,} up."
    )


def _starts_differ(
    machine: Machine, plan: Plan, samples: Measurement, starts: Starts
) -> str | None:
    """Compare the starts on the scale of the spread across machines, not of the thermal error.

    Copies of one state that are equal at infinite size differ by that much in a finite machine.
    """
    n, scales = np.array(plan.sizes), invariants.scales(machine, samples)
    far = invariants.of_samples(machine, samples, start=1)
    for name, near in invariants.of_samples(machine, samples).items():
        spread = np.sqrt(np.mean(n * near.var(axis=1, ddof=1)) / n)
        means = np.mean([near, far[name]], axis=2)
        excess = np.abs(means[0] - means[1]) / (SPREADS * spread + 2 * scales[name] / n)
        if excess.max() > 1:
            at = excess.argmax()
            first, second = starts.value
            return (
                f"with {n[at]:,} visible units, {name} is {means[0, at]:.4g} from {first} starts "
                f"and {means[1, at]:.4g} from {second} starts"
            )
    return None


def _too_slow(plan: Plan, samples: Measurement) -> str | None:
    """The size at which too many runs were short for their autocorrelation time, if any."""
    slow = np.count_nonzero(np.logical_not(samples.settled), axis=1)
    at = slow.argmax()
    if slow[at] <= UNSETTLED * plan.samples:
        return None
    return (
        f"in {slow[at]} of the {plan.samples} machines with {plan.sizes[at]:,} visible units, "
        f"runs of {LONGEST} × {plan.sweeps:,} sweeps were shorter than {TIMES_PER_RUN} "
        "autocorrelation times"
        + (", or too short for the chains to climb the ladder" if plan.tempering else "")
    )
