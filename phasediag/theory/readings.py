"""The readings of a layered machine's solution, which follow those of the protocol."""

from typing import NamedTuple

from phasediag.arrays import Array
from phasediag.theory.protocol import ERROR

ENERGY, ENTROPY, AT_EIGENVALUE, RESIDUAL = range(ERROR + 1, ERROR + 5)
AT_MARGIN = RESIDUAL + 1  # It changes sign on the AT line, and is finite at T = 0.
BROKEN = AT_MARGIN + 1  # 1 if replica symmetry is broken.
SADDLE = BROKEN + 1  # 1 if it is unstable to changes of its overlaps, q and χ.
USED_HERMITE = SADDLE + 1  # 1 if Gauss–Hermite quadrature served every layer.
AMPLITUDE = USED_HERMITE + 1  # The largest overlap with any mode.
F_ERROR = AMPLITUDE + 1  # An estimate of the error in f.
FOOT = F_ERROR + 1  # A smooth rise begins this share of its first step below q₀. Else it is 0.
SUSPECT = FOOT + 1  # 1 if it may hide a plateau. See `symmetric.screen`.
FIRST_LAYER = SUSPECT + 1  # From here on come the fields of `OfLayers`, layer after layer.


class OfLayers(NamedTuple):
    """The readings of each layer, (…, layer)."""

    chi: Array
    self_overlap: Array
    log_potential: Array  # ln(a/a₀) if it is unbounded, and otherwise 0.


CHI, SELF_OVERLAP, LOG_POTENTIAL, PER_LAYER = range(len(OfLayers._fields) + 1)


def of_layers(readings: Array) -> OfLayers:
    """Views of some readings, (…, n_readings)."""
    return OfLayers(*(readings[..., FIRST_LAYER + i :: PER_LAYER] for i in range(PER_LAYER)))
