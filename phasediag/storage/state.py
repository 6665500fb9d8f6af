"""The files of a state's overlap function."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.runtime.files import PICTURES, Size, Style, write_csv

SUFFIXES = (".csv", *PICTURES)


def save_overlaps(
    path: Path,
    machine: Machine,
    title: str,
    y: Array,
    q: Array,
    record: Mapping[str, Any],
    size: Size | None,
    style: Style | None,
) -> None:
    """Write the corners of q(x) as CSV, from x = 0 to 1, or draw them. At T = 0 only y varies."""
    if path.suffix.lower() == ".csv":
        last = 1 / machine.temperature if machine.temperature else np.inf
        ends, levels = np.r_[0, y, last], np.column_stack([q[:, 0], q, q[:, -1]])
        x = np.r_[0, machine.temperature * y, 1]
        write_csv(
            path, [{"x": x, "y": ends} | {f"q_{i}": row for i, row in enumerate(levels)}], record
        )
    else:
        from phasediag.plotting.overlaps import overlap_axes, plot_overlaps
        from phasediag.plotting.settings import styled
        from phasediag.plotting.style import save_figure

        with styled(size, style):
            left, _ = plot_overlaps(machine, title, y, q, overlap_axes())
            save_figure(left.figure, path, record)  # type: ignore[arg-type]
