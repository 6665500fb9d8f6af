"""The fields of `State` that are read straight off a table and its readings."""

import math
from collections.abc import Container
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.model.phases import PHASES, UNBOUNDED
from phasediag.theory.layered.overlaps import actual, condensed, true_overlaps
from phasediag.theory.layered.theory import LayeredTheory, phase_index
from phasediag.theory.protocol import FREE_ENERGY
from phasediag.theory.symmetric.kernels import layout


def table_fields(
    theory: LayeredTheory,
    thetas: Array,
    x: Array,
    readings: Array,
    wanted: Container[str] | None,
) -> dict[str, Any]:
    """Those that are `wanted`, or all of them, and any others that cost nothing."""

    def wants(*names: str) -> bool:
        return wanted is None or any(name in wanted for name in names)

    chain, broken = theory.chain(thetas), readings[:, layout.BROKEN] == 1
    table = actual(chain, theory.table(x))
    fields: dict[str, Any] = {
        "q": table[..., 0],
        "free_energy": readings[:, FREE_ENERGY],
        "energy": readings[:, layout.ENERGY] + 0.0,
        "entropy": readings[:, layout.ENTROPY],
        "at_eigenvalue": readings[:, layout.AT_EIGENVALUE],
        "replica_symmetric": ~broken,
        "residual": readings[:, layout.RESIDUAL],
    }
    if wants("phase", "condensed_modes"):
        fields["condensed_modes"] = counts = condensed(chain, table).sum(axis=-1)
        fields["phase"] = np.take(PHASES, phase_index(counts.max(axis=-1), broken))
        if (unbounded := readings[:, layout.ENERGY] == -math.inf).any():
            fields["phase"] = np.where(unbounded, UNBOUNDED, fields["phase"])
    if wants("m", "m_bar"):
        fields["m"], fields["m_bar"] = true_overlaps(chain, table)
    if wants("quadrature"):
        fourier = readings[:, layout.USED_FOURIER] == 1
        fields["quadrature"] = np.take(["hermite", "fourier"], fourier)
    return fields
