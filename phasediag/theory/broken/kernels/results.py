"""What is known of one layer once it is solved, as one row of numbers.

Along a step, Γ = E[φ′²] has the slope R = E[φ″²] in the variance, and the second derivative
G = E[φ‴² − 2y φ″³]. Bars stand for means over a step, and Ḡ has the weight 6τ(1 − τ) at a
fraction τ of it.
"""

from phasediag.arrays import Array
from phasediag.runtime.jit import REORDERED, compiled, kernel_with

# Sums over the taps may be reordered, so that they are vectorised.
summing = kernel_with(fastmath=REORDERED)

# The row begins with χ, a unit's mean entropy and E⟨s²⟩, which belong to the top level. Then come
# χ_eq, E φ, E φ′ and E[φ′²] of the lowest. The 2K overlaps follow, and then the levels.
CHI, ENTROPY, SELF_OVERLAP, CHI_EQUILIBRIUM, MEAN_PHI, MAGNETISATION, Q_MIN, OVERLAPS = range(8)

# The columns of a level: E[φ″²], E[φ‴²] and E[φ″³]; the square of the scale on which φ varies;
# and R̄ d and Ḡ d³ of the step above it.
R, A, B, SMOOTHNESS, RISE, BEND, N_COLUMNS = range(7)


@compiled
def refine_narrow_steps(levels: Array, d: Array, y: Array) -> None:
    """Correct RISE and BEND, which come as differences of Γ and of its integral.

    Those cancel in a narrow step, where Hermite's interpolation from the two ends is the more
    accurate. The two are blended.
    """
    for j in range(d.size):
        below, above, width = levels[j], levels[j + 1], d[j] / levels[j + 1, SMOOTHNESS]
        if width > 0.5:
            continue
        g_below, g_above = below[A] - 2 * y[j] * below[B], above[A] - 2 * y[j] * above[B]
        rise = d[j] * (0.5 * (below[R] + above[R]) + d[j] * (g_below - g_above) / 12)
        bend = 0.5 * d[j] ** 3 * (g_below + g_above)
        bend += 1.2 * (d[j] ** 2 * (above[R] - below[R]) - bend) * width**4 / (width**4 + 1e-14)
        wide = width**10 / (width**10 + 0.015**10)
        below[RISE] = wide * below[RISE] + (1 - wide) * rise
        below[BEND] = wide * below[BEND] + (1 - wide) * bend
