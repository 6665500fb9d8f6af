"""From a user's options to a theory. This is the one place that knows which theories there are."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from phasediag.api.accuracy import PARTED, warn, warn_of_error, warn_of_forced_rule
from phasediag.arrays import Array
from phasediag.continuation.window import Window
from phasediag.errors import InputError
from phasediag.model.axes import Axis, moved
from phasediag.model.breaking import Rsb, checked_rsb
from phasediag.model.machine import Machine
from phasediag.theory.layered.parameters import UNCORRELATED, parameter_map
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, Solution
from phasediag.theory.symmetric.law_error import LawError
from phasediag.theory.symmetric.quadrature import make_rule
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from phasediag.theory.tolerances import TOLERANCES

Measure = Callable[[LayeredTheory], tuple[dict[str, Any], float]]
"""Computes fields of `State` with a theory, and gives the largest numerical error among them."""


class Choice:
    """The theory that serves a machine, with a rule of quadrature and a degree of breaking.

    `lowest` gives the least value of each axis that will be varied, since a rule must serve it too.
    """

    def __init__(
        self,
        machine: Machine,
        quadrature: str,
        nodes: int | None,
        rsb: Rsb,
        lowest: Mapping[str, float] | None = None,
    ) -> None:
        self.machine, self.quadrature = machine, str(quadrature).lower()
        self.forced = self.quadrature != "auto"
        rule = make_rule(moved(machine, **lowest or {}), quadrature, nodes)
        self.rsb = checked_rsb(rsb)
        if self.rsb and self.forced:
            raise InputError("rsb takes its averages on its own grids. Set quadrature to auto.")
        self._symmetric = ReplicaSymmetric(machine, rule)
        self._parted = False
        self.theory = self._theory(for_lines=False)
        self._law_error = None if machine.loading_law.exact else LawError(machine)
        self._law_errors: list[float] = []

    def _theory(self, for_lines: bool) -> LayeredTheory:
        if not self.rsb:
            return self._symmetric
        from phasediag.theory.broken.ladder import FULL, FULL_FOR_LINES
        from phasediag.theory.broken.theory import BrokenReplicas

        full = FULL_FOR_LINES if for_lines else FULL
        return BrokenReplicas(
            self.machine, full if self.rsb == "full" else (self.rsb,), self._symmetric
        )

    def window(self, axes: Sequence[Axis]) -> Window:
        """The window over some of the machine's own axes.

        At w = 0 or ρ = 0 the bonds of a mode come apart, so a line that ends there takes the limit.
        """
        self.theory = self._theory(for_lines=True)
        zeros = [
            {"w": 1e-13 * a.high, "rho": 10 * UNCORRELATED}.get(a.name.rstrip("0123456789"), 0.0)
            for a in axes
        ]
        return Window(self.theory, parameter_map(self.machine, [a.name for a in axes]), axes, zeros)

    def report(
        self, theory: LayeredTheory, thetas: Array, x: Array, readings: Array
    ) -> dict[str, Any]:
        """The theory's report. A compressed law adds to its `error`, of which `checked` warns."""
        fields = theory.report(thetas, x, readings)
        self._parted |= bool(np.any(fields.pop("parted", False)))
        if self._law_error:
            for point in np.flatnonzero(readings[:, ERROR] <= TOLERANCES.useless):
                in_f, largest = self._law_error(thetas[point], theory.table(x[point]))
                fields["error"][point] += in_f
                self._law_errors.append(largest)
        return fields

    def checked(self, measure: Measure, harm: str = "") -> dict[str, Any]:
        """What `measure` gives, with a warning if it is inaccurate.

        With a forced rule it is measured again with the automatic one, and the two are compared.
        """
        fields, error = measure(self.theory)
        warn_of_error(self.machine, max([error, *self._law_errors]))
        if self._parted:
            warn(PARTED)
        if self.forced:
            exact, _ = measure(ReplicaSymmetric(self.machine))
            warn_of_forced_rule(self.quadrature, fields, exact, harm)
        return fields

    def check_lines(self, window: Window, states: list[Solution]) -> None:
        """Warn if the states on some lines are inaccurate.

        A state on a line is marginal, so only numbers that are insensitive to that are compared.
        A forced rule can also lose a line, so it is checked at the states of the survey too.
        """
        states = states + window.surveyed * self.forced

        def measure(theory: LayeredTheory) -> tuple[dict[str, Any], float]:
            found = states
            if theory is not self.theory:
                found = [theory.relax(s.theta, s.x, stable=False) or s for s in states]
            thetas, x, readings = map(
                np.array, zip(*((s.theta, s.x, s.readings) for s in found), strict=True)
            )
            fields = self.report(theory, thetas, x, readings)
            return {k: fields[k] for k in ("energy", "at_eigenvalue")}, readings[:, ERROR].max()

        if states:
            self.checked(measure, ", so lines may be far from their true places")
