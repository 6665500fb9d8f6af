"""A unit's averages over its field h, as integrals over h.

φ′ is the unit's thermal mean, and Tφ″ its thermal variance. At T > 0 they are summed on panels.
At T = 0, φ′ is linear between the changes of the ground state, and the integrals are closed.
"""

from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from phasediag.model.units import Unit
from phasediag.precise import Context, Real
from phasediag.precise.fields import Field
from phasediag.precise.gauss import legendre_rule
from phasediag.precise.panels import Landscape, Panel, panels
from phasediag.precise.units import Piece, Shape, Thermal, ground_state, soft_terms, standard_form

KEPT_TABLES = 8
"""A layer may need a new table whenever its potential moves, so old ones are dropped."""
NOISY_EDGE = 4
"""An edge that noise has rounded is harmless up to this many deviations off the real axis."""
RULE_BITS = 40
"""The extra bits with which the nodes and weights are found."""


class Averages(NamedTuple):
    """Averages over one field."""

    magnetisation: Real  # E φ′
    q: Real  # E φ′²
    self_overlap: Real  # E⟨s²⟩
    chi: Real  # E φ″
    replicon: Real  # R = E φ″²
    work: Real  # E[h φ′]
    entropy: Real
    heat: Real  # T × entropy, which is 0 at T = 0
    cost: Real  # The mean of the energy beyond as²/2, which only a soft unit has


class Integrator:
    """Averages any unit over any field, at one temperature and precision."""

    def __init__(self, mp: Context, temperature: Real) -> None:
        self.mp, self.temperature = mp, temperature
        self._table = lru_cache(KEPT_TABLES)(lambda unit, c: _Table(Shape(mp, unit, c)))

    def __call__(self, unit: Unit, a: Real, field: Field) -> Averages:
        """In the potential a s²/2. A field of no variance has the one value of its mean."""
        mp, temperature = self.mp, self.temperature
        if not temperature:
            return self._frozen(unit, a, field)
        origin, width, c = standard_form(mp, unit, a, temperature)
        table, length = self._table(unit, c), temperature / width
        centre = (field.mean - origin) / width
        # The spread of x changes each average by its square, relative to 1 or to the mean's.
        sharp = field.variance / width**2 <= mp.eps * min(1, centre**2)
        t = table.shape(centre) if sharp else table.average(field, centre, width)
        entropy, (b, constant) = t.entropy + mp.log(length), soft_terms(mp, unit)
        return Averages(
            magnetisation=length * t.mean,
            q=length**2 * t.mean_squared,
            self_overlap=length**2 * (t.mean_squared + t.variance),
            chi=length / width * t.variance,
            replicon=(length / width) ** 2 * t.variance_squared,
            work=temperature * t.work + origin * length * t.mean,
            entropy=entropy,
            heat=temperature * entropy,
            cost=constant - b * length * t.aligned,
        )

    def _frozen(self, unit: Unit, a: Real, field: Field) -> Averages:
        """At T = 0."""
        mp, pieces, (b, constant) = (
            self.mp,
            ground_state(self.mp, unit, a),
            soft_terms(self.mp, unit),
        )
        found = _cold(mp, pieces, field, b) if field.variance else _sharp(mp, pieces, field.mean, b)
        found, unfelt = (
            found._replace(cost=found.cost + constant),
            not (field.variance or field.mean),
        )
        if unit.values:
            return found
        if unfelt and unit.bounded and not a:  # Every value of a box ties.
            return found._replace(self_overlap=mp.one / 3)
        if unfelt and not (unit.bounded or b):  # As T falls, x stays at 0.
            chi = Shape(mp, unit, mp.zero if unit.omega else mp.one)(mp.zero).variance / a
            found = found._replace(chi=chi, replicon=chi**2)
        return found._replace(entropy=-mp.inf)


