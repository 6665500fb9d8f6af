"""The levels of a broken state, and the room in which one layer's recursion is solved."""

from phasediag.arrays import Array, Indices
from phasediag.runtime.bundle import Bundle, array_of
from phasediag.runtime.jit import Records, compiled, record

STAIRCASE = record(
    most_steps=int,  # How many the state is to have.
    full=bool,  # Whether they stand for a continuous rise.
    jump=bool,  # Whether the lowest stands apart from that rise.
    pitch=float,  # See `grid`.
    n_steps=int,  # How many there are now. It is 0 while the state is symmetric.
    jump_y=float,  # See `ladder.set_jump_aside`.
    first=int,  # The lowest step of the rise. It is 1 once there is a rise above a jump.
    kind=int,  # See `spacing`.
    height=float,  # The whole rise's variance, over the square of the scale on which φ bends.
    breadth=float,  # The same with Δ₀ added.
    at_eigenvalue=float,  # The largest of any level below the top.
    last_length=float,  # That of the latest step of Newton's method.
    stalls=int,  # How often that has failed to fall.
    held=bool,  # Whether the y stay as they are.
    as_given=bool,  # Whether levels that are far off must not be merged.
    responding=bool,  # Whether the slopes of the entropy are wanted.
    n_transitions=int,  # How many places of them are taken.
    n_samples=int,  # See `foot`.
    # Places in the system. The layers' unknowns come first, `stride` at a time, and then the y and
    # the pulls. From `size` on come the descent's unknowns, and from `last` on the rest.
    stride=int,
    first_tilt=int,
    first_pull=int,
    size=int,
    last=int,
    value=int,  # The column of the residuals.
    # The addresses of routines. See `runtime.jit`.
    symmetric=int,  # `symmetric.equations.evaluate`
    recursion=int,  # `recursion.solve_layer`
    choose_points=int,  # `step.choose_points`
    over_gaussian=int,  # Those of `foot`.
    fill_waves=int,
    spread_waves=int,
)

FREE, SPACED, SMOOTH = range(3)
"""The values of a staircase's `kind`."""
FOOT_Q, FOOT_CHI, FOOT_POTENTIAL, FIRST_RISE = range(4)
"""The places of a layer's unknowns in the system."""
BY_BIAS, BY_HEAT, VALUE = range(3)
"""The system's last columns: the slopes by the bias and by ln T, and the rows' own values."""
MEAN_S, MEAN_ENTROPY = range(2)
"""Its last rows, which are means over all the units."""

FOOT = record(
    q=float,  # q₀
    image=float,  # E₀φ′²
    chi=float,  # χ_eq
    potential=float,  # a_eq = a₀ less the reaction of the neighbours' χ_eq
    third=float,  # E φ‴² and E φ″³ at the top level
    cubic=float,
    width=float,  # The least scale on which its unit's φ bends.
    below_q=float,  # The same three, while a jump is set aside.
    below_chi=float,
    below_potential=float,
    rises=bool,  # Whether its rise is more than its source. See `equations`.
)
"""One layer, chiefly at its lowest level."""

RISE = record(
    e=float,
    d=float,
    weight=float,  # n d × variance
    replicon=float,  # R = E φ″², at the level below it
    cubic=float,  # E φ″³, likewise
)
"""One layer in one step."""

TILT = record(y=float, pull=float)
"""What the layers share in one step. For `pull`, see `spacing`."""

GRID = record(
    first=int,  # Its nodes in the table.
    end=int,
    origin=int,  # The node whose t is 0. It need not be one of its own.
    n_bends=int,
    width=float,  # The distance of φ's nearest singularity from the real axis.
    core=float,  # Within this distance of a bend, no field of the level below is told apart.
    pitch=float,  # The spacing of the nodes, over their distance from a singularity.
    stretch=float,  # By how much the tilt of the step below stretches the field.
    tail=float,  # A weight that has fallen by exp(−tail) is dropped.
)
"""The nodes of one level. See `grid`."""

