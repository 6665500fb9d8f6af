"""The cores and memory that this job may use, which may be a small part of the computer's.

Schedulers and containers set their limits through Linux's control groups (cgroups). A process is
in one group of each hierarchy, and is bound by that group's limits and those of all above it.
Version 1 has a hierarchy for each resource, version 2 has one for all, and a system may mix them.

This module does not import NumPy, so that a command can use it before BLAS starts its threads.
"""

import math
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

THREAD_SPACE = 2**28
"""The bytes of `ulimit -v` that we allow for each thread. Its stack, its heap and its BLAS buffers
reserve about half of that, and the rest is left for the work."""

_PROCESS = Path("/proc/self")


def cores() -> int:
    """How many threads can run at once, given the CPU affinity, the CPU quota and `ulimit -v`."""
    room = min(_address_space_left().values(), default=math.inf)
    return max(1, int(min(allowed_cores(), _cpu_quota(_PROCESS), room / THREAD_SPACE)))


def allowed_cores() -> int:
    """The cores in the CPU affinity, which is all that BLAS and numba look at."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    import psutil

    process = psutil.Process()  # macOS has no affinity.
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def memory_left() -> dict[str, float]:
    """The bytes that this process may still take, under the name of each limit that is set."""
    left = _address_space_left()
    if (limit := _memory_limit(_PROCESS)) < math.inf:
        left["its cgroup's limit"] = max(limit - _in_use("RssAnon"), 0)
    return left


def _address_space_left() -> dict[str, float]:
    if sys.platform != "linux":  # Windows has no such limits, and macOS does not enforce them.
        return {}
    import resource

    kinds = {
        "ulimit -v": (resource.RLIMIT_AS, "VmSize"),
        "ulimit -d": (resource.RLIMIT_DATA, "VmData"),
    }
    return {
        name: max(limit - _in_use(field), 0)
        for name, (kind, field) in kinds.items()
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
    }


def _in_use(field: str) -> int:
    """One of the kernel's counts of this process's memory, in bytes."""
    return 1024 * sum(_numbers(_PROCESS / "status", f"{field}:"))


@cache
def _memory_limit(process: Path) -> float:
    """In bytes. Above `memory.high` a job is not killed, but it all but stops."""
    limits = []
    for group in _groups(process, "memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
        # Version 1 also tells the limit of the groups that a container cannot see.
        limits += _numbers(group / "memory.stat", "hierarchical_memory_limit")
    return min(limits, default=math.inf)


@cache
def _cpu_quota(process: Path) -> float:
    """In cores, rounded up: the processor time that the job may use per period."""
    names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    pairs = (
        [number for name in names for number in _numbers(group / name)]
        for group in _groups(process, "cpu")
    )
    return min((math.ceil(pair[0] / pair[1]) for pair in pairs if len(pair) == 2), default=math.inf)


def _groups(process: Path, controller: str) -> Iterator[Path]:
    """The folders of the process's groups, and of all above them that are mounted."""
    own = {}
    for line in _lines(process / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _lines(process / "mountinfo"):
        fields = line.split(" ")
        (root, mount), (kind, _, options) = map(_unescaped, fields[3:5]), fields[-3:]
        if kind in own and (kind == "cgroup2" or controller in options.split(",")):
            # A container's mount shows only the part of the hierarchy below `root`.
            below = own[kind].relative_to(root) if own[kind].is_relative_to(root) else Path()
            yield from (Path(mount, group) for group in (below, *below.parents))


def _unescaped(path: str) -> str:
    r"""`mountinfo` writes a space as \040."""
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)


def _numbers(file: Path, start: str = "") -> list[int]:
    """The whole numbers in lines with this `start`, so not "max" or -1, which mean no limit."""
    lines = (line for line in _lines(file) if line.startswith(start))
    return [int(word) for line in lines for word in line.split() if word.isdecimal()]


def _lines(file: Path) -> list[str]:
    """There are none if the system has no such file."""
    try:
        return list(map(os.fsdecode, file.read_bytes().splitlines()))
    except OSError:
        return []
