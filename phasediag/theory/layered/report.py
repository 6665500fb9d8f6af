"""The fields of `State` that are read straight off a table and its readings."""

import math
from collections.abc import Container
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.model.phases import PHASES, UNBOUNDED
from phasediag.theory import readings as read
from phasediag.theory.layered.overlaps import Q, actual, condensed, scaling, true_overlaps
from phasediag.theory.layered.theory import LayeredTheory, phase_index
from phasediag.theory.protocol import FREE_ENERGY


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

    chain, broken = theory.chain(thetas), readings[:, read.BROKEN] == 1
    table, layers = theory.table(x), read.of_layers(readings)
    table = actual(scaling(chain), table) if chain.shape.unbounded.any() else table
    fields: dict[str, Any] = {
        "q": table[..., Q],
        "chi": layers.chi,
        "error": readings[:, read.F_ERROR],
        "free_energy": readings[:, FREE_ENERGY],
        "energy": readings[:, read.ENERGY] + 0.0,
        "entropy": readings[:, read.ENTROPY],
        "at_eigenvalue": readings[:, read.AT_EIGENVALUE],
        "replica_symmetric": ~broken,
        "residual": readings[:, read.RESIDUAL],
    }
    if wants("self_overlap"):
        fields["self_overlap"] = np.where(theory.spins, 1.0, layers.self_overlap)
    if wants("phase", "condensed_modes"):
        fields["condensed_modes"] = counts = condensed(chain, table).sum(axis=-1)
        fields["phase"] = np.take(PHASES, phase_index(counts.max(axis=-1), broken))
        if (unbounded := readings[:, read.ENERGY] == -math.inf).any():
            fields["phase"] = np.where(unbounded, UNBOUNDED, fields["phase"])
    if wants("m", "m_bar"):
        fields["m"], fields["m_bar"] = true_overlaps(chain, table)
    if wants("quadrature"):
        fourier = readings[:, read.USED_HERMITE] == 0
        fields["quadrature"] = np.take(["hermite", "fourier"], fourier)
    return fields
