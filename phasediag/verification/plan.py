"""What to simulate: the sizes, the number of drawn machines and their seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.runtime.numbers import checked_seed, is_sequence, whole_number
from phasediag.runtime.resources import require_memory
from phasediag.simulation.draw import MAX_UNITS, unit_counts
from phasediag.simulation.experiment import bytes_to_perform

MAX_SIZES = 20
MAX_SAMPLES = 200_000
MAX_SWEEPS = 10**7
MIN_SWEEPS = 32
MIN_TEMPERATURE = 1e-12
"""The sampler works in single precision, and takes a much lower T for 0."""


@dataclass(frozen=True)
class Plan:
    """The settings of a simulation, checked when built. `verify` describes them."""

    sizes: Sequence[int]
    samples: int
    seed: int
    sweeps: int
    tempering: bool

    def __post_init__(self) -> None:
        given = self.sizes if is_sequence(self.sizes) else [self.sizes]
        sizes = sorted({whole_number("a size", size, 2, MAX_UNITS) for size in given})
        if not 2 <= len(sizes) <= MAX_SIZES:
            raise InputError(
                f"sizes holds {len(sizes)} different size(s). An extrapolation needs from 2 to "
                f"{MAX_SIZES}, like 250,500,1000."
            )
        checked = {
            "sizes": tuple(sizes),
            "samples": whole_number("samples", self.samples, 2, MAX_SAMPLES),
            "seed": checked_seed(self.seed),
            "sweeps": whole_number("sweeps", self.sweeps, MIN_SWEEPS, MAX_SWEEPS),
            "tempering": bool(self.tempering),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def check(self, machines: Sequence[Machine], at_once: int) -> None:
        """Refuse machines that cannot be simulated by this plan, `at_once` samples at a time."""
        if (total := len(machines) * len(self.sizes) * self.samples) > MAX_SAMPLES:
            raise InputError(
                f"this run has {total:,} samples in all, and the limit is {MAX_SAMPLES:,}. "
                "Take fewer samples, sizes or points."
            )
        for machine in machines:
            needs = [bytes_to_perform(machine, n, self.sweeps, self.tempering) for n in self.sizes]
            if machine.temperature == 0:
                raise InputError("no sampler equilibrates at T = 0. Give a temperature above 0.")
            if machine.temperature < MIN_TEMPERATURE:
                raise InputError(
                    f"T = {machine.temperature:g} is below {MIN_TEMPERATURE:g}, the least that can "
                    "be simulated. Give T, w, sigma and the biases in units in which T is near 1."
                )
            if (hidden := unit_counts(machine, self.sizes[0])[1]) <= machine.n_columns:
                raise InputError(
                    f"with {self.sizes[0]:,} visible units there are {hidden} hidden one(s), and "
                    f"{machine.n_columns} may be retrieved. Take larger sizes, so that some remain."
                )
            require_memory(
                sum(np.repeat(needs, self.samples)[-at_once:]),
                f"simulating {self.sizes[-1]:,} visible units, {at_once} sample(s) at a time,",
                "Take smaller sizes, fewer sweeps or fewer workers.",
            )

    def sample_seed(self, size: int, index: int) -> int:
        """The seed of one drawn machine. It does not depend on the other sizes and samples."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(size, index))
        return int(sequence.generate_state(1, np.uint64)[0])
