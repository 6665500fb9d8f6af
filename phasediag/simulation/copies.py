"""Which copy of a state a configuration lies in.

An ordered state has copies, which differ by the signs of modes, by which of several like modes
condense, or by a mirror image. The theory's q is the overlap within one copy. Copies lie a finite
distance apart, so only coarse features tell them apart here. Anything finer, such as the distance
in m, would select the replicas that happen to overlap most.
"""

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.machine import Machine

_DISTINCT = 1e-4
"""Images of the expected state whose overlaps differ by less are one and the same."""


def has_mirror(machine: Machine) -> bool:
    """Whether the machine is deep, and the same when its bonds are read in the opposite order.

    That turns a chain upside down. It leaves each layer of a ring in its place, so there the two
    layers may differ.
    """
    bonds_alike = _reversible(machine.bond_sigma, machine.bond_w)
    bonds_alike &= np.array_equal(machine.bond_fields, machine.bond_fields[::-1, ::-1])
    return machine.n_bonds > 1 and bonds_alike and (machine.periodic or _layers_alike(machine))


def swaps_layers(machine: Machine) -> bool:
    """Whether a symmetry exchanges opposite layers: a chain's mirror, or the turn of a ring."""
    turns = not machine.periodic or _reversible(machine.bond_fields)
    return has_mirror(machine) and _layers_alike(machine) and turns


def _layers_alike(machine: Machine) -> bool:
    kinds = all(each == each[::-1] for each in (machine.layer_units, machine.layer_laws))
    return kinds and _reversible(machine.layer_widths, machine.layer_bias, machine.layer_bias_std)


def _reversible(*parts: np.ndarray) -> bool:
    return all(np.array_equal(part, part[::-1]) for part in parts)


def is_even(machine: Machine) -> bool:
    """Whether flipping every unit changes nothing: all are mirrored, and none feels a field."""
    mirrored = all(unit.mirrored for unit in machine.layer_units)
    fields = machine.layer_bias, machine.layer_bias_std, machine.bond_fields
    return mirrored and not any(part.any() for part in fields)


def has_fixed_signs(machine: Machine) -> bool:
    """Whether skewed laws fix the sign of every mode, apart from a flip of an even machine."""
    return all(law.skewed for law in machine.distinct_laws)


def signed_sum(machine: Machine, overlaps: Array) -> Array:
    """Σ_α m_α over the last axis. An even machine keeps only relative signs, so it is squared."""
    return overlaps.sum(axis=-1) ** (2 if is_even(machine) else 1)


def upright(machine: Machine, overlaps: Array, order: Array) -> Array:
    """Configurations' overlaps, (…, side, bond, mode), flipped towards `order` if that is free."""
    against = np.sum(overlaps * order, axis=(-3, -2, -1), keepdims=True) < 0
    return np.where(against & is_even(machine), -overlaps, overlaps)


def copy_labels(machine: Machine, order: Array, overlaps: Array) -> Indices:
    """A number for each configuration, which is the same for those in one copy of a state.

    `order` holds the state's m and m̄, (side, bond, mode), and `overlaps` those of the
    configurations, (configuration, side, bond, mode). A copy is named by the nearest mirror image
    of the state, by each bond's strongest modes (as many as condense there), and by their signs.
    In an even machine a copy counts as one with its negative, since q² is the same for both.
    """
    images = _images(machine, order)
    nearest = np.einsum("isbm,csbm->ci", images, _sizes(overlaps)).argmax(axis=1)
    condensed = np.count_nonzero(images.any(axis=1), axis=-1)[nearest]
    amplitudes = overlaps.sum(axis=1)
    ranks = np.argsort(np.argsort(-np.abs(amplitudes)))
    signs = np.where(amplitudes < 0, -1, 1) * (ranks < condensed[..., None])
    signs = signs.reshape(len(signs), -1)
    if is_even(machine):
        signs = signs * np.take_along_axis(signs, np.abs(signs).argmax(axis=1)[:, None], axis=1)
    return np.unique(np.column_stack([nearest, signs]), axis=0, return_inverse=True)[1].ravel()


def _images(machine: Machine, order: Array) -> Array:
    """The `_sizes` of the state and of its different images, (image, side, bond, mode)."""
    images = [_sizes(order)]
    if has_mirror(machine):
        images.append(images[0][::-1, ::-1])
    if machine.periodic and swaps_layers(machine):  # A ring can also be turned by one bond.
        images += [image[:, ::-1] for image in images]
    distinct: list[Array] = []
    for image in images:
        if all(np.abs(image - other).max() > _DISTINCT for other in distinct):
            distinct.append(image)
    return np.array(distinct)


def _sizes(overlaps: Array) -> Array:
    """The overlaps without their signs and without the names of their modes."""
    return np.sort(np.abs(overlaps))
