"""The plateau that a symmetric state may hide: one step at x = 1.

There q₀, χ_eq and the overlaps keep their symmetric values, and only each layer's rise δ is left.
The bonds turn the δ into variances d, and each layer turns its d into a new δ, with the slope
R = E φ″² of the upper level. A *sweep* takes the even layers' δ through the odd layers and back.
That map F is increasing, and its largest fixed point is the plateau. Its complexity is

    Σ = Σ n d × sag / 2T²

The solutions of F(δ) = gδ form a branch, along which the gain g has a hump. The plateau appears
where g is 1 at the top of the hump, and freezes where g is 1 at the place with Σ = 0.
"""

import math
from collections.abc import Callable, Iterator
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
    """

    def __init__(self, solver: LevelSolver, couplings: Array) -> None:
        room, levels = self._room, self._levels = solver.room, solver.levels
        own, self._temperature = room.averages[:-1], float(room.point["temperature"][0])
        levels.staircase["n_steps"], levels.tilts["y"] = 1, 1 / self._temperature
        levels.feet["q"], levels.feet["chi"] = room.layers["q"], own["chi"]
        levels.feet["potential"] = room.layers["potential"]
        self._couplings, self._shares = couplings, room.layers["share"]
        self._most = self._temperature * own["chi"][::2] + 1e-100
        self._flat = self._jacobian(own["replicon"])

    def _jacobian(self, replicons: Array) -> Array:
        both = replicons[:, None] * self._couplings
        return both[::2, 1::2] @ both[1::2, ::2]

    def _swept(self, given: Array) -> Sweep:
        self._levels.rises["e"][::2, 0], found = given, np.empty((5, len(self._shares)))
        if math.isnan(eigenvalue := _sweep(self._room, found)):
            raise FloatingPointError
        return Sweep(given, eigenvalue, *found)

    def _fall(self, given: Array) -> Iterator[Sweep]:
        """Newton's steps along the flow of the map. They end at a fixed point, or short of 0."""
        for _ in range(MOST_SWEEPS):
            yield (sweep := self._swept(given))
            jacobian, miss = self._jacobian(sweep.replicon), given - sweep.image
            shifted = max(sweep.eigenvalue + 1e-9, 1) * np.eye(len(given)) - jacobian
            step = np.linalg.solve(shifted, miss)
            if self.is_fixed(sweep) or self._is_concave(sweep, jacobian):
                return
            if sweep.eigenvalue >= 1:
                step *= LONGEST_FALL / abs(step / given).max()
            ceiling = np.where(miss > 0, sweep.image, self._most)
            given = np.minimum(np.maximum(given - step, (1 - LONGEST_FALL) * given), ceiling)
            if ((given := np.maximum(given, NONE * self._most)) < LOWEST * self._most).all():
                return

    def is_fixed(self, sweep: Sweep) -> bool:
        """Whether a sweep leaves δ as it was."""
        return bool(
            (abs(sweep.given - sweep.image) < 1e-12 * (sweep.given + 1e-9 * self._most)).all()
        )

    def _is_concave(self, sweep: Sweep, jacobian: Array) -> bool:
        """Whether the step is low, and the square term of F is negative and leads its cubic term."""
        linear = self._flat @ sweep.given
        chord, tangent = sweep.image - linear, jacobian @ sweep.given - linear
        square, cubic = 3 * chord - tangent, tangent - 2 * chord
        return bool(sweep.height.max() < 1 and (square <= -abs(cubic)).all())

    def largest(self, given: Array | None = None) -> Sweep | None:
        """The plateau, or else the fixed point that some δ flow to. None if there is none."""
        *_, last = self._fall(self._most if given is None else given)
        return last if self.is_fixed(last) else None

    def complexity(self, sweep: Sweep) -> float:
        """Σ, per unit."""
        return float(self._shares @ (sweep.d * sweep.sag)) / (2 * self._temperature**2)

    def simplest(self, plateau: Sweep) -> Sweep:
        """The fixed point of least Σ. In a deep machine, a run of bonds may freeze by itself."""
        alone = (self.largest(given) for given in self._runs(plateau))
        return min([plateau, *filter(None, alone)], key=self.complexity)

    def _runs(self, plateau: Sweep) -> Iterator[Array]:
        """The δ of the runs of bonds that hold the least of Σ, in all or for their weight."""
        if (count := len(self._shares)) < 3:
            return
        weights = (
            self._shares[:-1] * self._couplings.diagonal(1) * plateau.rise[1:] * plateau.rise[:-1]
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
                yield np.where(inside, plateau.given, NONE * self._most)

    def dynamic_margin(self) -> float:
        """The gain at the top of the hump, less 1. It is NaN if there is no hump."""
        return self._margin(lambda _, slope: slope, 1e-7, lambda plateau: plateau)

    def kauzmann_margin(self) -> float:
        """The gain where Σ is 0, less 1. Likewise."""
        return self._margin(lambda sweep, _: self.complexity(sweep), 1e-12, self.simplest)

    def _margin(
        self,
        excess: Callable[[Sweep, float], float],
        within: float,
        choose: Callable[[Sweep], Sweep],
    ) -> float:
        """The gain less 1 at the zero of a function of the branch, which is positive below it."""
        from scipy.optimize import brentq

        fall = list(self._fall(self._most))
        humped = (s for s in fall if s.eigenvalue > (s.image / s.given).max())
        if (start := choose(fall[-1]) if self.is_fixed(fall[-1]) else next(humped, None)) is None:
            return math.nan
        branch = _Branch(self, start)

        def at(size: float) -> float:
            return excess(*branch.move(size))

        way = math.copysign(0.5, at(size := 0.0))
        while way * at(size + way) > 0:
            size += way
            if not LOWEST < (branch.given / self._most).max() < 10:
                return math.nan
        at(brentq(at, size, size + way, xtol=within))
        return math.expm1(branch.log_gain)


class _Branch:
    """The solutions of F(δ) = gδ near a sweep. Their size is a mean of ln δ, less the sweep's."""

    def __init__(self, plateaus: Plateaus, start: Sweep) -> None:
        self._plateaus, self.given, self.log_gain = plateaus, start.given, 0.0
        weights = (plateaus._shares * start.d * start.rise)[::2]
        self._weights, self._origin = weights / weights.sum(), np.log(start.given)
        self._tangent = np.ones(len(weights))

    def move(self, size: float) -> tuple[Sweep, float]:
        """Go to a size, by Newton's method. Returns the sweep there, and the slope of ln g."""
        count, logs = len(self.given), np.log(self.given)
        logs += self._tangent * (size - self._weights @ (logs - self._origin))
        for _ in range(MOST_SWEEPS):
            sweep = self._plateaus._swept(given := np.exp(logs))
            elastic = self._plateaus._jacobian(sweep.replicon) * given / sweep.image[:, None]
            system = np.block([[np.eye(count) - elastic, np.ones((count, 1))], [self._weights, 0]])
            sides = np.column_stack([np.r_[np.log(sweep.image) - logs, 0], np.eye(count + 1)[-1]])
            step, tangent = np.linalg.solve(system, sides).T
            logs += np.clip(step[:-1], -3, 1)
            if self._weights @ abs(step[:-1]) < 1e-11:
                self.given, self.log_gain, self._tangent = np.exp(logs), step[-1], tangent[:-1]
                return sweep, tangent[-1]
        raise FloatingPointError
