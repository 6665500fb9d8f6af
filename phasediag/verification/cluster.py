"""Samples on a Dask cluster."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from phasediag.errors import ConvergenceError, InputError

TIMEOUT = 10
"""Seconds to wait for the scheduler's answer."""


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor on the Dask scheduler at `address`. Dask reruns the samples of a lost worker."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "a scheduler needs Dask. Install it with: pip install 'phasediag[cluster]'"
        ) from None
    remedy = "Give the address that `dask scheduler` printed, like tcp://HOST:8786."
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError(f"the scheduler's address is empty. {remedy}")
    try:
        client = Client(address, timeout=TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}. {remedy}") from None
    with client:
        if not client.nthreads():
            warnings.warn("the scheduler has no workers yet. Waiting for some.", stacklevel=3)
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, KilledWorker, ImportError) as error:
            raise ConvergenceError(
                f"the cluster could not finish a sample ({error!r}). Check that it is running, "
                "has memory enough and has phasediag installed. With a folder, the run resumes."
            ) from error
