"""Tables in text, each of which holds one array."""

import re

from phasediag.errors import InputError
from phasediag.reading.opening import DamagedError, reading
from phasediag.reading.tables import read_table
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", "")


def octave_text(path: str) -> InputError:
    """The refusal of the format in which Octave saves by default."""
    return InputError(
        f"{path!r} is in Octave's text format, which is not read. Load it in Octave, and save it "
        "again with: save -v7 FILE.mat"
    )


def read(path: str) -> list[Entry]:
    """The table. One that cannot be read counts as damaged, so a series goes on without it."""
    with reading(path, "a table", 2) as source:
        content = source.read_bytes()
        if len(re.findall(rb"(?m)^# name: ", content)) > 1:  # As a table, they would be joined.
            raise octave_text(path)
        try:
            return entries_of(read_table(content, path, finite=False), path)
        except InputError as error:  # It may be cut short, or have the empty cells of pandas' NaN.
            raise DamagedError(error) from None
