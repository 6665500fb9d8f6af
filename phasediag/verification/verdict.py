"""From the samples of one machine to a verdict."""

import math
from collections.abc import Mapping

from phasediag.api.state import State
from phasediag.model.breaking import theory_name
from phasediag.model.machine import Machine
from phasediag.simulation.experiment import Measurement
from phasediag.verification import invariants
from phasediag.verification.equilibration import equilibration_doubt
from phasediag.verification.extrapolation import GLASS_POWER, Observable, extrapolate
from phasediag.verification.findings import SizeSummary, Verdict
from phasediag.verification.plan import Plan
from phasediag.verification.results import Verification
from phasediag.verification.surroundings import Surroundings

LARGEST_ERROR = 0.05

LARGEST_TOLERANCE = 0.25
"""With very few samples the error is itself so uncertain that anything would pass."""


def judge(
    machine: Machine,
    equilibrium: State,
    theory: State,
    surroundings: Surroundings,
    plan: Plan,
    samples: Measurement,
    ordered: bool,
    points: int = 1,
) -> Verification:
    """Compare `theory` with the samples of a machine, as one of several `points`.

    The machine's own `equilibrium` says how finite sizes approach the limit. `ordered` says whether
    the chains that were measured had an ordered start.
    """
    rsb = equilibrium.rsb
    expected = invariants.of_theory(machine, theory)
    measured = invariants.of_samples(machine, samples)
    degenerate = bool(theory.m.any()) and (
        surroundings.modes_mix or machine.periodic or plan.tempering
    )
    powers, comparisons = _powers(equilibrium), points * len(expected)
    observables = {
        name: extrapolate(
            float(x), plan.sizes, measured[name], comparisons, degenerate, powers[name]
        )
        for name, x in expected.items()
    }
    verdict, reason = _weigh(observables, plan)
    doubts = [surroundings.doubt, equilibration_doubt(machine, plan, samples, ordered)]
    if any(doubts):
        verdict, reason = "inconclusive", " ".join(filter(None, doubts))
    elif verdict == "disagree" and theory.approximate:
        reason += f" The {theory_name(theory.rsb)} solution is only approximate here."
    samples = samples._replace(
        layer_q_density=invariants.mirrored(machine, samples.layer_q_density)
    )
    per_size = [
        SizeSummary.of(size, Measurement._make(fields))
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
    glass = equilibrium.rsb and not equilibrium.replica_symmetric
    limits = invariants.of_theory(equilibrium.machine, equilibrium)
    return {name: GLASS_POWER if glass and limit else 1.0 for name, limit in limits.items()}


def _weigh(observables: Mapping[str, Observable], plan: Plan) -> tuple[Verdict, str]:
    """A precise observable that misses the theory decides, however vague the others are."""
    misses = {name: x for name, x in observables.items() if not x.agrees and _vagueness(x) <= 1}
    if misses:
        name, x = max(misses.items(), key=lambda item: abs(item[1].deviation))
        return "disagree", (
            f"{len(misses)} of the {len(observables)} observables miss the theory. The worst is "
            f"{name}: {x.extrapolated:.4f} ± {x.error:.4f} against {x.theory:.4f}, "
            f"which is {abs(x.deviation):.1f} standard errors."
        )
    name, x = max(observables.items(), key=lambda item: _vagueness(item[1]))
    if _vagueness(x) > 1:
        enough = max(
            2 * plan.samples, 8, math.ceil(2 * plan.samples * (x.error / LARGEST_ERROR) ** 2)
        )
        cause = (
            f"The error of {name} is {x.error:.3f}, above {LARGEST_ERROR}"
            if x.error > LARGEST_ERROR
            else f"With so few samples, {name} could be off by {x.tolerance:.2f} unnoticed"
        )
        return "inconclusive", f"{cause}. Try --samples {enough}, or larger sizes further apart."
    name, x = max(observables.items(), key=lambda item: abs(item[1].deviation))
    return "agree", (
        f"All {len(observables)} observables match the theory. The furthest is {name}, by "
        f"{abs(x.deviation):.1f} standard errors, where {x.tolerance / x.error:.1f} are allowed."
    )


def _vagueness(observable: Observable) -> float:
    return max(observable.error / LARGEST_ERROR, observable.tolerance / LARGEST_TOLERANCE)
