"""What can be known about the files of a library that trains Boltzmann machines."""

from collections.abc import Sequence

from phasediag.weights.entry import Entry


class Library:
    """How one library lays out its arrays. Every name here is compared with an `Entry.leaf`.

    Attributes:
        name: What the report calls the library.
        matrices: The names that it gives to matrices of weights, from the visible layer up.
        rows: Whether the rows of those are the "lower" or the "upper" layer.
        layers: The name of each layer's biases, if the names alone fix every array's place.
        left_out: The names of its other arrays, each with what it is, for the report.
    """

    name: str
    matrices: tuple[str, ...] = ()
    rows = "lower"
    layers: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()

    def wrote(self, weights: Sequence[Entry], others: Sequence[Entry]) -> bool:
        """Whether these arrays are surely this library's, which implies units in {0, 1}."""
        return weights[0].leaf in self.matrices
