"""The result of `locate`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from phasediag.arrays import Array
from phasediag.files import PICTURES, PathLike, check_output, stamp, write_json
from phasediag.model.machine import Machine
from phasediag.resources import Progress
from phasediag.trained.placement import NearestLine
from phasediag.trained.spectrum import Bond
from phasediag.trained.tap import Search, TapState
from phasediag.weights.layout import Choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT_VERSION = 1
OUTPUTS = (*PICTURES, ".json")


@dataclass(frozen=True, eq=False, kw_only=True)
class Checkpoint:
    """One machine: its spectra, the phase of its ensemble, and its own states.

    Attributes:
        step: Its number in the series, if it has one.
        source: Where it was read from.
        widths: The units in each layer.
        bonds: The noise and the modes of each bond.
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
        states: The machine's own TAP states, least F first.
        search: How the search for them went. None if there was none.
    """

    step: int | None
    source: str
    widths: tuple[int, ...]
    bonds: tuple[Bond, ...]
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
    states: tuple[TapState, ...] = ()
    search: Search | None = None

    def to_dict(self) -> dict[str, Any]:
        """The attributes, less the states' magnetisations."""
        record: dict[str, Any] = asdict(self) | {"ensemble": self.ensemble.to_dict()}
        for state in record["states"]:
            del state["magnetisations"]
        return record


@dataclass(frozen=True)
class Skipped:
    """A checkpoint that could not be used, and why."""

    step: int | None
    source: str
    reason: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Location:
    """Where a machine, or each of its checkpoints, lies. `print` it for a report.

    Attributes:
        conventions: How the last checkpoint was read, by name: "units", "rows", "temperature", …
        checkpoints: In numeric order. A single machine is one checkpoint.
        skipped: Those that could not be used.
        seed: Of the random starts and the sampler.
    """

    conventions: dict[str, Choice]
    checkpoints: tuple[Checkpoint, ...]
    skipped: tuple[Skipped, ...]
    seed: int

    @property
    def phase(self) -> str | None:
        """The phase of the last checkpoint's ensemble."""
        return self.checkpoints[-1].phase

    @property
    def bonds(self) -> tuple[Bond, ...]:
        """The last checkpoint's bonds."""
        return self.checkpoints[-1].bonds

    @property
    def states(self) -> tuple[TapState, ...]:
        """The last checkpoint's TAP states."""
        return self.checkpoints[-1].states

    def __repr__(self) -> str:
        return f"Location(phase={self.phase!r}, {len(self.checkpoints)} checkpoint(s))"

    def __str__(self) -> str:
        from phasediag.trained.report import report

        return report(self)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return stamp("location", FORMAT_VERSION, self.seed) | {
            "machine": self.checkpoints[-1].ensemble.to_dict(),
            "conventions": {name: asdict(choice) for name, choice in self.conventions.items()},
            "checkpoints": [checkpoint.to_dict() for checkpoint in self.checkpoints],
            "skipped": [asdict(skipped) for skipped in self.skipped],
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the last checkpoint's diagram, and the path of the checkpoints across it."""
        from phasediag.plotting.location import plot_path

        return plot_path(self, ax)

    def save(self, path: PathLike, *, progress: Progress | None = None) -> None:
        """Write the result as .json, or the spectra and the diagram as .png, .pdf or .svg."""
        target = check_output(path, OUTPUTS)
        record = self.to_dict()
        if target.suffix.lower() == ".json":
            write_json(target, record)
            return
        from phasediag.plotting.location import location_figure
        from phasediag.plotting.style import save_figure

        del record["checkpoints"]
        save_figure(location_figure(self, progress), target, record)
