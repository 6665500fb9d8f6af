"""A solution of the saddle-point equations, as users see it."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.machine import Machine


@dataclass(frozen=True, eq=False, kw_only=True)
class State:
    """A locally stable, replica-symmetric state. Energies and entropy are per spin.

    Attributes:
        machine: The machine that it belongs to.
        phase: "P" (paramagnet), "SG" (spin glass), "F" (one mode per bond at most) or "CM"
            (compositional: some bond has several).
        condensed_modes: How many modes are condensed, (bond,).
        q: The Edwards–Anderson overlaps, (layer,).
        m: The overlap of each bond's lower layer with each mode's u, (bond, mode).
        m_bar: That of its upper layer with the mode's v, (bond, mode).
        at_eigenvalue: Above 1, replica symmetry is broken. Infinite at T = 0, unless σ = 0.
        replica_symmetric: If False, every value here is an approximation.
        residual: The largest violation of the equations.
        quadrature: "fourier" if any layer took the Fourier form, else "hermite".
    """

    machine: Machine
    phase: str
    condensed_modes: Indices
    q: Array
    m: Array
    m_bar: Array
    free_energy: float
    energy: float
    entropy: float
    at_eigenvalue: float
    replica_symmetric: bool
    residual: float
    quadrature: str

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain numbers and lists, with the machine as its keywords."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in values.items()}
        return plain | {"machine": self.machine.to_dict()}
