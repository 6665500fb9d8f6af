"""Claims 1 to 7, judged by the replica equations. Unless it is given, σ = 1."""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import Any

import numpy as np

from phasediag import Machine, solve
from phasediag.papers.claim import FAILS, HOLDS, Claim, Theory, split, verdict
from phasediag.papers.dbm_figures import HELD_FIXED, SHAPES, narrowed
from phasediag.papers.onsets import crossing, onset, rho_star

LAWS = ("binary", "uniform", "gaussian", "laplace", "sparse:0.1")
DOUBLINGS = (4, 8, 16, 32)

EQUAL: dict[Theory, float] = {0: 1e-6, "full": 1e-5}
"""Two onsets, or two values of ρ*, that differ by less than this are the same, in each theory.

The full solution is extrapolated. At T = 0, where that is hardest, these machines meet its closed
forms and its condition of marginality within 10⁻⁶.
"""

_THEORY: dict[Theory, str] = {0: "Replica symmetric.", "full": "Full RSB."}


def paramagnet() -> Claim:
    cases = product(("gaussian", "binary", "laplace"), (0.25, 1, 4), (0.3, 0.9))
    rows = [{"law": law, "kappa": kappa, "sigma": sigma} for law, kappa, sigma in cases]
    onsets = np.array([crossing(Machine.from_dict(row), ("w", 0, 3), "P/F") for row in rows], float)
    miss = np.abs(onsets**2 - 1)
    return Claim(
        1,
        "The RBM's paramagnet becomes unstable at w² = 1",
        verdict(*miss < EQUAL[0]),
        f"At T = 1, w_c² is within {max(miss.max(), 1e-12):.0e} of 1 in {len(rows)} machines of "
        "various law, κ and σ < 1.",
        {"onsets": [row | {"w": w} for row, w in zip(rows, onsets, strict=True)]},
    )


def law_decides() -> Claim:
    machine = Machine(sigma=0.5, w=(2, 1.9), temperature=0.8)
    states = {law: solve(machine.replace(law=law)) for law in LAWS}
    phases = {law: state.phase for law, state in states.items()}
    groups = {p: ", ".join(law for law in LAWS if phases[law] == p) for p in phases.values()}
    return Claim(
        2,
        "The law of the loadings decides between one mode and a composition",
        HOLDS if {"F", "CM"} <= set(groups) else FAILS,
        "One machine is in " + "; in ".join(f"{p} with {laws}" for p, laws in groups.items()) + ".",
        {
            "machine": {key: value for key, value in machine.to_dict().items() if key != "law"},
            "laws": [{"law": law, "phase": s.phase, "m": s.m[0]} for law, s in states.items()],
        },
    )


def f_grows_with_rho(rsb: Theory = 0) -> Claim:
    rho, temperatures = np.linspace(0, 1, 5), (0, 0.6, 1.5)
    onsets = np.array(
        [[onset(Machine(depth=2, rho=r, temperature=t), rsb) for r in rho] for t in temperatures]
    )
    spread = np.ptp(onsets * np.sqrt(1 + rho), axis=1).max()
    return Claim(
        3,
        "F grows with ρ",
        verdict(*np.ravel(np.diff(onsets) < -EQUAL[rsb])),
        f"{_THEORY[rsb]} For L = 2 at T = 0, w_c goes from {onsets[0, 0]:.3f} at ρ = 0 to "
        f"{onsets[0, -1]:.3f} at ρ = 1. At each T, w_c √(1 + ρ) is constant within "
        f"{max(spread, 1e-12):.0e}.",
        {"depth": 2, "rho": rho, "temperature": temperatures, "onset": onsets, "spread": spread},
        rsb=rsb,
    )


def narrow_middle(rsb: Theory = 0) -> Claim:
    temperatures, cases, evidence = (0, 0.5, 1, 1.5), {}, {}
    for held in HELD_FIXED:
        onsets = {
            shape: [onset(narrowed(shape, held).replace(temperature=t), rsb) for t in temperatures]
            for shape in SHAPES
        }
        equal, middle, last = np.array(list(onsets.values()))
        lead = np.minimum(equal, last) - middle
        cases[f"with {held} fixed"] = bool(lead.max() > EQUAL[rsb] and lead.min() > -EQUAL[rsb])
        evidence[held] = onsets
    cold = [", ".join(f"{row[0]:.3f}" for row in table.values()) for table in evidence.values()]
    return Claim(
        4,
        "Narrowing the middle layer gives the largest F, and beats narrowing the last",
        verdict(*cases.values()),
        f"{_THEORY[rsb]} {split(cases)} At T = 0 the onsets for equal widths, the middle halved "
        f"and the last halved are {cold[0]} with σ fixed, and {cold[1]} otherwise.",
        {"rho": 0.5, "temperature": temperatures, "onset_by_what_is_fixed": evidence},
        rsb=rsb,
    )


