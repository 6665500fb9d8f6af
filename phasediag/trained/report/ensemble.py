"""The phase of the matching ensemble, and how far to trust it, in words."""

import re
from collections.abc import Iterator

from phasediag.model.phases import PHASE_NAMES, UNBOUNDED
from phasediag.runtime.report import Section
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.ensemble import leading_modes
from phasediag.trained.placement import divisors
from phasediag.trained.report.words import Detail, clipped, counted, numbers

_NAMES = PHASE_NAMES | {UNBOUNDED: "no equilibrium"}


def ensemble(checkpoint: Checkpoint, detail: Detail) -> Section:
    """The phase, the place on the diagram, and every doubt."""
    name = f"{checkpoint.phase} ({_NAMES[checkpoint.phase]})" if checkpoint.phase else "not found"
    lead = "Phase" if checkpoint.fits else "Only as a guide, the phase"
    caveats, misfits = checkpoint.caveats[: detail.notes], checkpoint.misfits[: detail.notes]
    blocks = ["; ".join(_place(checkpoint, detail)), *caveats]
    if more := len(checkpoint.caveats) - len(caveats):
        blocks[-1] += f" --verbose has {counted(more, 'more doubt')} about the phase."
    if count := len(checkpoint.misfits):
        among = f", in {count} ways, among them" * (len(misfits) < count)
        blocks.append(f"The ensemble fits this machine badly{among}:")
        blocks += [f"- {m if detail.verbose else clipped(_gist(m), 96)}" for m in misfits]
    return Section(f"{lead} of the matching ensemble: {name}", blocks)


def _place(checkpoint: Checkpoint, detail: Detail) -> Iterator[str]:
    machine, (w, temperature) = checkpoint.ensemble, checkpoint.position
    w_unit, temperature_unit = divisors(machine)
    yield f"at w{w_unit} = {w:.3g}, T{temperature_unit} = {temperature:.3g}"
    if line := checkpoint.nearest_line:
        modes = leading_modes(machine).n_modes
        leading = detail.verbose and modes < machine.n_modes
        drawn = f" on the diagram of the {modes} leading modes" * leading
        name = "end of equilibrium" if line.kind == UNBOUNDED else f"{line.kind} line"
        yield f"{line.distance:.3g} from the {name}{drawn}"
    if machine.bond_w.any():
        kurtosis = f" (the leading modes' kurtosis is {checkpoint.kurtosis:.2f})" * detail.verbose
        yield f"law {machine.law}{kurtosis}"
        if checkpoint.condensed_modes is not None:
            solved = f" of the {checkpoint.modes_solved} solved for" * detail.verbose
            yield f"condensed modes: {numbers(checkpoint.condensed_modes, 'd')}{solved}"
    if checkpoint.replica_symmetric is False:
        yield "replica symmetry is broken"


def _gist(misfit: str) -> str:
    """The first sentence, or only its first clause if it would take two lines."""
    sentence = re.split(r"(?<=\.) ", misfit)[0]
    return sentence if len(sentence) <= 96 else re.split(r": |, but |, and ", sentence)[0] + "."
