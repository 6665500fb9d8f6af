"""A solution of the saddle-point equations, as users see it."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES
from phasediag.saddle.kernels import layout
from phasediag.saddle.kernels.layout import Chain
from phasediag.saddle.solver import condensed, overlaps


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


def phase_index(most_modes: Any, broken: Any) -> Any:
    """The place in PHASES, from the most modes condensed on any bond and the AT verdict."""
    return np.where(most_modes > 0, np.minimum(most_modes, 2) + 1, broken)


def report(chain: Chain, x: Array, summaries: Array) -> dict[str, Any]:
    """The fields of `State` for many points at once: each has a leading axis of points."""
    bonds = chain.w.shape[-2]
    counts = condensed(x, chain.rho, chain.w).sum(axis=-1)
    broken: Mask = summaries[:, layout.BROKEN] == 1
    m, m_bar = overlaps(x, bonds)
    if bonds > 1:
        m, m_bar = (each * signs(chain) + 0.0 for each in _with_passive(chain, m, m_bar))
    return {
        "phase": np.take(PHASES, phase_index(counts.max(axis=-1), broken)),
        "condensed_modes": counts,
        "q": x[..., 0],
        "m": m,
        "m_bar": m_bar,
        "free_energy": summaries[:, layout.FREE_ENERGY],
        "energy": summaries[:, layout.ENERGY] + 0.0,
        "entropy": summaries[:, layout.ENTROPY],
        "at_eigenvalue": summaries[:, layout.AT_EIGENVALUE],
        "replica_symmetric": ~broken,
        "residual": summaries[:, layout.RESIDUAL],
        "quadrature": np.take(["hermite", "fourier"], summaries[:, layout.USED_FOURIER] == 1),
    }


def signs(chain: Chain) -> Array:
    """The kernels see |ρ|. A negative ρ flips the overlaps on every other bond, (…, bond, mode)."""
    first = (chain.w > 0).argmax(axis=-2)[..., None, :]
    odd = (np.arange(chain.w.shape[-2])[:, None] - first) % 2 == 1
    return np.where(odd & (chain.rho < -layout.UNCORRELATED)[..., None, :], -1.0, 1.0)


def _with_passive(chain: Chain, m: Array, m_bar: Array) -> tuple[Array, Array]:
    """Where a bond has w = 0, its layers still overlap the mode, by ρ times their other overlap."""
    absent, rho = chain.w == 0, np.abs(chain.rho)[:, None, :]
    lower, upper = m.copy(), m_bar.copy()
    lower[:, 1:] = np.where(absent[:, 1:], rho * m_bar[:, :-1], m[:, 1:])
    upper[:, :-1] = np.where(absent[:, :-1], rho * m[:, 1:], m_bar[:, :-1])
    return lower, upper
