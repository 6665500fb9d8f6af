"""The plateau that a symmetric state may hide: one step at x = 1.

There q₀, χ_eq and the overlaps keep their symmetric values, and only each layer's rise δ is left.
The bonds turn the δ into variances d, and each layer turns its d into a new δ, with the slope
R = E φ″² of the upper level. A *sweep* takes the even layers' δ through the odd layers and back.
That map F is increasing, and its largest fixed point is the plateau. Its complexity is

    Σ = Σ n d × sag / 2T²
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import call_routine, kernel
from phasediag.theory import bond
from phasediag.theory.parisi.equations import gather_steps
from phasediag.theory.parisi.records import OF_STEPS, Levels
from phasediag.theory.parisi.solver import LevelSolver
from phasediag.theory.records import Room
from phasediag.theory.symmetric.screen import LOWEST, squared_span

MOST_SWEEPS, LONGEST_FALL = 200, 0.6
"""A step lowers δ by at most this share, so that it cannot pass a hump unseen."""
NONE = 1e-30
"""The δ/V that stands for 0."""
LEAST_POTENTIAL = 1e-8
"""The share of a₀ that an unbounded layer keeps. The step adds y d to it, and takes that away."""
MOST_RUNS = 4
"""How many runs of bonds are tried alone, for each of two reasons."""


@kernel
def _sweep(room: Room, found: Array) -> float:
    """Sweep the δ in the levels. Fill in each layer's d, δ, R, sag and γB², (5, layer).

    Returns the largest eigenvalue of F′, or NaN if some layer cannot be solved.
    """
    levels, layers = Levels(room.point[0].levels), room.layers
    for parity in (1, 0):
        for i in range(parity, len(layers), 2):
            layer, rise = layers[i], levels.rises[i, 0]
            gather_steps(room, levels, i)
            bond.gather_terms(room, layer)
            found[4, i] = rise.d * squared_span(layer) / layer.temperature**2
            call_routine(levels.staircase[0].recursion, (room, i))
            if not math.fabs(room.averages[i].phi) < math.inf:
                return math.nan
            rise.e = max(levels.outputs[OF_STEPS, -1], 1e-150)
            found[0, i], found[1, i], found[2, i] = rise.d, rise.e, room.averages[i].replicon
            found[3, i] = levels.outputs[OF_STEPS + 1, -1]
    return bond.at_eigenvalue(room) ** 2


class Sweep(NamedTuple):
    """The map at the δ that is `given` to the even layers. The other arrays are (layer,)."""

    given: Array
    eigenvalue: float
    d: Array
    rise: Array  # The new δ.
    replicon: Array
    sag: Array
    height: Array  # γB², as in `symmetric.screen`.

    @property
    def image(self) -> Array:
        return self.rise[::2]


class Plateaus:
    """The one-step states at x = 1 about the symmetric state that a solver has just evaluated.

    `couplings` gives the d from the δ, (layer, layer).

    Attributes:
        most: The even layers' largest δ, which is V = Tχ.
        shares: Each layer's share n of the units.
    """

    def __init__(self, solver: LevelSolver, couplings: Array) -> None:
        room, levels = self._room, self._levels = solver.room, solver.levels
        own, self._temperature = room.averages[:-1], float(room.point["temperature"][0])
        levels.staircase["n_steps"], levels.tilts["y"] = 1, 1 / self._temperature
        levels.feet["q"], levels.feet["chi"] = room.layers["q"], own["chi"]
        least = LEAST_POTENTIAL * room.layers["bare_potential"]
        levels.feet["potential"] = np.maximum(room.layers["potential"], least)
        self._couplings, self.shares = couplings, room.layers["share"]
        self.most = self._temperature * own["chi"][::2] + 1e-100
        self._flat = self.jacobian(own["replicon"])

    def jacobian(self, replicons: Array) -> Array:
        """F′, from each layer's R."""
        both = replicons[:, None] * self._couplings
        return both[::2, 1::2] @ both[1::2, ::2]

    def swept(self, given: Array) -> Sweep:
        """F at some δ. Raises `FloatingPointError` if a layer cannot be solved."""
        self._levels.rises["e"][::2, 0], found = given, np.empty((5, len(self.shares)))
        if math.isnan(eigenvalue := _sweep(self._room, found)):
            raise FloatingPointError
        return Sweep(given, eigenvalue, *found)

    def fall(self, given: Array) -> Iterator[Sweep]:
        """Newton's steps along the flow of the map. They end at a fixed point, or short of 0."""
        for _ in range(MOST_SWEEPS):
            yield (sweep := self.swept(given))
            jacobian, miss = self.jacobian(sweep.replicon), given - sweep.image
            shifted = max(sweep.eigenvalue + 1e-9, 1) * np.eye(len(given)) - jacobian
            step = np.linalg.solve(shifted, miss)
            if self.is_fixed(sweep) or self._is_concave(sweep, jacobian):
                return
            if sweep.eigenvalue >= 1:
                step *= LONGEST_FALL / abs(step / given).max()
            ceiling = np.where(miss > 0, sweep.image, self.most)
            given = np.minimum(np.maximum(given - step, (1 - LONGEST_FALL) * given), ceiling)
            if ((given := np.maximum(given, NONE * self.most)) < LOWEST * self.most).all():
                return

    def is_fixed(self, sweep: Sweep, within: float = 1e-12) -> bool:
        """Whether a sweep leaves δ as it was."""
        return bool(
            (abs(sweep.given - sweep.image) < within * (sweep.given + 1e-9 * self.most)).all()
        )

    def _is_concave(self, sweep: Sweep, jacobian: Array) -> bool:
        """Whether the step is low, and F has a negative square term that leads its cubic term."""
        linear = self._flat @ sweep.given
        chord, tangent = sweep.image - linear, jacobian @ sweep.given - linear
        square, cubic = 3 * chord - tangent, tangent - 2 * chord
        return bool(sweep.height.max() < 1 and (square <= -abs(cubic)).all())

    def largest(self, given: Array | None = None) -> Sweep | None:
        """The plateau, or else the fixed point that some δ flow to. None if there is none."""
        *_, last = self.fall(self.most if given is None else given)
        return last if self.is_fixed(last) else None

    def complexity(self, sweep: Sweep) -> float:
        """Σ, per unit."""
        return float(self.shares @ (sweep.d * sweep.sag)) / (2 * self._temperature**2)

    def simplest(self, plateau: Sweep) -> Sweep:
        """The fixed point of least Σ. In a deep machine, a run of bonds may freeze by itself."""
        alone = (self.largest(given) for given in self._runs(plateau))
        return min([plateau, *filter(None, alone)], key=self.complexity)

    def _runs(self, plateau: Sweep) -> Iterator[Array]:
        """The δ of the runs of bonds that hold the least of Σ, in all or for their weight."""
        if (count := len(self.shares)) < 3:
            return
        weights = (
            self.shares[:-1] * self._couplings.diagonal(1) * plateau.rise[1:] * plateau.rise[:-1]
        )
        shapes = plateau.sag / plateau.rise
        first, last = np.triu_indices(count, 1)
        total, part = (
            np.r_[0, v.cumsum()] for v in (weights, weights * (shapes[1:] + shapes[:-1]))
        )
        total, part = total[last] - total[first] + 1e-300, part[last] - part[first]
        even = np.arange(0, count, 2)
        for run in {run for key in (part, part / total) for run in np.argsort(key)[:MOST_RUNS]}:
            if not (inside := (first[run] <= even) & (even <= last[run])).all():
                yield np.where(inside, plateau.given, NONE * self.most)