def depth_and_rho_star(rsb: Theory = 0) -> Claim:
    depths, temperatures = (2, 3, 4, 8, "inf"), (0.25, 0.5, 1, 1.2, 1.5)
    cold = {str(depth): rho_star(depth, 0, rsb) for depth in depths}
    triple = {str(depth): rho_star(depth, None) for depth in depths}
    warm = {str(temperature): rho_star("inf", temperature, rsb) for temperature in temperatures}
    sides = {
        str(rho): [onset(Machine(depth=n, rho=rho, temperature=0), rsb) for n in (1, *depths)]
        for rho in (0.2, 0.7)
    }
    below, above = (np.array(row[1:]) - row[0] for row in sides.values())
    oriented = bool((below > 0).all() and (above < 0).all())

    groups = {
        "at T = 0 for L = 2 and ∞": [cold["2"], cold["inf"]],
        "at T = 0 for L = 3, 4 and 8": [cold["3"], cold["4"], cold["8"]],
        "between triple points for L = 2 and ∞": [triple["2"], triple["inf"]],
        "between those of L = 3, 4 and 8": [triple["3"], triple["4"], triple["8"]],
        "for L = ∞ at a common 0 < T ≤ σ": [warm[str(t)] for t in temperatures if t <= 1],
        "for L = ∞ at a common T > σ": [warm[str(t)] for t in temperatures if t > 1],
    }
    cases = {}
    for name, stars in groups.items():
        exact = all(abs(star - (np.sqrt(2) - 1)) < EQUAL[rsb] for star in stars)
        found = "" if exact else f" (ρ* runs from {min(stars):.4f} to {max(stars):.4f})"
        cases[name + found] = oriented and exact
    return Claim(
        5,
        "Depth shrinks F when ρ < ρ* = √2 − 1, and enlarges it otherwise",
        verdict(*cases.values()),
        f"{_THEORY[rsb]} {split(cases)}",
        {
            "rho_star_at_zero_temperature": cold,
            "rho_star_between_triple_points": triple,
            "rho_star_of_infinite_depth_by_temperature": warm,
            "depth": (1, *depths),
            "onset_at_zero_temperature_by_rho": sides,
        },
        rsb=rsb,
    )


def convergence_in_depth(rsb: Theory = 0) -> Claim:
    rows: list[dict[str, Any]] = []
    for rho, temperature in ((0, 0), (0.8, 0), (0.8, 1.5)):
        machine = Machine(rho=rho, temperature=temperature)
        *onsets, bulk = (onset(machine.replace(depth=depth), rsb) for depth in (*DOUBLINGS, "inf"))
        rows.append({"rho": rho, "temperature": temperature, "onset": onsets, "bulk": bulk})
    gains = [np.abs(np.diff(row["onset"])) for row in rows]
    halving = [all(b < a / 2 + EQUAL[rsb] for a, b in pairwise(gain)) for gain in gains]
    return Claim(
        6,
        "The boundary converges as L → ∞, with diminishing returns",
        verdict(*halving),
        f"{_THEORY[rsb]} Doubling L moves w_c by up to {max(g[0] for g in gains):.1e} from "
        f"L = {DOUBLINGS[0]}, and {max(g[-1] for g in gains):.1e} from L = {DOUBLINGS[-2]}. "
        f"At ρ = T = 0 it tends to {rows[0]['onset'][-1]:.3f}, where the ends order; in the bulk "
        f"it is {rows[0]['bulk']:.3f}.",
        {"depth": DOUBLINGS, "cases": rows},
        rsb=rsb,
    )


def close_modes() -> Claim:
    machine = Machine(depth=2, rho=0.5, sigma=0.3, w=(1, 0.9), temperature=0.6)
    ratios = {law: crossing(machine.replace(law=law), ("w2", 0, 0.999), "F/CM") for law in LAWS}
    close = {law: solve(machine.replace(law=law, w=(1, 0.999))).phase for law in LAWS}
    found = ", ".join(f"{ratio:.3f} ({law})" for law, ratio in ratios.items() if ratio is not None)
    cases = {f"for {law}": ratios[law] is not None and close[law] == "CM" for law in LAWS}
    return Claim(
        7,
        "CM appears when the top two singular values are close",
        verdict(*cases.values()),
        split(cases) + f" At T = 0.6 w₁, CM begins at w₂/w₁ = {found}." * bool(found),
        {"machine": machine.to_dict(), "least_w2_over_w1": ratios, "phase_at_0.999": close},
    )


CLAIMS: tuple[Callable[..., Claim], ...] = (
    paramagnet,
    law_decides,
    f_grows_with_rho,
    narrow_middle,
    depth_and_rho_star,
    convergence_in_depth,
    close_modes,
)
ON_THE_GLASS_LINE = (f_grows_with_rho, narrow_middle, depth_and_rho_star, convergence_in_depth)
"""The claims that rest on SG/F. The others are judged where replica symmetry holds."""


def judged() -> Iterator[Claim]:
    """Each claim under replica symmetry and then, if it rests on SG/F, in the full solution."""
    for judge in CLAIMS:
        yield judge()
        if judge in ON_THE_GLASS_LINE:
            yield judge("full")
