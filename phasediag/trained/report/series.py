"""The history of a training, in words."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from phasediag.runtime.report import Section, Table
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.history import susceptibility_peaks, susceptibility_rises
from phasediag.trained.report.words import Detail, counted, numbers, rounded, tail

_NAME = 20  # The columns for the name of a checkpoint that has no step.


def series(
    checkpoints: Sequence[Checkpoint], skipped: Sequence[Skipped], detail: Detail
) -> Section:
    """When things happened, and a row for as many checkpoints as there is room for."""
    shown = _chosen(checkpoints, detail.checkpoints)
    some = f", {len(shown)} of them shown" * (len(shown) < len(checkpoints))
    lost = f"; {len(skipped)} more skipped" * bool(skipped)
    rows = [_row(checkpoint, detail) for checkpoint in shown]
    header = [name for name in rows[0] if any(row[name] != "-" for row in rows)]
    blocks: list[str | Table] = [" ".join(_events(checkpoints, detail))]
    blocks.append(Table([[row[name] for name in header] for row in rows], header))
    for item in skipped if detail.verbose else ():
        name = item.source if item.step is None else f"step {item.step}"
        blocks.append(f"Skipped {name}: {item.reason}")
    return Section(f"History of {counted(len(checkpoints), 'checkpoint')}{some}{lost}", blocks)


def _events(checkpoints: Sequence[Checkpoint], detail: Detail) -> Iterator[str]:
    """Only changes that the series saw: what holds from its first checkpoint on has no date."""
    peaks = susceptibility_peaks(checkpoints)
    changes = sorted((susceptibility_rises(checkpoints) | peaks).items())[: detail.notes + 2]
    for verb in ("peaks", "jumps"):
        own = [(mode, at) for mode, at in changes if (mode in peaks) == (verb == "peaks")]
        if places := ", ".join(f"{_when(at)} (mode {mode + 1})" for mode, at in own):
            yield f"The susceptibility {verb} at {places}."
    events: dict[str, Callable[[Checkpoint], object]] = {
        "A mode first leaves the noise": lambda c: any(len(bond.w) for bond in c.bonds),
        "Mirror images part": lambda c: c.measured and c.measured.mirrored,
        "TAP first finds several states": lambda c: len(c.states) > 1,
        "Chains first fail to meet": lambda c: c.measured and not c.measured.equilibrated,
    }
    for words, holds in events.items():
        first = next(filter(holds, checkpoints), checkpoints[0])
        if first is not checkpoints[0]:
            yield f"{words} at {_when(first)}."


def _when(checkpoint: Checkpoint) -> str:
    return tail(checkpoint.source, _NAME) if checkpoint.step is None else f"step {checkpoint.step}"


def _chosen(checkpoints: Sequence[Checkpoint], count: int) -> list[Checkpoint]:
    """Both ends, then the first of each kind, then those that lie farthest from the rest."""
    if count >= len(checkpoints):
        return list(checkpoints)
    firsts: dict[object, int] = {}
    for index, checkpoint in enumerate(checkpoints):
        measured = checkpoint.measured
        firsts.setdefault((checkpoint.phase, measured and measured.equilibrated), index)
    chosen = list(dict.fromkeys([len(checkpoints) - 1, *firsts.values()]))[:count]
    while len(chosen) < count:
        gaps = abs(np.arange(len(checkpoints))[:, None] - chosen).min(axis=1)
        chosen.append(int(gaps.argmax()))
    return [checkpoints[index] for index in sorted(chosen)]


def _row(checkpoint: Checkpoint, detail: Detail) -> dict[str, str]:
    measured, condensed = checkpoint.measured, checkpoint.condensed_modes
    most = len(checkpoint.bonds) if detail.verbose else 2
    bound = "≥" if measured and not measured.equilibrated else ""
    image = " (one image)" if measured and measured.mirrored else ""
    found = f" of {len(checkpoint.states)}" * (checkpoint.n_states != len(checkpoint.states))
    chi = measured.mode_susceptibility[0] if measured else np.empty(0)
    row = {
        "step": checkpoint.name if detail.verbose else tail(checkpoint.name, _NAME),
        "σ": numbers([bond.sigma for bond in checkpoint.bonds], "#.3g", most),
        "modes": numbers([len(bond.w) for bond in checkpoint.bonds], "d", most),
        "states": f"{checkpoint.n_states}{found}" if checkpoint.search else "-",
        "relaxation": bound + rounded(measured.relaxation_time) + image if measured else "-",
        "χ, mode 1": bound + rounded(chi[0]) if len(chi) else "-",
        "ensemble": checkpoint.phase or "failed",
        "fits": "yes" if checkpoint.fits else "no",
        "condensed": numbers(condensed, "d", most) if condensed else "-",
    }
    if detail.verbose:
        search = checkpoint.search
        row |= {
            "on diagram": numbers(checkpoint.position, ".3g"),
            "unconverged": str(search.unconverged) if search and search.unconverged else "-",
        }
    return row
