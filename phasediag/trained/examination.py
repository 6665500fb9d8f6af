"""What a machine itself does, with its biases: its TAP states, and what the sampler shows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.network import Network
from phasediag.readers.samples import checked_samples, read_samples
from phasediag.readers.weights.conventions import Conventions
from phasediag.runtime.numbers import checked_seed, whole_number
from phasediag.simulation.divergence import DivergenceError
from phasediag.trained.check import checked
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.measure import CHAINS, SWEEP_RANGE, measure
from phasediag.trained.spectrum import Spectrum
from phasediag.trained.tap import TapState, tap_states

MAX_STARTS = 2000
SWEEPS = 4000


@dataclass(frozen=True, kw_only=True)
class Examination:
    """How each checkpoint is examined. The first four are the arguments of `locate`.

    Attributes:
        starts: The number of random starts of the TAP equations.
        check: Whether to sample.
        sweeps: The longest round of sampling.
        seed: Of the starts and the sampler.
        samples: Those of the data that start something, as they are stored, (sample, unit).
        cut: The value above which a sample's entry stands for a spin that is up.
    """

    starts: int
    check: bool
    sweeps: int
    seed: int
    samples: Array | None = None
    cut: float = 0.0

    @classmethod
    def of(
        cls, starts: int, data: Any, check: bool, sweeps: int | None, seed: int
    ) -> "Examination":
        """Check the arguments, and choose the samples.

        Data are cut at 0 if any value is negative, and otherwise at half the largest value.
        """
        plan = cls(
            starts=whole_number("starts", starts, 0, MAX_STARTS),
            check=bool(check),
            sweeps=whole_number("sweeps", SWEEPS if sweeps is None else sweeps, *SWEEP_RANGE),
            seed=checked_seed(seed),
        )
        if sweeps is not None and not check:
            raise InputError("--sweeps is the length of the sampler's run. Give --check too.")
        if data is None:
            return plan
        if not (plan.starts or check):
            raise InputError("--data has nothing to start. Give --starts above 0, or --check.")
        if isinstance(data, str | os.PathLike):
            samples = read_samples(data)
        else:
            samples = checked_samples(np.asarray(data), "data")
        chosen = np.random.default_rng(plan.seed).permutation(len(samples))[: plan.starts or CHAINS]
        cut = 0.0 if samples.min() < 0 else float(samples.max()) / 2
        return replace(plan, samples=samples[chosen], cut=cut)

    def examined(
        self,
        checkpoint: Checkpoint,
        network: Network,
        spectra: Sequence[Spectrum],
        conventions: Conventions,
    ) -> Checkpoint:
        """The checkpoint with its states and its measurements, as far as it can have them."""
        visible = self._visible(network, conventions)
        if not (network.temperature and checkpoint.has_equilibrium):
            return checkpoint
        rng = np.random.default_rng(self.seed)
        states: list[TapState] = []
        search = None
        try:
            if self.starts:
                states, search = tap_states(network, spectra, self.starts, visible, rng)
            if self.check:
                states = checked(network, states, rng)
                lasting = [state.magnetisations for state in states if not state.left]
                measured = measure(network, spectra, lasting, visible, self.sweeps, rng)
                if measured.mirrored and len(lasting) < len(states):
                    states = checked(network, states, rng, turned=True)
                checkpoint = replace(checkpoint, measured=measured)
        except DivergenceError:
            return replace(checkpoint, has_equilibrium=False)
        return replace(checkpoint, states=tuple(states), search=search)

    def _visible(self, network: Network, conventions: Conventions) -> Array | None:
        """The samples as values of the visible layer."""
        if self.samples is None:
            return None
        if self.samples.shape[1] != network.widths[0]:
            raise InputError(
                f"the data have {self.samples.shape[1]} columns, but the visible layer has "
                f"{network.widths[0]} units. Remove any column of labels, or check --rows."
            )
        if len(network.layer_units[0].values) == 2:
            return np.where(self.samples > self.cut, 1.0, -1.0)
        scale = conventions.get("visible_scale")
        return self.samples / np.asarray(scale.value) if scale else self.samples
