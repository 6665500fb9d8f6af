"""Placing a trained machine, or its checkpoints, on the phase diagram."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning, InputError
from phasediag.model.laws import parse_law
from phasediag.model.network import Network, require_spins
from phasediag.model.numbers import checked_seed, whole_number
from phasediag.reading.opening import DamagedError
from phasediag.reading.samples import checked_samples, read_samples
from phasediag.resources import Progress, stage
from phasediag.trained.check import checked
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.ensemble import matching_ensemble
from phasediag.trained.law import choose_law
from phasediag.trained.location import Location
from phasediag.trained.misfits import misfits
from phasediag.trained.phase import in_detail, with_phase
from phasediag.trained.placement import position
from phasediag.trained.spectrum import Spectrum, correlation, spectrum
from phasediag.trained.tap import tap_states
from phasediag.weights.conventions import Conventions, Given
from phasediag.weights.series import Stored, series

MAX_STARTS = 2000
_DIAGRAM_STEPS = 100  # What the search for the nearest line counts for, if a checkpoint is 1.


def locate(
    source: Any,
    *,
    units: str | None = None,
    rows: str | None = None,
    temperature: float | None = None,
    weights: Sequence[str] | None = None,
    biases: Sequence[str | None] | None = None,
    biases_inside: str | None = None,
    several: str | None = None,
    step: int | None = None,
    law: str | None = None,
    starts: int = 16,
    data: Any = None,
    check: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Location:
    """Measure a machine's noise and modes, find the phase of its ensemble, and its own states.

    Args:
        source: A path, an array, a dict of arrays, a Network, a fitted BernoulliRBM or a PyTorch
            module. A list of them holds the bonds of one machine, or its checkpoints; so does a
            dict by step.
        units: "01" or "pm1". Needed unless the source states it or is of a known library.
        rows: Whether a matrix's rows are the "lower" or the "upper" layer.
        temperature: T. By default the source's, or else 1.
        weights: The key of each bond's matrix, from the visible layer up.
        biases: The key of each layer's biases, or None where it has none.
        biases_inside: "first" or "last", if that row and column of each matrix hold the biases.
        several: Whether several sources are "bonds" or "checkpoints", where shapes do not tell.
        step: Use this checkpoint alone.
        law: Of the ensemble's loadings. By default it is chosen by the leading modes' kurtosis.
        starts: The number of random starts of the TAP equations, and of samples from `data`.
            With 0 they are not solved.
        data: Samples to start from: a path, or an array with a row per sample.
        check: Whether to run a Gibbs sampler from each state, and compare.
        seed: Of the starts and the sampler.
        progress: Called with (work done, work in all).
    """
    given = Given(
        units=units,
        rows=rows,
        temperature=temperature,
        weights=weights,
        biases=biases,
        biases_inside=biases_inside,
    )
    law = None if law is None else str(parse_law(str(law)))
    starts = whole_number("starts", starts, 0, MAX_STARTS)
    seed = checked_seed(seed)
    if not starts and (check or data is not None):
        raise InputError("--check and --data need the TAP states. Give --starts above 0.")
    stored = _chosen(series(source, given, several), step)
    visible = None if data is None else _starting_samples(data, starts, seed)

    checkpoints: list[Checkpoint] = []
    skipped: list[Skipped] = []
    conventions: Conventions = {}
    total = len(stored) + _DIAGRAM_STEPS
    for done, item in enumerate(stored, 1):
        try:
            network, read_as = item.read()
            require_spins(network, "locate")
            if checkpoints:
                _check_alike(item, network, read_as, checkpoints[-1], conventions)
        except DamagedError as error:
            if len(skipped) + 1 == len(stored):
                raise
            skipped.append(Skipped(item.step, item.label, str(error)))
            continue
        conventions = read_as
        spectra = [spectrum(matrix) for matrix in network.weights]
        checkpoint = _measured(item, network, spectra, law)
        if starts and network.temperature > 0:
            rng = np.random.default_rng(seed)
            states, search = tap_states(network, spectra, starts, visible, rng)
            states = checked(network, states, rng) if check else states
            checkpoint = replace(checkpoint, states=tuple(states), search=search)
        checkpoints.append(checkpoint)
        if progress:
            progress(done, total)

    for warning in [*map(_skipping, skipped), *_carried_modes(spectra)]:
        warnings.warn(warning, AccuracyWarning, stacklevel=2)
    tracing = stage(progress, len(stored), _DIAGRAM_STEPS, total)
    checkpoints[-1] = in_detail(checkpoints[-1], law is not None, tracing)
    if progress:
        progress(total, total)
    return Location(
        conventions=conventions, checkpoints=tuple(checkpoints), skipped=tuple(skipped), seed=seed
    )


def _chosen(stored: list[Stored], step: int | None) -> list[Stored]:
    chosen = [item for item in stored if step in (None, item.step)]
    if not chosen:
        steps = [str(item.step) for item in stored if item.step is not None]
        shown = ", ".join(steps if len(steps) < 12 else [*steps[:8], "…", steps[-1]])
        remedy = f"Choose among {shown}." if steps else "Leave out --step."
        raise InputError(f"there is no checkpoint at step {step}. {remedy}")
    return chosen


def _starting_samples(data: Any, count: int, seed: int) -> Array:
    """`count` of the samples, as ±1 spins.

    They are cut at 0 if any value is negative, and otherwise at half the largest value.
    """
    if isinstance(data, str | os.PathLike):
        samples = read_samples(data)
    else:
        samples = checked_samples(np.asarray(data), "data")
    middle = 0 if samples.min() < 0 else samples.max() / 2
    chosen = np.random.default_rng(seed).permutation(len(samples))[:count]
    return np.where(samples[chosen] > middle, 1.0, -1.0)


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


def _measured(
    item: Stored, network: Network, spectra: Sequence[Spectrum], law: str | None
) -> Checkpoint:
    chosen_law, kurtosis = choose_law(spectra)
    ensemble = matching_ensemble(spectra, network.temperature, law or chosen_law)
    return with_phase(
        Checkpoint(
            step=item.step,
            source=item.label,
            widths=network.widths,
            bonds=tuple(spectrum.bond for spectrum in spectra),
            rho=tuple(correlation(*pair) for pair in pairwise(spectra)),
            ensemble=ensemble,
            kurtosis=kurtosis,
            misfits=tuple(misfits(network, spectra)),
            position=position(ensemble),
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
