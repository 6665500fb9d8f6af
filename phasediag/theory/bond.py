"""What the bonds do: they turn their layers' q, χ and m into fields, and have a share of f.

With r the root of a neighbour's width over a layer's own, and a tilde for that neighbour,

    c = r w m̃ + field          Δ = bias_std² + Σ r σ² q̃            Γ = Σ r σ² χ̃

These functions read only the records, so they serve any kind of layer.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, compiled
from phasediag.theory.records import ABSENT, CONDENSED, GROWING, Room

FROM_BELOW, FROM_ABOVE = 1, 0
"""The `side` of a term. The layer's overlap is m̄ on the bond below it, and m on the bond above."""


@compiled
def neighbour(bond: Record, side: int) -> tuple[int, float, float]:
    """The layer across a bond, its r and its r σ², as the layer on one side sees them."""
    other, r = (bond.lower, 1.0 / bond.ratio) if side == FROM_BELOW else (bond.upper, bond.ratio)
    return other, r, r * bond.sigma * bond.sigma


@compiled
def gather_noise(room: Room, layer: Record) -> None:
    """Set a layer's Δ and Γ."""
    layer.variance, layer.reaction = layer.bias_std * layer.bias_std, 0.0
    for side in range(2):
        if (b := layer.below if side == FROM_BELOW else layer.above) >= 0:
            place, _, coupling = neighbour(room.bonds[b], side)
            layer.variance += coupling * room.layers[place].q
            layer.reaction += coupling * room.layers[place].chi


@compiled
def gather_terms(room: Room, layer: Record) -> None:
    """List a term for each condensed mode on the layer's two bonds. There are `n_overlaps`.

    The loading of a retrieved column lies on a single hidden unit. So its term is no part of that
    layer's field, and comes after the `n_terms` that are.
    """
    bonds, modes, terms = room.bonds, room.modes, room.terms
    count = layer.n_terms = 0
    for alpha in range(modes.shape[1]):
        first = count
        for side in (FROM_BELOW, FROM_ABOVE):
            b = layer.below if side == FROM_BELOW else layer.above
            if b >= 0 and modes[b, alpha].slot >= 0:
                mode, term, count = modes[b, alpha], terms[count], count + 1
                term.slot, term.side, term.link, term.copies = mode.slot, side, 0.0, mode.copies
                term.c_by_overlap = mode.w * neighbour(bonds[b], side)[1]
                term.c = term.c_by_overlap * (mode.m if side == FROM_BELOW else mode.m_bar)
                term.c += mode.field_bar if side == FROM_BELOW else mode.field
                term.covariance = term.c
                if count == first + 2:
                    before = terms[first]
                    before.link, before.covariance = mode.rho, before.c + mode.rho * term.c
                    term.covariance += mode.rho * before.c
                layer.n_terms += not (mode.column and side == FROM_BELOW)
    layer.signal, layer.n_overlaps = 0.0, count
    for j in range(layer.n_terms):
        layer.signal += terms[j].c * terms[j].covariance
    layer.signal = max(layer.signal, 0.0)


@compiled
def add_retrieved(room: Room, layer: Record, out: Record) -> None:
    """The hidden unit of each retrieved column feels only the bare tail on its side: m̄ = c/a₀."""
    terms, pair_chi = room.terms, room.pair_chi
    for j in range(layer.n_terms, layer.n_overlaps):
        term = terms[j]
        chi = 1.0 / (layer.bare_potential + (layer.upper_tail if term.c > 0 else layer.lower_tail))
        term.overlap, term.chi, term.third, term.q_slope = chi * term.c, 0.0, 0.0, 0.0
        out.phi += 0.5 * term.c * term.overlap
        for i in range(j + 1):
            pair_chi[j, i] = chi if i == j else 0.0


@compiled
def thermodynamics(room: Room, T: float) -> tuple[float, float, float]:
    """f, e and s per unit. With n and μ the shares of a layer and a bond, and S a unit's entropy,

        f = Σ μ (Σ w m m̄ + σ² (qχ̃ + χq̃ + Tχχ̃ + Σ y D)/2) − Σ n E φ        s = Σ n E S − Σ μ σ²χχ̃/2

    and e = f + Ts. Each χ is taken from the averages, since it need not be an unknown. But φ was
    averaged at some other reaction Γ′, which is 0 for spins. So (Γ − Γ′)Q/2 is added to E φ, where
    Q = E⟨s²⟩. Its part with Γ is summed with the bonds, where it takes Q from each q.
    """
    layers, bonds, modes, averages = room.layers, room.bonds, room.modes, room.averages
    f = s = 0.0
    for i in range(len(layers)):
        layer, own = layers[i], averages[i]
        reaction = layer.bare_potential - layer.potential if layer.unbounded else layer.reaction
        f -= layer.share * (own.phi - 0.5 * reaction * self_overlap(own))
        s += layer.share * own.entropy
    for b in range(len(bonds)):
        bond, of_modes = bonds[b], 0.0
        low, up = layers[bond.lower], layers[bond.upper]
        of_low, of_up = averages[bond.lower], averages[bond.upper]
        for alpha in range(modes.shape[1]):
            mode = modes[b, alpha]
            of_modes += mode.w * mode.m * mode.m_bar
        chi, chi_up, half_variance = of_low.chi, of_up.chi, 0.5 * bond.sigma * bond.sigma
        noise = chi_up * (low.q - self_overlap(of_low)) + chi * (up.q - self_overlap(of_up))
        f += bond.share * (of_modes + half_variance * (noise + T * chi * chi_up + bond.breaking))
        s -= bond.share * half_variance * chi * chi_up
    return f, f + T * s, s


