"""The results of `verify` and `verify_along`: their findings, which they can draw and save."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from phasediag.plotting.saving import save_result
from phasediag.runtime.files import PICTURES, PathLike, Size, Style, check_output
from phasediag.runtime.report import as_html
from phasediag.verification.findings import AlongFindings, PointFindings
from phasediag.verification.report import report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUTS = (".json", *PICTURES)


class Verification(PointFindings):
    """The comparison at one point. `Findings` and `PointFindings` describe its fields."""

    def _repr_html_(self) -> str:
        return as_html(*report(self))

    def figure(self) -> "Figure":
        """Each observable's extrapolation and tolerance, and each layer's P(q), with the theory."""
        from phasediag.verification.figures import point_figure

        return point_figure(self)

    def save(self, path: PathLike, *, size: Size | None = None, style: Style | None = None) -> None:
        """Write `to_dict` to a .json file, or `figure` to a .png, .pdf, .svg or .eps."""
        target = check_output(path, OUTPUTS)
        save_result(target, self.to_dict(), self.figure, self._header(), size, style, 1)


class VerificationAlong(AlongFindings):
    """The comparison along an axis. `Findings` and `AlongFindings` describe its fields."""

    points: Sequence[Verification]

    def _repr_html_(self) -> str:
        return as_html(*report(self))

    def figure(self) -> "Figure":
        """Each size's points over the theory's curves, and the Binder cumulants."""
        from phasediag.verification.figures import along_figure

        return along_figure(self)

    def save(self, path: PathLike, *, size: Size | None = None, style: Style | None = None) -> None:
        """Write `to_dict` to a .json file, or `figure` to a .png, .pdf, .svg or .eps."""
        target = check_output(path, OUTPUTS)
        save_result(target, self.to_dict(), self.figure, self._header(), size, style, 1)
