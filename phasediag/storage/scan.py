"""A scan's files."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phasediag.model.family import recorded_machine
from phasediag.runtime.files import PICTURES, write_csv
from phasediag.storage.netcdf import write_netcdf

if TYPE_CHECKING:
    from xarray import Dataset

SUFFIXES = (".nc", ".csv", *PICTURES)
BACKGROUND = ("phase", "converged", "replica_symmetric")
_CELLS = 10**6  # Of a CSV file, written at a time.


def save_scan(grid: "Dataset", path: Path, plotted: Sequence[str] = ()) -> None:
    """Write NetCDF, CSV or a picture, as the suffix says.

    A picture shows the `plotted` variables, and needs those in `BACKGROUND` too.
    """
    solved = {
        k: json.loads(grid.attrs[k]) for k in ("machine", "family", "start") if k in grid.attrs
    }
    record: dict[str, Any] = grid.attrs | solved | {"seed": None}
    if path.suffix.lower() == ".nc":
        as_bytes = {name: {"dtype": "S1"} for name in ("phase", "quadrature") if name in grid}
        write_netcdf(grid, path, as_bytes)
    elif path.suffix.lower() == ".csv":
        write_csv(path, _blocks(grid), record)
    else:
        from phasediag.plotting.scan import plot_scan
        from phasediag.plotting.style import save_figure

        machine, varied = recorded_machine(record)
        save_figure(plot_scan(grid, machine, plotted, varied), path, record)


def _blocks(grid: "Dataset") -> Iterator[dict[str, Any]]:
    """A row per point, with columns like `q_0` (layer) and `m_1_2` (bond, mode)."""
    first_variable = next(iter(grid.data_vars.values()))
    axes = [dim for dim in first_variable.dims if dim not in ("layer", "bond", "mode")]
    shape = first_variable.shape[: len(axes)]
    points, columns = math.prod(shape), {}
    for name, variable in grid.data_vars.items():
        own = variable.dims[len(axes) :]
        flat = variable.values.reshape(points, -1)
        for i, place in enumerate(np.ndindex(variable.shape[len(axes) :])):
            labels = [str(grid[d].values[k]) for d, k in zip(own, place, strict=True)]
            columns["_".join([str(name), *labels])] = flat[:, i]
    rows = max(_CELLS // len(columns), 1)
    for first in range(0, points, rows):
        places = np.unravel_index(np.arange(first, min(first + rows, points)), shape)
        block = {str(axis): grid[axis].values[i] for axis, i in zip(axes, places, strict=True)}
        yield block | {name: column[first : first + rows] for name, column in columns.items()}