@compiled
def self_overlap(own: Record) -> float:
    """Q = E⟨s²⟩ = q + Tχ, at the temperature of the layer's averages."""
    return own.q + own.temperature * own.chi


@compiled
def strength(mode: Record) -> float:
    """The largest of a mode's w and its two fields."""
    return max(mode.w, math.fabs(mode.field), math.fabs(mode.field_bar))


@compiled
def energy_scale(room: Room, T: float) -> float:
    """Half of T + Σ n (|bias| + bias_std) + Σ μ (σ + the largest w or field)."""
    layers, bonds, modes = room.layers, room.bonds, room.modes
    total = T
    for i in range(len(layers)):
        total += layers[i].share * (math.fabs(layers[i].bias) + layers[i].bias_std)
    for b in range(len(bonds)):
        strongest = 0.0
        for alpha in range(modes.shape[1]):
            strongest = max(strongest, strength(modes[b, alpha]))
        total += bonds[b].share * (bonds[b].sigma + strongest)
    return max(0.5 * total, 1e-300)


@compiled
def at_eigenvalue(room: Room) -> float:
    """The largest eigenvalue of the AT matrix, which has σ²√(RR̃) beside a zero diagonal."""
    layers, averages = room.layers, room.averages
    for i in range(len(layers)):
        layers[i].slope = averages[i].replicon
    return noise_eigenvalue(room)


@compiled
def noise_eigenvalue(room: Room) -> float:
    """How fast changes of q grow through the bonds, if each q follows its Δ with its `slope`."""
    layers, bonds, edges = room.layers, room.bonds, room.edges
    for b in range(len(bonds)):
        bond = bonds[b]
        both = math.sqrt(layers[bond.lower].slope) * math.sqrt(layers[bond.upper].slope)
        edges[b] = bond.sigma * bond.sigma * both
    return chain_eigenvalue(edges, len(bonds), 1.0, room.point[0].ring)


@compiled
def find_growth(room: Room, column_gain: float) -> float:
    """Give each group that is not condensed its growth, and return the largest.

    That is the largest eigenvalue of a chain with the edges w√(χχ̃), at equilibrium. The hidden
    unit of a column has χ̃ = 1/a₀, and its χ gains `potential.column_gain`.
    """
    layers, bonds, modes = room.layers, room.bonds, room.modes
    averages, edges = room.averages, room.edges
    fastest, ring, slack = 0.0, room.point[0].ring, room.point[0].slack
    for alpha in range(modes.shape[1]):
        count = 0
        for b in range(len(bonds)):
            bond, mode = bonds[b], modes[b, alpha]
            lower = averages[bond.lower].chi + layers[bond.lower].extra_chi
            upper = averages[bond.upper].chi + layers[bond.upper].extra_chi
            if mode.column:
                lower, upper = lower + column_gain, 1.0 / layers[bond.upper].bare_potential
            edges[count], count = mode.w * math.sqrt(max(lower, 0.0) * upper), count + 1
            if b + 1 == len(bonds) or not modes[b + 1, alpha].tied:
                growth = chain_eigenvalue(edges, count, mode.rho, ring) if mode.slot < 0 else 0.0
                status = CONDENSED if mode.slot >= 0 else GROWING if growth > 1 + slack else ABSENT
                for member in range(b + 1 - count, b + 1):
                    modes[member, alpha].growth, modes[member, alpha].status = growth, status
                fastest, count = max(fastest, growth), 0
    return fastest


@compiled
def chain_eigenvalue(edges: Array, count: int, rho: float, ring: bool) -> float:
    """The largest eigenvalue of a chain of `count` bonds, with correlation ρ across each layer.

    With ρ = 1 it is that of the tridiagonal matrix with the edges beside a zero diagonal. It is
    found by bisection on Sturm's sequence, between the largest edge and 1 + ρ times that.
    """
    low = 0.0
    for b in range(count):
        low = max(low, edges[b])
    high = (1.0 + rho) * low
    if ring or count == 1:
        return high if ring else low
    while high - low > 4e-16 * high + 1e-300:
        trial, enhancement, loop = 0.5 * (low + high), 1.0, 0.0
        for b in range(count):
            loop = (edges[b] / trial) * (edges[b] / trial) * enhancement
            if loop >= 1:
                break
            enhancement = 1.0 + rho * rho * loop / (1.0 - loop)
        low, high = (trial, high) if loop >= 1 else (low, trial)
    return high
