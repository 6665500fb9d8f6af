"""The files that a Location can be saved as. Light enough to check before any work."""

from collections.abc import Sequence

from phasediag.errors import InputError
from phasediag.runtime.files import PICTURES

OUTPUTS = (*PICTURES, ".json", ".csv", ".npz")
PARTS = ("history", "images", "spectra", "diagram")
"""Of the picture."""


def parse_parts(given: str | Sequence[str]) -> list[str]:
    """The parts of the picture that a text like "history,images" names, or several such texts."""
    text = given if isinstance(given, str) else ",".join(map(str, given))
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in PARTS:
            raise InputError(
                f"the picture has no part {name!r:.60}. Choose among {', '.join(PARTS)}."
            )
    return names
