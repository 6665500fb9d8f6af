"""Gibbs sampling from planted configurations, on each side of a dynamic line.

The exit status is 1 unless the samples stay on the plateau below that line, and leave it above.
"""

import sys

from phasediag import boundary, solve
from phasediag.papers.freezing_figure import ABOVE, BELOW, N_SWEEPS, SPARSE, planted_runs

SCATTER = 0.1
"""How far one sample of this size may lie from the theory."""


def main() -> int:
    *_, kauzmann, dynamic = boundary(SPARSE, ("T", 0.15, 0.25))
    print(f"The Kauzmann line is at T = {kauzmann.value:.5f}; the dynamic, {dynamic.value:.5f}.\n")
    print("| T | plateau | each sample's late overlap | |\n|---|---|---|---|")
    missed = False
    for temperature in (BELOW, ABOVE):
        plateau = solve(SPARSE.replace(temperature=temperature)).q_plateau[0]
        late = planted_runs(temperature)[:, N_SWEEPS // 2 :].mean(axis=1)
        agrees = bool((abs(late - plateau) < SCATTER).all())
        missed |= not agrees
        shown = ", ".join(f"{overlap:.3f}" for overlap in late)
        print(f"| {temperature} | {plateau:.4f} | {shown} | {'met' if agrees else 'MISSED'} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
