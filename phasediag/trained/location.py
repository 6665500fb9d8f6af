"""The result of `locate`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from phasediag.files import PICTURES, PathLike, check_output, stamp
from phasediag.plotting.saving import save_result
from phasediag.resources import Progress
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.report import report
from phasediag.trained.spectrum import Bond
from phasediag.trained.tap import TapState
from phasediag.weights.layout import Choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
OUTPUTS = (*PICTURES, ".json")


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
        return report(self.conventions, self.checkpoints, self.skipped)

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
        from phasediag.trained.figures import plot_path

        return plot_path(self.checkpoints, ax)

    def save(self, path: PathLike, *, progress: Progress | None = None) -> None:
        """Write the result as .json, or the spectra and the diagram as .png, .pdf or .svg."""
        target, record = check_output(path, OUTPUTS), self.to_dict()
        header = {name: value for name, value in record.items() if name != "checkpoints"}
        save_result(target, record, lambda: self._figure(progress), header)

    def _figure(self, progress: Progress | None) -> "Figure":
        from phasediag.trained.figures import location_figure

        return location_figure(self.checkpoints, progress)
