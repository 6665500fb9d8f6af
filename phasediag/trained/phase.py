"""The phase of a checkpoint's ensemble, and how firm it is."""

import math
import warnings
from dataclasses import replace

from phasediag.api.choice import Choice
from phasediag.api.solve import solve
from phasediag.errors import AccuracyWarning, ConvergenceError
from phasediag.model.keywords import AUTO
from phasediag.model.machine import Machine
from phasediag.model.phases import UNBOUNDED
from phasediag.runtime.resources import Progress
from phasediag.theory.layered.parameters import pack
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.ensemble import leading_modes
from phasediag.trained.law import sparse_law
from phasediag.trained.misfits import CALIBRATED
from phasediag.trained.placement import energy_power, nearest_line, noise_unit
from phasediag.trained.spectrum import weakest_visible


def with_phase(checkpoint: Checkpoint) -> Checkpoint:
    """The checkpoint with the equilibrium of its ensemble, or failing that of its leading modes."""
    solved, leading = _solved(checkpoint, checkpoint.ensemble), leading_modes(checkpoint.ensemble)
    if solved.phase is None and leading.n_modes < checkpoint.ensemble.n_modes:
        return _solved(solved, leading)
    return solved


def in_detail(checkpoint: Checkpoint, law_was_given: bool, progress: Progress | None) -> Checkpoint:
    """The checkpoint with its nearest line, and any doubts about its phase."""
    ensemble, leading_phase = checkpoint.ensemble, checkpoint.phase
    if (leading := leading_modes(ensemble)).n_modes < checkpoint.modes_solved:
        leading_phase = _solved(checkpoint, leading).phase
    try:
        checkpoint = replace(checkpoint, nearest_line=nearest_line(ensemble, progress))
    except ConvergenceError as error:
        checkpoint = _failed(checkpoint, "the nearest line", error)
    doubts = [
        _too_near(checkpoint),
        _hidden_mode(checkpoint),
        _too_small(checkpoint),
        _retrieval(checkpoint),
        None if law_was_given else _rival_law(checkpoint),
    ]
    if leading_phase not in (None, checkpoint.phase):
        doubts.append(f"The leading modes alone, as on the diagram, give {leading_phase}.")
    return replace(checkpoint, caveats=(*checkpoint.caveats, *filter(None, doubts)))


def _solved(checkpoint: Checkpoint, machine: Machine) -> Checkpoint:
    if _is_unbounded(machine):
        return replace(
            checkpoint,
            phase=UNBOUNDED,
            replica_symmetric=None,
            modes_solved=machine.n_modes,
            condensed_modes=None,
        )
    try:
        state = solve(machine.replace(retrieved=AUTO) if machine.retrieved else machine)
    except ConvergenceError as error:
        return _failed(checkpoint, f"the equilibrium of {machine.n_modes} mode(s)", error)
    return replace(
        checkpoint,
        phase=state.phase,
        replica_symmetric=bool(state.replica_symmetric),
        modes_solved=machine.n_modes,
        condensed_modes=tuple(map(int, state.condensed_modes)),
    )


def _is_unbounded(machine: Machine) -> bool:
    if not machine.can_diverge:
        return False
    return Choice(machine, "auto", None, 0).theory.divergence(pack(machine)) >= 0


def _failed(checkpoint: Checkpoint, what: str, error: ConvergenceError) -> Checkpoint:
    step = "" if checkpoint.step is None else f" at step {checkpoint.step}"
    warnings.warn(f"{what} was not found{step}: {error}", AccuracyWarning, stacklevel=2)
    return replace(checkpoint, caveats=(*checkpoint.caveats, f"The solver did not find {what}."))


def _too_near(checkpoint: Checkpoint) -> str | None:
    """From draw to draw, w varies by about σ/√N through the noise; lines shift by 1/N.

    On the plane of T/σ², they move with the root of that.
    """
    ensemble, line, (w, temperature) = (
        checkpoint.ensemble,
        checkpoint.nearest_line,
        checkpoint.position,
    )
    units, power = round(ensemble.layer_widths.min()), energy_power(ensemble)
    sigma = 1.0 if power else noise_unit(ensemble)
    size = math.hypot(w, temperature ** (1 / max(power, 1)))
    if line and line.distance < 2 * sigma / math.sqrt(units) + 2 * size / units:
        return f"With {units} unit(s) in a layer, that is too near the line to tell the side."
    return None


def _hidden_mode(checkpoint: Checkpoint) -> str | None:
    """Where no mode is seen, one that is just too weak to leave a finite bulk may yet condense."""
    ensemble = checkpoint.ensemble
    if checkpoint.phase is None or ensemble.bond_w.any() or not ensemble.bond_sigma.all():
        return None
    w = [weakest_visible(bond) for bond in checkpoint.bonds]
    phase = _solved(checkpoint, ensemble.replace(w=[[x] for x in w] if len(w) > 1 else w)).phase
    if phase == checkpoint.phase:
        return None
    sizes = ", ".join(f"{x:.3g}" for x in w)
    return f"A mode of up to w = {sizes} could hide in the noise, and would give {phase}."


def _too_small(checkpoint: Checkpoint) -> str | None:
    count = min(math.prod(bond.shape) for bond in checkpoint.bonds)
    if checkpoint.fits and 0 < count < CALIBRATED:
        return (
            f"With {count:,} weights in a bond, the test of the fit may miss local or heavy ones."
        )
    return None


def _retrieval(checkpoint: Checkpoint) -> str | None:
    if not checkpoint.ensemble.retrieved:
        return None
    return (
        f"The noise follows the law {checkpoint.ensemble.law}, so its columns may be retrieved, "
        "and count as modes."
    )


def _rival_law(checkpoint: Checkpoint) -> str | None:
    """Where modes are weak or mixed, a named law looks like the sparse one of its kurtosis."""
    law = checkpoint.ensemble.loading_law
    if law.atoms or checkpoint.ensemble.n_modes == 1 or checkpoint.phase not in ("F", "CM"):
        return None
    if checkpoint.ensemble.retrieved:  # The noise has then shown the law.
        return None
    rival = sparse_law(law.kurtosis)
    phase = _solved(checkpoint, leading_modes(checkpoint.ensemble).replace(law=rival)).phase
    if phase == checkpoint.phase:
        return None
    return f"The law {rival} has the same kurtosis, and gives {phase}. Choose one with --law."
