"""The thermodynamics of solved staircases, and the checks of what their theory assumes."""

import numpy as np

from phasediag.arrays import Array
from phasediag.theory import readings as read
from phasediag.theory.broken import ladder
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.equations import at_eigenvalue
from phasediag.theory.broken.machine import bounded, energy_scale, largest_q
from phasediag.theory.broken.staircase import Staircase, filled
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.protocol import FREE_ENERGY, SCALE
from phasediag.theory.tolerances import TOLERANCES

GRID_ERROR = 2e-9
"""A bound on what the recursion's grids leave in f, as a fraction of the scale of energy."""
SAGGING = 0.02
"""The fraction by which y may fall from one step to the next, through the staircase's own error."""
DETACHED, UNLIKE = 0.9, 0.2
"""See `_parted`: the second AT eigenvalue, and how far a layer's rise leads the others'."""


def observe(stairs: list[Staircase]) -> tuple[Array, Array, Array] | None:
    """The table with its q; each layer's χ, χ_eq and least q; and the readings. None if unsound.

    With S for the entropy of a unit, s = Σ n E[S] − Σ μ σ²χχ̃/2 and e = f + Ts. An unbounded
    layer may have a negative entropy, which is −∞ at T = 0.
    """
    counts, last = tuple(s.shape.steps for s in stairs), stairs[-1]
    chain, weights = last.model.chain, ladder.extrapolation(counts, 2)
    temperature, widths = chain.theta[TEMPERATURE], chain.widths / chain.widths.sum()
    results = np.tensordot(weights, [s.results[:, : out.OVERLAPS] for s in stairs], 1)
    chi, discrete = np.fmax(results[:, out.CHI], 0), bounded(chain)
    q = np.clip(results[:, out.SELF_OVERLAP] - temperature * chi, 0, largest_q(chain))
    q_min = np.clip(weights @ [s.q_min for s in stairs], 0, q)
    pairs = (np.sqrt(widths) * chi * np.roll(np.sqrt(widths) * chi, -1))[: len(chain.w)]
    entropy = widths @ results[:, out.ENTROPY] - 0.5 * chain.sigma**2 @ pairs

    readings, energies = (
        np.zeros(read.FIRST_LAYER + read.PER_LAYER * len(q)),
        np.array([s.free_energy() for s in stairs]),
    )
    readings[FREE_ENERGY] = f = ladder.extrapolation(counts, 4) @ energies
    readings[SCALE] = energy_scale(chain)
    readings[read.F_ERROR] = GRID_ERROR * readings[SCALE]
    readings[read.BROKEN] = readings[read.AT_EIGENVALUE] = 1
    if len(stairs) > 1:
        readings[read.F_ERROR] += 4 * abs(f - ladder.extrapolation(counts[1:], 4) @ energies[1:])
        if _parted(last):
            coarser = ladder.extrapolation(counts[:-1], 4) @ energies[:-1]
            readings[read.PARTED], readings[read.F_ERROR] = (
                1,
                readings[read.F_ERROR] + 4 * abs(f - coarser),
            )
    else:
        levels = np.ascontiguousarray(last.levels[..., out.R].T)
        noisy = (chain.sigma > 0) & (discrete | np.roll(discrete, -1))[: len(chain.w)]
        sharp = not temperature and noisy.any()
        largest = max(at_eigenvalue(chain, r) for r in levels)
        readings[read.AT_EIGENVALUE] = np.inf if sharp else largest
    if nonnegative := len(stairs) > 1 and discrete.all():
        # At T = 0 the entropy vanishes. Above, it falls to 0 as T², so errors can take it below.
        entropy = max(entropy, 0) if temperature and entropy > -TOLERANCES.useless else entropy
        entropy = entropy if temperature else 0.0
    readings[read.ENERGY] = f + temperature * entropy
    readings[read.ENTROPY] = entropy if temperature or discrete.all() else -np.inf
    rising = (np.diff(last.y) > -SAGGING * last.y[1:]).all() and temperature * last.y[-1] <= 1
    if (
        not rising
        or readings[read.F_ERROR] > TOLERANCES.useless * readings[SCALE]
        or (nonnegative and entropy < 0)
    ):
        return None
    layers = read.of_layers(readings)
    layers.chi[:], layers.self_overlap[:], layers.log_potential[:] = (
        chi,
        q + temperature * chi,
        np.nan,
    )
    per_layer = np.column_stack([chi, results[:, out.CHI_EQUILIBRIUM], q_min])
    return filled(chain, last.table, q, chi), per_layer, readings


def _parted(stairs: Staircase) -> bool:
    """Whether a weak bond parts two glasses whose q(x) differ in shape.

    A second eigenvalue of the AT matrix is then near 1 too. The steps are placed to suit the
    stronger glass, so the other's errors are no series in 1/K, and do not extrapolate away.
    """
    chain, r = stairs.model.chain, abs(stairs.levels[:, stairs.shape.steps // 2, out.R])
    if len(r) < 4:
        return False
    second = np.linalg.eigvalsh(np.diag(chain.sigma**2 * np.sqrt(r[:-1] * r[1:]), -1))[-2]
    shares = stairs.rises.cumsum(axis=1) / stairs.rises.sum(axis=1, keepdims=True)
    return bool(second > DETACHED and np.ptp(shares, axis=0).max() > UNLIKE)
