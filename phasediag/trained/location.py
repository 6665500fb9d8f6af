"""The result of `locate`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from phasediag.errors import InputError
from phasediag.plotting.saving import save_result
from phasediag.readers.weights.given import Choice
from phasediag.runtime.files import PathLike, Size, Style, check_output, stamp, write_csv
from phasediag.runtime.report import as_html, as_text
from phasediag.runtime.resources import Progress
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.history import history_columns
from phasediag.trained.outputs import OUTPUTS, PARTS, parse_parts
from phasediag.trained.report import report
from phasediag.trained.report.words import WIDTH, clipped
from phasediag.trained.shape import Shape
from phasediag.trained.spectrum import Bond
from phasediag.trained.states_file import write_states
from phasediag.trained.tap import TapState

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Location:
    """Where a machine, or each of its checkpoints, lies. `print` it for a report.

    Attributes:
        conventions: How the last checkpoint was read, by name: "units", "rows", "temperature", …
        checkpoints: In numeric order. A single machine is one checkpoint.
        skipped: Those that could not be used.
        seed: Of the random starts and the sampler.
        shape: Of the visible layer as an image, if it is drawn as one.
    """

    conventions: dict[str, Choice]
    checkpoints: tuple[Checkpoint, ...]
    skipped: tuple[Skipped, ...]
    seed: int
    shape: Shape | None = None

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
        return self.report()

    def _repr_html_(self) -> str:
        return as_html(*report(self.conventions, self.checkpoints, self.skipped, verbose=False))

    def report(self, *, verbose: bool = False) -> str:
        """The result in words. It fits on one screen, unless it is `verbose`."""
        text = as_text(
            *report(self.conventions, self.checkpoints, self.skipped, verbose), width=WIDTH
        )
        if verbose:
            return text
        return "\n".join([*map(clipped, text.splitlines()), "--verbose shows the rest."])

    def history(self) -> "DataFrame":
        """A row per checkpoint. Where `equilibrated` is false, measurements are lower bounds."""
        from pandas import DataFrame

        return DataFrame(history_columns(self.checkpoints))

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
        from phasediag.trained.figures.path import plot_path

        return plot_path(self.checkpoints, ax)

    def figure(
        self, plot: str | Sequence[str] | None = None, *, progress: Progress | None = None
    ) -> "Figure":
        """The picture that `save` writes.

        `plot` names its parts: "history", "images", "spectra" and "diagram". By default it has all
        that there is something to draw for.
        """
        from phasediag.trained.figures import location_figure

        lacking = self._lacking()
        parts = (
            [part for part in PARTS if part not in lacking] if plot is None else parse_parts(plot)
        )
        for part in lacking.keys() & parts:
            raise InputError(f"the {part} cannot be drawn: {lacking[part]}")
        return location_figure(self.checkpoints, parts, self.shape, progress)

    def _lacking(self) -> dict[str, str]:
        """The parts of the picture that there is nothing to draw for, each with the reason."""
        last, lacking = self.checkpoints[-1], {}
        if len(self.checkpoints) < 2:
            lacking["history"] = "there is one checkpoint. Give several."
        if not (last.states or last.measured or len(last.bonds[0].w)):
            lacking["images"] = "the machine has neither states nor modes. Leave them out."
        if self.shape is None:
            lacking["images"] = "the visible layer is not square. Give --shape."
        return lacking

    def save(
        self,
        path: PathLike,
        *,
        plot: str | Sequence[str] | None = None,
        size: Size | None = None,
        style: Style | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Write the result as .json, the history as .csv, the states as .npz, or the `figure`."""
        target, record = check_output(path, OUTPUTS), self.to_dict()
        header = {name: value for name, value in record.items() if name != "checkpoints"}
        if target.suffix.lower() == ".csv":
            write_csv(target, [history_columns(self.checkpoints)], header)
        elif target.suffix.lower() == ".npz":
            write_states(target, self.checkpoints, header | {"shape": self.shape})
        else:
            save_result(
                target, record, lambda: self.figure(plot, progress=progress), header, size, style
            )
