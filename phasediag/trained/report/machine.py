"""What the machine itself does, in words: its sampler and its TAP states."""

from collections.abc import Iterator

from phasediag.runtime.report import Section, Table
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.measure import Measured
from phasediag.trained.report.spectra import spectra_in_short
from phasediag.trained.report.words import Detail, counted, numbers, rounded
from phasediag.trained.tap import Search, TapState

_DURATIONS = ((3600, "hour"), (60, "minute"), (1, "second"))


def machine(checkpoint: Checkpoint, detail: Detail) -> Section:
    """A headline, then the measurements, the states and the spectra behind it."""
    blocks: list[str | Table] = []
    if not checkpoint.has_equilibrium:
        blocks.append("Its Gaussian or ReLU layers drive each other without bound.")
    if checkpoint.measured:
        blocks += _measured(checkpoint.measured, checkpoint.step, detail)
    if checkpoint.search:
        blocks += _states(checkpoint, checkpoint.search, detail)
    if not detail.verbose:
        blocks += spectra_in_short(checkpoint, detail)
    return Section(f"The machine itself: {_headline(checkpoint)}", blocks)


def _headline(checkpoint: Checkpoint) -> str:
    """Whether its sampler mixes, and how many states it has."""
    measured, count = checkpoint.measured, checkpoint.n_states
    if not checkpoint.has_equilibrium:
        return "it has no equilibrium"
    if not checkpoint.ensemble.temperature:
        return "not examined, since TAP and the sampler need T > 0"
    found = len(checkpoint.states)
    states = "TAP was skipped" if count is None else f"TAP finds {counted(found, 'state')}"
    if measured is None:
        return f"{states}; give --check to see whether its sampler mixes"
    if count is not None and count < found:
        states = f"it stays in {count or 'none'} of {counted(found, 'TAP state')}"
    if not measured.equilibrated:
        return f"its sampler does not mix in {measured.sweeps:,} sweeps; {states}"
    return f"its sampler mixes{' within a mirror image' * measured.mirrored}; {states}"


def _measured(measured: Measured, step: int | None, detail: Detail) -> Iterator[str]:
    time = rounded(measured.relaxation_time)
    if measured.equilibrated:
        turned = " once turned the same way up" * measured.mirrored
        yield f"Chains from different starts meet{turned}. Relaxation time: {time} sweeps."
    else:
        yield (
            f"Chains from different starts did not meet. Relaxation time: at least {time} sweeps. "
            + _advice(measured, step)
        )
    bonds = measured.mode_susceptibility
    for number, chi in enumerate(bonds if detail.verbose else bonds[:1], 1):
        name = "the leading modes" + f" of bond {number}" * (len(bonds) > 1)
        values = ", ".join(map(rounded, chi if detail.verbose else chi[:4]))
        if values:
            bound = "at least " * (not measured.equilibrated)
            yield f"Susceptibility along {name}: {bound}{values}."


def _advice(measured: Measured, step: int | None) -> str:
    """The rounds double in length, so together they take twice as long as the last."""
    if (sweeps := measured.sweeps_to_try) <= measured.sweeps:
        return "No longer run is allowed."
    seconds = 2 * sweeps * measured.seconds_per_sweep
    size, unit = next(u for u in _DURATIONS if seconds >= 2 * u[0] or u[0] == 1)
    alone = "" if step is None else f"--step {step} "
    duration = counted(max(round(float(f"{seconds / size:.1g}")), 1), unit)
    return f"Try {alone}--sweeps {sweeps}, which takes about {duration} here."


def _states(checkpoint: Checkpoint, search: Search, detail: Detail) -> Iterator[str | Table]:
    states = lasting_first(checkpoint)
    if shown := states[: detail.states]:
        rows = [{"state": str(number)} | _state_row(state, detail) for number, state in shown]
        yield Table([list(row.values()) for row in rows], list(rows[0]))
    starts = sum(search.starts.values())
    notes = {
        f"its starts were {_counts(search.starts)}": detail.verbose,
        f"{search.unconverged} of {starts} starts did not converge": search.unconverged,
        f"{search.spurious} of {starts} starts ended in spurious solutions": search.spurious,
    }
    if any(notes.values()):
        yield f"TAP: {'; '.join(note for note in notes if notes[note])}."
    if not states:
        yield "That none was found does not mean that there is none: TAP fails past the AT line."


def _state_row(state: TapState, detail: Detail) -> dict[str, str]:
    overlaps = [
        (m, f"m{mode}" + f"(bond {bond})" * (bond > 1))
        for bond, row in enumerate(state.m, 1)
        for mode, m in enumerate(row, 1)
    ]
    largest = sorted(overlaps, key=lambda overlap: -abs(overlap[0]))[:2]
    layers = len(state.q) if detail.verbose else 3
    row = {
        "F per unit": f"{state.free_energy:.5f}",
        "q by layer": numbers(state.q, ".3f", layers),
        "largest overlaps": " ".join(f"{name}={m:z.2f}" for m, name in largest) or "-",
        "status": status(state),
    }
    if detail.verbose:
        row |= {"AT": f"{state.at_eigenvalue:.2f}", "reached from": _counts(state.reached_from)}
    if detail.verbose and state.sampled:
        row |= {"sampled q": numbers(state.sampled.q, ".3f", layers)}
    return row


def lasting_first(checkpoint: Checkpoint) -> list[tuple[int, TapState]]:
    """The states with their numbers, least F first, but those that the sampler leaves last."""
    return sorted(enumerate(checkpoint.states, 1), key=lambda numbered: numbered[1].left)


def status(state: TapState) -> str:
    """Whether a state lasts. Only the sampler can tell that it is stable."""
    if state.left:
        return "sampler leaves"
    if not state.replica_symmetric:
        return "past the AT line"
    if state.sampled is None:
        return "not sampled"
    return "stable" + ", q differs" * (state.sampled.verdict == "differs")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} {count}" for kind, count in sorted(counts.items(), reverse=True))
