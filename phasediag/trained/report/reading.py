"""How the files were read, in words."""

from collections.abc import Mapping
from typing import Any

from phasediag.model.units import BERNOULLI
from phasediag.readers.weights.given import Choice
from phasediag.readers.weights.units import described, parse_kinds
from phasediag.runtime.report import Section
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.report.words import WIDTH, Detail, clipped, tail

_ORIGINS = {
    "given": "given",
    "file": "from the file",
    "layout": "from the library's layout",
    "assumed": "assumed",
}
_PER_UNIT = "visible_scale"  # Too long for any report, and kept in the JSON.


def reading(conventions: Mapping[str, Choice], last: Checkpoint, detail: Detail) -> Section:
    """Every convention, or else those that may be wrong: what was assumed, and what left out."""
    widths = last.widths if detail.verbose or len(last.widths) < 8 else (*last.widths[:6], "…")
    title = f"Machine of {'-'.join(map(str, widths))} units, from "
    items = {
        name: f"{name.replace('_', ' ')}: {_described(name, choice)}".removeprefix("temperature: ")
        for name, choice in conventions.items()
        if name != _PER_UNIT
    }
    if detail.verbose:
        return Section(title + last.source, list(items.values()))
    shown = [
        n for n in items if n in ("units", "temperature") or conventions[n].origin == "assumed"
    ]
    blocks = [
        "; ".join(items[name] for name in shown if name in ("units", "temperature")),
        "; ".join(items[name] for name in shown if name not in ("units", "temperature")),
        clipped(items.get("left_out", ""), WIDTH - 2),
    ]
    return Section(title + tail(last.source, WIDTH - len(title)), blocks)


def _described(name: str, choice: Choice) -> str:
    known = name in ("library", "left_out")
    return _in_words(name, choice.value) + ("" if known else f" ({_ORIGINS[choice.origin]})")


def _in_words(name: str, value: Any) -> str:
    if name == "units":
        changed = ", as ±1 spins" if BERNOULLI in parse_kinds(value) else ""
        return described(value) + changed + " with couplings W/4" * (value == "01")
    if name == "rows":
        return f"the {value} layer"
    if name == "temperature":
        return f"T = {value:g}"
    if name == "biases" and isinstance(value, list):
        return ", ".join(" + ".join(names) or "none" for names in value)
    return "; ".join(value) if isinstance(value, list) else str(value)
