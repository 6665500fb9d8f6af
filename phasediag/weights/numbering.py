"""The numbers in the names of files, folders and keys, which put checkpoints in order."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from phasediag.errors import InputError
from phasediag.weights.sources import Source

_COUNTER = "(?i)(?:update|epoch|step|checkpoint|ckpt|iter|iteration)[-_=]?"
_NUMBER = r"([0-9]+(?:\.[0-9]+)?)([kK](?![a-zA-Z]))?"  # In a file's name: 20, 0.25 or 10k.
# After a word like step, also 1e5 or 2M. Elsewhere s1e5 may be seed 1 and epoch 5.
_EXPONENT = r"(?:e\+?[0-9]{1,2}(?![0-9a-z]))?"
_SUFFIX = r"((?-i:[kKM])(?![a-z]))?"
_COUNT = rf"{_COUNTER}([0-9]+(?:\.[0-9]+)?{_EXPONENT}){_SUFFIX}"
# In a key, step_3.1.weight is layer 1 of step 3. Only step_1.5k and the like have a fraction.
STEP = re.compile(rf"{_COUNTER}([0-9]{{1,18}}(?:\.[0-9]+(?=[ekm]))?{_EXPONENT}){_SUFFIX}")
_FACTORS = {"": 1, "k": 10**3, "m": 10**6}

Group = tuple[int | None, list[Source]]
"""A step, if there is one, and the sources that belong to it."""


def step_in(key: str) -> int:
    """The step of a key that matches `STEP`."""
    return int(_found(STEP.pattern, key)[0])


def numbered_files(sources: Sequence[Source]) -> list[Group]:
    """Group the files by the numbers in their names, or in their folders' names.

    Those with no number come last, as given.
    """
    paths = [Path(os.path.expanduser(source.label)).absolute() for source in sources]
    if len(set(paths)) < len(paths):
        raise InputError("a file is given twice. Name each file once.")
    root = os.path.commonpath([path.parent for path in paths])
    paths = [path.relative_to(root) for path in paths]
    if _folder_per_checkpoint(paths):
        places = [path.parent for path in paths]
        numbers = _numbers([str(place) for place in places])
    else:
        places = paths
        numbers = _numbers([str(path.with_suffix("")) for path in paths])
    distinct = sorted(set(filter(None, numbers)))
    steps = dict(zip(distinct, _steps(distinct), strict=True))
    groups: dict[object, Group] = {key: (step, []) for key, step in steps.items()}
    for source, key, place in zip(sources, numbers, places, strict=True):
        groups.setdefault(key or place, (None, []))[1].append(source)
    return list(groups.values())


def _folder_per_checkpoint(paths: Sequence[Path]) -> bool:
    """Whether several folders repeat the names of one machine's parts, such as w0, w1 and bias0.

    Names that differ only by their numbers may count checkpoints instead. They are taken for
    bonds if they count from 0 or 1, and the folders are numbered too.
    """
    repeated = [name for name, count in Counter(path.stem for path in paths).items() if count > 1]
    if len({path.parent for path in paths}) < 2 or any(_found(_COUNT, name) for name in repeated):
        return False
    if len({re.sub("[0-9]+", "", name) for name in repeated}) > 1:
        return True
    counts = sorted(_found(_NUMBER, name) for name in repeated)
    bonds = any(counts == [(first + i,) for i in range(len(counts))] for first in (0, 1))
    return len(counts) > 1 and bonds and any(_found(_NUMBER, str(path.parent)) for path in paths)


def _steps(distinct: Sequence[tuple[Fraction, ...]]) -> Sequence[int]:
    """The whole number that tells each checkpoint from the others, or else its rank."""
    counters = [column for column in zip(*distinct, strict=False) if len(set(column)) > 1]
    counts: Sequence[Fraction] = []
    if counters and len(set(counters[0])) == len(distinct):
        counts = counters[0]
    elif len(distinct) == 1:
        counts = distinct[0][-1:]
    whole = counts and all(count.denominator == 1 for count in counts)
    return [int(count) for count in counts] if whole else range(len(distinct))


def _numbers(names: Sequence[str]) -> list[tuple[Fraction, ...]]:
    """For each name, the numbers in it that tell it from the others.

    They are those that follow a word like "epoch". If these do not differ, all numbers count.
    """
    numbers = [_found(_COUNT, name) for name in names]
    if len(names) == 1 or len(set(numbers)) > 1:
        return numbers
    numbers = [_found(_NUMBER, name) for name in names]
    while all(numbers) and len({found[0] for found in numbers}) == 1:
        numbers = [found[1:] for found in numbers]
    return numbers


def _found(pattern: str, name: str) -> tuple[Fraction, ...]:
    return tuple(Fraction(n) * _FACTORS[k.lower()] for n, k in re.findall(pattern, name))
