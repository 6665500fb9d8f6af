"""Does a finite machine of this kind behave as the theory says?"""

from collections.abc import Sequence
from concurrent.futures import Executor

from phasediag.api.solve import solve, with_count
from phasediag.api.state import State
from phasediag.errors import InputError
from phasediag.model.breaking import Rsb, checked_rsb
from phasediag.model.machine import Machine, require_machine
from phasediag.runtime.files import PathLike
from phasediag.runtime.resources import Progress
from phasediag.verification.campaign import Campaign
from phasediag.verification.defaults import SAMPLES, SIZES, SWEEPS
from phasediag.verification.plan import Plan
from phasediag.verification.results import Verification
from phasediag.verification.starts import expected_order, is_cued
from phasediag.verification.surroundings import survey
from phasediag.verification.verdict import judge


def verify(
    machine: Machine,
    *,
    sizes: Sequence[int] = SIZES,
    samples: int = SAMPLES,
    seed: int = 0,
    sweeps: int = SWEEPS,
    tempering: bool = False,
    rsb: Rsb = 0,
    theory: State | None = None,
    folder: PathLike | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Simulate finite machines, extrapolate in N, and say whether they agree with the theory.

    A correct theory is rejected at most about once in a thousand runs. On one computer the result
    depends on the seed, and not on how the work is shared out.

    Args:
        machine: The ensemble, at a temperature above 0.
        sizes: Two or more numbers of visible units.
        samples: The number of machines drawn at each size.
        seed: Of all those machines and their chains.
        sweeps: The length of the burn-in and of the run. A slow run is doubled, up to four times.
        tempering: Use parallel tempering, for glassy and first-order regions. It costs far more.
        rsb: How far the theory may break replica symmetry: 0, a number of steps, or "full". With 0
            a glass gets no verdict. Otherwise it is extrapolated in N^(−2/3), and not in 1/N.
        theory: The state to test, by default `solve(machine, rsb=rsb)`. If `rsb` is 0, that of
            this state is taken. Without tempering, a state that retrieves columns may be
            metastable.
        folder: Keep finished samples here. The same call then resumes.
        executor: Run the samples on this, instead of on threads.
        workers: The number of those threads.
        progress: Called with the numbers of samples done and in all.
    """
    plan = Plan(sizes, samples, seed, sweeps, tempering)
    rsb = checked_rsb(rsb) or (theory.rsb if isinstance(theory, State) else 0)
    machine = with_count(require_machine(machine), rsb)
    campaign = Campaign([machine], plan, folder, executor, workers)
    equilibrium = solve(machine, rsb=rsb)
    if theory is None:
        theory = equilibrium
    elif not isinstance(theory, State) or _shape(theory) != _shape(equilibrium):
        raise InputError(
            "the theory does not fit the machine. Give a State with as many layers and modes."
        )
    if theory is not equilibrium and is_cued(theory, plan.tempering):
        equilibrium = solve(machine, start=theory, rsb=rsb)  # The chains stay on this branch.
    surroundings = survey(equilibrium, plan.sizes[0], plan.tempering)
    order = expected_order(equilibrium, theory)
    [measured] = campaign.run([order], progress)
    return judge(machine, equilibrium, theory, surroundings, plan, measured, order)


def _shape(state: State) -> tuple[int, ...]:
    return state.q.shape + state.m.shape
