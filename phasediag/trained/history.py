"""What changes over a training: a row per checkpoint, and the steps at which things happen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.spectrum import LEADING, Bond

STEEP = 2
"""The least factor that counts as a rise or a fall of a susceptibility. Its error is 8% at most."""


def history_columns(checkpoints: Sequence[Checkpoint]) -> dict[str, Any]:
    """The table of `-o history.csv`, by column. Counts and flags stay such, even beside gaps."""
    import pandas

    rows = list(map(_row, checkpoints))
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {
        name: np.array(x, float) if all(isinstance(v, float | None) for v in x) else pandas.array(x)
        for name, x in columns.items()
    }


def _row(checkpoint: Checkpoint) -> dict[str, Any]:
    measured, search = checkpoint.measured, checkpoint.search
    # A spreadsheet would run a name that begins like a formula. This is the same file.
    source = "./" * checkpoint.source.startswith(tuple("=+-@\t\r")) + checkpoint.source
    row = {
        "checkpoint": source if checkpoint.step is None else checkpoint.name,
        "step": checkpoint.step,
        "source": source,
        "phase": checkpoint.phase,
        "fits": checkpoint.fits,
        "w_on_diagram": checkpoint.position[0],
        "temperature_on_diagram": checkpoint.position[1],
        "n_states": checkpoint.n_states,
        "states_left": sum(state.left for state in checkpoint.states) if measured else None,
        "starts_unconverged": search and search.unconverged,
        "equilibrated": measured and measured.equilibrated,
        "mirrored": measured and measured.mirrored,
        "relaxation_time": measured and measured.relaxation_time,
    }
    for index, bond in enumerate(checkpoint.bonds):
        condensed = checkpoint.condensed_modes
        own: dict[str, Any] = {
            "sigma": bond.sigma,
            "modes": len(bond.w),
            "condensed_modes": condensed[index] if condensed else None,
        }
        by_mode = {
            "w": bond.w,
            "over_edge": over_edge(bond),
            "mode_susceptibility": measured.mode_susceptibility[index] if measured else (),
        }
        for name, values in by_mode.items():
            own |= {
                f"{name}{k + 1}": values[k] if k < len(values) else None for k in range(LEADING)
            }
        suffix = f"_bond{index + 1}" * (len(checkpoint.bonds) > 1)
        row |= {name + suffix: value for name, value in own.items()}
    return row


def over_edge(bond: Bond) -> Array:
    """The leading singular values over the noise's edge, with its margin. Modes are above 1."""
    return bond.singular_values[:LEADING] / bond.threshold if bond.sigma else np.empty(0)


def susceptibility_peaks(checkpoints: Sequence[Checkpoint]) -> dict[int, Checkpoint]:
    """For each mode of the first bond whose susceptibility has a peak, the checkpoint there.

    A lower bound can show neither a top nor a fall, so a peak needs a measured value on each side,
    next to it, and must stand well above some earlier and some later one.
    """
    peaks = {}
    for mode in range(LEADING):
        chi = np.array([_susceptibility(checkpoint, mode) for checkpoint in checkpoints])
        top = int(np.nan_to_num(chi).argmax())
        sides = (chi[:top][::-1], chi[top + 1 :])
        if all(x.size and np.isfinite(x[0]) and chi[top] > STEEP * np.nanmin(x) for x in sides):
            peaks[mode] = checkpoints[top]
    return peaks


def susceptibility_rises(checkpoints: Sequence[Checkpoint]) -> dict[int, Checkpoint]:
    """For each mode of the first bond, the checkpoint at which its susceptibility jumps the most.

    While chains still hop between the new states, it stays high, and shows a step and no peak.
    """
    rises = {}
    for mode in range(LEADING):
        chi = np.array([_susceptibility(checkpoint, mode) for checkpoint in checkpoints])
        factors = np.nan_to_num(chi[1:] / np.where(chi[:-1] > 0, chi[:-1], np.nan))
        if factors.max(initial=0) > STEEP:
            rises[mode] = checkpoints[factors.argmax() + 1]
    return rises


def _susceptibility(checkpoint: Checkpoint, mode: int) -> float:
    measured = checkpoint.measured
    if measured and measured.equilibrated and mode < len(measured.mode_susceptibility[0]):
        return float(measured.mode_susceptibility[0][mode])
    return np.nan
