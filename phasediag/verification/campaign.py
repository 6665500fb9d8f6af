"""Running the samples of a plan, on threads or on any executor."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from itertools import product

import numpy as np

from phasediag.arrays import Array
from phasediag.blas import one_blas_thread
from phasediag.errors import InputError
from phasediag.files import PathLike
from phasediag.model.machine import Machine
from phasediag.resources import Progress, worker_count
from phasediag.simulation.experiment import Experiment, Measurement, perform
from phasediag.verification.plan import Plan
from phasediag.verification.samples import SampleFolder

Task = Callable[[Experiment], Measurement]


class Campaign:
    """The samples of some machines, and the means of running them. All is checked when built."""

    def __init__(
        self,
        machines: Sequence[Machine],
        plan: Plan,
        folder: PathLike | None,
        executor: Executor | None,
        workers: int | None,
    ) -> None:
        if executor is not None and not isinstance(executor, Executor):
            raise InputError(
                f"{executor!r} is not a concurrent.futures.Executor. "
                "For a Dask client, give client.get_executor()."
            )
        if executor is not None and workers is not None:
            raise InputError("an executor or a scheduler has its own workers. Leave out workers.")
        self._machines, self._plan, self._executor = machines, plan, executor
        self._workers = worker_count(workers) if executor is None else 1
        plan.check(machines, self._workers)
        run = {"machines": [machine.to_dict() for machine in machines], **asdict(plan)}
        self._folder = None if folder is None else SampleFolder(folder, run)

    def run(self, orders: Sequence[Array], progress: Progress | None) -> list[Measurement]:
        """Each machine's samples, as one Measurement whose fields begin with axes (size, sample).

        `orders` holds the m and m̄ that are expected of each machine, (side, bond, mode).
        """
        plan = self._plan
        orders = [order.round(6) for order in orders]  # No sample hangs on the solver's last digit.
        experiments = {
            f"{point}-{size}-{index}": Experiment(
                machine, size, plan.sample_seed(size, index), order, plan.sweeps, plan.tempering
            )
            for point, (machine, order) in enumerate(zip(self._machines, orders, strict=True))
            for size, index in product(plan.sizes, range(plan.samples))
        }
        done = self._finish(experiments, progress or (lambda *_: None))
        shape = (len(orders), len(plan.sizes), plan.samples)
        fields = [np.array(x) for x in zip(*(done[name] for name in experiments), strict=True)]
        fields = [field.reshape(shape + field.shape[1:]) for field in fields]
        return [Measurement._make(point) for point in zip(*fields, strict=True)]

    def _finish(
        self, experiments: dict[str, Experiment], progress: Progress
    ) -> dict[str, Measurement]:
        folder = self._folder
        done = folder.load(experiments) if folder else {}
        progress(len(done), len(experiments))
        # In the order of their seeds the sizes are shuffled, so that progress is even.
        missing = sorted(experiments.keys() - done.keys(), key=lambda name: experiments[name].seed)
        with self._workforce() as (executor, task), ExitStack() as on_exit:
            futures = {}
            for name in missing:
                future = executor.submit(task, experiments[name])
                on_exit.callback(future.cancel)
                futures[future] = name
            for future in as_completed(futures):
                name = futures[future]
                done[name] = future.result()
                if folder:
                    folder.save(name, experiments[name], done[name])
                progress(len(done), len(experiments))
        return done

    @contextmanager
    def _workforce(self) -> Iterator[tuple[Executor, Task]]:
        """The caller's executor, or else threads that stop within a sweep of leaving the block."""
        if self._executor is not None:
            yield self._executor, _sample
            return
        stop = threading.Event()

        def checkpoint() -> None:
            if stop.is_set():
                raise CancelledError

        with one_blas_thread(), ThreadPoolExecutor(self._workers) as threads:
            try:
                yield threads, partial(_sample, checkpoint=checkpoint)
            finally:
                stop.set()


def _sample(experiment: Experiment, checkpoint: Callable[[], None] = lambda: None) -> Measurement:
    with one_blas_thread():
        return perform(experiment, checkpoint)