CHOSEN = record(
    count=int,
    first=int,  # The first of the nodes on which they rest, and how many those are.
    n_nodes=int,
    interpolated=bool,  # If not, they are those nodes.
    spacing=float,  # That of the nodes, at the peak of the weight.
    slope=float,  # That of the tangent to φ there.
    shift=float,  # The offset of h + y d × slope.
    phi=float,  # φ_below, less `rest`.
    rest=float,  # The share of φ_below that φ less its tangent makes.
)
"""The points of one average. See `step`."""

# The rows of the table, which has a column for each node of each level.
FIELD, SPACING = 0, 1  # h and dh/dt
PHI, MEAN, CHI = 2, 3, 4  # φ, φ′ and φ″
WEIGHT = 5  # The node's share of the layer's units.
ENTROPY, THIRD = 6, 7  # The entropy and φ‴, at the top level only.
# The rest belong to the step above the node: see `step`.
VARIANCE, SAG, PHI_BY_Y, VARIANCE_BY_Y, SAG_BY_Y, N_ROWS = range(8, 14)

# The kinds of transition from a node to those of the level above. See `step`.
AVERAGE, WITH_MEAN, WITH_SQUARE, WITH_PHI, N_KINDS = range(5)

# The outputs of a layer. Then come each step's rise and sag, and then the overlaps.
OF_Q, OF_CHI, OF_MAGNETISATION, OF_ENTROPY, OF_STEPS = range(5)
# Its inputs: a, T, then d and y of each step from the top down, then Δ₀, the bias and each c.
BY_POTENTIAL, BY_TEMPERATURE, BY_STEPS = range(3)

# What a state's x holds for each layer besides its table: q − q₀, χ_eq − χ, ln(a/a_eq) and its
# shape, then each step's e, and then each step's y e. All are 0 in a symmetric state.
DROP, EXTRA_CHI, STRETCH, SHAPE, RISES = range(5)
JUMP_AND_RISE, RISE_ALONE, STEP_ALONE = -1, 0, 1
"""The shapes of q(x). A higher one stands for that many free steps, whatever the theory takes."""
PER_SHAPE = 1e-9
"""x holds a shape times this, so that it does not count in a distance."""
SHRINKING = 0.1
"""x holds this times their asinh. They follow from the table, so they count less in a distance."""


@compiled
def by_variance(n_steps: int, step: int) -> int:
    """The input that is a step's d. Its y is the next. For step −1, they are Δ₀ and the bias."""
    return BY_STEPS + 2 * (n_steps - 1 - step)


class Levels(Bundle):
    """The levels of one thread's state, and their equations."""

    x: Array = array_of(float, 2)  # (layer, column): the state's own part of x
    staircase: Records = array_of(STAIRCASE)  # (1,)
    feet: Records = array_of(FOOT)  # (layer,)
    rises: Records = array_of(RISE, 2)  # (layer, step)
    tilts: Records = array_of(TILT)  # (step,)
    system: Array = array_of(float, 2)  # (row, column): the equations and their slopes
    factors: Array = array_of(float, 2)  # See `elimination`.
    followed: Array = array_of(float)  # (unknown of the descent,)
    scratch: Array = array_of(float, 2)  # (row, the larger of step + 1 and unknown)
    outputs: Array = array_of(float, 2)  # (output, input + 1): one layer's slopes, and its values
    # One layer's recursion.
    grids: Records = array_of(GRID)  # (level,)
    bends: Array = array_of(float, 2)  # (level, bend): their fields
    table: Array = array_of(float, 2)  # (row, node)
    bands: Indices = array_of(int, 2)  # (node, 3): its transitions' first node, number and place
    transitions: Array = array_of(float, 2)  # (kind, place)
    chosen: Records = array_of(CHOSEN)  # (1,)
    points: Array = array_of(float, 2)  # See `step`.
    cardinals: Array = array_of(float, 2)  # Likewise.
    phi_slopes: Array = array_of(float, 2)  # (node, input)
    weight_slopes: Array = array_of(float, 2)  # (node, input)
    vectors: Array = array_of(float, 2)  # (row, node): scratch
    loaded: Array = array_of(float, 2)  # (1 + term, node): see `foot`
    samples: Array = array_of(float, 2)  # Likewise.
