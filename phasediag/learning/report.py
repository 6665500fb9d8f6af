"""A training's summary: what was measured, beside what was predicted."""

from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from phasediag.runtime.report import Section, Table

ROWS = 12

Blocks = list[str | Table]


def report(summary: dict[str, Any]) -> list[Section]:
    """What `phasediag learn` prints."""
    reports = {
        "ising": _ising,
        "gaussian": _gaussian,
        "softmax": _softmax,
        "rbm": _rbm,
        "dbm": _dbm,
    }
    state = {True: ", converged", False: ", NOT converged", None: ""}[summary.get("converged")]
    settings = ", ".join(f"{name} {value}" for name, value in summary["settings"].items())
    head = [
        f"data: {summary['samples']:,} samples of {summary['units']:,} units, {summary['source']}",
        f"      {summary['preparation']}",
        f"{summary['machine']}: {summary['updates']:,} updates{state} ({settings})",
    ]
    return [
        Section("", head),
        *(Section("", part) for part in reports[summary["machine"]](summary)),
    ]


def _ising(summary: dict[str, Any]) -> list[Blocks]:
    method = summary["settings"]["method"]
    gradient: Blocks = [
        f"largest entry of the {method}'s gradient: {summary['largest_gradient']:.1e}"
    ]
    if rows := summary.get("recovery"):
        titles = {"samples": "samples", "rms error": "error", "Cramér–Rao bound": "predicted"}
        return [
            gradient,
            _table({name: [row[key] for row in rows] for name, key in titles.items()}),
        ]
    i, j = np.triu_indices(summary["units"], 1)
    order = np.argsort(-np.abs(summary["couplings"][i, j]), kind="stable")
    i, j, fields = i[order], j[order], summary["fields"]
    couplings = {"i": i + 1, "j": j + 1, "coupling J_ij": summary["couplings"][i, j]}
    return [gradient, _table(couplings), _table({"field": fields}, "spin")]


def _gaussian(summary: dict[str, Any]) -> list[Blocks]:
    kept = summary["predicted_singular_values"] > 0
    columns = {
        "singular value": summary["singular_values"].round(6),
        "predicted": summary["predicted_singular_values"].round(6),
        "data variance": summary["data_variances"],
        "model variance": summary["model_variances"],
        "|cos| with axis": np.where(kept, summary["alignment"], np.nan),
    }
    return [_table(columns, "mode")]


def _softmax(summary: dict[str, Any]) -> list[Blocks]:
    if not (splits := summary["splits"]):
        return [[f"no split was seen; the first is due at σ_v² = {summary['top_variance']:.5g}"]]
    titles = {"seen at σ_v²": "variance", "predicted": "predicted", "centres in it": "centres"}
    return [_table({name: [row[key] for row in splits] for name, key in titles.items()}, "split")]


def _rbm(summary: dict[str, Any]) -> list[Blocks]:
    columns = {
        "data variance": summary["data_variances"],
        "singular value": summary["singular_values"][: len(summary["alignment"])],
        "|cos| with axis, before w = 1": summary["alignment_at_onset"],
        "at the end": summary["alignment"],
    }
    stays = [next(points) for _, points in groupby(summary["path"], key=itemgetter("phase"))]
    path = " → ".join(f"{stay['phase'] or 'unknown'} (update {stay['step']:,})" for stay in stays)
    doubts = [f"  It fits badly: {misfit}" for misfit in summary["misfits"]]
    return [_table(columns, "mode"), [f"phase of the matching ensemble: {path}", *doubts]]


def _dbm(summary: dict[str, Any]) -> list[Blocks]:
    moments, cosines = summary["overlaps"], np.abs(summary["interlayer_correlations"][0])
    count = min(len(moments["floor"]), len(cosines))
    columns = {
        "singular value": summary["singular_values"],
        "best |cos| with bond 2": cosines.max(axis=1),
        "⟨m²⟩": moments["second_moment"],
        "⟨m²⟩ of the data": summary["data_overlaps"]["second_moment"],
        "variance of m": moments["variance"],
        "if independent": moments["floor"],
    }
    return [_table({title: column[:count] for title, column in columns.items()}, "mode")]


def _table(columns: dict[str, Any], counter: str | None = None) -> Blocks:
    """Right-aligned columns, cut at ROWS. A `counter` is the title of a column that counts them."""
    length = len(next(iter(columns.values())))
    columns = ({counter: range(1, length + 1)} if counter else {}) | columns
    table = Table.of({title: map(_cell, column[:ROWS]) for title, column in columns.items()})
    return [table, f"… and {length - ROWS:,} more, in result.json" * (length > ROWS)]


def _cell(value: float) -> str:
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    return "-" if np.isnan(value) else f"{value:#.5g}"
