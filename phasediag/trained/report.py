"""A Location in words and tables."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from phasediag.columns import aligned
from phasediag.model.phases import PHASE_NAMES
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.ensemble import leading_modes
from phasediag.trained.spectrum import Bond
from phasediag.trained.tap import TapState
from phasediag.weights.layout import Choice
from phasediag.weights.units import UNITS

_SHOWN = 6
_STATES_SHOWN = 10
_ORIGINS = {
    "given": "given",
    "file": "from the file",
    "layout": "from the library's layout",
    "assumed": "assumed",
}


def report(
    conventions: Mapping[str, Choice], checkpoints: Sequence[Checkpoint], skipped: Sequence[Skipped]
) -> str:
    """The conventions, a line per checkpoint, then the last checkpoint in full."""
    last = checkpoints[-1]
    sections = [_conventions(conventions, last)]
    if len(checkpoints) + len(skipped) > 1:
        sections.append(_series(checkpoints, skipped))
    bits = conventions["units"].value == "01"
    sections += [
        _bond(number, bond, last.widths, bits) for number, bond in enumerate(last.bonds, 1)
    ]
    sections += [_correlation(layer, rho) for layer, rho in enumerate(last.rho, 1)]
    sections += [_phase(last), _states(last)]
    return "\n\n".join("\n".join(section) for section in sections)


def _conventions(conventions: Mapping[str, Choice], last: Checkpoint) -> Iterator[str]:
    yield f"Machine of {'-'.join(map(str, last.widths))} units, from {last.source}"
    for name, choice in conventions.items():
        known = name in ("library", "left_out")
        origin = "" if known else f" ({_ORIGINS[choice.origin]})"
        yield f"  {name.replace('_', ' '):<12} {_in_words(name, choice)}{origin}"


def _in_words(name: str, choice: Choice) -> str:
    value: Any = choice.value
    if name == "units":
        return UNITS[value] + ", changed to ±1 spins with couplings W/4" * (value == "01")
    if name == "rows":
        return f"the {value} layer"
    if name == "temperature":
        return f"T = {value:g}"
    if name == "biases" and isinstance(value, list):
        return ", ".join(" + ".join(names) or "none" for names in value)
    return "; ".join(value) if isinstance(value, list) else value


def _series(checkpoints: Sequence[Checkpoint], skipped: Sequence[Skipped]) -> Iterator[str]:
    yield "Checkpoints, each with the phase of its own ensemble"
    header = ["step", "σ", "modes", "w/σ", "T/σ", "phase", "fit", "states", "least F: q"]
    yield from _table(header, map(_series_row, checkpoints))
    for item in skipped:
        name = item.source if item.step is None else f"step {item.step}"
        yield from _wrapped(f"Skipped {name}: {item.reason}")
    yield from _wrapped(
        "Each phase is solved with the leading modes alone. The last checkpoint "
        "follows, with all its modes and its distance to a line; --step chooses another."
    )


def _series_row(checkpoint: Checkpoint) -> list[str]:
    search, states = checkpoint.search, checkpoint.states
    unconverged = f" ({search.unconverged} unconverged)" if search and search.unconverged else ""
    verdict = f" (sampler {states[0].sampled.verdict})" if states and states[0].sampled else ""
    return [
        checkpoint.source if checkpoint.step is None else str(checkpoint.step),
        _numbers([bond.sigma for bond in checkpoint.bonds], "#.3g"),
        _numbers([len(bond.w) for bond in checkpoint.bonds], "d"),
        *(f"{value:.2f}" for value in checkpoint.position),
        checkpoint.phase or "failed",
        "bad" if checkpoint.misfits else "good",
        f"{len(states)}{unconverged}" if search else "-",
        _numbers(states[0].q, ".3f") + verdict if states else "-",
    ]


def _bond(number: int, bond: Bond, widths: Sequence[int], bits: bool) -> Iterator[str]:
    idle = np.subtract(widths[number - 1 : number + 1], bond.shape)
    without = f", leaving out {idle[0]} and {idle[1]} units with no weights" if idle.any() else ""
    yield f"Bond {number}: {bond.shape[0]} × {bond.shape[1]}{without}"
    bulk = "a clean bulk" if bond.clean_bulk else "no clean bulk"
    low, high = bond.sigma_range
    yield f"  σ = {bond.sigma:#.3g} ({low:#.3g} to {high:#.3g}), {bulk}"
    shown = f", the first {_SHOWN}" if len(bond.w) > _SHOWN else ""
    yield f"  {len(bond.w)} mode(s) above the noise{shown}" + ":" * bool(len(bond.w))
    if len(bond.w):
        columns = {
            "mode": (np.arange(1, len(bond.w) + 1), "d"),
            "w": (bond.w, "#.4g"),
            "singular value": (bond.singular_values, "#.4g"),
            **({"that of W": (4 * bond.singular_values, "#.4g")} if bits else {}),
            "kurtosis below": (bond.kurtosis[:, 0], ".2f"),
            "above": (bond.kurtosis[:, 1], ".2f"),
        }
        modes = range(min(_SHOWN, len(bond.w)))
        rows = [[format(values[i], spec) for values, spec in columns.values()] for i in modes]
        yield from _table(list(columns), rows)


def _correlation(layer: int, rho: np.ndarray) -> Iterator[str]:
    yield f"Interlayer correlation ρ: modes of bond {layer} down, of bond {layer + 1} across"
    if not rho.size:
        yield "  none: a bond has no modes"
        return
    shown = rho[:_SHOWN, :_SHOWN]
    yield from _table(
        ["", *map(str, range(1, shown.shape[1] + 1))],
        [[str(mode), *(f"{value:z.2f}" for value in row)] for mode, row in enumerate(shown, 1)],
    )


def _phase(checkpoint: Checkpoint) -> Iterator[str]:
    phase, ensemble = checkpoint.phase, checkpoint.ensemble
    name = f"{phase} ({PHASE_NAMES[phase]})" if phase else "not found"
    yield f"Phase of the matching unbiased ensemble: {name}"
    unit = "/σ" * bool(ensemble.bond_sigma.any())
    yield "  at w{0} = {1:.3g}, T{0} = {2:.3g}".format(unit, *checkpoint.position)
    if line := checkpoint.nearest_line:
        modes = leading_modes(ensemble).n_modes
        drawn = f" (on the diagram of the {modes} leading modes)" * (modes < ensemble.n_modes)
        yield f"  nearest line: {line.kind}, at a distance of {line.distance:.3g}{drawn}"
    if ensemble.bond_w.any():
        yield f"  law: {ensemble.law} (the leading modes' kurtosis is {checkpoint.kurtosis:.2f})"
        if checkpoint.condensed_modes is not None:
            counts = _numbers(checkpoint.condensed_modes, "d")
            yield f"  condensed modes: {counts} of the {checkpoint.modes_solved} solved for"
    if checkpoint.replica_symmetric is False:
        yield "  replica symmetry is broken here"
    for caveat in checkpoint.caveats:
        yield from _wrapped(caveat)
    if checkpoint.misfits:
        yield "  The ensemble fits this machine badly, so its phase is only a guide:"
    for misfit in checkpoint.misfits:
        yield from _wrapped(misfit, "  - ")


def _states(checkpoint: Checkpoint) -> Iterator[str]:
    search, states = checkpoint.search, checkpoint.states
    if search is None:
        reason = "--starts is 0" if checkpoint.ensemble.temperature else "they need T > 0"
        yield f"The TAP equations were not solved: {reason}."
        return
    yield f"The machine's own states (TAP, with its biases), least F first: {len(states)} found"
    if states:
        header = ["", "F per spin", "q by layer", "largest overlaps", "AT", "reached from"]
        header += ["sampled q", "sampler"] * bool(states[0].sampled)
        rows = [[str(i), *_state_row(state)] for i, state in enumerate(states[:_STATES_SHOWN], 1)]
        yield from _table(header, rows)
    if len(states) > _STATES_SHOWN:
        yield f"  and {len(states) - _STATES_SHOWN} more, which --json lists"
    yield f"  starts: {_counts(search.starts)}; {search.unconverged} did not converge"
    if search.spurious:
        yield from _wrapped(
            f"{search.spurious} ended in spurious solutions, past the AT line, where the TAP "
            "equations do not hold."
        )
    if not states:
        yield from _wrapped(
            "That none was found does not mean that there is none: TAP misses the states of a spin "
            "glass, and of a ferromagnet that is cold enough to break replica symmetry. --check "
            "has no state to start from."
        )
    if left := sum(bool(state.sampled and state.sampled.verdict == "leaves") for state in states):
        yield f"  The sampler leaves {left} of the {len(states)} state(s): those do not last."


def _state_row(state: TapState) -> list[str]:
    overlaps = [
        (m, f"m{mode}" + f"(bond {bond})" * (bond > 1))
        for bond, row in enumerate(state.m, 1)
        for mode, m in enumerate(row, 1)
    ]
    largest = sorted(overlaps, key=lambda overlap: -abs(overlap[0]))[:2]
    sampled = [_numbers(state.sampled.q, ".3f"), state.sampled.verdict] if state.sampled else []
    return [
        f"{state.free_energy:.5f}",
        _numbers(state.q, ".3f"),
        " ".join(f"{name}={m:z.2f}" for m, name in largest) or "-",
        f"{state.at_eigenvalue:.2f} {'stable' if state.replica_symmetric else 'unstable'}",
        _counts(state.reached_from),
        *sampled,
    ]


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} {count}" for kind, count in sorted(counts.items(), reverse=True))


def _numbers(values: Iterable[float], spec: str) -> str:
    return ", ".join(format(value, spec) for value in values)


def _wrapped(text: str, first: str = "  ") -> list[str]:
    indents: dict[str, Any] = {"initial_indent": first, "subsequent_indent": " " * len(first)}
    return textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False, **indents)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [f"  {line}" for line in aligned([header, *rows])]
