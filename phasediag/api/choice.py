"""From a user's options to a theory. This is the one place that knows which theories there are."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from phasediag.api.accuracy import warn_of_error, warn_of_forced_rule
from phasediag.arrays import Array
from phasediag.continuation.window import Window
from phasediag.errors import InputError
from phasediag.model.breaking import Rsb, checked_rsb
from phasediag.model.machine import Machine
from phasediag.runtime.resources import require_memory
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, Solution
from phasediag.theory.symmetric.law_error import LawError
from phasediag.theory.symmetric.mixtures import Mixtures
from phasediag.theory.symmetric.quadrature import Rule, make_rule
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from phasediag.theory.tolerances import TOLERANCES

ROUND_OFF = 1e-14
"""That of an entropy."""

Measure = Callable[[LayeredTheory], tuple[dict[str, Any], float]]
"""Computes fields of `State` with a theory, and gives the largest numerical error among them."""


def _symmetric(machine: Machine, rule: Rule) -> ReplicaSymmetric:
    """The theory that tests its states for a plateau, unless the machine cannot have one."""
    if not machine.can_freeze:
        return ReplicaSymmetric(machine, rule)
    from phasediag.theory.parisi.freezing import Freezing

    return Freezing(machine, rule)


class Choice:
    """The theory that serves a machine, with a rule of quadrature and a degree of breaking.

    Where the machine will be varied, the rule must serve the `extremes` instead. A theory that is
    only `for_lines` may give up the digits that would not move them.
    """

    def __init__(
        self,
        machine: Machine,
        quadrature: str,
        nodes: int | None,
        rsb: Rsb,
        extremes: Sequence[Machine] = (),
        for_lines: bool = False,
    ) -> None:
        self.arguments = machine, quadrature, nodes, rsb, extremes
        self.machine, self.quadrature, self.nodes = machine, str(quadrature).lower(), nodes
        self.forced = self.quadrature != "auto"
        rule, *_ = [make_rule(each, quadrature, nodes) for each in extremes or [machine]]
        self.rsb = checked_rsb(rsb)
        if self.rsb and self.forced:
            raise InputError("rsb takes its averages on its own grids. Set quadrature to auto.")
        self._symmetric = symmetric = _symmetric(machine, rule)
        self.theory = self._broken(symmetric, for_lines) if self.rsb else symmetric
        require_memory(self.theory.workspace_bytes, "this machine", "Use fewer bonds or modes.")
        exact = all(law.exact for law in machine.distinct_laws)
        self._law_error = None if exact else LawError(machine)

    def _broken(self, symmetric: ReplicaSymmetric, for_lines: bool) -> LayeredTheory:
        from phasediag.theory.parisi.jump import Jumping
        from phasediag.theory.parisi.theory import BrokenReplicas

        theory = Jumping if self.machine.can_freeze else BrokenReplicas
        return theory(self.machine, self.rsb, symmetric, for_lines)

    @property
    def mixtures(self) -> Mixtures:
        """Solves the equal mixtures of the machine's columns, under replica symmetry."""
        return self._symmetric.mixtures

    def report(
        self,
        theory: LayeredTheory,
        thetas: Array,
        x: Array,
        readings: Array,
        wanted: set[str] | None = None,
    ) -> tuple[dict[str, Any], float]:
        """The theory's report, and the largest relative error of an average in a converged state.

        A compressed law adds to both errors. Discrete units have no negative entropy, so whatever
        the theory says of such a state, it is approximate.
        """
        fields = theory.report(thetas, x, readings, wanted)
        converged = readings[:, ERROR] <= TOLERANCES.useless
        error = readings[converged, ERROR].max(initial=0)
        if all(unit.values for unit in self.machine.distinct_units):
            fields["approximate"] = fields["approximate"] | (fields["entropy"] < -ROUND_OFF)
        if self._law_error:
            for point in np.flatnonzero(converged):
                in_f, largest = self._law_error(
                    thetas[point], theory.table(x[point]), readings[point]
                )
                error = max(error, largest)
                if "error" in fields:
                    fields["error"][point] += in_f
        return fields, error

    def checked(self, measure: Measure, harm: str = "") -> dict[str, Any]:
        """What `measure` gives, with a warning if it is inaccurate.

        With a forced rule it is measured again with the automatic one, and the two are compared.
        """
        fields, error = measure(self.theory)
        warn_of_error(self.machine, error)
        if self.forced:
            exact, _ = measure(ReplicaSymmetric(self.machine))
            warn_of_forced_rule(self.quadrature, fields, exact, harm)
        return fields

    def check_lines(self, window: Window, states: list[Solution]) -> None:
        """Warn if the states on some lines are inaccurate.

        A state on a line is marginal, so only numbers that are insensitive to that are compared.
        A forced rule can also lose a line, so it is checked at the states of the survey too.
        """
        states, compared = states + window.surveyed * self.forced, ("energy", "at_eigenvalue")

        def measure(theory: LayeredTheory) -> tuple[dict[str, Any], float]:
            found = states
            if theory is not self.theory:
                found = [theory.relax(s.theta, s.x, stable=False) or s for s in states]
            thetas, x, readings = map(
                np.array, zip(*((s.theta, s.x, s.readings) for s in found), strict=True)
            )
            fields, error = self.report(theory, thetas, x, readings, {*compared})
            return {k: fields[k] for k in compared}, max(error, readings[:, ERROR].max())

        if states:
            self.checked(measure, ", so lines may be far from their true places")
