"""Placing a trained machine, or its checkpoints, on the phase diagram."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.errors import AccuracyWarning, InputError
from phasediag.model.laws import parse_law
from phasediag.model.network import Network
from phasediag.readers.opening import DamagedError
from phasediag.readers.weights.conventions import Conventions
from phasediag.readers.weights.given import Given
from phasediag.readers.weights.series import Stored, series
from phasediag.runtime.resources import Progress, stage
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.ensemble import fit_ensemble
from phasediag.trained.examination import Examination
from phasediag.trained.existence import has_equilibrium
from phasediag.trained.location import Location
from phasediag.trained.misfits import misfits
from phasediag.trained.phase import in_detail, with_phase
from phasediag.trained.placement import position
from phasediag.trained.shape import parse_shape, visible_shape
from phasediag.trained.spectrum import Spectrum, correlation, spectrum

_DIAGRAM_STEPS = 100  # What the search for the nearest line counts for, if a checkpoint is 1.
_SAMPLING_STEPS = 100  # What a checkpoint counts for if it is sampled.


def locate(
    source: Any,
    *,
    format: str | None = None,
    units: str | Sequence[str] | None = None,
    rows: str | None = None,
    temperature: float | None = None,
    weights: Sequence[str] | None = None,
    biases: Sequence[str | None] | None = None,
    biases_inside: str | None = None,
    scales: Sequence[str | None] | None = None,
    offsets: Sequence[str | None] | None = None,
    energy: str | None = None,
    several: str | None = None,
    step: int | None = None,
    law: str | None = None,
    starts: int = 16,
    data: Any = None,
    check: bool = False,
    sweeps: int | None = None,
    shape: str | Sequence[int] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Location:
    """Measure a machine's noise and modes, find the phase of its ensemble, and its own states.

    Args:
        source: A path, an array, a dict of arrays, a Network, a fitted BernoulliRBM or a PyTorch
            module. A list of them holds the bonds of one machine, or its checkpoints; so does a
            dict by step.
        format: Of the files. By default their suffix tells.
        units: "01", "pm1", or each layer's kind, as in "gaussian,bernoulli". Needed unless the
            source states it or is of a known library.
        rows: Whether a matrix's rows are the "lower" or the "upper" layer.
        temperature: T. By default the source's, or else 1.
        weights: The key of each bond's matrix, from the visible layer up.
        biases: The key of each layer's biases, or None where it has none.
        biases_inside: "first" or "last", if that row and column of each matrix hold the biases.
        scales: Each layer's stored spread, as "sigma:KEY" or "log_var:KEY", or None.
        offsets: The key of each layer's centring offsets, or None where it has none.
        energy: How a stored spread enters the energy: "sigma", "variance", "mean" or "field".
        several: Whether several sources are "bonds" or "checkpoints", where shapes do not tell.
            "listed" takes them for checkpoints in the order given.
        step: Use this checkpoint alone.
        law: Of the ensemble's loadings. By default it is chosen by the leading modes' kurtosis.
        starts: The number of random starts of the TAP equations, and of samples from `data`.
            With 0 they are not solved.
        data: Samples to start from: a path or PATH:KEY, or an array with a row per sample.
        check: Whether to sample each checkpoint: to measure its relaxation time and its modes'
            susceptibilities, and to see whether the sampler stays in each TAP state.
        sweeps: The longest round of that sampling. By default it is 4,000 sweeps.
        shape: Of the visible layer as an image, like (28, 28). By default a square, if it is one.
        seed: Of the starts and the sampler.
        progress: Called with (work done, work in all).
    """
    given = Given(
        format=format,
        units=units,
        rows=rows,
        temperature=temperature,
        weights=weights,
        biases=biases,
        biases_inside=biases_inside,
        scales=scales,
        offsets=offsets,
        energy=energy,
    )
    law = None if law is None else str(parse_law(str(law)))
    image = None if shape is None else parse_shape(shape)
    examination = Examination.of(starts, data, check, sweeps, seed)
    stored = _chosen(series(source, given, several), step)

    checkpoints: list[Checkpoint] = []
    skipped: list[Skipped] = []
    conventions: Conventions = {}
    each = _SAMPLING_STEPS if check else 1
    total = each * len(stored) + _DIAGRAM_STEPS
    for done, item in enumerate(stored, 1):
        try:
            network, read_as = item.read()
            if checkpoints:
                _check_alike(item, network, read_as, checkpoints[-1], conventions)
        except DamagedError as error:
            if len(skipped) + 1 == len(stored):
                raise
            skipped.append(Skipped(item.step, item.label, str(error)))
            continue
        conventions, image = read_as, visible_shape(image, network.widths[0])
        spectra = [spectrum(matrix) for matrix in network.weights]
        checkpoint = _placed(item, network, spectra, law)
        checkpoints.append(examination.examined(checkpoint, network, spectra, conventions))
        if progress:
            progress(each * done, total)

    for warning in [*map(_skipping, skipped), *_carried_modes(spectra)]:
        warnings.warn(warning, AccuracyWarning, stacklevel=2)
    tracing = stage(progress, total - _DIAGRAM_STEPS, _DIAGRAM_STEPS, total)
    checkpoints[-1] = in_detail(checkpoints[-1], law is not None, tracing)
    if progress:
        progress(total, total)
    return Location(
        conventions=conventions,
        checkpoints=tuple(checkpoints),
        skipped=tuple(skipped),
        seed=examination.seed,
        shape=image,
    )


def training_path(checkpoints: Iterable[Path]) -> dict[str, Any]:
    """The fields that the summary of an RBM's training gains from its checkpoints.

    They are the `path`, with the phase, σ, law and two strongest w of each checkpoint's matching
    ensemble, and the last checkpoint's `ensemble` and `misfits`.
    """
    points = locate(list(checkpoints), starts=0).checkpoints
    path = [
        {"step": point.step, "phase": point.phase, "sigma": point.bonds[0].sigma}
        | dict(zip(("w1", "w2"), [*point.bonds[0].w, 0.0, 0.0], strict=False))
        | {"law": point.ensemble.law}
        for point in points
    ]
    return {"path": path, "ensemble": points[-1].ensemble.to_dict(), "misfits": points[-1].misfits}


def _chosen(stored: list[Stored], step: int | None) -> list[Stored]:
    chosen = [item for item in stored if step in (None, item.step)]
    if not chosen:
        steps = [str(item.step) for item in stored if item.step is not None]
        shown = ", ".join(steps if len(steps) < 12 else [*steps[:8], "…", steps[-1]])
        remedy = f"Choose among {shown}." if steps else "Leave out --step."
        raise InputError(f"there is no checkpoint at step {step}. {remedy}")
    return chosen


def _check_alike(
    item: Stored, network: Network, read_as: Conventions, before: Checkpoint, earlier: Conventions
) -> None:
    """Refuse a checkpoint whose widths differ from those of the one before it.

    One that lacks biases which the one before it has was only half written, and counts as damaged.
    """
    if network.widths != before.widths:
        raise InputError(
            f"{item.label!r} has the widths {network.widths}, and {before.source!r} has "
            f"{before.widths}. Give the checkpoints of one machine, or --several bonds."
        )
    if _biased_layers(read_as) < _biased_layers(earlier):
        raise DamagedError(f"{item.label!r} lacks biases that the checkpoint before it has.")


def _biased_layers(conventions: Conventions) -> float:
    names = conventions["biases"].value if "biases" in conventions else None
    return sum(map(bool, names)) if isinstance(names, list) else np.nan


def _placed(
    item: Stored, network: Network, spectra: Sequence[Spectrum], law: str | None
) -> Checkpoint:
    ensemble, kurtosis = fit_ensemble(network, spectra, law)
    return with_phase(
        Checkpoint(
            step=item.step,
            source=item.label,
            widths=network.widths,
            bonds=tuple(spectrum.bond for spectrum in spectra),
            modes=tuple(spectrum.lower.leading for spectrum in spectra),
            rho=tuple(correlation(*pair) for pair in pairwise(spectra)),
            ensemble=ensemble,
            kurtosis=kurtosis,
            misfits=tuple(misfits(network, spectra)),
            position=position(ensemble),
            has_equilibrium=has_equilibrium(network),
        )
    )


def _skipping(skipped: Skipped) -> str:
    name = repr(skipped.source) if skipped.step is None else f"step {skipped.step}"
    return f"{name} is skipped: {skipped.reason}"


def _carried_modes(spectra: Sequence[Spectrum]) -> list[str]:
    """A warning for each bond in which one unit carries a leading mode."""
    found = []
    for bond, measured in enumerate(spectra, 1):
        carriers = [
            (*carrier, layer, len(side.live))
            for layer, side in ((bond - 1, measured.lower), (bond, measured.upper))
            if (carrier := side.carrier())
        ]
        if carriers:
            mode, unit, share, layer, width = max(carriers, key=lambda carrier: carrier[2])
            end = {0: "first", width - 1: "last"}.get(unit)
            remedy = (
                f"If the biases are stored inside the matrix, give --biases-inside {end}."
                if end
                else "The theory takes each mode to be spread over many units."
            )
            found.append(
                f"one unit carries {share:.0%} of mode {mode + 1} of bond {bond}: unit {unit} of "
                f"layer {layer}, counting from 0. {remedy}"
            )
    return found
