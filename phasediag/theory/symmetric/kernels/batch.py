"""The equations and their linearised form at many points in one call, for the responses."""

from phasediag.arrays import Array
from phasediag.runtime.jit import index, kernel, small
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.banded import factor, substitute
from phasediag.theory.symmetric.kernels.equations import evaluate
from phasediag.theory.symmetric.kernels.layout import System, Workspace

# After a layer's image come these averages.
CHI, ENTROPY, MAGNETISATION = range(-3, 0)


@kernel
def evaluate_all(space: Workspace, thetas: Array, tables: Array, out: Array, bands: Array) -> None:
    """`evaluate` tables whose unknowns are those that the workspace has numbered.

    `out` gets each layer's image and averages, (point, layer, column). `bands` gets the Jacobians,
    (point, unknown, band), unless it has no unknowns.
    """
    work = space.work
    for point in range(len(tables)):
        for i in range(thetas.shape[1]):
            space.chain.theta[i] = thetas[point, i]
        evaluate(space, tables[point])
        for layer in range(tables.shape[1]):
            for column in range(tables.shape[2]):
                out[point, layer, column] = work.image[layer, column]
            out[point, layer, CHI] = work.layers[layer, layout.CHI]
            out[point, layer, ENTROPY] = work.layers[layer, layout.SPIN_ENTROPY]
            out[point, layer, MAGNETISATION] = work.layers[layer, layout.MAGNETISATION]
        for row in range(bands.shape[1]):
            for column in range(bands.shape[2]):
                bands[point, row, column] = space.system.jacobian[row, column]


@kernel
def solve_all(system: System, bands: Array, shift: float, vectors: Array) -> None:
    """Multiply each vector, (point, unknown), by the inverse Z of its (1 + shift) − J, in place."""
    for point in range(len(bands)):
        _factor(system, bands, point, shift)
        for row in range(vectors.shape[1]):
            system.vector[row] = vectors[point, row]
        substitute(system)
        for row in range(vectors.shape[1]):
            vectors[point, row] = system.vector[row]


@kernel
def invert_all(system: System, bands: Array, shift: float, blocks: Array, sizes: Array) -> None:
    """Give each condensed mode's block of ZJ, (point, bond, mode, 2, 2), and Σ |Z| over the band.

    ZJ is Z − 1, but keeps its digits where J is small.
    """
    size, half, slot = system.shape[0], system.shape[1], system.slot
    for point in range(len(bands)):
        _factor(system, bands, point, shift)
        sizes[point] = _invert(system)
        for b in range(slot.shape[0]):
            for mode in range(slot.shape[1]):
                odd, even = slot[b, mode, 0], slot[b, mode, 1]
                for entry in range(4 if odd >= 0 else 0):
                    i, j, total = slot[b, mode, entry // 2], slot[b, mode, entry % 2], 0.0
                    for k in range(max(even - half, 0), min(odd + half + 1, size)):
                        total += system.factors[i, half + k - i] * bands[point, k, half + j - k]
                    blocks[point, b, mode, entry // 2, entry % 2] = total


@small
def _factor(system: System, bands: Array, point: int, shift: float) -> None:
    for row in range(bands.shape[1]):
        for column in range(bands.shape[2]):
            system.jacobian[row, column] = bands[point, row, column]
    factor(system, shift)


@small
def _invert(system: System) -> float:
    """Replace the factors by the band of Z = U⁻¹L⁻¹, and return the sum of its entries' sizes.

    This is Takahashi's recurrence. UZ and ZL are triangular, which gives each row and column of Z
    from the later ones within the band. The system's vector and Jacobian serve as scratch.
    """
    size, half, z, column = system.shape[0], system.shape[1], system.factors, system.vector
    total = 0.0
    for i in range(size - 1, -1, -1):
        reach, inverse, row = min(half, size - 1 - i), z[i, half], system.jacobian[0]
        for d in range(reach):
            column[d], row[d] = z[index(i + 1 + d), index(half - 1 - d)], 0.0
        diagonal = inverse
        for d in range(reach):
            later, upper = z[index(i + 1 + d)], inverse * z[i, index(half + 1 + d)]
            below = 0.0
            for e in range(reach):
                entry = later[index(half - d + e)]
                below -= entry * column[index(e)]
                row[index(e)] -= upper * entry
            later[index(half - 1 - d)] = below
            diagonal -= upper * below
            total += abs(below)
        for d in range(reach):
            z[i, index(half + 1 + d)] = row[d]
            total += abs(row[d])
        z[i, half] = diagonal
        total += abs(diagonal)
    return total
