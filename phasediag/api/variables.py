"""The variables of a scan, and which of them take memory."""

import difflib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Indices
from phasediag.errors import InputError
from phasediag.model.breaking import Rsb
from phasediag.model.machine import Machine
from phasediag.model.phases import UNBOUNDED
from phasediag.model.responses import RESPONSES


class Variable(NamedTuple):
    """A variable's own dimensions, its type, and its value at a point that did not converge."""

    dims: tuple[str, ...] = ()
    kind: Any = float
    missing: Any = np.nan


_FLAG, _BY_LAYER, _BY_MODE = (
    Variable((), bool, False),
    Variable(("layer",)),
    Variable(("bond", "mode")),
)

VARIABLES = {
    "phase": Variable((), "U2", ""),
    "condensed_modes": Variable(("bond",), np.int16, -1),
    "q": _BY_LAYER,
    "m": _BY_MODE,
    "m_bar": _BY_MODE,
    "free_energy": Variable(),
    "energy": Variable(),
    "entropy": Variable(),
    "at_eigenvalue": Variable(),
    "replica_symmetric": _FLAG,
    "residual": Variable(),
    "quadrature": Variable((), "U7", ""),
    "converged": _FLAG,
    "approximate": _FLAG,
    "q_min": _BY_LAYER,
    "chi": _BY_LAYER,
    "chi_equilibrium": _BY_LAYER,
    "error": Variable(),
    "self_overlap": _BY_LAYER,
    "q_plateau": _BY_LAYER,
    "complexity": Variable(),
    **{name: Variable(dims) for name, dims in RESPONSES.items()},
}

_COPIES = {"q_min": "q", "chi_equilibrium": "chi"}
"""Under replica symmetry these variables are read-only views of others."""
CONSTANTS = {"self_overlap": 1.0, "complexity": 0.0}
"""For some machines, these have the same value everywhere."""


def checked_variables(given: str | Iterable[str] | None) -> list[str]:
    """The standard names of some variables, each once. A text may hold several, between commas."""
    if given is None:
        return list(VARIABLES)
    texts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    parts = (part.strip() for text in texts for part in str(text).split(","))
    names = [part.lower().replace("-", "_") for part in parts if part]
    for name in names or [""]:
        if name not in VARIABLES:
            close = difflib.get_close_matches(name, VARIABLES, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Choose {', '.join(VARIABLES)}."
            raise InputError(f"a scan has no variable {name!r:.60}. {remedy}")
    return list(dict.fromkeys(names))


def source_of(name: str, machine: Machine, rsb: Rsb, gaps: bool) -> str | None:
    """The variable that is computed for this one. None if it is one of the `CONSTANTS`.

    None is constant if there are `gaps`: points at which a branch is absent.
    """
    if gaps and name in CONSTANTS:
        return name
    if name == "self_overlap" and machine.all_spins:
        return None
    if name in ("q_plateau", "complexity") and not machine.can_freeze:
        return "q" if name == "q_plateau" else None
    return name if rsb else _COPIES.get(name, name)


def labels(machine: Machine) -> dict[str, Indices]:
    """The coordinates of the variables' own dimensions."""
    return {
        "layer": np.arange(machine.n_layers),
        "bond": np.arange(machine.n_bonds) + 1,
        "mode": np.arange(machine.n_overlaps) + 1,
    }


def at_one_point(name: str, machine: Machine, gaps: bool = False) -> np.dtype[Any]:
    """The type of all a variable's entries at one point: its shape, and the bytes that it takes."""
    dims, kind, _ = VARIABLES[name]
    if name == "phase" and (machine.can_diverge or gaps):
        kind = np.array(UNBOUNDED).dtype
    lengths = {"layer": machine.n_layers, "bond": machine.n_bonds, "mode": machine.n_overlaps}
    return np.dtype((kind, tuple(lengths[dim] for dim in dims)))
