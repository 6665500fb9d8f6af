"""What a scan does with each batch of points, on a thread or on another computer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from phasediag.api.accuracy import most_retrieved
from phasediag.api.choice import Choice
from phasediag.api.variables import VARIABLES, at_one_point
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


class Tally(NamedTuple):
    """What a scan must know of some points, whichever variables it keeps."""

    failed: int  # How many did not converge.
    approximate: int  # How many are only approximate.
    retrieved: int  # The most columns that any has retrieved.
    error: float  # The largest numerical error of one that converged.
    law_error: float  # The largest relative error of an average over a compressed law.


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
        """The variables at the batch's `places`, and their `tally`."""
        machine, thetas = self.choice.machine, batch.thetas
        x, readings = equilibria(theory, thetas, batch.x, batch.readings)
        converged = readings[:, ERROR] <= TOLERANCES.useless
        wanted = {*self._names, "approximate", *["m"] * bool(machine.retrieved)}
        wanted |= {"phase"} if machine.can_diverge else set()
        found, law_error = self.choice.findings(theory, thetas, x, readings, wanted)
        found |= theory.responses(thetas, x, readings, [k for k in RESPONSES if k in wanted])
        found = _blanked({name: found[name] for name in wanted - {"converged"}}, converged, machine)
        tally = Tally(
            len(converged) - int(np.count_nonzero(converged)),
            int(np.count_nonzero(found["approximate"])),
            most_retrieved(machine, found["m"]) if machine.retrieved else 0,
            readings[converged, ERROR].max(initial=0),
            law_error,
        )
        variables = {name: found[name] for name in self._names}
        return variables | {"places": batch.places, "tally": np.array(tally, float)}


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
        fields: Each variable, as an array over the grid.
    """

    def __init__(self, machine: Machine, names: Sequence[str], shape: tuple[int, ...]) -> None:
        self.fields = {name: np.empty(shape, at_one_point(name, machine)) for name in names}
        self._shape = shape
        self._tallies: list[Any] = []

    def keep(self, finished: Arrays) -> None:
        """Put the variables of a batch in their places."""
        self._tallies.append(finished["tally"])
        places: Any = np.ravel_multi_index(tuple(finished["places"].T), self._shape)
        if (np.diff(places) == 1).all():
            places = slice(places[0], places[-1] + 1)  # It is written several times faster.
        for name, field in self.fields.items():
            field.reshape(-1, *field.shape[len(self._shape) :])[places] = finished[name]

    def tally(self) -> Tally:
        """That of the whole grid."""
        failed, approximate = np.sum(self._tallies, axis=0)[:2]
        retrieved, error, law_error = np.max(self._tallies, axis=0)[2:]
        return Tally(int(failed), int(approximate), int(retrieved), error, law_error)
