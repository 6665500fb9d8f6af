"""What `locate` finds out about one machine, as plain data."""

from dataclasses import asdict, dataclass
from typing import Any

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.trained.measure import Measured
from phasediag.trained.placement import NearestLine
from phasediag.trained.spectrum import Bond
from phasediag.trained.tap import Search, TapState


@dataclass(frozen=True, eq=False, kw_only=True)
class Checkpoint:
    """One machine: its spectra, the phase of its ensemble, its own states and its measurements.

    Attributes:
        step: Its number in the series, if it has one.
        source: Where it was read from.
        widths: The units in each layer.
        bonds: The noise and the modes of each bond.
        modes: Per bond, the lower layer's leading singular vectors, (unit, mode). Those beyond
            the bond's `w` lie within the noise.
        rho: Per inner layer, the interlayer correlation, (mode below, mode above).
        ensemble: The matching unbiased ensemble, with all the modes.
        kurtosis: That of the leading modes, by which the law was chosen.
        misfits: Each way in which the machine is unlike that ensemble.
        position: The strongest w, and T, in units of σ.
        phase: The ensemble's phase, or None if the solver failed.
        replica_symmetric: Whether its equilibrium is AT-stable.
        modes_solved: How many of its modes were solved for.
        condensed_modes: How many of those are condensed, per bond.
        nearest_line: The nearest line between two phases. Found for the last checkpoint alone.
        caveats: Why else the phase may be in doubt.
        has_equilibrium: False if the machine's own unbounded layers drive each other without bound.
        states: The machine's own TAP states, least F first, with any that the sampler leaves.
        search: How the search for them went. None if there was none.
        measured: What the sampler showed. None if it was not run.
    """

    step: int | None
    source: str
    widths: tuple[int, ...]
    bonds: tuple[Bond, ...]
    modes: tuple[Array, ...] = ()
    rho: tuple[Array, ...]
    ensemble: Machine
    kurtosis: float
    misfits: tuple[str, ...]
    position: tuple[float, float]
    phase: str | None = None
    replica_symmetric: bool | None = None
    modes_solved: int = 0
    condensed_modes: tuple[int, ...] | None = None
    nearest_line: NearestLine | None = None
    caveats: tuple[str, ...] = ()
    has_equilibrium: bool = True
    states: tuple[TapState, ...] = ()
    search: Search | None = None
    measured: Measured | None = None

    @property
    def name(self) -> str:
        """Its step, or else its file."""
        return self.source if self.step is None else str(self.step)

    @property
    def fits(self) -> bool:
        """Whether the ensemble has no misfit."""
        return not self.misfits

    @property
    def n_states(self) -> int | None:
        """How many states were found, less those that the sampler leaves. None with no search."""
        return sum(not state.left for state in self.states) if self.search else None

    def to_dict(self) -> dict[str, Any]:
        """The attributes, less the vectors of modes, states and samples, and the sampler's pace."""
        record: dict[str, Any] = asdict(self) | {"ensemble": self.ensemble.to_dict()}
        del record["modes"]
        for name in ("samples", "data", "seconds_per_sweep") if self.measured else ():
            del record["measured"][name]
        for fields, state in zip(record["states"], self.states, strict=True):
            del fields["magnetisations"]
            fields["stable"] = state.stable
        return record | {"fits": self.fits, "n_states": self.n_states}


@dataclass(frozen=True)
class Skipped:
    """A checkpoint that could not be used, and why."""

    step: int | None
    source: str
    reason: str
