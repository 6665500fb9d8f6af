"""What the training loop asks of a machine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.runtime.numbers import checked_seed, number, whole_number

MAX_EPOCHS = 10**8
MAX_HIDDEN = 10**5

History = Mapping[str, Array]
"""Each observed quantity, (record, …), with "step": the updates made before each record."""


@dataclass(frozen=True)
class Result:
    """What training gave.

    Attributes:
        summary: The final values beside their predictions, fit for JSON.
        curves: The history of the run, and the predicted curves, for its figure.
    """

    summary: dict[str, Any]
    curves: History


class Learner(ABC):
    """A machine with its data.

    Attributes:
        data: The samples as the machine sees them, (sample, unit).
        settings: All that fixes the course of training, but for the data and the seed.
        state: Every array that an update changes, and so all that resuming needs.
        steps: The number of updates to make, unless it converges first.
    """

    name: ClassVar[str]
    data: np.ndarray
    settings: dict[str, Any]
    state: dict[str, np.ndarray]
    steps: int

    def __init__(self, seed: int) -> None:
        self.seed = checked_seed(seed)

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream fixed by the seed and `purpose`, so that a resumed run draws the same."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=purpose))

    @abstractmethod
    def update(self, step: int) -> bool:
        """Make update number `step`, counting from 0. Return whether training has converged."""

    @abstractmethod
    def observe(self) -> dict[str, Any]:
        """The quantities to record. Raises FloatingPointError, with the cause, if it diverged."""

    @abstractmethod
    def result(self, history: History, converged: bool) -> Result:
        """Lay the history beside the predictions."""

    def next_record(self, step: int) -> int:
        """The step of the first record after `step`. They are evenly spaced in its logarithm."""
        return next_on_ladder(step, 1, 1.03)

    def network(self) -> Network | None:
        """The checkpoint to keep with each record, for a machine of binary layers."""
        return None


def next_on_ladder(step: int, rung: int, ratio: float) -> int:
    """The first of `rung`, ⌈rung × ratio⌉, … that exceeds `step`."""
    while rung <= step:
        rung = int(np.ceil(rung * ratio))
    return rung


def checked_epochs(epochs: int, name: str = "epochs") -> int:
    """A number of passes over the data."""
    return whole_number(name, epochs, 1, MAX_EPOCHS)


def checked_hidden(hidden: int, low: int = 1) -> int:
    """The width of a hidden layer."""
    return whole_number("hidden", hidden, low, MAX_HIDDEN)


def checked_scale(name: str, value: float) -> float:
    """A rate or a standard deviation, which must be positive."""
    return number(name, value, 1e-12)
