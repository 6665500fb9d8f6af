"""What can be known about the files of a library that trains Boltzmann machines."""

from collections.abc import Sequence

from phasediag.weights.entry import Entry


class Library:
    """How one library lays out its arrays. Every name here is compared with an `Entry.leaf`.

    Attributes:
        name: What the report calls the library.
        matrices: The names that it gives to matrices of weights, from the visible layer up.
        rows: Whether the rows of those are the "lower" or the "upper" layer.
        biases: The name and the layer of each vector of biases, unless it is as plain as vbias.
        terms: The name, the layer and the role (see `scales.Term`) of each scale or offset.
        energy: Which of `energy.ENERGIES` its continuous units have.
        states_units: Whether its files state their units. Otherwise a flag wins over `units`.
        left_out: The names of its other arrays, each with what it is, for the report.
    """

    name: str
    matrices: tuple[str, ...] = ()
    rows = "lower"
    biases: tuple[tuple[str, int], ...] = ()
    terms: tuple[tuple[str, int, str], ...] = ()
    energy: str | None = None
    states_units = False
    left_out: tuple[tuple[str, str], ...] = ()

    def wrote(self, entries: Sequence[Entry]) -> bool:
        """Whether the entries bear this library's marks."""
        return any(entry.leaf in self.matrices and len(entry.shape) > 1 for entry in entries)

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """The entries as plain matrices and vectors. Units outside the theory are refused."""
        return entries

    def units(self, weights: Sequence[Entry], others: Sequence[Entry]) -> str | None:
        """The units, as `units.spelled` writes them, or None if the layout does not tell."""
        return "01"
