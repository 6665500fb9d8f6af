"""The linearised replica-symmetric equations, for `layered.response`.

The Jacobian is the solver's own. The partial derivatives by the bias and by T are differences of
the layers' averages at fixed order parameters, which are smooth even on a line. For spins, scaling
ties both to the Jacobian. That spares one set of differences, or both if there are no biases.
"""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.theory.layered.inverse import Across, Inverse
from phasediag.theory.layered.overlaps import from_neighbours
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.response import Drive, Layers, Linearised, alike, gathered
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import SCALE
from phasediag.theory.symmetric.banded_inverse import BandedInverse, Jacobians
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.batch import CHI, ENTROPY, MAGNETISATION, evaluate_all
from phasediag.theory.symmetric.kernels.layout import Workspace

STEPS = 1e-3 / 8.0 ** np.arange(7)
"""The steps that a difference tries in turn: in ln T, or in the bias over the scale of energy."""
SMOOTH, NOISE = 1e-4, 1e-9
"""A step serves if doubling it changes each slope by less than the first of itself, or the second
of the value. Extrapolation then leaves about the square of the first."""
LEAST_SCALED = 5e-3
"""Scaling divides by T² or by a bias, so it is not used if that is below this much of the scale."""
BATCH_BYTES = 2**23
"""Points are taken together until their workspaces would fill this."""


Numbered = Callable[[Array, Array], Workspace]
"""Gives a workspace whose unknowns are those of a table, at some theta."""


