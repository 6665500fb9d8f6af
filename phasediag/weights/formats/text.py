"""Tables in text, each of which holds one array."""

from phasediag.errors import InputError
from phasediag.reading.opening import DamagedError, reading
from phasediag.reading.tables import read_table
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", "")


def read(path: str) -> list[Entry]:
    """The table. One that cannot be read counts as damaged, so a series goes on without it."""
    with reading(path, "a table", 2) as source:
        try:
            return entries_of(read_table(source.read_bytes(), path, finite=False), path)
        except InputError as error:  # It may be cut short, or have the empty cells of pandas' NaN.
            raise DamagedError(error) from None
