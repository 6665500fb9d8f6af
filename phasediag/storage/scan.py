"""A scan's files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phasediag.files import PICTURES, atomic, write_csv
from phasediag.model.machine import Machine

if TYPE_CHECKING:
    from xarray import Dataset

SUFFIXES = (".nc", ".csv", *PICTURES)
_CELLS = 10**6  # Of a CSV file, written at a time.


def save_scan(grid: "Dataset", path: Path) -> None:
    """Write NetCDF, CSV or a picture, as the suffix says."""
    record: dict[str, Any] = grid.attrs | {
        "machine": json.loads(grid.attrs["machine"]),
        "seed": None,
    }
    if path.suffix.lower() == ".nc":
        as_bytes = {name: {"dtype": "S1"} for name in ("phase", "quadrature")}
        with atomic(path) as scratch:
            grid.to_netcdf(scratch, engine="h5netcdf", encoding=as_bytes)
    elif path.suffix.lower() == ".csv":
        write_csv(path, _blocks(grid), record)
    else:
        from phasediag.plotting.scan import plot_scan
        from phasediag.plotting.style import save_figure

        save_figure(plot_scan(grid, Machine.from_dict(record["machine"])), path, record)


def _blocks(grid: "Dataset") -> Iterator[dict[str, Any]]:
    """A row per point, with columns like `q_0` (layer) and `m_1_2` (bond, mode)."""
    axes, points = grid.phase.dims, grid.phase.size
    columns = {}
    for name, variable in grid.data_vars.items():
        own = variable.dims[len(axes) :]
        flat = variable.values.reshape(points, -1)
        for i, place in enumerate(np.ndindex(variable.shape[len(axes) :])):
            labels = [str(grid[d].values[k]) for d, k in zip(own, place, strict=True)]
            columns["_".join([str(name), *labels])] = flat[:, i]
    rows = max(_CELLS // len(columns), 1)
    for first in range(0, points, rows):
        places = np.unravel_index(np.arange(first, min(first + rows, points)), grid.phase.shape)
        block = {str(axis): grid[axis].values[i] for axis, i in zip(axes, places, strict=True)}
        yield block | {name: column[first : first + rows] for name, column in columns.items()}