def responses(
    theory: LayeredTheory,
    numbered: Numbered,
    states: tuple[Array, Array, Array],
    names: Collection[str],
) -> dict[str, Array]:
    """See `LayeredTheory.responses`. `states` holds its three arrays."""
    thetas, x, readings = states

    def respond(points: Indices, names: Collection[str]) -> dict[str, Array]:
        batch = _Symmetric(theory, thetas[points], x[points], readings[points, SCALE], numbered)
        return {name: getattr(batch, name)() for name in names}

    most = max(BATCH_BYTES // theory.workspace_bytes, 1)
    sets = alike(theory, thetas, x, readings, np.isfinite(readings[:, layout.ENERGY]))
    batches = (part for points in sets for part in np.split(points, range(most, len(points), most)))
    return gathered(theory, len(x), names, *((batch, respond) for batch in batches))


class _Symmetric(Linearised):
    def __init__(
        self, theory: LayeredTheory, thetas: Array, x: Array, scales: Array, numbered: Numbered
    ) -> None:
        super().__init__(theory, thetas, x, scales)
        self._thetas, self._x = thetas, theory.table(x).copy()
        self._space = numbered(thetas[0], self._x[0])
        self._jacobians = Jacobians(theory, self._space.system, len(x))
        self._at_solution = self._averages(thetas, self._x, self._jacobians.bands)

    def _averages(self, thetas: Array, tables: Array, bands: Array | None = None) -> Array:
        """Each layer's image and then its averages, (point, layer, column)."""
        out = np.empty((*tables.shape[:2], tables.shape[2] - CHI))
        evaluate_all(
            self._space, thetas, tables, out, np.empty((0, 0, 0)) if bands is None else bands
        )
        return np.asfortranarray(out)

    def _differences(self, direction: Array, wanted: Mask) -> Array:
        """The slopes of `_averages` along a direction of theta, (point, parameter).

        They are NaN where not `wanted`, and where the averages are rough.
        """
        slopes, left = np.full_like(self._at_solution, np.nan), np.flatnonzero(wanted)
        noise = NOISE * (1 + abs(self._at_solution))
        chi = slice(CHI - self._theory.general, CHI + 1)  # It is an inverse energy.
        noise[..., chi] = NOISE * (1 / self._scales[:, None, None] + self._at_solution[..., chi])
        for step in STEPS:
            thetas, tables, move = self._thetas[left], self._x[left], step * direction[left]
            near, far = (
                (
                    self._averages(thetas + k * move, tables)
                    - self._averages(thetas - k * move, tables)
                )
                / (2 * k * step)
                for k in (1, 2)
            )
            allowed = SMOOTH * abs(near) + noise.T.take(left, axis=-1).T
            smooth = (abs(near - far) <= allowed).all(axis=(1, 2))
            slopes[left] = np.where(smooth[:, None, None], near + (near - far) / 3, np.nan)
            if not len(left := left[~smooth]):
                break
        return slopes

    @cached_property
    def _scaled_slopes(self) -> Array:
        """What the slopes in ln T would be, for spins, if each bias rose in proportion to T.

        A layer's averages then depend only on c/T and Δ/T², so their slopes are −J applied to
        the overlaps and to 2q. With a dot for that slope, q + Tχ = 1 gives χ̇. The entropy's follows
        from T Ṡ = −Σ c ṁ − Δ χ̇, but only without biases.
        """
        temperatures, (_, q, chi, _) = self._chain.theta[:, TEMPERATURE, None], self._layers
        slopes, weighted = np.zeros_like(self._at_solution), -self._tables
        weighted[..., 0] *= 2
        slopes[..., :CHI] = push = self._jacobians.times(weighted)
        slopes[..., CHI] = -push[..., 0] / temperatures - chi
        signal = np.sum(self._mode_weights(self._tables) * push, axis=2) / self._shares
        noise = from_neighbours(self._chain, q) * slopes[..., CHI]
        slopes[..., ENTROPY] = -(signal + noise) / temperatures
        return slopes

    @cached_property
    def _scalable(self) -> Mask:
        """Where `_scaled_slopes` hold."""
        warm = self._chain.theta[:, TEMPERATURE] >= LEAST_SCALED * self._scales
        return warm & ~self._chain.bias_std.any(axis=1) & (not self._theory.general)

    def _slopes(self, direction: Array, scaled: Mask, by_scaling: Callable[[], Array]) -> Array:
        """Slopes by scaling at some points, and by differences at the rest."""
        if scaled.all():
            return by_scaling()
        found = self._differences(direction, ~scaled)
        return np.where(scaled[:, None, None], by_scaling(), found) if scaled.any() else found

    @cached_property
    def _heat_slopes(self) -> Array:
        """The slopes of `_averages` in ln T."""
        direction = np.zeros(self._thetas.shape)
        direction[:, TEMPERATURE] = self._chain.theta[:, TEMPERATURE]
        scaled = self._scalable & ~self._chain.bias.any(axis=1)
        return self._slopes(direction, scaled, lambda: self._scaled_slopes)

    def _bias_slopes(self) -> Array:
        """The slopes of the image and of χ, in the bias."""
        direction, scales = np.zeros(self._thetas.shape), self._scales[:, None]
        self._theory.chain(direction).bias[...] = scales
        biases = self._chain.bias / scales
        scaled = self._scalable & (abs(biases).min(axis=1) >= LEAST_SCALED)

        def by_scaling() -> Array:
            return (self._scaled_slopes - self._heat_slopes) / biases[..., None]

        return self._slopes(direction, scaled, by_scaling) / scales[..., None]

    @cached_property
    def _layers(self) -> Layers:
        q, chi, mean = (self._at_solution[..., k] for k in (0, CHI, MAGNETISATION))
        return Layers(mean, q, chi, chi)

    @property
    def _bare(self) -> Across:
        return self._jacobians.across

    def _inverse(self, shift: float) -> Inverse:
        return BandedInverse(self._jacobians, shift)

    def _bias_drive(self) -> Drive:
        push, weights = self._pushed(slopes := self._bias_slopes())
        if self._theory.general:
            temperatures = self._chain.theta[:, TEMPERATURE, None]
            weights[..., -1] = self._felt(slopes[..., 0] + temperatures * slopes[..., CHI])
        return Drive(self._mean(self._layers.chi), push, weights)

    def _heat_drive(self) -> Drive:
        """For spins q + Tχ = 1. That keeps a cold q's slope from round-off, and eliminates δχ."""
        temperatures = self._chain.theta[:, TEMPERATURE, None]
        slopes, (_, q, chi, _) = self._heat_slopes, self._layers
        push, weights = self._pushed(slopes)
        direct = self._mean(slopes[..., ENTROPY])
        if self._theory.general:
            weights[..., -1] = self._felt(slopes[..., 0] + temperatures * slopes[..., CHI])
        else:
            push[..., 0] = np.where(q < 0.5, push[..., 0], -temperatures * (chi + slopes[..., CHI]))
            weights[..., 0] = self._felt(-push[..., 0] / temperatures)
            direct += np.sum(self._felt(chi) * chi, axis=1)
        return Drive(direct, push, weights / temperatures[..., None])

    def _pushed(self, slopes: Array) -> tuple[Array, Array]:
        """∂F/∂p, and its weights on the overlaps and on q."""
        push = slopes[..., :CHI].copy(order="F")
        weights = self._mode_weights(push)
        weights[..., 0] = self._felt(slopes[..., CHI])
        return push, weights

    def _felt(self, values: Array) -> Array:
        """Σ μσ² × value/2 over each layer's neighbours."""
        return 0.5 * self._shares * from_neighbours(self._chain, values)
