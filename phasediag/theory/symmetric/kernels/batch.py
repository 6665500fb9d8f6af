"""The equations at many points in one call, for the responses."""

from phasediag.arrays import Array
from phasediag.jit import kernel
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.equations import evaluate
from phasediag.theory.symmetric.kernels.layout import Workspace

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
