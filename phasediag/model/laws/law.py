"""What the package needs to know about a law of the loadings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from phasediag.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Law:
    """A distribution of the loadings u and v, with mean 0 and variance 1.

    A law can be diluted. A loading is then 0 with probability 1 − p, and otherwise a draw divided
    by √p. The attributes describe the law before dilution.

    Attributes:
        name: What users type.
        title: What a picture's caption calls it.
        characteristic: Gives φ(a) = E cos(au), φ′(a) and φ″(a). numba compiles it for the solver,
            and it is also called on arrays, so it uses NumPy's functions and has no branches.
        sample: Gives independent draws, from a generator and a shape.
        fourth_moment: E[u⁴].
        bound: The largest |u|. If there is none, the tails must fall at least exponentially and
            φ must not oscillate, since the solver then samples it on a grid that widens.
        atoms: Each (value, probability), if u takes finitely many values.
        normal: Whether u is Gaussian, so that a sum of loadings is Gaussian too.
        diluted: Whether the name is followed by p, as in `sparse:0.1`.
        tabulated: Whether a user gave the law as data. The solver then knows it by its `atoms`
            alone, and its `characteristic` is not compiled.
        skewed: Whether −u has another law than u. Only a tabulated law can be skewed.
        exact: False if the `atoms` are only a rule of quadrature for the law.
    """

    name: str
    title: str
    characteristic: Callable[[Any], tuple[Any, Any, Any]]
    sample: Callable[[np.random.Generator, tuple[int, ...]], Array]
    fourth_moment: float
    bound: float = math.inf
    atoms: tuple[tuple[float, float], ...] = ()
    normal: bool = False
    diluted: bool = False
    p: float = 1.0
    tabulated: bool = False
    skewed: bool = False
    exact: bool = True

    def __str__(self) -> str:
        return f"{self.name}:{self.p!r}" if self.diluted else self.name

    @cached_property
    def kind(self) -> str:
        """What laws share if they differ only in p."""
        return f"{self.name} {hash(self.atoms)}" if self.tabulated else self.name

    @property
    def n_values(self) -> int:
        """How many values a loading can take, or 0 if it has a density."""
        return len(self.atoms) and len(self.atoms) + (self.p < 1)

    @property
    def kurtosis(self) -> float:
        """E[u⁴], after dilution."""
        return self.fourth_moment / self.p

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """Independent loadings, after dilution."""
        values = self.sample(rng, shape)
        if self.atoms or self.diluted:
            return values * (rng.random(shape) < self.p) / math.sqrt(self.p)
        return values
