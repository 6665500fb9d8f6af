"""Newton's method for a state that a force h holds along a unit vector v: x − F(x) = h v."""

from phasediag.arrays import Array
from phasediag.runtime.jit import kernel, small
from phasediag.theory.symmetric.kernels.banded import factor, noise_is_stable
from phasediag.theory.symmetric.kernels.layout import Workspace
from phasediag.theory.symmetric.kernels.newton import advance
from phasediag.theory.symmetric.kernels.unknowns import solve


@kernel
def held_step(
    space: Workspace, x: Array, v: Array, force: float, shift: float, response: Array
) -> tuple[float, float, float]:
    """Take one step that keeps v·x, from where `evaluate` was last called. Arrays are like x.

    With A = (1 + shift) − J, `response` gets A⁻¹v. The step is A⁻¹(F(x) − x + h v), plus the
    multiple of the response that makes it orthogonal to v. That multiple is the change in h.

    Returns the new h, the size of the step, and v·response.
    """
    system, work = space.system, space.work
    # Only in a general machine can the soft direction be one of q and χ alone.
    while not space.chain.kinds.size and shift < 1e200 and not noise_is_stable(system, shift):
        shift = 3 * shift + 1e-9
    factor(system, shift)
    solve(system, v, response)
    _add(work.excess, force, v)
    solve(system, work.excess, work.step[0])
    compliance = _dot(v, response)
    change = -_dot(v, work.step[0]) / compliance
    _add(work.step[0], change, response)
    advance(work, x)
    return force + change, _dot(work.step[0], work.step[0]) ** 0.5, compliance


@small
def _add(target: Array, multiple: float, source: Array) -> None:
    for layer in range(target.shape[0]):
        for column in range(target.shape[1]):
            target[layer, column] += multiple * source[layer, column]


@small
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for layer in range(a.shape[0]):
        for column in range(a.shape[1]):
            total += a[layer, column] * b[layer, column]
    return total
