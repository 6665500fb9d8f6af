"""Samples made ready for a machine: centred or binarised, with a note that says how."""

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.runtime.numbers import LARGEST, number


def centred(samples: Array) -> tuple[Array, str]:
    """The samples less their mean, and a note."""
    _check(samples)
    return samples - samples.mean(axis=0), "each column's mean was subtracted; nothing was scaled"


def binarised(samples: Array, threshold: float | None = None) -> tuple[np.ndarray, str]:
    """The samples as ±1 spins in float32, and a note. The threshold is by default mid-range."""
    _check(samples)
    low, high = samples.min(), samples.max()
    cut = (low + high) / 2 if threshold is None else number("threshold", threshold)
    spins = np.where(samples > cut, np.float32(1), np.float32(-1))
    varying = np.ptp(spins, axis=0) > 0
    if not varying.any():
        raise InputError(
            f"cut at {cut:g}, all samples are the same: their values run from {low:g} to "
            f"{high:g}. Give a threshold that separates them."
        )
    lost = np.sum((np.ptp(samples, axis=0) > 0) & ~varying)
    return spins, (
        f"values above {cut:g} became +1 ({np.mean(spins > 0):.1%} of them) and the rest −1; "
        f"they ran from {low:g} to {high:g}"
        + f"; {lost:,} of the {len(varying):,} columns varied and no longer do"
        * bool(lost)
    )


def _check(samples: Array) -> None:
    if len(samples) < 2 or not np.ptp(samples, axis=0).any():
        raise InputError(
            f"the data has {len(samples):,} row(s), and no two differ. Give a row per sample."
        )
    if max(-samples.min(), samples.max()) > LARGEST:
        raise InputError(f"the data holds a number beyond ±{LARGEST:g}. Rescale it.")
