"""What a scan does with each batch of points, on a thread or on another computer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from phasediag.api.choice import Choice
from phasediag.api.columns import retrieved_counts
from phasediag.api.variables import VARIABLES
from phasediag.arrays import Mask
from phasediag.equilibrium.parts import Arrays
from phasediag.equilibrium.steps import Batch
from phasediag.equilibrium.ties import equilibria
from phasediag.model.machine import Machine
from phasediag.model.phases import UNBOUNDED
from phasediag.model.responses import RESPONSES
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR
from phasediag.theory.tolerances import TOLERANCES


class Scanner:
    """Lends the theory of a choice, and turns a batch into some variables.

    A worker gets only the choice's arguments, and builds its own.
    """

    def __init__(self, choice: Choice, names: Sequence[str]) -> None:
        self._arguments, self._names = choice.arguments, names
        self._choice: Choice | None = choice

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_choice": None}

    @property
    def choice(self) -> Choice:
        self._choice = self._choice or Choice(*self._arguments)
        return self._choice

    def theory(self) -> LayeredTheory:
        return self.choice.theory

    def finish(self, theory: Any, batch: Batch) -> Arrays:
        """The variables at the batch's `places`, with what `Results` needs beside them."""
        machine, thetas = self.choice.machine, batch.thetas
        x, readings = equilibria(theory, thetas, batch.x, batch.readings)
        wanted = {*self._names, *["m"] * bool(machine.retrieved)}
        wanted |= {"phase"} if machine.can_diverge else set()
        found, error = self.choice.report(theory, thetas, x, readings, wanted)
        converged = readings[:, ERROR] <= TOLERANCES.useless  # A test for a plateau may fail too.
        found |= theory.responses(thetas, x, readings, [k for k in RESPONSES if k in wanted])
        found.setdefault("complexity", np.zeros(len(x)))
        found = _blanked({name: found[name] for name in wanted - {"converged"}}, converged, machine)
        variables = {name: found[name] for name in self._names}
        if machine.retrieved:
            variables["retrieved"] = retrieved_counts(machine, found["m"])
        return variables | {"places": batch.places, "errors": np.array([error])}


def _blanked(found: Arrays, converged: Mask, machine: Machine) -> Arrays:
    """The variables with `converged`, and with no values where there is no equilibrium to give."""
    solved = converged & (found["phase"] != UNBOUNDED) if machine.can_diverge else converged
    if not solved.all():
        for name, values in found.items():
            found[name] = values.copy()
            found[name][~(converged if name == "phase" else solved)] = VARIABLES[name].missing
    return found | {"converged": converged}


class Results:
    """Gathers what a `Scanner` finishes. Several threads may do so at once.

    Attributes:
        fields: Each variable, as an array over the grid. Any columns' count is "retrieved".
    """

    def __init__(self, types: Mapping[str, Any], shape: tuple[int, ...]) -> None:
        self.fields = {name: np.empty(shape, kind) for name, kind in types.items()}
        self._shape, self._errors = shape, [0.0]

    def keep(self, finished: Arrays) -> None:
        """Put the variables of a batch in their places."""
        self._errors.append(float(finished["errors"].max()))
        places: Any = np.ravel_multi_index(tuple(finished["places"].T), self._shape)
        if (np.diff(places) == 1).all():
            places = slice(places[0], places[-1] + 1)  # It is written several times faster.
        for name, field in self.fields.items():
            field.reshape(-1, *field.shape[len(self._shape) :])[places] = finished[name]

    def leave_empty(self, points: Any, phase: str) -> None:
        """Give no state to some points of the flattened grid. With no phase, they failed."""
        own = {"phase": phase, "converged": bool(phase), "retrieved": 0}
        for name, field in self.fields.items():
            value = own[name] if name in own else VARIABLES[name].missing
            field.reshape(-1, *field.shape[len(self._shape) :])[points] = value

    @property
    def error(self) -> float:
        """The largest relative error of an average."""
        return max(self._errors)
