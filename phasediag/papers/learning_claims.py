"""Claims 8 to 12, judged by training."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np

from phasediag.arrays import Array
from phasediag.learning.learner import Result
from phasediag.papers.claim import FAILS, HOLDS, SKIPPED, Claim, split, verdict
from phasediag.papers.poster import PosterExperiment

BAND = 10
"""Two modes are near the diagonal if their ranks differ by at most this."""

LARGE = (2, 3, 5)
"""The poster does not say what is large, so each of these multiples of chance is tried."""

FEW = 10
"""A few modes carry a machine if this many hold half of Σ⟨m²⟩ over the first hundred."""

LIKE = 0.95
"""A machine generates if its samples' likeness to digits is this share of real digits'."""

_NO_DIGITS = "It needs the MNIST training images: give --mnist FILE."


def principal_axes(result: Result) -> Claim:
    summary = result.summary
    kept = summary["data_variances"] > summary["sigma_v"] ** 2
    misses = {
        "largest_1_minus_cosine": np.max(1 - summary["alignment"][kept]),
        "largest_dropped_singular_value": np.max(summary["singular_values"][~kept]),
        "largest_relative_variance_error": np.max(
            np.abs(summary["model_variances"] / summary["data_variances"] - 1)[kept]
        ),
    }
    names = ("data_variances", "model_variances", "singular_values", "predicted_singular_values")
    return Claim(
        8,
        "A Gaussian RBM learns the principal axes, drops those weaker than σ_v², and matches the "
        "variance of the rest",
        HOLDS if max(misses.values()) < 1e-4 else FAILS,
        f"{kept.sum()} axes lie above σ_v² and {np.sum(~kept)} below. The largest miss, in an "
        f"axis, a variance or a dropped weight, is {max(misses.values()):.0e}.",
        misses | {name: summary[name] for name in names},
    )


def splitting(result: Result) -> Claim:
    splits, top = result.summary["splits"], result.summary["top_variance"]
    lags = np.array([1 - row["variance"] / row["predicted"] for row in splits])
    timely = len(splits) > 1 and abs(splits[0]["predicted"] / top - 1) < 1e-3
    places = ", ".join(f"{row['variance']:.3g} for {row['predicted']:.3g}" for row in splits)
    return Claim(
        9,
        "A softmax RBM splits when σ_v² passes the top eigenvalue of the covariance, then again "
        "within each cluster",
        HOLDS if timely and ((lags > 0) & (lags < 0.1)).all() else FAILS,
        f"The splits are seen at σ_v² = {places}: a split takes time to grow, so it lags.",
        {"top_eigenvalue": top, "splits": splits, "lags": lags},
    )


def towards_composition(results: Mapping[str, Result]) -> Claim:
    """Judged on a run for each kind of feature that the data is made of."""
    names = ("alignment_at_onset", "alignment", "path", "misfits")
    runs = {kind: {name: own.summary[name] for name in names} for kind, own in results.items()}
    cases = {}
    for kind, run in runs.items():
        phases = [str(phase) for phase, _ in groupby(point["phase"] for point in run["path"])]
        composes = (phases[0], phases[-1]) == ("P", "CM")
        principal = bool((run["alignment_at_onset"] > 0.9).all())
        cases[f"on data of {kind} features ({' → '.join(phases)})"] = principal and composes
    least = np.min([run["alignment_at_onset"] for run in runs.values()])
    return Claim(
        10,
        "A binary RBM first learns principal components, and moves from P towards the "
        "compositional phase",
        verdict(*cases.values()),
        f"{split(cases)} Each of the first modes has |cos| ≥ {least:.3f} with its component just "
        "before it passes w = 1."
        + " The last ensemble fits badly: see the misfits in claims.json."
        * any(run["misfits"] for run in runs.values()),
        runs,
    )


def band_strength(cosines: Array) -> Array:
    """For each mode, its mean cos² with the modes near its rank, over that of random vectors."""
    rank = np.arange(len(cosines))
    near = np.abs(rank[:, None] - rank) <= BAND
    return len(cosines) * np.mean(cosines**2, axis=1, where=near)


def interlayer_band(poster: PosterExperiment | None) -> Claim:
    text = (
        "In a trained DBM the interlayer correlation is large near the diagonal for some 120 "
        "modes, and near 0 beyond"
    )
    if poster is None:
        return Claim(11, text, SKIPPED, _NO_DIGITS, {})
    cosines = poster.correlation
    strength = band_strength(cosines)
    blocks = np.array([strength[at : at + BAND].mean() for at in range(0, len(strength), BAND)])
    reach = {times: BAND * int(np.cumprod(blocks > times).sum()) for times in LARGE}
    inside, beyond = (
        strength[: max(1, reach[2])].mean(),
        strength[min(reach[2], len(strength) - 1) :].mean(),
    )
    cases = {
        f"if large is {times} times chance ({modes} modes)": 90 <= modes <= 150 and beyond < 2
        for times, modes in reach.items()
    }
    return Claim(
        11,
        text,
        verdict(*cases.values()),
        f"{split(cases)} Near the diagonal, cos² averages {inside:.1f} times chance over the first "
        f"{reach[2]} modes, and {beyond:.1f} beyond. The band is broad: no single |cos| exceeds "
        f"{np.abs(cosines).max():.2f}.",
        {
            "modes_above_chance_by_factor": {str(times): modes for times, modes in reach.items()},
            "mean_factor_inside": inside,
            "mean_factor_beyond": beyond,
            "factor_by_ten_modes": blocks,
            "largest_cosine": np.abs(cosines).max(),
        },
    )


def several_overlaps(poster: PosterExperiment | None) -> Claim:
    text = (
        "A DBM that generates has several nonzero overlaps at once, and a few modes carry it; "
        "one that fails has none, or only the first"
    )
    if poster is None:
        return Claim(12, text, SKIPPED, _NO_DIGITS, {})
    rows = {}
    for name, (_, moments, likeness) in poster.sampled.items():
        shares = np.sort(moments["second_moment"])[::-1].cumsum() / moments["second_moment"].sum()
        rows[name] = {
            "likeness": likeness,
            "overlaps_at_once": moments["active_at_once"] - moments["active_by_chance"],
            "modes_with_twice_the_floor": int(np.sum(moments["variance"] > 2 * moments["floor"])),
            "modes_for_half": int(np.argmax(shares >= 0.5)) + 1,
        }
    failures = [name for name in rows if rows[name]["likeness"] < LIKE * rows["data"]["likeness"]]
    if "trained" in failures or not failures:
        return Claim(12, text, SKIPPED, "No machine generated digits, or none failed to.", rows)
    trained = rows["trained"]
    cases = {f"of '{name}'": rows[name]["overlaps_at_once"] < 1.5 for name in failures}
    generating = trained["overlaps_at_once"] >= 2 and trained["modes_for_half"] <= FEW
    counts = ", ".join(f"{rows[name]['overlaps_at_once']:z.1f}" for name in failures)
    return Claim(
        12,
        text,
        verdict(*cases.values()) if generating else FAILS,
        f"The trained machine has {trained['overlaps_at_once']:.1f} overlaps at once, and half of "
        f"Σ⟨m²⟩ takes {trained['modes_for_half']} modes ('a few' is taken as {FEW}). The failures "
        f"have {counts} at once. The claim about failures: {split(cases)}",
        rows,
    )
