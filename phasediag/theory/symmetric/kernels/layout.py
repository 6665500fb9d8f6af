"""The arrays that the kernels share.

In the kernels a state x is a table of shape (layer, 1 + 2K), as `layered.overlaps` describes it.
In a general machine it has a further column for χ, and so has each array of its shape.
"""

from typing import NamedTuple

from phasediag.arrays import Array, Complexes, Indices
from phasediag.runtime.jit import seam
from phasediag.theory.layered.parameters import Chain
from phasediag.theory.protocol import ERROR
from phasediag.theory.tolerances import TOLERANCES

# Rule.kind.
AUTO, HERMITE, FOURIER = range(3)

# The readings that follow the protocol's own.
ENERGY, ENTROPY, AT_EIGENVALUE, RESIDUAL = range(ERROR + 1, ERROR + 5)
AT_MARGIN = RESIDUAL + 1  # It changes sign on the AT line, and is finite at T = 0.
BROKEN = AT_MARGIN + 1  # 1 if replica symmetry is broken.
USED_FOURIER = BROKEN + 1  # 1 if any layer took the Fourier form.
AMPLITUDE = USED_FOURIER + 1  # The largest overlap with any mode.
N_READINGS = AMPLITUDE + 1

# The entries of Work.marks.
ABSENT, CONDENSED, GROWING = range(3)

# The columns of Work.ports.
ODD, EVEN, SIGN, COLUMN = range(4)

MARGINAL, SLACK, FAINT = TOLERANCES.marginal, TOLERANCES.slack, TOLERANCES.faint


class LawTable(NamedTuple):
    """A `Law` before dilution, in the form that the kernels read."""

    code: int  # Its place in `characteristic.COMPILED`, or −1 if it is given by its atoms.
    normal: int  # 1 if it is Gaussian.
    skewed: int  # 1 if a mode's sign matters.
    bound: Array  # (2,): the largest |u|, and where the tail begins. See `general.tails`.
    atoms: Array  # (atom, 2): each value and its probability. A law with a density has none.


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

    law: LawTable
    c: Array  # (J,)
    link: Array  # (J,): the correlation of v_j with v_(j+1)
    overlap: Array  # (J,): E[v_j t]
    bend: Array  # (J,): E[v_j t″]
    slant: Array  # (J,): E[v_j t′]
    response: Array  # (J + 2, J + 2): E[v_j v_k t′], then rows for q and χ, columns for Δ and Γ
    scratch: Array  # (4, J)
    halves: Array  # (2, atom, column): see `atoms`
    turns: Array  # (2J, atom, column): see `turns`


class System(NamedTuple):
    """The linearised equations, in the order of unknowns that `unknowns.number` sets."""

    shape: Indices  # The number of unknowns, and the half-width of the band.
    q_slot: Indices  # (layer,). In a general machine, χ has the next.
    slot: Indices  # (bond, mode, 2): of m − m̄ and of m + m̄; −1 where the mode is uncondensed
    role: Indices  # (unknown,): what a negative pivot adds to the count of unstable directions
    jacobian: Array  # (unknown, band)
    factors: Array  # (unknown, band)
    vector: Array  # (unknown,)
    stretch: Array | None  # That of `General`.


@seam(lambda stretch: 1)
def noise_unknowns(stretch: Array) -> int:
    """How many unknowns a layer has besides its overlaps: q, and in a general machine χ."""
    return 2


@seam(lambda stretch, layer, column: 1.0)
def stretch_of(stretch: Array, layer: int, column: int) -> float:
    """The change of an actual value, per unit change of its entry of x."""
    return stretch[layer, column]


class Work(NamedTuple):
    """The arrays of one iteration."""

    image: Array  # (layer, 1 + 2K): the right-hand sides of the equations
    excess: Array  # (layer, 1 + 2K): those, less x
    step: Array  # (3, layer, 1 + 2K): Newton's step, the one before, and a saved state
    layers: Array  # (layer, 7): χ, quartic, entropy, E[ht], E t, used_fourier, error
    growth: Array  # (bond, mode): of each uncondensed group, else 0
    marks: Indices  # (bond × mode + 2,): see `relax._mark`
    edges: Array  # (bond,): the input of `groups.chain_eigenvalue`
    groups: Indices  # (group, 3): see `groups.list_groups`
    ports: Indices  # (J + 2, 4): see `equations._scatter`
    gains: Array  # (J + 2,): likewise
    largest_q: Array  # (1,): 1 for spins


class General(NamedTuple):
    """The further arrays of a general machine. See the folder `general`."""

    can_diverge: int  # 1 if two unbounded layers are adjacent.
    values: Array  # (layer, 2 + 2K): the actual values of x
    stretch: Array  # (layer, 2 + 2K): their derivatives by the entries of x
    amplification: Array  # (layer,): a² times the lesser of ∂q/∂Δ and q/Δ; 0 if bounded
    one: Array  # (moment,): the averages over one Gaussian field
    total: Array  # (moment,): those over a layer's whole field
    samples: Complexes  # (node, moment): see `spectrum`
    derivatives: Complexes  # (3, J): see `characteristic.product`
    waves: Array  # (2J, 5, atom): see `waves`
    tridiagonal: Array  # (3, layer): see `existence`


class Workspace(NamedTuple):
    """All that one thread needs to solve one machine."""

    chain: Chain
    rule: Rule
    loadings: Loadings
    system: System
    work: Work
    general: General | None  # None for a machine of spins.


# The columns of Work.layers.
CHI, QUARTIC, SPIN_ENTROPY, FIELD_ENERGY, MAGNETISATION, LAYER_FOURIER, LAYER_ERROR = range(7)
MEAN_PHI, SELF_OVERLAP = FIELD_ENERGY, LAYER_FOURIER  # What a general machine keeps there.
