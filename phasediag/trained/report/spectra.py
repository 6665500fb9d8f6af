"""The noise and the modes of each bond, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.report import Section, Table
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.report.words import Detail, counted, numbers
from phasediag.trained.spectrum import LEADING, Bond


def spectra_in_short(checkpoint: Checkpoint, detail: Detail) -> Iterator[str]:
    """A line for each of the first bonds."""
    count = len(checkpoint.bonds)
    for number, bond in enumerate(checkpoint.bonds[: detail.notes], 1):
        name = f"Bond {number} of {count} has" if count > 1 else "It has"
        strengths = f": w = {numbers(bond.w, '#.3g')}" * bool(len(bond.w))
        modes = counted(len(bond.w), "mode")
        yield f"{name} {modes} above noise of σ = {bond.sigma:#.3g}{strengths}"


def spectra_in_full(checkpoint: Checkpoint, bits: bool) -> list[Section]:
    """A section per bond, and per inner layer. With `bits`, the file's weights are 4 times ours."""
    widths = checkpoint.widths
    bonds = [_bond(number, bond, widths, bits) for number, bond in enumerate(checkpoint.bonds, 1)]
    return bonds + [_correlation(layer, rho) for layer, rho in enumerate(checkpoint.rho, 1)]


def _bond(number: int, bond: Bond, widths: Sequence[int], bits: bool) -> Section:
    idle = np.subtract(widths[number - 1 : number + 1], bond.shape)
    without = f", leaving out {idle[0]} and {idle[1]} units with no weights" if idle.any() else ""
    (low, high), count = bond.sigma_range, len(bond.w)
    shown = f", the first {LEADING}" * (count > LEADING) + ":" * bool(count)
    bulk = "a clean bulk" if bond.clean_bulk else "no clean bulk"
    blocks: list[str | Table] = [
        f"σ = {bond.sigma:#.3g} ({low:#.3g} to {high:#.3g}), {bulk}",
        f"{counted(count, 'mode')} above the noise{shown}",
    ]
    if count:
        columns = {
            "mode": (np.arange(1, min(LEADING, count) + 1), "d"),
            "w": (bond.w, "#.4g"),
            "singular value": (bond.singular_values, "#.4g"),
            **({"that of W": (4 * bond.singular_values, "#.4g")} if bits else {}),
            "kurtosis below": (bond.kurtosis[:, 0], ".2f"),
            "above": (bond.kurtosis[:, 1], ".2f"),
        }
        blocks.append(
            Table.of({k: [format(v, spec) for v in x] for k, (x, spec) in columns.items()})
        )
    return Section(f"Bond {number}: {bond.shape[0]} × {bond.shape[1]}{without}", blocks)


def _correlation(layer: int, rho: Array) -> Section:
    title = f"Interlayer correlation ρ: modes of bond {layer} down, of bond {layer + 1} across"
    shown = rho[:LEADING, :LEADING]
    rows = [[str(mode), *(f"{value:z.2f}" for value in row)] for mode, row in enumerate(shown, 1)]
    table = Table(rows, ["", *map(str, range(1, shown.shape[1] + 1))])
    return Section(title, [table if rho.size else "none: a bond has no modes"])
