"""The numbers in the names of files, folders and keys, which put checkpoints in order."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from phasediag.errors import InputError
from phasediag.readers.words import SPELLINGS, stem, words

_STEP_WORDS = "|".join(f"{SPELLINGS['epoch']} {SPELLINGS['step']}".split())
_DECIMAL = r"[0-9]{1,18}(?:\.[0-9]+(?![.0-9]))?"  # In a key, step_3.1.weight is layer 1 of step 3.
STEP = re.compile(
    rf"(?<![A-Za-z])((?i:{_STEP_WORDS}))[-_= ]*"
    rf"({_DECIMAL}(?:e\+?[0-9]{{1,2}}(?![0-9a-z]))?)([kKM](?![a-z]))?"
)
"""A number after a word like "step": 20, 10k, 1e5 or 2M. Elsewhere, s1e5 is two numbers."""
_NUMBER = re.compile(rf"([A-Za-z]*)[-_= ]*({_DECIMAL})([kK](?![a-zA-Z]))?")
_FACTORS = {"": 1, "k": 10**3, "m": 10**6}


class Count(NamedTuple):
    """A number in a name, and whether it can be a step. Neither 1.50 nor the 2 of T=2 can."""

    value: Fraction
    is_step: bool


Counts = tuple[Count, ...]


def counts_in(name: str, pattern: re.Pattern[str] = STEP) -> Counts:
    """The numbers of one kind in a name, with an epoch first."""
    counts = []
    for word, digits, factor in sorted(
        pattern.findall(name), key=lambda n: n[0].lower() != "epoch"
    ):
        value = Fraction(digits) * _FACTORS[factor.lower()]
        whole = value.denominator == 1 and bool(digits.isdecimal() or factor or "e" in digits)
        counts.append(Count(value, whole and not words(word) & {"temperature", "thermal"}))
    return tuple(counts)


def checkpoints_of(files: Sequence[str]) -> list[Counts | str]:
    """What tells each file's checkpoint from the others: its numbers or, with none, its place.

    The numbers after a word like "epoch" count. If those do not differ, all do.
    """
    paths = [Path(os.path.expanduser(file)).absolute() for file in files]
    if len(set(paths)) < len(paths):
        raise InputError("a file is given twice. Name each file once.")
    root = os.path.commonpath([path.parent for path in paths])
    paths = [path.relative_to(root) for path in paths]
    by_folder = _folder_per_checkpoint(paths)
    places = [str(path.parent if by_folder else path) for path in paths]
    names = places if by_folder else list(map(stem, places))
    numbers = list(map(counts_in, names))
    if len(set(numbers)) == 1 < len(set(plain := [counts_in(name, _NUMBER) for name in names])):
        numbers = plain
    longest = max(1, *map(len, numbers))
    return [own if len(own) == longest else at for own, at in zip(numbers, places, strict=True)]


def _folder_per_checkpoint(paths: Sequence[Path]) -> bool:
    """Whether several folders repeat the names of one machine's parts, such as w0, w1 and bias0."""
    repeated = [name for name, count in Counter(path.name for path in paths).items() if count > 1]
    numbered = any(_NUMBER.search(str(path.parent)) for path in paths)
    is_part = any(numbered or "weights" in words(name) for name in repeated)
    return is_part and not any(map(STEP.search, repeated))


def in_order(numbers: Sequence[Counts]) -> dict[Counts, int | None] | None:
    """The checkpoints in order, each with its step if it has one. None if two orders would fit.

    A number that tells them all apart gives an order, and so does an epoch with a batch after it.
    A whole number counts rather than a loss or a temperature beside it.
    """
    columns = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    whole = [column for column in columns if all(count.is_step for count in column)]
    columns = whole if len(set(zip(*whole, strict=True))) == len(numbers) else columns
    if len(numbers) == 1:
        columns = whole = [numbers[0][-1:]]
    counters = [column for column in columns if len(set(column)) == len(numbers)]
    keys = [*counters, list(zip(*columns, strict=True))]
    orders = {tuple(sorted(range(len(numbers)), key=key.__getitem__)) for key in keys}
    if len(orders) > 1 or not (counters or (columns == whole and len(whole) == 2)):
        return None
    steps = counters[-1] if counters and counters[-1] in whole else None
    return {numbers[i]: int(steps[i].value) if steps else None for i in orders.pop()}
