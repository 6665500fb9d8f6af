"""A theory over the points of a grid, with the work on them cut into parts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.equilibrium.parts import Arrays, Compute, Keep, Part
from phasediag.theory.protocol import Theory

ParameterMap = Callable[[Any], Array]
"""Any smooth map from the values of some axes, (…, axis), to theta, (…, parameter)."""


class Lattice:
    """A theory over the product of some axes' values, each in increasing order."""

    def __init__(self, theory: Theory, parameters: ParameterMap, values: Sequence[Array]) -> None:
        self.theory, self._parameters, self._values = theory, parameters, values
        self.shape = tuple(map(len, values))
        self._batch = max(4096 // theory.cost, 1)  # The points of a part of some milliseconds.

    def thetas(self, places: Indices) -> Array:
        """The parameters at some places of the grid, (…, axis)."""
        values = [axis.take(places[..., i]) for i, axis in enumerate(self._values)]
        return np.ascontiguousarray(self._parameters(np.stack(values, axis=-1)), float)

    def places(self, points: Indices) -> Indices:
        """The places, (point, axis), of some points of the flattened grid."""
        return np.column_stack(np.unravel_index(points, self.shape))

    def _point_parts(
        self,
        name: str,
        compute: Compute,
        points: Indices,
        each: int,
        keep: Keep = lambda result: None,
        **arrays: Array,
    ) -> list[Part]:
        """Parts of `each` points. They get their `places`, their `thetas` and their `arrays`."""

        def inputs(some: slice) -> Arrays:
            places, own = self.places(points[some]), {k: v[some] for k, v in arrays.items()}
            return own | {"places": places, "thetas": self.thetas(places)}

        return [
            Part(f"{name}-{first}", partial(inputs, slice(first, first + each)), compute, keep)
            for first in range(0, len(points), each)
        ]


def spaced(size: int, count: int) -> Indices:
    """Up to `count` evenly spaced places among so many, with both ends."""
    return np.unique(np.linspace(0, size - 1, min(count, size)).round().astype(np.int64))
