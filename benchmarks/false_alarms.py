"""How often `verify` rejects a correct theory: `python -m benchmarks.false_alarms [SEEDS]`."""

import sys
from collections import Counter

import numpy as np

from phasediag import Machine, verify

MACHINE = Machine(w=1.7, sigma=0.7)


def main(seeds: int = 100) -> bool:
    """Verify one correct point, with the default settings, for each seed."""
    verdicts: Counter[str] = Counter()
    deviations = []
    for seed in range(seeds):
        result = verify(MACHINE, seed=seed)
        verdicts[result.verdict] += 1
        deviations.append([x.deviation for x in result.observables.values()])
        print(f"seed {seed}: {result.verdict}. {result.reason}", file=sys.stderr)
    print(", ".join(f"{verdicts[v]} {v}" for v in ("agree", "disagree", "inconclusive")))
    print(
        "\n| observable | mean deviation, in errors | their spread | largest |\n|---|---|---|---|"
    )
    for name, z in zip(result.observables, np.transpose(deviations), strict=True):
        print(f"| `{name}` | {z.mean():+.2f} | {z.std():.2f} | {np.abs(z).max():.1f} |")
    return verdicts["agree"] >= 0.9 * seeds and verdicts["disagree"] <= 0.02 * seeds


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
