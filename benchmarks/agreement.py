"""The theory against simulation in each phase and at two lines: `python -m benchmarks.agreement`.

It prints the tables of benchmarks/README.md and draws its picture. Given the name of a folder, it
keeps its samples there and resumes.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from phasediag import Machine, solve, verify
from phasediag.plotting.style import COLOURS, SMALL, new_figure, save_figure
from phasediag.runtime.files import stamp
from phasediag.verification.along import verify_along
from phasediag.verification.figures import plot_crossing
from phasediag.verification.results import Verification, VerificationAlong

PICTURE = Path(__file__).parents[1] / "docs" / "agreement.png"
SAMPLES = 32

_THREE = {"widths": (1, 0.5, 0.8), "rho": 0.6}
POINTS = {
    "RBM, P": Machine(w=0.7, sigma=0.5),
    "RBM, F": Machine(w=1.7, sigma=0.7, kappa=0.25),
    "RBM, CM": Machine(w=(2, 1.9), sigma=0.5, kappa=0.5, law="laplace", temperature=0.8),
    "three layers, F": Machine(w=1.4, sigma=(0.6, 0.4), law="binary", **_THREE),
    "three layers, CM": Machine(w=(1.8, 1.75), sigma=0.4, law="laplace", **_THREE),
    "dimerised chain": Machine(w=2, sigma=0.3, depth=5, rho=0.3, law="binary", temperature=0.6),
    "biased RBM": Machine(w=1.8, sigma=0.6, bias=0.3, law="binary", temperature=0.7),
}

# The machine, its temperatures and samples, the quantity that is judged, and the accuracy wanted.
LINES = {
    "P/F": (Machine(w=1, sigma=0.4, law="binary"), (0.93, 1.08), 96, "binder_m", 0.02),
    "P/SG": (Machine(w=0), (0.88, 1.13), 128, "susceptibility", 0.05),
}
LINE_SIZES = (64, 128, 256)

GLASSES = {
    "spins": Machine(w=0, kappa=0.25, temperature=0.25),
    "ternary": Machine(units="ternary:0.2", w=0, kappa=0.25, temperature=0.2),
}
GLASS_PLAN: dict[str, Any] = {"sizes": (32, 64, 128, 256), "samples": 100, "tempering": True}


def main(folder: str | None = None) -> bool:
    """Run everything, and say whether every target was met."""

    def kept(name: str) -> Path | None:
        return Path(folder, "".join(filter(str.isalpha, name))) if folder else None

    print(
        "| machine | verdict | energy, theory | simulated | largest error | furthest, in errors |"
    )
    print("|---|---|---|---|---|---|")
    points = {}
    for name, machine in POINTS.items():
        points[name] = verify(machine, samples=SAMPLES, folder=kept(name))
        print(_point_row(name, points[name]), flush=True)
    met = all(result.verdict == "agree" for result in points.values())

    print("\n| line | curves | T, theory | crossing | off by | target |\n|---|---|---|---|---|---|")
    sweeps = []
    for name, (machine, ends, samples, judged, target) in LINES.items():
        grid = np.linspace(*ends, 6)
        sweep = verify_along(
            machine, "T", grid, sizes=LINE_SIZES, samples=samples, folder=kept(name)
        )
        sweeps.append(sweep)
        for x in sweep.crossings:
            value, error = x.value or np.nan, x.error or np.nan
            miss = value / x.theory - 1
            print(
                f"| {x.kind} | `{x.quantity}` | {x.theory:.3f} | {value:.3f} ± {error:.3f} | "
                f"{miss:+.1%} | {f'{target:.0%}' if x.quantity == judged else ''} |"
            )
            if x.quantity == judged:
                met &= abs(miss) <= target and x.equilibrated
    _draw(points, sweeps)
    with TemporaryDirectory() as scratch:
        glasses = [glass(name, kept(name) or Path(scratch, name)) for name in GLASSES]
    return all(glasses) and met


def glass(name: str, folder: Path) -> bool:
    """Whether the full solution agrees, and disagrees once it is given the symmetric energy."""
    machine = GLASSES[name]
    full = solve(machine, rsb="full")
    theories = {
        f"{name}, in full": full,
        "the same with the symmetric energy": replace(full, energy=solve(machine).energy),
    }
    print(
        "\n| theory | verdict | energy, theory | simulated | largest error | furthest, in errors |"
    )
    print("|---|---|---|---|---|---|")
    verdicts = []
    for title, theory in theories.items():
        result = verify(machine, theory=theory, folder=folder, **GLASS_PLAN)
        print(_point_row(title, result), flush=True)
        verdicts.append(result.verdict)
    return verdicts == ["agree", "disagree"]


def _point_row(name: str, result: Verification) -> str:
    every, energy = result.observables.values(), result.observables["energy"]
    return (
        f"| {name} | {result.verdict} | {energy.theory:.4f} | "
        f"{energy.extrapolated:.4f} ± {energy.error:.4f} | {max(x.error for x in every):.4f} | "
        f"{max(abs(x.deviation) for x in every):.1f} |"
    )


def _draw(points: dict[str, Verification], sweeps: list[VerificationAlong]) -> None:
    figure = new_figure(8.4, 7)
    first, *others = figure.subplots(2, 2).flat
    first.axline((0, 0), slope=1, color="grey", lw=0.8)
    for (name, result), colour, marker in zip(points.items(), COLOURS, "osD^v<>", strict=True):
        rows = [(x.theory, x.extrapolated, x.error) for x in result.observables.values()]
        first.errorbar(*np.abs(rows).T, fmt=marker, color=colour, markersize=4, label=name)
    first.set(xlabel="theory", ylabel="simulation, extrapolated", title="every observable, in size")
    first.legend(fontsize=SMALL)
    crossings = [(sweep, crossing) for sweep in sweeps for crossing in sweep.crossings]
    for ax, (sweep, crossing) in zip(others, crossings, strict=True):
        plot_crossing(ax, sweep, crossing).legend(fontsize=SMALL)
    PICTURE.parent.mkdir(exist_ok=True)
    save_figure(figure, PICTURE, stamp("agreement", 1, seed=0))


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
