"""The plateau that a symmetric state may hide: one step at x = 1.

There q₀, χ_eq and the overlaps keep their symmetric values, and only each layer's rise δ is left.
The bonds turn the δ into variances d, and each layer turns its d into a new δ, with the slope
R = E φ″² of the upper level. A *sweep* takes the even layers' δ through the odd layers and back.
That map F is increasing, and its largest fixed point is the plateau. Its complexity is

    Σ = Σ n d × sag y²/2

`second` sweeps one of two steps in the same way. If that is the lower, the upper takes the rest.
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
DISTANT = 0.03
"""From this δ/V on, a plateau is clearly apart from δ = 0."""
LEAST_POTENTIAL = 1e-8
"""The share of a₀ that an unbounded layer keeps. The step adds y d to it, and takes that away."""
PART, FAINTEST = 0.5, 1e-6
"""A part has less than the first share of the δ, in layers with over the second of the weight."""
MOST_RUNS = 4
"""How many runs of bonds are tried alone, for each of two reasons."""


@kernel
def _sweep(room: Room, j: int, totals: Array, found: Array) -> float:
    """Sweep the δ of step j. Fill in each layer's d, δ, R, sag and γB², (5, layer).

    Returns the largest eigenvalue of F′, or NaN if some layer cannot be solved.
    """
    levels, layers = Levels(room.point[0].levels), room.layers
    has_rest = j + 1 < levels.staircase[0].n_steps
    for parity in (1, 0):
        for i in range(1 - parity, len(layers) * has_rest, 2):
            levels.rises[i, j + 1].e = max(totals[i] - levels.rises[i, j].e, NONE * totals[i])
        for i in range(parity, len(layers), 2):
            layer, rise = layers[i], levels.rises[i, j]
            gather_steps(room, levels, i)
            bond.gather_terms(room, layer)
            found[4, i] = rise.d * squared_span(layer) * levels.tilts[j].y ** 2
            call_routine(levels.staircase[0].recursion, (room, i))
            if not math.fabs(room.averages[i].phi) < math.inf:
                return math.nan
            rise.e = max(levels.outputs[OF_STEPS + 2 * j, -1], 1e-150)
            if has_rest:
                room.averages[i].replicon = levels.rises[i, j + 1].replicon
            found[0, i], found[1, i], found[2, i] = rise.d, rise.e, room.averages[i].replicon
            found[3, i] = levels.outputs[OF_STEPS + 2 * j + 1, -1]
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
    """The map of one step among a solver's levels.

    Args:
        solver: It has evaluated the state's table.
        couplings: They give the d from the δ, (layer, layer).
        step: Which one is swept.
        most: Each layer's largest δ. At x = 1, that is V = Tχ.
        replicons: Each layer's R at δ = 0.

    Attributes:
        most: That of the even layers.
        shares: Each layer's share n of the units.
    """

    def __init__(
        self, solver: LevelSolver, couplings: Array, step: int, most: Array, replicons: Array
    ) -> None:
        self._room, self._levels, self._step = solver.room, solver.levels, step
        self._couplings, self.shares = couplings, solver.room.layers["share"]
        self._totals, self._y = solver.levels.rises["e"].sum(axis=1), solver.levels.tilts["y"][step]
        self.most, self._flat = most[::2] + 1e-100, self.jacobian(replicons)

    @classmethod
    def at_one(cls, solver: LevelSolver, couplings: Array) -> "Plateaus":
        """That of a step at x = 1, about the symmetric state that the solver has evaluated."""
        levels, layers, own = solver.levels, solver.room.layers, solver.room.averages[:-1]
        T, least = solver.room.point["temperature"][0], LEAST_POTENTIAL * layers["bare_potential"]
        levels.staircase["n_steps"], levels.tilts["y"] = 1, 1 / T
        levels.feet["q"], levels.feet["chi"] = layers["q"], own["chi"]
        levels.feet["potential"] = np.maximum(layers["potential"], least)
        return cls(solver, couplings, 0, T * own["chi"], own["replicon"])

    def jacobian(self, replicons: Array) -> Array:
        """F′, from each layer's R."""
        both = replicons[:, None] * self._couplings
        return both[::2, 1::2] @ both[1::2, ::2]

    def swept(self, given: Array) -> Sweep:
        """F at some δ. Raises `FloatingPointError` if a layer cannot be solved."""
        self._levels.rises["e"][::2, self._step], found = given, np.empty((5, len(self.shares)))
        if math.isnan(eigenvalue := _sweep(self._room, self._step, self._totals, found)):
            raise FloatingPointError
        found[1, ::2] = np.clip(found[1, ::2], NONE * self.most, self.most)
        return Sweep(given, eigenvalue, *found)

    def fall(self, given: Array) -> Iterator[Sweep]:
        """Newton's steps along the flow of the map. They end at a fixed point, or short of 0.

        Each goes at least as far as a sweep. Raises `FloatingPointError` if they do not end.
        """
        for _ in range(MOST_SWEEPS):
            yield (sweep := self.swept(given))
            jacobian, miss = self.jacobian(sweep.replicon), given - sweep.image
            shifted = max(sweep.eigenvalue + 1e-9, 1) * np.eye(len(given)) - jacobian
            step = np.linalg.solve(shifted, miss)
            if self.is_fixed(sweep) or self._is_concave(sweep, jacobian):
                return
            if sweep.eigenvalue >= 1:
                step *= LONGEST_FALL / abs(step / np.maximum(given, sweep.image)).max()
            given = np.maximum(given - step, (1 - LONGEST_FALL) * given)
            floor, ceiling = np.where(
                miss > 0, (NONE * self.most, sweep.image), (sweep.image, self.most)
            )
            if ((given := np.clip(given, floor, ceiling)) < LOWEST * self.most).all():
                return
        raise FloatingPointError

    def is_fixed(self, sweep: Sweep, within: float = 1e-9) -> bool:
        """Whether a sweep leaves δ as it was. Each layer counts by its n d."""
        weights = (self.shares * sweep.d)[::2]
        return bool(weights @ abs(sweep.given - sweep.image) < within * (weights @ sweep.given))

    def _is_concave(self, sweep: Sweep, jacobian: Array) -> bool:
        """Whether the step is low, and F has a negative square term that leads its cubic term."""
        linear = self._flat @ sweep.given
        chord, tangent = sweep.image - linear, jacobian @ sweep.given - linear
        square, cubic = 3 * chord - tangent, tangent - 2 * chord
        return bool(sweep.height.max() < 1 and (square <= -abs(cubic)).all())

    def largest(self) -> Sweep | None:
        """The plateau, or None if there is none."""
        *_, last = self.fall(self.most)
        return last if self.is_fixed(last) else None

    def complexity(self, sweep: Sweep) -> float:
        """Σ, per unit."""
        return float(self.shares @ (sweep.d * sweep.sag) * self._y**2 / 2)

    def simplest(self, plateau: Sweep) -> Sweep:
        """The fixed point of least Σ. In a deep machine, a run of bonds may freeze by itself."""
        return min([plateau, *self.parts(plateau)], key=self.complexity)

    def parts(self, whole: Sweep) -> Iterator[Sweep]:
        """The fixed points that `runs` flow to, unless they spread over the whole."""
        for given in self.runs(whole):
            for sweep in self.fall(given):
                if not self.is_part(sweep, whole):
                    break
                if self.is_fixed(sweep):
                    yield sweep

    def is_part(self, sweep: Sweep, whole: Sweep) -> bool:
        """Whether it all but lacks the δ of some layer that matters in the whole."""
        return bool(self.weights(whole) @ (sweep.given < PART * whole.given) > FAINTEST)

    def weights(self, sweep: Sweep) -> Array:
        """Each even layer's share of Σ n d δ."""
        weights = (self.shares * sweep.d * sweep.rise)[::2]
        return weights / weights.sum()

    def runs(self, plateau: Sweep) -> Iterator[Array]:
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
        even, of_even = np.arange(0, count, 2), self.weights(plateau)
        for run in {run for key in (part, part / total) for run in np.argsort(key)[:MOST_RUNS]}:
            inside = (first[run] <= even) & (even <= last[run])
            if FAINTEST < of_even @ inside < 1 - FAINTEST:
                yield np.where(inside, plateau.given, NONE * self.most)