class _Table:
    """A shape's values on every panel used so far, so that a new field needs only its density."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.mp = shape, shape.mp
        self._factors = cache(self._new_factors)
        self._rule, self._columns = cache(self._new_rule), cache(self._new_columns)

    def average(self, field: Field, centre: Real, width: Real) -> Thermal:
        """Over x = centre + d/width, where d is the field's distance from its mean."""
        mp = self.mp

        @cache
        def share(panel: Panel, centre: Real) -> Thermal:
            if self.shape.mirrored and panel.middle < 0:
                image = share(panel._replace(middle=mp.fneg(panel.middle, exact=True)), -centre)
                return image._replace(mean=-image.mean)
            middle, scale = width * (panel.middle - centre), width * panel.radius
            p = [field.density(middle + scale * node) for node, _ in self._rule(panel.order)]
            return Thermal._make(mp.fdot(p, column) for column in self._columns(panel))

        shares = [share(panel, centre) for panel in self._panels(field, centre, width)]
        return Thermal._make(width * mp.fsum(column) for column in zip(*shares, strict=True))

    def _panels(self, field: Field, centre: Real, width: Real) -> list[Panel]:
        mp, bends = self.mp, self.shape.bends

        def place(d: Real) -> Real:
            return mp.fadd(centre, d / width, exact=True)

        density = cache(lambda x: mp.mag(field.density(width * (x - centre))))
        edges = [(place(d), NOISY_EDGE * noise / width) for d, noise in field.edges]
        ends = {place(-field.reach), place(field.reach), *(x for x, noise in edges if not noise)}
        # A field's tail falls by at least a bit in each deviation.
        extent = abs(centre) + mp.prec * mp.sqrt(field.variance) / width
        extent += max((abs(x) for x, _ in bends), default=0)
        # Beyond these, a bounded unit has settled, and a cold field needs few and long panels.
        ends |= {x + side * mp.ldexp(1, mp.mag(mp.prec)) for x, _ in bends for side in (-1, 1)}
        inside = sorted(x for x in ends if place(-field.reach) <= x <= place(field.reach))
        land = Landscape(density, self._factors, bends, edges)
        return list(panels(mp, land, extent, inside))

    def _new_factors(self, x: Real) -> tuple[int, int, int, int]:
        if self.shape.mirrored and x < 0:
            return self._factors(-x)
        t, size = self.shape(x), self.mp.mag
        return 0, 2 * size(t.mean_squared + t.variance), size(t.variance), size(t.variance_squared)

    def _new_rule(self, order: int) -> list[tuple[Real, Real]]:
        mp, bits = self.mp, self.mp.prec + RULE_BITS
        return [(mp.ldexp(x, -bits), mp.ldexp(w, -bits)) for x, w in legendre_rule(order, bits)]

    def _new_columns(self, panel: Panel) -> list[tuple[Real, ...]]:
        """Each entry of `Thermal` at each node, times the node's weight."""
        rows = []
        for node, weight in self._rule(panel.order):
            share = panel.radius * weight
            rows.append([share * value for value in self.shape(panel.middle + panel.radius * node)])
        return list(zip(*rows, strict=True))


def _cold(mp: Context, pieces: list[Piece], field: Field, b: Real) -> Averages:
    """At T = 0, over a density. Where s jumps, φ″ has a delta function, and R is infinite."""
    mean = q = chi = replicon = work = cost = mp.zero
    for low, high, value, slope, sign in pieces:
        if value or slope:
            mass, first, second = _moments(mp, field, low, high)
            mean += value * mass + slope * first
            cost -= b * sign * (value * mass + slope * first)
            q += value**2 * mass + 2 * value * slope * first + slope**2 * second
            work += value * first + slope * second
            chi, replicon = chi + slope * mass, replicon + slope**2 * mass
    for below, above in pairwise(pieces):
        if spike := (above.value - below.value) * field.density(above.low - field.mean):
            chi, replicon = chi + spike, mp.inf
    return Averages(mean, q, q, chi, replicon, work, mp.zero, mp.zero, cost)


def _moments(mp: Context, field: Field, low: Real, high: Real) -> list[Real]:
    """E[hⁿ; low < h < high] for n = 0, 1, 2, from the tails on the side where they are small."""
    if mp.isinf(low) and mp.isinf(high):
        return [mp.one, field.mean, field.mean**2 + field.variance]
    side = 1 if low + high > 2 * field.mean else -1

    def beyond(h: Real) -> list[Real]:
        mass, first, second = [0] * 3 if mp.isinf(h) else field.tails(side * (h - field.mean))[:3]
        h = h if mass else 0
        return [mass, h * mass + side * first, h * h * mass + 2 * side * h * first + 2 * second]

    return [side * (a - b) for a, b in zip(beyond(low), beyond(high), strict=True)]


def _sharp(mp: Context, pieces: list[Piece], h: Real, b: Real) -> Averages:
    """At T = 0, in a field of one value. Where two values tie, the unit is free."""
    here = [piece for piece in pieces if piece.low <= h <= piece.high]
    states = {piece.value + piece.slope * h for piece in here}
    mean, square = (mp.fsum(s**n for s in states) / len(states) for n in (1, 2))
    chi = mp.inf if len(states) > 1 else here[0].slope
    entropy = mp.log(len(states))
    cost = -b * mp.sqrt(square)
    return Averages(mean, mean**2, square, chi, chi**2, h * mean, entropy, mp.zero, cost)
