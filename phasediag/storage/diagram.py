"""A diagram's files."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.continuation.chart import Chart, Line, Point, Region
from phasediag.errors import InputError
from phasediag.files import (
    PICTURES,
    PathLike,
    check_output,
    check_stamp,
    stamp,
    write_csv,
    write_json,
)
from phasediag.model.axes import Axis
from phasediag.model.breaking import checked_rsb
from phasediag.model.machine import Machine

FORMAT_VERSION = 1
SUFFIXES = (*PICTURES, ".csv", ".json")


def save_diagram(diagram: Chart, path: PathLike) -> None:
    """Write the kind of file that the suffix names."""
    target = check_output(path, SUFFIXES)
    if target.suffix.lower() == ".json":
        write_json(target, as_record(diagram))
    elif target.suffix.lower() == ".csv":
        blocks = [_columns(number, line) for number, line in enumerate(diagram.lines)]
        write_csv(target, blocks or [dict.fromkeys(_COLUMNS, ())], _header(diagram))
    else:
        from phasediag.plotting.diagram import SIZE, plot_diagram
        from phasediag.plotting.style import new_figure, save_figure

        figure = new_figure(*SIZE)
        plot_diagram(diagram, figure.add_subplot())
        save_figure(figure, target, _header(diagram))


def as_record(diagram: Chart) -> dict[str, Any]:
    """The whole diagram, ready for JSON."""
    parts = ("lines", "points", "regions")
    return _header(diagram) | {name: [asdict(p) for p in getattr(diagram, name)] for name in parts}


def load_diagram(path: PathLike) -> Chart:
    """Read the JSON that `save_diagram` wrote."""
    try:
        record = json.loads(Path(path).expanduser().read_bytes())
        check_stamp(record, "diagram", FORMAT_VERSION, path)
        return Chart(
            machine=Machine.from_dict(record["machine"]),
            x_axis=Axis(**record["x_axis"]),
            y_axis=Axis(**record["y_axis"]),
            lines=[Line(**_fields(line)) for line in record["lines"]],
            points=[Point(**point) for point in record["points"]],
            regions=[Region(**_fields(region)) for region in record["regions"]],
            quadrature=record["quadrature"],
            rsb=checked_rsb(record.get("rsb", 0)),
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
        "machine": diagram.machine.to_dict(),
        "x_axis": diagram.x_axis._asdict(),
        "y_axis": diagram.y_axis._asdict(),
        "quadrature": diagram.quadrature,
        "rsb": diagram.rsb,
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
