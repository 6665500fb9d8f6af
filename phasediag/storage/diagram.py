"""A diagram's files."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.continuation.chart import Chart, Line, Point, Region
from phasediag.errors import InputError
from phasediag.model.axes import Axis
from phasediag.model.breaking import checked_rsb
from phasediag.model.family import machine_record, recorded_machine
from phasediag.runtime.files import (
    PICTURES,
    PathLike,
    atomic,
    check_output,
    check_stamp,
    json_pieces,
    stamp,
    to_json,
    write_csv,
    write_json,
)

FORMAT_VERSION = 1
SUFFIXES = (*PICTURES, ".csv", ".dat", ".json")


def save_diagram(
    diagram: Chart, path: PathLike, size: Any = None, style: Any = None, **options: Any
) -> None:
    """Write the kind of file that the suffix names. See `Diagram.save`."""
    target = check_output(path, SUFFIXES)
    suffix = target.suffix.lower()
    if suffix == ".json":
        write_json(target, as_record(diagram))
    elif suffix == ".csv":
        blocks = [_columns(number, line) for number, line in enumerate(diagram.lines)]
        write_csv(target, blocks or [dict.fromkeys(_COLUMNS, ())], _header(diagram))
    elif suffix == ".dat":
        with atomic(target) as scratch:
            scratch.write_text(_plain_table(diagram), encoding="ascii", newline="\n")
    else:
        from phasediag.plotting.diagram import diagram_figure
        from phasediag.plotting.settings import styled
        from phasediag.plotting.style import save_figure

        with styled(size, style):
            save_figure(diagram_figure(diagram, **options), target, _header(diagram))


def _plain_table(diagram: Chart) -> str:
    """Numbers only, with a blank row between lines, where gnuplot and pgfplots lift the pen."""
    blocks = []
    for number, line in enumerate(diagram.lines):
        rest = f"{number} {line.order} {line.replica_symmetric:d} {line.approximate:d}"
        rows = (f"{x} {y} {rest}\n" for x, y in zip(line.x, line.y, strict=True))
        blocks.append(f"# line {number}: {to_json(line.kind)}\n" + "".join(rows))
    columns = "x y line order replica_symmetric approximate"
    comments = [f"# {text}\n" for text in (*json_pieces(_header(diagram)), columns)]
    return "".join(comments) + "\n".join(blocks)


def as_record(diagram: Chart) -> dict[str, Any]:
    """The whole diagram, ready for JSON."""
    parts = ["lines", "points", "regions", *["metastable"] * (diagram.metastable is not None)]
    return _header(diagram) | {name: [asdict(p) for p in getattr(diagram, name)] for name in parts}


def load_diagram(path: PathLike) -> Chart:
    """Read the JSON that `save_diagram` wrote."""
    try:
        record = json.loads(Path(os.path.expanduser(path)).read_bytes())
        check_stamp(record, "diagram", FORMAT_VERSION, path)
        (machine, varied), metastable = recorded_machine(record), record.get("metastable")
        return Chart(
            machine=machine,
            varied=varied,
            x_axis=Axis(**record["x_axis"]),
            y_axis=Axis(**record["y_axis"]),
            lines=[Line(**_fields(line)) for line in record["lines"]],
            points=[Point(**point) for point in record["points"]],
            regions=[Region(**_fields(region)) for region in record["regions"]],
            quadrature=record["quadrature"],
            rsb=checked_rsb(record.get("rsb", 0)),
            metastable=metastable and [Region(**_fields(region)) for region in metastable],
            start=record.get("start"),
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{str(path)!r} cannot be read as a diagram ({type(error).__name__}: {error}). "
            "Give a .json file that Diagram.save or phasediag diagram wrote."
        ) from None


def _header(diagram: Chart) -> dict[str, Any]:
    return stamp("diagram", FORMAT_VERSION) | {
        **machine_record(diagram.machine, diagram.varied),
        "x_axis": diagram.x_axis._asdict(),
        "y_axis": diagram.y_axis._asdict(),
        "quadrature": diagram.quadrature,
        "rsb": diagram.rsb,
        "start": diagram.start,
        "complete": diagram.complete,
    }


_COLUMNS = ("line", "kind", "order", "x", "y", "replica_symmetric", "approximate")


def _columns(number: int, line: Line) -> dict[str, Any]:
    values = (
        number,
        line.kind,
        line.order,
        line.x,
        line.y,
        line.replica_symmetric,
        line.approximate,
    )
    return dict(zip(_COLUMNS, values, strict=True))


def _fields(part: dict[str, Any]) -> dict[str, Any]:
    """A line's or a region's fields, with JSON's lists turned back into arrays and tuples."""
    fields = part | {name: np.array(part[name], dtype=float) for name in "xy"}
    if "holes" in part:
        return fields | {"holes": tuple(tuple(np.array(h, dtype=float)) for h in part["holes"])}
    return fields | {"ends": tuple(part["ends"])}
