"""Hand named tuples of arrays to the kernels.

numba passes a named tuple by value, and counts a reference to each of its arrays at every call.
For a small machine that costs more than the arithmetic, so records are passed by address instead.
That needs numba's internals, and is done only with the versions on which it has been tested.
"""

import os
from typing import NamedTuple, TypeVar, cast

import numba

Record = TypeVar("Record", bound=NamedTuple)

TESTED = ((0, 61), (0, 68))
"""The oldest and the newest numba with which records are passed by address."""


def for_kernels(record: Record) -> Record:
    """What to give a kernel in place of the record. It shares the record's arrays.

    With another numba, or with PHASEDIAG_PLAIN_RECORDS set, it is the record itself.
    """
    oldest, newest = TESTED
    if (
        os.environ.get("PHASEDIAG_PLAIN_RECORDS")
        or not oldest <= numba.version_info.short <= newest
    ):
        return record
    from phasediag.addresses import Reference

    return cast(Record, Reference(record))
