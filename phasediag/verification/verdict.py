"""From the samples of one machine to a verdict."""

import math
from collections.abc import Container, Mapping

import numpy as np

from phasediag.api.state import State
from phasediag.arrays import Array
from phasediag.model.breaking import theory_name
from phasediag.model.machine import Machine
from phasediag.simulation.experiment import Measurement
from phasediag.simulation.retrieval import n_retrieved
from phasediag.simulation.starts import Starts
from phasediag.verification import invariants, responses
from phasediag.verification.equilibration import equilibration_doubt
from phasediag.verification.extrapolation import (
    GLASS_POWER,
    THRESHOLD_POWER,
    Observable,
    extrapolate,
)
from phasediag.verification.findings import SizeSummary, Verdict
from phasediag.verification.plan import MAX_SAMPLES, Plan
from phasediag.verification.results import Verification
from phasediag.verification.surroundings import Surroundings

LARGEST_ERROR = 0.05
"""This and the next are relative to an observable's scale."""

LARGEST_TOLERANCE = 0.25
"""With very few samples the error is itself so uncertain that anything would pass."""

RESPONSE_RARITY = 10
"""The responses together raise a false alarm this many times more rarely than the invariants.

They have a share of their own, so that they widen no other observable's tolerance.
"""


def judge(
    machine: Machine,
    equilibrium: State,
    theory: State,
    surroundings: Surroundings,
    plan: Plan,
    samples: Measurement,
    order: Array,
    points: int = 1,
) -> Verification:
    """Compare `theory` with the samples of a machine, as one of several `points`.

    The machine's own `equilibrium` says how finite sizes approach the limit. `order` holds the m
    and m̄ that guided the chains.
    """
    rsb = equilibrium.rsb
    paramagnet = equilibrium.phase == "P"
    fluctuating = responses.of_theory(machine, theory) if paramagnet else {}
    means = invariants.of_theory(machine, theory)
    measured = invariants.of_samples(machine, samples) | responses.of_samples(machine, samples)
    degenerate = bool(theory.m.any()) and (
        surroundings.modes_mix or machine.periodic or plan.tempering
    )
    powers = _powers(equilibrium)
    scales = invariants.scales(machine, samples) | responses.scales(machine, samples)
    observables = {
        name: extrapolate(
            float(x),
            plan.sizes,
            measured[name],
            points * (len(means) if name in means else RESPONSE_RARITY * len(fluctuating)),
            degenerate,
            powers.get(name, 1.0),
            scales[name],
        )
        for name, x in (means | fluctuating).items()
    }
    verdict, reason = _weigh(observables, plan, fluctuating)
    doubts = [surroundings.doubt, equilibration_doubt(machine, plan, samples, order)]
    if any(doubts):
        verdict, reason = "inconclusive", " ".join(filter(None, doubts))
    elif verdict == "disagree" and theory.approximate:
        reason += f" The {theory_name(theory.rsb)} solution is only approximate here."
    elif verdict == "agree" and Starts.of(machine, order, plan.tempering) is Starts.CUED:
        reason += (
            " The chains began near the patterns, so this holds even if the state is metastable."
        )
    samples = samples._replace(
        layer_q_density=invariants.mirrored(machine, samples.layer_q_density)
    )
    per_size = [
        SizeSummary.of(size, Measurement._make(fields), paramagnet)
        for size, *fields in zip(plan.sizes, *samples, strict=True)  # type: ignore[call-overload]
    ]
    density = invariants.theory_q_density(machine, theory)
    return Verification(
        verdict, reason, machine, plan, theory.phase, observables, per_size, density, rsb=rsb
    )


def _powers(equilibrium: State) -> dict[str, float]:
    """The power of 1/N in each observable's fit.

    The square of an overlap that vanishes is a variance, which falls as 1/N even in a glass.
    """
    machine, power = equilibrium.machine, 1.0
    if equilibrium.rsb and not equilibrium.replica_symmetric:
        power = GLASS_POWER
    if n_retrieved(machine, np.array([equilibrium.m, equilibrium.m_bar])) and machine.layer_bias[1]:
        power = THRESHOLD_POWER
    limits = invariants.of_theory(machine, equilibrium)
    return {name: power if limit else 1.0 for name, limit in limits.items()}


def _weigh(
    observables: Mapping[str, Observable], plan: Plan, optional: Container[str] = ()
) -> tuple[Verdict, str]:
    """A precise observable that misses the theory decides, however vague the others are.

    A variance is far noisier than a mean, so an `optional` observable need not be precise: it
    refutes the theory if it misses, and otherwise leaves the verdict to the others.
    """
    misses = {
        name: x
        for name, x in observables.items()
        if not x.agrees and (name in optional or _vagueness(x) <= 1)
    }
    if misses:
        name, x = max(misses.items(), key=lambda item: abs(item[1].deviation))
        return "disagree", (
            f"{len(misses)} of the {len(observables)} observables miss the theory. The worst is "
            f"{name}: {x.text(x.extrapolated)} ± {x.text(x.error)} against {x.text(x.theory)}, "
            f"which is {abs(x.deviation):.1f} standard errors."
        )
    needed = {name: x for name, x in observables.items() if name not in optional}
    name, x = max(needed.items(), key=lambda item: _vagueness(item[1]))
    if _vagueness(x) > 1:
        largest = LARGEST_ERROR * x.scale
        enough = max(2 * plan.samples, 8, math.ceil(2 * plan.samples * (x.error / largest) ** 2))
        cause = (
            f"The error of {name} is {x.error:.3g}, above {largest:.2g}"
            if x.error > largest
            else f"With so few samples, {name} could be off by {x.tolerance:.2g} unnoticed"
        )
        more = f"--samples {enough}, or " if enough * len(plan.sizes) <= MAX_SAMPLES else ""
        return "inconclusive", f"{cause}. Try {more}larger sizes further apart."
    name, x = max(observables.items(), key=lambda item: abs(item[1].deviation))
    return "agree", (
        f"All {len(observables)} observables match the theory. The furthest is {name}, by "
        f"{abs(x.deviation):.1f} standard errors, where {x.tolerance / x.error:.1f} are allowed."
    )


def _vagueness(observable: Observable) -> float:
    worst = max(observable.error / LARGEST_ERROR, observable.tolerance / LARGEST_TOLERANCE)
    return worst / observable.scale
