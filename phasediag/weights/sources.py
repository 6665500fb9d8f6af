"""Opening what the user gave: paths, or objects in memory."""

import os
from collections.abc import Sequence
from typing import Any

from phasediag.errors import InputError
from phasediag.model.network import Network
from phasediag.reading.opening import DamagedError, existing
from phasediag.weights.entry import Entry, entries_of
from phasediag.weights.formats import file_entries
from phasediag.weights.libraries.scikit_learn import fitted_arrays

Contents = Network | list[Entry]
"""A whole Network, which states its own conventions, or arrays that are still to be interpreted."""


class Source:
    """A file or an object in memory. Messages call a file by its path, and an object by `label`."""

    def __init__(self, content: Any, label: str, format: str | None) -> None:
        self.format = format
        self.content, self.is_file = content, isinstance(content, str | os.PathLike)
        self.label = os.fspath(content) if self.is_file else label
        if self.is_file:
            existing(content)

    def open(self) -> Contents:
        """What the source holds."""
        if self.is_file:
            return _open_file(self.label, self.format)
        return _open_object(self.content, self.label)


def _open_file(path: str, format: str | None) -> Contents:
    found = file_entries(path, format)
    if not found:
        raise DamagedError(f"{path!r} holds no array. Check the file's name.")
    headers = [entry for entry in found if entry.key == "header" and not entry.shape]
    if headers and "phasediag.network" in str(headers[0].read()):
        try:
            return Network.load(path)
        except InputError as error:
            raise DamagedError(error) from None
    return found


def _open_object(content: Any, label: str) -> Contents:
    if isinstance(content, Network):
        return content
    if hasattr(content, "state_dict"):
        content = content.state_dict()
    elif hasattr(content, "gibbs") and hasattr(content, "fit"):
        content = fitted_arrays(content)
    if found := entries_of(content, label):
        return found
    raise InputError(
        f"{label} is of type {type(content).__name__}, and holds no array. Give a path, an "
        "array, a dict of arrays, a Network or a fitted BernoulliRBM, or a list of those."
    )


def open_together(sources: Sequence[Source]) -> Contents:
    """The joint contents of sources that make up one machine."""
    found: list[Entry] = []
    for source in sources:
        content = source.open()
        if isinstance(content, Network):
            if len(sources) > 1:
                raise InputError(
                    f"{source.label!r} is a whole network, and cannot be joined with "
                    f"{labels([other for other in sources if other is not source])}. Give it "
                    "alone, or as a checkpoint with a number of its own."
                )
            return content
        found += content
    return found


def labels(sources: Sequence[Source]) -> str:
    """What messages call several sources together."""
    return ", ".join(source.label for source in sources)
