"""How well `locate --check` measures a machine: against exact transition matrices, and a formula.

Run it as `python -m benchmarks.mixing`.
"""

import numpy as np

from phasediag import Machine, Network, draw
from phasediag.trained.examination import SWEEPS
from phasediag.trained.measure import Measured, measure
from phasediag.trained.spectrum import spectrum
from tests.trained.exact_sampler import exact_measurements

SMALL_MACHINES = 200
DRAWS = 5


def measured(network: Network, rng: np.random.Generator) -> Measured:
    """What --check gives with --starts 0."""
    return measure(network, [spectrum(w) for w in network.weights], [], None, SWEEPS, rng)


def against_enumeration() -> None:
    """Random RBMs of 8 × 6 biased spins, from weak couplings to strong."""
    rng = np.random.default_rng(0)
    errors, bounds = [], []
    for scale in np.geomspace(0.1, 1.6, SMALL_MACHINES):
        network = Network([rng.normal(0, scale, (8, 6))], [rng.normal(0, 0.3, n) for n in (8, 6)])
        time, [chi] = exact_measurements(network)
        found = measured(network, rng)
        ratios = found.relaxation_time / time, found.mode_susceptibility[0][0] / chi[0]
        (errors if found.equilibrated else bounds).append((time, *ratios))
    times, *ratios = np.transpose(errors)
    print(
        f"Chains met in {len(errors)} machines, of {times.min():.2g} to {times.max():.3g} sweeps."
    )
    for name, ratio in zip(("relaxation time", "susceptibility"), ratios, strict=True):
        median, most, worst = np.quantile(abs(ratio - 1), [0.5, 0.95, 1])
        print(f"  {name}: median error {median:.1%}, 95% within {most:.1%}, largest {worst:.1%}")
    times, *ratios = np.transpose(bounds)
    print(f"They did not in {len(bounds)}, of {times.min():.3g} sweeps or more.")
    print(f"  bounds above the truth: {[int((ratio > 1).sum()) for ratio in ratios]}")


def against_the_formula() -> None:
    """Drawn paramagnets at κ = 1, where χ = A/(A² − λ²) with A = T + σ²/T."""
    rng = np.random.default_rng(0)
    for w, sigma, temperature in ((0, 0.6, 1), (1, 0.5, 1.3), (1, 0.5, 1.15)):
        machine = Machine(w=w, sigma=sigma, temperature=temperature, law="binary")
        a, ratios = temperature + sigma**2 / temperature, []
        for seed in range(DRAWS):
            network = draw(machine, 500, seed)
            value = np.linalg.norm(network.weights[0], 2)
            ratios.append(measured(network, rng).mode_susceptibility[0][0] * (a - value**2 / a))
        print(
            f"w = {w}, σ = {sigma}, T = {temperature}: χ over the formula is "
            f"{np.mean(ratios):.3f} ± {np.std(ratios, ddof=1):.3f}"
        )


if __name__ == "__main__":
    against_enumeration()
    against_the_formula()
