"""The symmetric copies of a state: mirror images, and exchanges of like modes, and flips of sign.

States are tables of overlaps, (point, layer, 2 + 2K), unless a docstring says otherwise.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.theory.layered.overlaps import overlaps, signs
from phasediag.theory.layered.parameters import UNCORRELATED, Chain
from phasediag.theory.protocol import Label, Order
from phasediag.theory.tolerances import TOLERANCES

SYMMETRY = Order(3, "symmetry")
"""The order of a state that breaks a symmetry of its machine."""

LEAD = 1e-10
"""An overlap that is larger by this much decides a tie."""


def wins(chain: Chain, x: Array, other: Array) -> Mask:
    """Whether the first m in which two states differ, by bond and then by mode, is larger in x.

    Signs count only if the sizes are all equal. But a field that is too weak to show in f comes
    before all that: the state that follows it wins.
    """
    ours, theirs = (overlaps(each, chain.shape.bonds)[0] for each in (x, other))
    along = np.sign(_felt_fields(chain).sum(axis=-3)) * (ours - theirs) * (ours * theirs < 0)
    leads = along, np.abs(ours) - np.abs(theirs), ours - theirs
    lead = np.hstack([each.reshape(len(x), -1) for each in leads])
    first = (np.abs(lead) > LEAD).argmax(axis=1)
    return lead[np.arange(len(x)), first] > LEAD


def preferred_copy(chain: Chain, x: Array) -> tuple[Array, Mask]:
    """Of each state's copies, the one that `wins`, and whether its layers are in reverse order."""
    bonds = chain.w.shape[-2]
    best, reverses = _sorted_twins(chain, x), np.zeros(len(x), bool)
    ring = bonds == x.shape[-2]
    if _may_reflect(chain) and ((symmetric := _reads_both_ways(chain)).any() or ring):
        ways = _mirror_ways(chain)
        images: list[Any] = [(_mirrored(x, ways), True, symmetric)]
        if ring:  # It can be turned by a layer, or reflected in one even if its layers differ.
            turned = x[..., ::-1, :]
            images += [(turned, True, symmetric), (_mirrored(turned, ways), False, ways.all(-1))]
        for unsorted, backwards, is_copy in images:
            image = _sorted_twins(chain, unsorted)
            better = is_copy & wins(chain, image, best)
            best, reverses[better] = np.where(better[:, None, None], image, best), backwards
    return best, reverses


def even_layers(chain: Chain) -> Mask:
    """Which layers, (…, layer), give opposite overlaps for the opposite signal.

    They are mirrored and have no mean bias, or else linear. Or their law is symmetric, which does
    not help the hidden unit of a column.
    """
    shape = chain.shape
    by_law = ~shape.skewed & ~(shape.unbounded & shape.retrieved.any() & (chain.uneven != 0))
    return by_law | (chain.uneven == 0) & ((chain.bias == 0) | shape.linear)


def upright(chain: Chain, x: Array) -> Array:
    """The states with each leading m positive, as far as a skewed law leaves that free.

    A mode cannot be flipped alone. All modes of a run of ordered bonds can, if its layers are even
    and it has no field. Only ρ carries a run across a linear layer.
    """
    x, bonds = x.copy(), chain.w.shape[-2]
    m, m_bar = overlaps(x, bonds)
    even, ordered = even_layers(chain), (m != 0).any(axis=-1)
    free = (even & np.roll(even, -1, -1))[:, :bonds] & ~chain.fields.any(axis=(1, 3))
    tied = (m[:, 1:] != 0) & (chain.rho > UNCORRELATED)[:, None]
    linear = chain.shape.linear[1:bonds]
    begins = ordered.copy()
    begins[:, 1:] &= ~ordered[:, :-1] | (linear & ~tied.any(axis=-1) & (bonds < x.shape[1]))
    runs = np.cumsum(begins, axis=1) * ordered
    for run in range(1, runs.max(initial=0) + 1):
        members = runs == run
        own = (m * signs(chain) * members[..., None]).reshape(len(x), -1)
        first = (np.abs(own) > 1e-6 * np.abs(own).max(axis=1, keepdims=True)).argmax(axis=1)
        flips = (own[np.arange(len(x)), first] < 0) & (free | ~members).all(axis=1)
        for side in (m, m_bar):
            side[members & flips[:, None]] *= -1
    return x + 0.0


class BrokenSymmetries:
    """Gives one order for each symmetry of a machine that a flattened table breaks.

    The symmetries are counted and not named, so that the copies of a state have one label.
    """

    def __init__(self, chain: Chain, places: Indices) -> None:
        """`places` says where x holds the overlaps, (side, bond, mode)."""
        ring, sorted_w = len(chain.w) == chain.widths.size, chain._replace(w=np.sort(chain.w))
        both_ways = bool(_may_reflect(chain) and _reads_both_ways(sorted_w))
        reflects = both_ways or bool(ring and _mirror_ways(chain).all())
        self._flips: list[Any] = [np.s_[::-1, ::-1]] * reflects
        self._flips += [np.s_[::-1], np.s_[:, ::-1]] * (both_ways and ring)
        self._twins = twin_classes(chain)
        self._overlaps = places

    def __call__(self, x: Array) -> Label:
        if not self._flips and not self._twins:
            return frozenset()
        both = abs(x.take(self._overlaps))
        tolerance, plain = TOLERANCES.copy * both.max(), np.sort(both)
        count = sum(abs(plain[flip] - plain).max() > tolerance for flip in self._flips)
        for members in self._twins:
            ordered = both.T.take(members, axis=0).reshape(len(members), -1)
            ordered = ordered.take(ordered.sum(axis=1).argsort(), axis=0)
            count += np.count_nonzero(abs(ordered[1:] - ordered[:-1]).max(axis=1) > tolerance)
        return frozenset(SYMMETRY._replace(which=(i,)) for i in range(count))


