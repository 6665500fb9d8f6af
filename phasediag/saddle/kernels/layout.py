"""The arrays that the kernels share.

A state is an array x of shape (layer, 1 + 2K). The row of a layer holds its q, its K overlaps
with the v of the bond below (that bond's m̄), and its K overlaps with the u of the bond above
(that bond's m). Bond b, counted from 0, joins layers b and b + 1, modulo the number of layers on
the ring that stands for infinite depth. The kernels see |ρ|: its sign only flips alternate bonds.
"""

from typing import NamedTuple

from phasediag.arrays import Array, Indices

# Chain.theta begins with these.
TEMPERATURE, BIAS, BIAS_STD, SPARSITY = range(4)

# Chain.family. The binary law is the sparse law with p = 1.
GAUSSIAN, SPARSE, UNIFORM, LAPLACE = range(4)

# Rule.kind.
AUTO, HERMITE, FOURIER = range(3)

# The entries of a state's summary.
FREE_ENERGY, ENERGY, ENTROPY, AT_EIGENVALUE, RESIDUAL = range(5)
AT_MARGIN = 5  # Changes sign on the AT line, and is finite at T = 0.
BROKEN = 6  # 1 if replica symmetry is broken.
UNSTABLE = 7  # 1 if the condensed modes are locally unstable.
USED_FOURIER = 8  # 1 if any layer took the Fourier form.
ERROR = 9  # An estimate of the quadrature's error, where it is above round-off.
SUMMARY_SIZE = 10

MARGINAL = 1e-11
"""An eigenvalue within this of 1 is marginal, which counts as stable."""

UNCORRELATED = 1e-14
"""A smaller |ρ| is the round-off of an axis that passes through 0, and ties no bonds together."""


class Chain(NamedTuple):
    """A machine. The other arrays are views of `theta`, on which every axis acts linearly."""

    theta: Array
    widths: Array  # (layer,)
    sigma: Array  # (bond,)
    rho: Array  # (mode,)
    w: Array  # (bond, mode)
    family: int


class Rule(NamedTuple):
    """A choice of quadrature, with the Gauss–Hermite rules that it may use, smallest first."""

    kind: int
    sizes: Indices  # (rule,)
    widest: Array  # (rule,): the largest β × standard deviation that each rule may take
    table: Array  # (rule, node, 2): the abscissa and the weight


class Moments(NamedTuple):
    """Averages over one layer's field h, with t = tanh βh and primes for d/dh."""

    magnetisation: float  # E t
    chi: float  # E t′
    second: float  # E t″
    third: float  # E t‴
    q: float  # E t²
    quartic: float  # β E sech⁴ βh
    entropy: float  # E[ln 2cosh βh − βh t]
    used_fourier: float
    error: float


class Loadings(NamedTuple):
    """The J ≤ 2K loadings v_j in one layer's field, h = √Δ z + bias + Σ c_j v_j."""

    c: Array  # (J,)
    link: Array  # (J,): the correlation of v_j with v_(j+1)
    overlap: Array  # (J,): E[v_j t]
    bend: Array  # (J,): E[v_j t″]
    response: Array  # (J + 1, J + 1): E[v_j v_k t′], then a row for q and a column for Δ
    scratch: Array  # (4, J)
    halves: Array  # (2, atom, column): see `atoms`


class System(NamedTuple):
    """The linearised equations, in the order of unknowns that `unknowns.number` sets."""

    shape: Indices  # The number of unknowns, and the half-width of the band.
    q_slot: Indices  # (layer,)
    slot: Indices  # (bond, mode, 2): of m − m̄ and of m + m̄; −1 where the mode is uncondensed
    role: Indices  # (unknown,): what a negative pivot adds to the count of unstable directions
    jacobian: Array  # (unknown, band)
    factors: Array  # (unknown, band)
    vector: Array  # (unknown,)


class Work(NamedTuple):
    """The arrays of one iteration."""

    image: Array  # (layer, 1 + 2K): the right-hand sides of the equations
    step: Array  # (3, layer, 1 + 2K): Newton's step, the one before, and a saved state
    layers: Array  # (layer, 7): χ, quartic, entropy, E[ht], E t, used_fourier, error
    growth: Array  # (bond, mode): of each uncondensed group, else 0
    edges: Array  # (bond,)
    groups: Indices  # (group, 3): see `groups.list_groups`
    ports: Indices  # (J + 2, 4): see `equations._scatter`
    gains: Array  # (J + 2,)


class Workspace(NamedTuple):
    """All that one thread needs to solve one machine."""

    chain: Chain
    rule: Rule
    loadings: Loadings
    system: System
    work: Work


# The columns of Work.layers.
CHI, QUARTIC, SPIN_ENTROPY, FIELD_ENERGY, MAGNETISATION, LAYER_FOURIER, LAYER_ERROR = range(7)
