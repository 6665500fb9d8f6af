"""Write NetCDF so that a full disk is an ordinary error.

After a write has failed, HDF5 cannot close its file, and later crashes the process. So it writes
through a file of ours that hides the failure until it is done. That also does without its file
locks, which many clusters' file systems lack.
"""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phasediag.runtime.files import atomic

if TYPE_CHECKING:
    from xarray import Dataset


def write_netcdf(dataset: "Dataset", path: Path, encoding: Mapping[str, Any]) -> None:
    """Write the file whole or not at all. `encoding` is that of `Dataset.to_netcdf`."""
    import h5netcdf
    from xarray.backends import H5NetCDFStore

    with atomic(path) as scratch, _QuietFile(scratch, "w+") as file:
        with h5netcdf.File(file, "w") as contents:
            dataset.dump_to_store(H5NetCDFStore(contents), encoding=encoding)
        if file.failure:
            raise file.failure


class _QuietFile(io.FileIO):
    """A file that keeps its first `failure` to grow, and then only pretends to be written."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error.with_traceback(None)  # Its frames would point into HDF5's buffer.
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return size or 0
