"""Where release 0.1.0 had `dask_executor`."""

from phasediag.cluster import dask_executor

__all__ = ["dask_executor"]
