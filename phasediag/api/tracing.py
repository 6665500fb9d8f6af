"""What `boundary` and `diagram` share: from a user's arguments to a window that is traced."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from phasediag.api.choice import Choice
from phasediag.api.columns import among, counted, needed_columns, with_enough_columns
from phasediag.api.plane import over_window
from phasediag.api.solve import Options, named
from phasediag.api.start import Start, origin
from phasediag.continuation.following import BranchWindow
from phasediag.continuation.window import Window
from phasediag.model.family import Family, machine_or_family
from phasediag.model.machine import Machine
from phasediag.runtime.resources import workers_that_fit
from phasediag.theory.protocol import Solution

Result = TypeVar("Result")

COMPARED = 12
"""Larger mixtures are tried at this many states of the survey, and as many on the lines."""


class Tracing:
    """A machine or a family over some axes, and perhaps the start of a branch.

    Attributes:
        plane: That of the machines as they were given.
        axes: The checked axes.
        origin: The start, if there is one.
        choice, window: Those that were traced last.
    """

    def __init__(
        self, given: Machine | Family, specs: Sequence[Any], start: Start | None, options: Options
    ) -> None:
        self._given, self._options = machine_or_family(given), options
        self.plane, self.axes = over_window(given, *specs)
        self.origin = None if start is None else origin(given, start, self.axes, named(options))

    def run(
        self, trace: Callable[[Window, int], tuple[Result, list[Solution]]], workers: int | None
    ) -> Result:
        """What `trace` gives for a window and its threads, beside the states on its lines."""

        def compute(count: int) -> tuple[tuple[Result, list[Solution]], int]:
            self._open(count)
            threads = workers_that_fit(workers, self.choice.theory.workspace_bytes)
            result, states = trace(self.window, threads)
            if self.origin or not count:
                return (result, states), 0
            sampled = [
                e for own in (self.window.shown, states) for e in among(self.choice, own, COMPARED)
            ]
            return (result, states), needed_columns(self.choice, sampled)

        least = self.origin.n_columns if self.origin else 0
        result, states = with_enough_columns(self.plane.machine, compute, least)
        self.choice.check_lines(self.window, states)
        return result

    def _open(self, count: int) -> None:
        """Choose the theory and the window, for machines with this many columns."""
        plane = self.plane
        if count != plane.machine.n_columns:
            plane, _ = over_window(counted(self._given, count), *self.axes)
        self.choice = Choice(plane.machine, *self._options, plane.extremes, for_lines=True)
        arguments = self.choice.theory, plane.parameters, self.axes, plane.zeros
        if self.origin is None:
            self.window = Window(*arguments)
            return
        self.window = BranchWindow(*arguments)
        u = complex(*(axis.fraction(self.origin.place[axis.name]) for axis in self.axes))
        self.window.begin(u, partial(self.origin.solution, self.choice))
