"""Who does the tasks of a long run: this computer's threads, or an executor, such as Dask's."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, TypeVar
from uuid import uuid4

from phasediag import __version__
from phasediag.errors import ConvergenceError, InputError
from phasediag.runtime.resources import worker_count

Key = TypeVar("Key")
Result = TypeVar("Result")

TIMEOUT = 10
"""Seconds to wait for the scheduler's answer."""
PATIENCE = 2.0
"""After this many seconds without a result, a scheduler is asked whether it has workers."""

_LOST = "the scheduler no longer answers. Start it again: with a folder, the run resumes."

_DASKS_LOGS = ("distributed.client", "tornado.application")
"""Where Dask tells of lost workers and schedulers, with tracebacks. One sentence will do."""


class Workforce:
    """Runs tasks on the caller's executor, or else on threads. Use it in a `with` block.

    A task takes an event, which on threads is set when the block is left, so that it can stop
    early. A task for an executor must be picklable. Every task runs with one thread of BLAS.

    Attributes:
        local: Whether the tasks run on threads of its own.
        workers: How many tasks may run at once on this computer.
    """

    def __init__(self, executor: Executor | None, workers: int | None) -> None:
        if executor is not None and not isinstance(executor, Executor):
            raise InputError(
                f"{executor!r:.80} is not a concurrent.futures.Executor. "
                "For a Dask client, give client.get_executor()."
            )
        if executor is not None and workers is not None:
            raise InputError("an executor or a scheduler has its own workers. Leave out workers.")
        self._given, self.local = executor, executor is None
        self.workers = worker_count(workers) if self.local else 1

    def __enter__(self) -> "Workforce":
        self._executor = self._given or ThreadPoolExecutor(self.workers)
        self._stop, self._roll_call = Event(), _RollCall(self._executor)
        self._pending: dict[Future[Any], Any] = {}
        self._blas = ExitStack()
        if self.local:  # Held throughout, the limit need not be set anew between two tasks.
            with self._starting_threads():
                self._blas.enter_context(_one_blas_thread())
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for future in self._pending:
            future.cancel()
        if self.local:
            self._executor.shutdown(wait=False)
        self._blas.close()

    def finish(
        self, tasks: Iterable[tuple[Key, Callable[[Event], Result]]]
    ) -> Iterator[tuple[Key, Result]]:
        """Each task's key and result, in the order in which they finish."""
        finished: SimpleQueue[Future[Result]] = SimpleQueue()
        for key, task in tasks:
            future = self._submit(task)
            self._pending[future] = key
            future.add_done_callback(finished.put)
        if self._pending and self._roll_call.staffed is None:
            self._roll_call.take(len(self._pending))
        while self._pending:
            try:
                future = finished.get(timeout=PATIENCE)
            except Empty:
                self._roll_call.take(len(self._pending))
                continue
            self._roll_call.staffed = True
            yield self._pending.pop(future), future.result()

    def _submit(self, task: Callable[[Event], Result]) -> Future[Result]:
        if not self.local:
            # Dask takes equal calls for one, and would repeat its outcome, even an old error. So
            # each gets bytes of its own after the pickle, which `loads` ignores.
            return self._executor.submit(pickle.loads, pickle.dumps(_Errand(task)) + uuid4().bytes)
        with self._starting_threads():
            return self._executor.submit(_run, task, self._stop)

    @contextmanager
    def _starting_threads(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:  # Under `ulimit -u`, `ulimit -v` or a cgroup's pids.max.
            raise InputError(
                f"this job cannot start {self.workers} workers ({error}). Use fewer workers."
            ) from None


class _Errand:
    """A task that is done by unpickling it, so that it can travel as plain bytes.

    A Dask worker dies of a task that it cannot import as it arrives. This way, one with no
    phasediag or with another version raises an error instead, which comes back to the user.
    """

    def __init__(self, task: Callable[[Event], object]) -> None:
        self._task = task

    def __reduce__(self) -> tuple[Any, ...]:
        return _do, (pickle.dumps(self._task), __version__)


def _do(task: bytes, version: str) -> Any:
    """Run a pickled task on a worker. Nothing stops it there."""
    if version != __version__:
        raise InputError(f"a worker has phasediag {__version__}. Install {version} on them all.")
    return _run(pickle.loads(task), Event())


def _run(task: Callable[[Event], Result], stop: Event) -> Result:
    with _one_blas_thread():
        return task(stop)


def _one_blas_thread() -> AbstractContextManager[None]:
    """Its module loads SciPy, for which a command that solves nothing should not wait."""
    from phasediag.runtime.blas import one_blas_thread

    return one_blas_thread()


class _RollCall:
    """Says when a Dask cluster has no workers. The run waits, since a queue may yet start some.

    Attributes:
        staffed: Whether there were workers at the last sign of life. None before the first.
    """

    def __init__(self, executor: Executor) -> None:
        # Dask's executor has no public way to its client. Any other executor is not watched.
        self._threads = getattr(getattr(executor, "_client", None), "nthreads", None)
        self.staffed: bool | None = None

    def take(self, waiting: int) -> None:
        """Count the workers, for whom some tasks are `waiting`, and warn if the last has gone."""
        if self._threads is None:
            return
        try:
            before, self.staffed = self.staffed, bool(self._threads())
        except (OSError, RuntimeError) as error:
            raise ConvergenceError(_LOST) from error
        if not self.staffed and before is None:
            warnings.warn("the scheduler has no workers yet. Waiting for some.", stacklevel=2)
        elif not self.staffed and before:
            warnings.warn(
                f"every worker of the cluster is lost, and {waiting:,} task(s) are waiting for new "
                "ones. Start some, or stop this run: with a folder, it resumes.",
                stacklevel=2,
            )


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor on the Dask scheduler at `address`. Dask reruns the tasks of a lost worker."""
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
    with _quiet_dask(), client:
        try:
            yield client.get_executor()
        except ModuleNotFoundError as error:
            raise InputError(
                f"a worker has no module {error.name}. Install phasediag {__version__} on them all."
            ) from error
        except KilledWorker as error:
            raise ConvergenceError(
                "one task has killed worker after worker. Give them more memory or time: "
                "with a folder, the run resumes."
            ) from error
        except Exception as error:  # What Dask raises depends on the moment of the loss.
            if isinstance(error, CancelledError) or client.status != "running":
                raise ConvergenceError(_LOST) from error
            raise


@contextmanager
def _quiet_dask() -> Iterator[None]:
    def is_grave(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR and not record.exc_info

    with ExitStack() as on_exit:
        for log in map(logging.getLogger, _DASKS_LOGS):
            log.addFilter(is_grave)
            on_exit.callback(log.removeFilter, is_grave)
        yield
