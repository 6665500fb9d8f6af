"""Whether several sources are one machine or its checkpoints, and the order of those."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.model.network import Network
from phasediag.reading.opening import DamagedError
from phasediag.weights import layout
from phasediag.weights.conventions import Conventions, interpret
from phasediag.weights.entry import Entry
from phasediag.weights.given import Given, one_of
from phasediag.weights.libraries import STACKS
from phasediag.weights.numbering import STEP, Group, numbered_files, step_in
from phasediag.weights.sources import Contents, Source, labels, open_together


@dataclass(frozen=True)
class Stored:
    """A checkpoint that is not yet read. It has a step if it is numbered, and a label."""

    step: int | None
    label: str
    read: Callable[[], tuple[Network, Conventions]]


def series(source: Any, given: Given, several: str | None) -> list[Stored]:
    """The checkpoints in `source`, in numeric order. A single machine is a series of one."""
    if several is not None:
        several = one_of("several", several, ["bonds", "checkpoints"])
    sources, groups = _sources(source, given.format)
    peeked = _peek(groups, given)
    if peeked and not isinstance(peeked[0], Network) and _inner_steps(peeked[0]):
        found = peeked[0] if len(groups) == 1 else open_together(sources)
        if not isinstance(found, Network):
            return _inner_series(found, given)
    if len(groups) == 1 and peeked:
        return [Stored(groups[0][0], labels(sources), partial(interpret, peeked[0], given))]
    if (several or _bonds_or_checkpoints(peeked, sources, given)) == "bonds":
        # w0, w1, … count the bonds. Other numbers, as in W_784x500, say nothing of their order.
        counting = [step for step, _ in groups] in ([*range(i, i + len(groups))] for i in (0, 1))
        groups = [(None, [s for _, group in groups for s in group] if counting else sources)]
    return [Stored(step, labels(group), partial(_read, group, given)) for step, group in groups]


def _sources(source: Any, format: str | None) -> tuple[list[Source], list[Group]]:
    """The sources as they were given, and grouped in order as if they were checkpoints."""
    if isinstance(source, Mapping) and all(isinstance(key, int | np.integer) for key in source):
        steps: list[int | None] = [int(step) for step in sorted(source)]
        sources = [Source(source[step], f"step {step}", format) for step in steps]
    else:
        items = list(source) if isinstance(source, list | tuple | Iterator) else [source]
        if items and isinstance(items[0], list) and all(map(np.isscalar, items[0])):
            raise InputError("the input is a nested list. Give an array, or one list of files.")
        steps = [*range(len(items))] if len(items) != 1 else [None]
        names = ["the input" if step is None else f"item {step}" for step in steps]
        sources = [Source(item, name, format) for item, name in zip(items, names, strict=True)]
        if sources and all(member.is_file for member in sources):
            return sources, numbered_files(sources)
    if not sources:
        raise InputError("there is nothing to locate. Give at least one file or array.")
    return sources, [(step, [member]) for step, member in zip(steps, sources, strict=True)]


def _peek(groups: Sequence[Group], given: Given) -> list[Contents]:
    """The contents of the first two groups that can be read and hold weights."""
    peeked: list[Contents] = []
    for _, members in groups:
        try:
            found = open_together(members)
        except DamagedError:
            continue
        if isinstance(found, Network) or _inner_steps(found) or _shapes(found, given):
            peeked.append(found)
        if len(peeked) == 2:
            break
    return peeked


def _bonds_or_checkpoints(
    peeked: Sequence[Contents], sources: Sequence[Source], given: Given
) -> str:
    """Whether several sources are the "bonds" of one machine or its "checkpoints".

    Checkpoints all have one shape. So do the bonds between layers of equal width, and if nothing
    else tells the two apart, the user has to.
    """
    counted = len({tuple(STEP.findall(source.label)) for source in sources}) > 1
    arrays = [found for found in peeked if not isinstance(found, Network)]
    if len(arrays) < len(peeked):
        return "checkpoints"
    shapes = [_shapes(found, given) for found in arrays]
    if len(shapes) < 2:
        return "checkpoints" if counted else "bonds"
    if shapes[0] != shapes[1] or _starts_a_stack(arrays[0]) != _starts_a_stack(arrays[1]):
        return "bonds"
    if counted or len(shapes[0]) > 1 or len(set(shapes[0][0])) > 1:
        return "checkpoints"
    raise InputError(
        f"the matrices all have the shape {shapes[0][0]}, so they may be the bonds of one machine "
        "or its checkpoints. Give --several bonds or --several checkpoints."
    )


def _starts_a_stack(found: Sequence[Entry]) -> bool:
    """Whether a matrix has the name that a library keeps for the lowest bond of a stack."""
    lowest = [library.matrices[0] for library in STACKS]
    return any(entry.key and entry.leaf in lowest for entry in found)


def _shapes(found: Sequence[Entry], given: Given) -> list[tuple[int, ...]]:
    return [entry.axes for entry in layout.find_weights(found, given.weights)]


def _inner_steps(found: Sequence[Entry]) -> bool:
    """Whether the matrices lie in groups like update_100."""
    return any(len(entry.axes) > 1 and STEP.search(entry.key) for entry in found)


def _inner_series(found: Sequence[Entry], given: Given) -> list[Stored]:
    """A checkpoint for each group like update_100. The file's other arrays go to all of them."""
    groups: dict[int, list[Entry]] = {}
    shared = []
    for entry in found:
        if match := STEP.search(entry.key):
            if not match.string[match.end() :].startswith(("/", ".")):  # W_epoch10 is called W.
                name = STEP.sub("", entry.key).strip("_-") or "W"
                entry = replace(entry, key=f"{match[0]}/{name}")
            groups.setdefault(step_in(entry.key), []).append(entry)
        else:
            shared.append(entry)
    for step, group in groups.items():
        if len(files := sorted({entry.file for entry in group})) > 1:
            raise InputError(
                f"{files[0]!r} and {files[1]!r} both hold step {step}. Give one run at a time."
            )
    return [
        Stored(
            step,
            group[0].file,
            partial(interpret, group + [e for e in shared if e.file == group[0].file], given),
        )
        for step, group in sorted(groups.items())
    ]


def _read(sources: Sequence[Source], given: Given) -> tuple[Network, Conventions]:
    return interpret(open_together(sources), given)
