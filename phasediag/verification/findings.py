"""What a verification found, at one point or along an axis, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.model.breaking import Approximable, Rsb
from phasediag.model.machine import Machine
from phasediag.runtime.files import stamp
from phasediag.simulation.experiment import Measurement
from phasediag.simulation.observables import Q_EDGES, binder_cumulant
from phasediag.verification.extrapolation import Observable
from phasediag.verification.plan import Plan

FORMAT_VERSION = 2
"""In version 1, q² was measured between the nearest replicas, and came out too large."""

Verdict = Literal["agree", "disagree", "inconclusive"]


@dataclass(frozen=True, eq=False)
class SizeSummary:
    """Further averages over the drawn machines of one size. They do not enter the verdict.

    Attributes:
        size: The number of visible units.
        m: |m|, (bond, overlap): the modes, and then the strongest columns. With a skewed law it
            keeps its sign.
        m_bar: |m̄|, likewise.
        binder_m: The Binder cumulant of (m + m̄)/2, (bond, overlap).
        binder_q: That of q, the overlap of two replicas over all units.
        susceptibility: The spin-glass susceptibility.
        q: The centres of the bins of `q_density`.
        q_density: P(q). Here and below, q is divided by the self-overlap.
        autocorrelation_time: The median over the machines, in sweeps.
        sweeps: The longest run that was measured.
        unsettled: The number of machines whose run was still too short.
        layer_q_density: Each layer's P(q) within one copy of the state, (layer, bin).
        layer_q_density_errors: Its standard errors, from the spread across the machines.
        uniform_susceptibility: Var(Σ s)/NT. This and the next two are None outside the paramagnet.
        mode_susceptibility: N Var(m)/T of each mode, (bond, mode).
        specific_heat: Var(E)/NT².
    """

    size: int
    m: Array
    m_bar: Array
    binder_m: Array
    binder_q: float
    susceptibility: float
    q: Array
    q_density: Array
    autocorrelation_time: float
    sweeps: int
    unsettled: int
    layer_q_density: Array
    layer_q_density_errors: Array
    uniform_susceptibility: float | None = None
    mode_susceptibility: Array | None = None
    specific_heat: float | None = None

    @classmethod
    def of(cls, size: int, samples: Measurement, paramagnet: bool = False) -> "SizeSummary":
        """Summarise a Measurement whose fields begin with the axis (sample,)."""
        m, m_bar = samples.m.mean(axis=0)
        density = samples.layer_q_density
        fluctuating = (
            "uniform_susceptibility",
            "mode_susceptibility",
            "specific_heat",
        ) * paramagnet
        return cls(
            size=size,
            m=m,
            m_bar=m_bar,
            binder_m=binder_cumulant(*samples.m_moments.mean(axis=0)),
            binder_q=float(binder_cumulant(*samples.q_moments.mean(axis=0))),
            susceptibility=float(np.mean(samples.susceptibility)),
            q=(Q_EDGES[1:] + Q_EDGES[:-1]) / 2,
            q_density=samples.q_density.mean(axis=0),
            autocorrelation_time=float(np.median(samples.autocorrelation_time)),
            sweeps=int(np.max(samples.sweeps)),
            unsettled=int(np.sum(np.logical_not(samples.settled))),
            layer_q_density=density.mean(axis=0),
            layer_q_density_errors=density.std(axis=0, ddof=1) / np.sqrt(len(density)),
            **{name: getattr(samples, name).mean(axis=0) for name in fluctuating},
        )


@dataclass(frozen=True)
class Crossing(Approximable):
    """Where the curves of all sizes meet: the simulation's estimate of a continuous line.

    Attributes:
        kind: The kind of the line, like "P/F".
        quantity: The Binder cumulant "binder_m" or "binder_q", or "susceptibility": ln(χ_SG/N^⅓).
        theory: The line's place on the axis, in theory.
        replica_symmetric: Whether replica symmetry holds there.
        approximate: Whether further breaking would move that place.
        value: The crossing, or None if the curves do not clearly cross.
        error: Its standard error, or None.
        equilibrated: Whether the chains at the two nearest points reached equilibrium.
        curves: The quantity, (point, size).
        curve_errors: Its standard errors, (point, size).
    """

    kind: str
    quantity: str
    theory: float
    replica_symmetric: bool
    value: float | None
    error: float | None
    equilibrated: bool
    curves: Array
    curve_errors: Array


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What is found both at one point and along an axis.

    Attributes:
        verdict: "agree", "disagree" or "inconclusive".
        reason: Why, and what to change.
        machine: The ensemble that was simulated.
        plan: The `sizes`, `samples`, `seed`, `sweeps` and `tempering`.
        rsb: How far the theory was allowed to break replica symmetry.
    """

    _kind: ClassVar[str]

    verdict: Verdict
    reason: str
    machine: Machine
    plan: Plan
    rsb: Rsb = field(default=0, kw_only=True)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.verdict}: {self.reason}>"

    def _header(self) -> dict[str, Any]:
        run = stamp(self._kind, FORMAT_VERSION) | asdict(self.plan) | {"rsb": self.rsb}
        return dict(run, machine=self.machine.to_dict(), verdict=self.verdict, reason=self.reason)


@dataclass(frozen=True, eq=False, repr=False)
class PointFindings(Findings):
    """The comparison at one point.

    Attributes:
        phase: The phase in theory.
        observables: By name: `energy`; `q_squared_0`, … (per layer); `self_overlap_0`, … (per
            layer that is not of spins); and `m_squared_1`, `m_bar_squared_1`, … (per bond, summed
            over the modes and retrieved columns). A skewed law adds their signed sums. A paramagnet
            adds `uniform_susceptibility`, `mode_susceptibility_1`, … (per bond, summed over the
            modes), `specific_heat` and, unless symmetry makes it 0, `magnetisation_0`, ….
        per_size: Further measurements.
        theory_q_density: What the theory expects of their `layer_q_density`, (layer, bin).
    """

    _kind = "verification"

    phase: str
    observables: Mapping[str, Observable]
    per_size: Sequence[SizeSummary]
    theory_q_density: Array | None = None

    def to_dict(self) -> dict[str, Any]:
        """Everything, as `--json` prints it."""
        return self._header() | {
            "phase": self.phase,
            "observables": {name: asdict(x) for name, x in self.observables.items()},
            "per_size": [asdict(summary) for summary in self.per_size],
            "theory_q_density": self.theory_q_density,
        }


@dataclass(frozen=True, eq=False, repr=False)
class AlongFindings(Findings):
    """The comparison along an axis. It disagrees if any point does, else agrees if any point does.

    Attributes:
        axis: The parameter's name.
        values: Its values, rising, (point,).
        points: The comparison at each.
        crossings: For each continuous line at which a mode or the glass sets in.
        curve_values: A finer grid of the axis.
        curves: The theory on that grid, by the observable's name. NaN where it was not solved,
            and for a response outside the paramagnet.
        curve_broken: Where on that grid replica symmetry is broken.
    """

    _kind = "verification-along"

    axis: str
    values: Array
    points: Sequence[PointFindings]
    crossings: Sequence[Crossing]
    curve_values: Array
    curves: Mapping[str, Array]
    curve_broken: Mask

    def to_dict(self) -> dict[str, Any]:
        """Everything, as `--json` prints it."""
        return self._header() | {
            "axis": self.axis,
            "values": self.values,
            "points": [point.to_dict() for point in self.points],
            "crossings": [asdict(crossing) for crossing in self.crossings],
        }
