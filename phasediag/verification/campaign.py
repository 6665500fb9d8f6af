"""Running the samples of a plan, on threads or on any executor."""

from collections.abc import Sequence
from concurrent.futures import CancelledError, Executor
from dataclasses import asdict
from functools import partial
from itertools import product
from threading import Event

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.runtime.cluster import Workforce
from phasediag.runtime.files import PathLike
from phasediag.runtime.resources import Progress
from phasediag.simulation.experiment import Experiment, Measurement, perform
from phasediag.verification.plan import Plan
from phasediag.verification.samples import SampleFolder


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
        self._machines, self._plan = machines, plan
        self._workforce = Workforce(executor, workers)
        plan.check(machines, self._workforce.workers)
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
        tasks = ((name, partial(_sample, experiments[name])) for name in missing)
        with self._workforce as workforce:
            for name, measurement in workforce.finish(tasks):
                done[name] = measurement
                if folder:
                    folder.save(name, experiments[name], measurement)
                progress(len(done), len(experiments))
        return done


def _sample(experiment: Experiment, stop: Event) -> Measurement:
    """Simulate one machine. It gives up within a sweep of being told to stop."""

    def checkpoint() -> None:
        if stop.is_set():
            raise CancelledError

    return perform(experiment, checkpoint)
