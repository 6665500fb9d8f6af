"""Saving a result as JSON or as a picture. Only a picture loads matplotlib."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from phasediag.runtime.files import Size, Style, write_json


def save_result(
    target: Path,
    record: Mapping[str, Any],
    figure: Callable[[], Any],
    header: Mapping[str, Any],
    size: Size | None,
    style: Style | None,
    indent: int | None = None,
) -> None:
    """Write `record` to a .json file, or else draw the `figure`, with `header` in its metadata."""
    if target.suffix.lower() == ".json":
        write_json(target, record, indent)
    else:
        from phasediag.plotting.settings import styled
        from phasediag.plotting.style import save_figure

        with styled(size, style):
            save_figure(figure(), target, header)