def _may_reflect(chain: Chain) -> bool:
    """Only a field can make the two like layers of an RBM differ."""
    return chain.w.shape[-2] > 1 or chain.driven


def _mirrored(x: Array, ways: Array) -> Array:
    """The states with the chain reversed, and each mode times its way, (point, mode)."""
    modes = x.shape[-1] // 2 - 1
    image = x[..., ::-1, np.r_[0, 1 + modes : 1 + 2 * modes, 1 : 1 + modes, -1]]
    image[..., 1:-1] *= np.tile(ways, 2)[..., None, :]
    return image


def _felt_fields(chain: Chain) -> Array:
    """The fields along the overlaps as x holds them, (…, side, bond, mode)."""
    return chain.fields * signs(chain)[..., None, :, :] if chain.driven else chain.fields


def _mirror_ways(chain: Chain) -> Array:
    """Each mode's sign that turns its reversed fields into its own, or else 0, (…, mode)."""
    if not (fields := _felt_fields(chain)).any():
        return np.ones_like(chain.rho)
    images = [fields[..., ::-1, ::-1, :]]
    images += [fields[..., ::-1, :, :]] * (chain.w.shape[-2] == chain.widths.shape[-1])  # A ring.
    alike, opposed = ((way * np.array(images) == fields).all(axis=(0, -3, -2)) for way in (1, -1))
    return np.where(alike, 1.0, -1.0 * opposed * (not chain.shape.skewed.any()))


def _reads_both_ways(chain: Chain) -> Mask:
    """Whether each machine is the same from both ends."""
    same = (chain.w == chain.w[..., ::-1, :]).all(axis=(-2, -1))
    for part in (
        chain.widths,
        chain.sigma,
        chain.bias,
        chain.bias_std,
        chain.shape.kinds,
        chain.shape.laws,
        chain.potential,
        chain.sparsity,
    ):
        same &= (part == part[..., ::-1]).all(axis=-1)
    same &= (chain.pieces == chain.pieces[..., ::-1, :, :]).all(axis=(-3, -2, -1))
    return same & _mirror_ways(chain).all(axis=-1)


def twin_classes(chain: Chain) -> list[list[int]]:
    """The sets of two or more modes of one machine that may be exchanged."""
    if len(set(chain.w[0].tolist())) == chain.w.shape[1]:
        return []
    classes = {tuple(np.flatnonzero(_twins(chain, i)).tolist()) for i in range(chain.w.shape[1])}
    return [list(members) for members in sorted(classes) if len(members) > 1]


def distinct(chain: Chain, guesses: Iterable[Array]) -> Iterable[Array]:
    """Some guesses of the overlaps, less those that only exchange the twin modes of an earlier one.

    Each broadcasts to (side, bond, mode).
    """
    classes, seen, zeros = twin_classes(chain), set(), np.zeros((2, *chain.w.shape))
    for guess in guesses:
        if classes:
            modes = (np.rint(1e5 * guess) + zeros).T  # That also turns −0 into 0.
            key = [mode.tobytes() for mode in modes]
            for members in classes:
                for mode, own in zip(members, sorted(key[i] for i in members), strict=True):
                    key[mode] = own
            if (key_bytes := b"".join(key)) in seen:
                continue
            seen.add(key_bytes)
        yield guess


def _twins(chain: Chain, mode: int) -> Mask:
    """Which modes, (…, mode), have the same parameters as `mode`."""
    same_w = (chain.w == chain.w[..., mode, None]).all(axis=-2)
    same_rho = np.abs(chain.rho) == np.abs(chain.rho[..., mode, None])
    same_w &= chain.shape.retrieved == chain.shape.retrieved[mode]
    if chain.driven:
        fields = _felt_fields(chain)
        same_w &= (fields == fields[..., mode, None]).all(axis=(-3, -2))
    return same_w & (same_rho | (chain.w.shape[-2] == 1))


def _sorted_twins(chain: Chain, x: Array) -> Array:
    """Exchange twin modes so that the earlier has the larger overlaps."""
    bonds, modes = chain.w.shape[-2:]
    for mode in range(modes - 1):
        later = _twins(chain, mode)[:, mode:]
        if later[:, 1:].any():
            m = np.abs(overlaps(x, bonds)[0][..., mode:])
            size = m[:, 0] + 1e-6 * m.sum(axis=1)
            other = mode + np.where(later, size, -1).argmax(axis=1)
            x, points = x.copy(), np.arange(len(x))
            for side in (1, 1 + modes):
                mine, theirs = x[:, :, side + mode].copy(), x[points, :, side + other]
                x[:, :, side + mode], x[points, :, side + other] = theirs, mine
    return x
