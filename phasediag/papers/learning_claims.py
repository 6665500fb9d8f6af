"""Claims 8 to 12, judged by training."""

from itertools import groupby

import numpy as np

from phasediag.arrays import Array
from phasediag.learning.learner import Result
from phasediag.papers.claim import FAILS, HOLDS, SKIPPED, Claim, split, verdict
from phasediag.papers.experiments import PosterExperiment

BAND = 10
"""Two modes are near the diagonal if their ranks differ by at most this."""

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


def towards_composition(result: Result) -> Claim:
    cosines, path = result.summary["alignment_at_onset"], result.summary["path"]
    phases = [str(phase) for phase, _ in groupby(point["phase"] for point in path)]
    principal = bool((cosines > 0.9).all())
    return Claim(
        10,
        "A binary RBM first learns principal components, and moves from P towards the "
        "compositional phase",
        HOLDS if principal and (phases[0], phases[-1]) == ("P", "CM") else FAILS,
        f"On data made of sparse features, each of the first {len(cosines)} modes has |cos| ≥ "
        f"{cosines.min():.3f} with its component just before it passes w = 1. The path is "
        f"{' → '.join(phases)}.",
        {
            "alignment_at_onset": cosines,
            "final_alignment": result.summary["alignment"],
            "path": path,
        },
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
    reach = {times: BAND * int(np.argmin(blocks > times)) for times in (2, 3, 5)}
    inside, beyond = strength[: max(1, reach[2])].mean(), strength[reach[2] :].mean()
    return Claim(
        11,
        text,
        HOLDS if 90 <= reach[2] <= 150 and beyond < 2 else FAILS,
        f"Near the diagonal, cos² stays above twice its chance value for {reach[2]} modes (five "
        f"times for {reach[5]}). It averages {inside:.1f} times chance there and {beyond:.1f} "
        f"beyond. The band is broad: no single |cos| exceeds {np.abs(cosines).max():.2f}.",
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
    counts = ", ".join(f"{abs(rows[name]['overlaps_at_once']):.1f}" for name in failures)
    return Claim(
        12,
        text,
        verdict(*cases.values()) if generating else FAILS,
        f"The trained machine has {trained['overlaps_at_once']:.1f} overlaps at once, and half of "
        f"Σ⟨m²⟩ takes {trained['modes_for_half']} modes ('a few' is taken as {FEW}). The failures "
        f"have {counts} at once. The claim about failures: {split(cases)}",
        rows,
    )
