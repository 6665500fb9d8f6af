"""The saddle-point equations of one machine, layer by layer, and its thermodynamics.

Bond b, counted from 0, joins layers b and b + 1; at infinite depth the two layers form a ring.
An order parameter is named ("q", layer, 0), ("m", bond, mode) or ("m_bar", bond, mode).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from phasediag.model.machine import Machine
from phasediag.precise import Context, Real
from phasediag.precise.averages import Averages
from phasediag.precise.loadings import Averager, Signal, typed

Name = tuple[str, int, int]
Point = dict[Name, Real]
"""The order parameters that are not 0 by symmetry."""


class Equations:
    """A machine at the present precision of `mp`."""

    def __init__(self, mp: Context, machine: Machine) -> None:
        self.mp, self.machine, self.average = mp, machine, Averager(mp, machine)
        exactly = np.frompyfunc(lambda parameter: typed(mp, parameter), 1, 1)
        self.widths, self.sigma = exactly(machine.layer_widths), exactly(machine.bond_sigma)
        self.w, self.rho = exactly(machine.bond_w), exactly(machine.mode_rho)
        self.bias_variance = typed(mp, machine.bias_std) ** 2

    def inputs(self, layer: int, x: Point) -> list[Name]:
        """The order parameters that a layer's field depends on."""
        names: list[Name] = []
        for bond, other, theirs, _ in sides(self.machine, layer):
            names += [("q", other, 0), *((theirs, bond, k) for k in range(self.machine.n_modes))]
        return [name for name in dict.fromkeys(names) if name in x]

    def layer(self, layer: int, x: Point) -> tuple[Point, Averages]:
        """The right-hand sides of the equations that a layer's field gives, and its averages."""
        mp, variance = self.mp, self.bias_variance
        strengths: dict[int, list[Real]] = {}
        for bond, other, theirs, _ in sides(self.machine, layer):
            gain = mp.sqrt(self.widths[other] / self.widths[layer])
            variance += gain * self.sigma[bond] ** 2 * abs(x.get(("q", other, 0), 0))
            for mode, w in enumerate(self.w[bond]):
                if overlap := x.get((theirs, bond, mode)):
                    pair = strengths.setdefault(mode, [mp.zero, mp.zero])
                    pair[theirs == "m_bar"] = gain * w * overlap
        signals = [Signal(a, b, self.rho[mode]) for mode, (a, b) in strengths.items()]
        found, overlaps = self.average(variance, signals)
        image = {("q", layer, 0): found.q}
        for bond, _, _, own in sides(self.machine, layer):
            for mode, (with_v, with_u) in zip(strengths, overlaps, strict=True):
                image[own, bond, mode] = with_u if own == "m" else with_v
        return image, found

    def observables(self, x: Point) -> dict[str, Any]:
        """The numerical fields of a `State` at the solution x, as arrays of `Real`."""
        mp, machine = self.mp, self.machine
        fields: dict[str, Any] = {name: np.full(self.w.shape, mp.zero) for name in ("m", "m_bar")}
        images, layers = zip(*(self.layer(i, x) for i in range(machine.n_layers)), strict=True)
        image = {name: value for part in images for name, value in part.items()}
        for (kind, bond, mode), value in image.items():
            if kind != "q":
                fields[kind][bond, mode] = value
        fields["q"] = np.array([layer.q for layer in layers])
        fields["at_eigenvalue"] = self._at_eigenvalue(layers)
        fields["residual"] = max((abs(image[name] - x[name]) for name in x), default=mp.zero)
        binding = (self.w * fields["m"] * fields["m_bar"]).sum(axis=1)
        return fields | self._thermodynamics(layers, binding)

    def _thermodynamics(self, layers: tuple[Averages, ...], binding: Any) -> dict[str, Real]:
        """f, e and s per spin. `binding` is each bond's Σ w m m̄. χ is infinite on a free unit."""
        mp, temperature = self.mp, self.average.temperature
        f = e = s = mp.zero
        for width, layer in zip(self.widths, layers, strict=True):
            f -= width * layer.log_cosh
            e -= width * self.average.bias * layer.t
            e -= width * self.bias_variance * layer.chi if self.bias_variance else 0
            s += width * layer.entropy
        for lower, sigma in enumerate(self.sigma):
            upper = (lower + 1) % len(layers)
            size = mp.sqrt(self.widths[lower] * self.widths[upper])
            f += size * binding[lower]
            e -= size * binding[lower]
            if sigma:
                chi, chi_above = layers[lower].chi, layers[upper].chi
                reaction = size * sigma**2 * chi * chi_above
                f -= temperature * reaction / 2
                e -= size * sigma**2 * (chi + chi_above) - temperature * reaction
                s -= reaction / 2
        spins = mp.fsum(self.widths)
        return {"free_energy": f / spins, "energy": e / spins, "entropy": s / spins}

    def _at_eigenvalue(self, layers: tuple[Averages, ...]) -> Real:
        mp, temperature = self.mp, self.average.temperature
        if not temperature:
            return mp.inf if any(self.sigma) else mp.zero
        edges = [
            (sigma / temperature) ** 2 * mp.sqrt(abs(lower.quartic * upper.quartic))
            for sigma, lower, upper in zip(self.sigma, layers, layers[1:] + layers, strict=False)
        ]
        return mp.fsum(edges) if self.machine.periodic else _largest_eigenvalue(mp, edges)


def sides(machine: Machine, layer: int) -> Iterator[tuple[int, int, str, str]]:
    """Each bond of a layer, the layer across it, that layer's kind of overlap, and its own."""
    if layer > 0 or machine.periodic:
        below = (layer - 1) % machine.n_layers
        yield below, below, "m", "m_bar"
    if layer < machine.n_bonds:
        yield layer, (layer + 1) % machine.n_layers, "m_bar", "m"


def _largest_eigenvalue(mp: Context, edges: list[Real]) -> Real:
    """Of the tridiagonal matrix with these entries beside a zero diagonal, by bisection."""

    def exceeds(trial: Real) -> bool:
        pivot = trial
        return all((pivot := trial - square / pivot) > 0 for square in squares)

    squares = [edge**2 for edge in edges]
    low, high = max(edges), 2 * max(edges)
    while high - low > 4 * mp.eps * high:
        middle = (low + high) / 2
        low, high = (low, middle) if exceeds(middle) else (middle, high)
    return high
