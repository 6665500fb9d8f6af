"""Families of machines: functions that take the values of some axes, and return a `Machine`."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from phasediag.errors import InputError
from phasediag.model.machine import Machine

Family = Callable[..., Machine]

Varied = tuple[str, ...] | None
"""The parameters that vary in a family: keywords of `Machine`, and p and D. None if no family."""

_KEYWORDS = [field.name for field in fields(Machine)]
_PARAMETERS = {"law": "p", "units": "D"}
"""What these keywords are called if they vary. D stands for any change in a unit's energy."""


def machine_or_family(given: Any) -> Machine | Family:
    """Refuse anything but a machine or a function."""
    if not (isinstance(given, Machine) or callable(given)):
        raise InputError(
            f"{given!r:.60} is not a Machine. Build one, like Machine(w=1.5), or give a function "
            "of the axes that returns one."
        )
    return given


def free_names(names: Sequence[Any]) -> list[str]:
    """The names of a family's axes, which stay as they were spelt."""
    for place, name in enumerate(names):
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{name!r:.60} cannot name an axis. Name an argument of the family.")
        if name in names[:place]:
            raise InputError(f"the axis {name} is given twice. Choose two different names.")
    return list(names)


class Members:
    """Calls a family, checks each machine that it gives, and notes how they differ.

    The function is called by one thread at a time, so it need not be safe for several.

    Attributes:
        example: The machine at `typical`. All the others must have its shape.
        extremes: Of the machines so far, the coldest and the one with the sparsest law.
    """

    def __init__(self, family: Family, names: Sequence[str], typical: Sequence[float]) -> None:
        self._family, self._names, self._typical = family, names, typical
        self._lock = threading.Lock()
        self.example = self._build(typical)
        self.extremes = (self.example, self.example)
        self._shape, self._fixed = shape(self.example), _KEYWORDS

    def __call__(self, values: Sequence[float]) -> Machine:
        """The machine at one value of each axis."""
        with self._lock:
            machine, example = self._build(values), self.example
            self._require_shape(machine, values)
            self._fixed = [k for k in self._fixed if getattr(machine, k) == getattr(example, k)]
            self.extremes = (
                min(self.extremes[0], machine, key=lambda one: one.temperature),
                min(self.extremes[1], machine, key=_least_p),
            )
        return machine

    @property
    def varied(self) -> tuple[str, ...]:
        """The parameters in which any two of the machines so far have differed."""
        return tuple(_PARAMETERS.get(k, k) for k in _KEYWORDS if k not in self._fixed)

    def _build(self, values: Sequence[float]) -> Machine:
        try:
            machine = self._family(**dict(zip(self._names, map(float, values), strict=True)))
        except Exception as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(
                f"the family fails at {self._point(values)}: {str(cause).rstrip('.')}. It must "
                "take the axes as keywords, and give a machine at every point, on the edges too."
            ) from error
        if not isinstance(machine, Machine):
            raise InputError(
                f"the family returns {machine!r:.60} at {self._point(values)}. "
                "Make it return a Machine."
            )
        return machine

    def _require_shape(self, machine: Machine, values: Sequence[float]) -> None:
        for part, own in shape(machine).items():
            if own != self._shape[part]:
                raise InputError(
                    f"the family changes shape: its {part} is {own} at {self._point(values)}, but "
                    f"{self._shape[part]} at {self._point(self._typical)}. Keep the depth, the "
                    "modes, the retrieved columns, the kinds of unit, the ends of their pieces and "
                    "the laws, but for p."
                )

    def _point(self, values: Sequence[float]) -> str:
        return ", ".join(f"{k} = {v:.12g}" for k, v in zip(self._names, values, strict=True))


def _least_p(machine: Machine) -> float:
    return min(law.p for law in machine.layer_laws)


def shape(machine: Machine) -> dict[str, Any]:
    """All that a theory is bound to."""
    return {
        "depth": "inf" if machine.periodic else machine.n_bonds,
        "number of modes": machine.n_modes,
        "number of retrieved columns": machine.retrieved,
        "kind of units": ",".join(unit.kind for unit in machine.layer_units),
        "law": ",".join(law.kind for law in machine.layer_laws),
    }


def machine_record(machine: Machine, varied: Varied) -> dict[str, Any]:
    """The fields of a result file that say what was solved.

    A family has no one machine, so `machine` is None. `family` then holds the keywords that are
    `fixed`, the parameters that are `varied`, and one `example` of its machines.
    """
    keywords = machine.to_dict()
    if varied is None:
        return {"machine": keywords}
    fixed = {k: value for k, value in keywords.items() if _PARAMETERS.get(k, k) not in varied}
    return {"machine": None, "family": {"fixed": fixed, "varied": varied, "example": keywords}}


def recorded_machine(record: Mapping[str, Any]) -> tuple[Machine, Varied]:
    """The inverse of `machine_record`."""
    if (family := record.get("family")) is None:
        return Machine.from_dict(record["machine"]), None
    return Machine.from_dict(family["example"]), tuple(map(str, family["varied"]))
