"""Claims 1 to 7, judged by the replica equations. Unless it is given, σ = 1."""

from itertools import pairwise, product
from typing import Any

import numpy as np

from phasediag import Machine, solve
from phasediag.papers.claim import FAILS, HOLDS, Claim, split, verdict
from phasediag.papers.dbm_figures import HELD_FIXED, SHAPES, narrowed
from phasediag.papers.onsets import crossing, onset, rho_star

LAWS = ("binary", "uniform", "gaussian", "laplace", "sparse:0.1")

EQUAL = 1e-6
"""Two onsets, or two values of ρ*, that differ by less than this are the same."""


def paramagnet() -> Claim:
    cases = product(("gaussian", "binary", "laplace"), (0.25, 1, 4), (0.3, 0.9))
    rows = [{"law": law, "kappa": kappa, "sigma": sigma} for law, kappa, sigma in cases]
    onsets = np.array([onset(Machine.from_dict(row)) for row in rows])
    miss = np.abs(onsets**2 - 1)
    return Claim(
        1,
        "The RBM's paramagnet becomes unstable at w² = 1",
        verdict(*miss < EQUAL),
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


def f_grows_with_rho() -> Claim:
    rho, temperatures = np.linspace(0, 1, 5), (0, 0.6, 1.5)
    onsets = np.array(
        [[onset(Machine(depth=2, rho=r, temperature=t)) for r in rho] for t in temperatures]
    )
    spread = np.ptp(onsets * np.sqrt(1 + rho), axis=1).max()
    return Claim(
        3,
        "F grows with ρ",
        verdict(*np.ravel(np.diff(onsets) < -EQUAL)),
        f"For L = 2 at T = 0, w_c goes from {onsets[0, 0]:.3f} at ρ = 0 to {onsets[0, -1]:.3f} at "
        f"ρ = 1. At each T, w_c √(1 + ρ) is constant within {max(spread, 1e-12):.0e}.",
        {"depth": 2, "rho": rho, "temperature": temperatures, "onset": onsets, "spread": spread},
    )


def narrow_middle() -> Claim:
    temperatures, cases, evidence = (0, 0.5, 1, 1.5), {}, {}
    for held in HELD_FIXED:
        onsets = {
            shape: [onset(narrowed(shape, held).replace(temperature=t)) for t in temperatures]
            for shape in SHAPES
        }
        equal, middle, last = np.array(list(onsets.values()))
        lead = np.minimum(equal, last) - middle
        cases[f"with {held} fixed"] = bool(lead.max() > EQUAL and lead.min() > -EQUAL)
        evidence[held] = onsets
    cold = [", ".join(f"{row[0]:.3f}" for row in table.values()) for table in evidence.values()]
    return Claim(
        4,
        "Narrowing the middle layer gives the largest F, and beats narrowing the last",
        verdict(*cases.values()),
        f"{split(cases)} At T = 0 the onsets for equal widths, the middle halved and the last "
        f"halved are {cold[0]} with σ fixed, and {cold[1]} otherwise.",
        {"rho": 0.5, "temperature": temperatures, "onset_by_what_is_fixed": evidence},
    )


def depth_and_rho_star() -> Claim:
    depths, temperatures = (2, 3, 4, 8, "inf"), (0.25, 0.5, 1, 1.2, 1.5)
    cold = {str(depth): rho_star(depth, 0) for depth in depths}
    triple = {str(depth): rho_star(depth, None) for depth in depths}
    warm = {str(temperature): rho_star("inf", temperature) for temperature in temperatures}
    sides = {
        str(rho): [onset(Machine(depth=depth, rho=rho, temperature=0)) for depth in (1, *depths)]
        for rho in (0.2, 0.7)
    }
    below, above = (np.array(row[1:]) - row[0] for row in sides.values())
    oriented = bool((below > 0).all() and (above < 0).all())

    def exact(*stars: float) -> bool:
        return oriented and all(abs(star - (np.sqrt(2) - 1)) < EQUAL for star in stars)

    cases = {
        "at T = 0": exact(*cold.values()),
        "between triple points for L = 2 and ∞": exact(triple["2"], triple["inf"]),
        f"between those of L = 3, 4 and 8 (ρ* is down to {min(triple.values()):.4f})": exact(
            *triple.values()
        ),
        f"at a common T > 0 (ρ* runs from {min(warm.values()):.3f} to {max(warm.values()):.3f})": (
            exact(*warm.values())
        ),
    }
    return Claim(
        5,
        "Depth shrinks F when ρ < ρ* = √2 − 1, and enlarges it otherwise",
        verdict(*cases.values()),
        split(cases),
        {
            "rho_star_at_zero_temperature": cold,
            "rho_star_between_triple_points": triple,
            "rho_star_of_infinite_depth_by_temperature": warm,
            "depth": (1, *depths),
            "onset_at_zero_temperature_by_rho": sides,
        },
    )


def convergence_in_depth() -> Claim:
    depths = (4, 8, 16, 32)
    rows: list[dict[str, Any]] = []
    for rho, temperature in ((0, 0), (0.8, 0), (0.8, 1.5)):
        machine = Machine(rho=rho, temperature=temperature)
        *onsets, bulk = (onset(machine.replace(depth=depth)) for depth in (*depths, "inf"))
        rows.append({"rho": rho, "temperature": temperature, "onset": onsets, "bulk": bulk})
    gains = [np.abs(np.diff(row["onset"])) for row in rows]
    halving = [all(b < a / 2 + EQUAL for a, b in pairwise(gain)) for gain in gains]
    return Claim(
        6,
        "The boundary converges as L → ∞, with diminishing returns",
        verdict(*halving),
        f"Doubling L moves w_c by up to {max(g[0] for g in gains):.1e} from L = 4, and "
        f"{max(g[-1] for g in gains):.1e} from L = 16. At ρ = T = 0 it tends to "
        f"{rows[0]['onset'][-1]:.3f}, where the ends order; in the bulk it is "
        f"{rows[0]['bulk']:.3f}.",
        {"depth": depths, "cases": rows},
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


CLAIMS = (
    paramagnet,
    law_decides,
    f_grows_with_rho,
    narrow_middle,
    depth_and_rho_star,
    convergence_in_depth,
    close_modes,
)
