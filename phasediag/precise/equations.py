"""The saddle-point equations of one machine, layer by layer, and its thermodynamics.

Bond b, counted from 0, joins layers b and b + 1; at infinite depth the two layers form a ring.
An order parameter is named ("q", layer, 0), ("chi", layer, 0), ("m", bond, mode) or
("m_bar", bond, mode). The columns that may be retrieved follow the modes, and their w is the gain.
"""

from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from phasediag.errors import ConvergenceError, InputError
from phasediag.model.machine import Machine
from phasediag.precise import Context, Real, typed
from phasediag.precise.averages import Averages, Integrator
from phasediag.precise.loadings import Averager, Signal, Site
from phasediag.precise.units import bare_potential, is_rigid

Name = tuple[str, int, int]
Point = dict[Name, Real]
"""The order parameters that some field or potential depends on, and that are not 0 by symmetry."""


class Equations:
    """A machine at the present precision of `mp`."""

    def __init__(self, mp: Context, machine: Machine) -> None:
        self.mp, self.machine = mp, machine
        exactly = np.frompyfunc(lambda parameter: typed(mp, parameter), 1, 1)
        self.temperature, self.units = typed(mp, machine.temperature), machine.layer_units
        integrate, laws = Integrator(mp, self.temperature), machine.layer_laws
        averagers = {(law.kind, law.p): Averager(mp, law, integrate) for law in laws}
        self.averagers = [averagers[law.kind, law.p] for law in laws]
        self.fields = dict(zip(("m", "m_bar"), exactly(machine.bond_fields), strict=True))
        self.widths, self.bias = exactly(machine.layer_widths), exactly(machine.layer_bias)
        self.bias_variance = exactly(machine.layer_bias_std) ** 2
        self.potential = [bare_potential(mp, unit) for unit in self.units]
        ratios = (np.roll(self.widths, -1) / self.widths)[: machine.n_bonds]
        factors = np.array([mp.root(ratio, 4) for ratio in ratios])  # σ over the gain.
        if machine.gain is None:
            self.sigma = exactly(machine.bond_sigma)
        else:
            self.sigma = exactly(np.full(machine.n_bonds, machine.gain)) * factors
        gains = np.repeat((self.sigma / factors)[:, None], machine.n_columns, axis=1)
        self.w = np.hstack([exactly(machine.bond_w), gains])
        self.rho = [*exactly(machine.mode_rho), *[mp.zero] * machine.n_columns]
        self.columns = range(machine.n_modes, machine.n_overlaps)

    def inputs(self, layer: int, x: Container[Name]) -> list[Name]:
        """The order parameters that a layer's field and potential depend on."""
        names: list[Name] = []
        for bond, other, theirs, _ in sides(self.machine, layer):
            names += [("q", other, 0), *((theirs, bond, k) for k in range(len(self.rho)))]
            names += [("chi", other, 0)] * (not is_rigid(self.units[layer]))
        return [name for name in dict.fromkeys(names) if name in x]

    def layer(self, layer: int, x: Point) -> tuple[Point, Averages]:
        """The right-hand sides of the equations that a layer's field gives, and its averages."""
        mp, image = self.mp, {}
        strengths: dict[int, list[Real]] = {}
        for bond, other, theirs, own in sides(self.machine, layer):
            ratio = mp.sqrt(self.widths[other] / self.widths[layer])
            for mode, w in enumerate(self.w[bond]):
                c = ratio * w * x.get((theirs, bond, mode), 0) + self.fields[own][bond, mode]
                if not c:
                    continue
                if mode in self.columns and own == "m_bar":  # One unit, in its bare potential.
                    activity = c / self.potential[layer]
                    image[own, bond, mode] = max(activity, mp.mpf(self.units[layer].low))
                else:
                    pair = strengths.setdefault(mode, [mp.zero, mp.zero])
                    pair[theirs == "m_bar"] = c
        signals = [Signal(a, b, self.rho[mode]) for mode, (a, b) in strengths.items()]
        site = self._site(layer, x)
        if not (self.temperature or signals or site.bias or site.variance):
            self._require_limit(layer, site)
        found, overlaps = self.averagers[layer](site, signals)
        image |= {("q", layer, 0): found.q, ("chi", layer, 0): found.chi}
        for bond, _, _, own in sides(self.machine, layer):
            for mode, (with_v, with_u) in zip(strengths, overlaps, strict=True):
                image[own, bond, mode] = with_u if own == "m" else with_v
        return image, found

    def _site(self, layer: int, x: Point) -> Site:
        """The neighbours' q adds to the variance Δ, and their χ weakens the potential by Γ."""
        unit, a, variance = self.units[layer], self.potential[layer], self.bias_variance[layer]
        for bond, other, _, _ in sides(self.machine, layer):
            coupling = self.mp.sqrt(self.widths[other] / self.widths[layer]) * self.sigma[bond] ** 2
            variance += coupling * abs(x.get(("q", other, 0), 0))
            if coupling and not is_rigid(unit):
                a -= coupling * x["chi", other, 0]
        if not self.mp.isfinite(a) or not (unit.bounded or a > 0):
            raise ConvergenceError(
                f"the reaction on layer {layer} leaves its units no potential, so the state "
                "cannot be refined. Move a parameter, or leave out digits."
            )
        return Site(unit, a, self.bias[layer], variance)

    def _require_limit(self, layer: int, site: Site) -> None:
        """At its threshold, a rectified unit's χ depends on Δ/T if its neighbours respond."""
        if not (site.unit.bounded or site.unit.mirrored) and site.a != self.potential[layer]:
            raise InputError(
                f"digits cannot serve this state: at T = 0 the units of layer {layer} sit exactly "
                "at their threshold, where χ depends on how T goes to 0. Give a bias, or T > 0."
            )

    def observables(self, x: Point) -> dict[str, Any]:
        """The numerical fields of a `State` at the solution x, as arrays of `Real`."""
        mp, machine = self.mp, self.machine
        fields: dict[str, Any] = {name: np.full(self.w.shape, mp.zero) for name in ("m", "m_bar")}
        images, layers = zip(*(self.layer(i, x) for i in range(machine.n_layers)), strict=True)
        image = {name: value for part in images for name, value in part.items()}
        for (kind, bond, mode), value in image.items():
            if kind in fields:
                fields[kind][bond, mode] = value
        for name in ("q", "chi", "self_overlap"):
            fields[name] = np.array([getattr(layer, name) for layer in layers])
        fields["at_eigenvalue"] = self._at_eigenvalue(layers)
        fields["residual"] = max((abs(image[name] - x[name]) for name in x), default=mp.zero)
        # A retrieved unit pays back half of its binding and its field in its own potential.
        shares = [0.5 if mode in self.columns else 1 for mode in range(len(self.rho))]
        binding = (self.w * fields["m"] * fields["m_bar"] * shares).sum(axis=1)
        found = self._thermodynamics(layers, binding)
        along_u, along_v = (
            self.fields[name] * fields[name] * widths[: machine.n_bonds, None] / sum(self.widths)
            for name, widths in (("m", self.widths), ("m_bar", np.roll(self.widths, -1)))
        )
        found["free_energy"] -= along_v[:, machine.n_modes :].sum() / 2
        found["energy"] -= (along_u + along_v * shares).sum()
        return fields | found

    def _thermodynamics(self, layers: tuple[Averages, ...], binding: Any) -> dict[str, Real]:
        """f, e and s per unit. `binding` is each bond's Σ w m m̄. χ is infinite on a free unit.

        f has −φ = a⟨s²⟩/2 + cost − hφ′ − T × entropy. The part −Γ⟨s²⟩/2 of that cancels against the
        bonds' terms in qχ̃, so neither is formed.
        """
        mp, temperature = self.mp, self.temperature
        f = e = s = mp.zero
        for i, (width, layer) in enumerate(zip(self.widths, layers, strict=True)):
            stored = self.potential[i] * layer.self_overlap / 2 + layer.cost
            f += width * (stored - layer.work - layer.heat)
            e += width * (stored - self.bias[i] * layer.magnetisation)
            e -= width * self.bias_variance[i] * layer.chi if self.bias_variance[i] else 0
            s += width * layer.entropy
        for lower, sigma in enumerate(self.sigma):
            upper = (lower + 1) % len(layers)
            size = mp.sqrt(self.widths[lower] * self.widths[upper])
            f += size * binding[lower]
            e -= size * binding[lower]
            if sigma:
                below, above = layers[lower], layers[upper]
                reaction = size * sigma**2 * below.chi * above.chi
                f -= temperature * reaction / 2
                e -= size * sigma**2 * (below.q * above.chi + below.chi * above.q)
                e -= temperature * reaction
                s -= reaction / 2
        units = mp.fsum(self.widths)
        return {"free_energy": f / units, "energy": e / units, "entropy": s / units}

    def _at_eigenvalue(self, layers: tuple[Averages, ...]) -> Real:
        """A bond with no noise or with one R = 0 adds nothing, even if the other R is infinite."""
        mp, roots = self.mp, [self.mp.sqrt(layer.replicon) for layer in layers]
        edges = [
            mp.fprod(factors) if all(factors) else mp.zero
            for factors in zip(self.sigma**2, roots, roots[1:] + roots, strict=False)
        ]
        if self.machine.periodic or mp.inf in edges:
            return mp.fsum(edges)
        return _largest_eigenvalue(mp, edges)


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
