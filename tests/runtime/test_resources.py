"""The guards see a job's own limits. The cgroups are imitated in a temporary folder."""

import os
import sys

import pytest

from phasediag import InputError, Machine, __main__, boundary, diagram, scan, solve
from phasediag.runtime import limits
from phasediag.runtime.resources import require_memory, worker_count, workers_that_fit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")

GIB = 2**30
V2 = "30 24 0:26 / {}/v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = (
    "31 24 0:27 {root} {}/memory rw shared:5 - cgroup cgroup rw,memory\n"
    "32 24 0:28 {root} {}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "33 24 0:29 {root} {}/cpuset rw - cgroup cgroup rw,cpuset\n"
)
NO_LIMIT = 9223372036854771712

# Each is a job of 2 GiB and 2.5 cores: its groups, the mounts, and the files.
JOBS = {
    "version 2, limited above the process's own group": (
        "0::/slurm/job:7/step",
        V2,
        {
            "v2/slurm/memory.max": 64 * GIB,
            "v2/slurm/cpu.max": "3200000 100000",
            "v2/slurm/job:7/memory.max": 2 * GIB,
            "v2/slurm/job:7/cpu.max": "125000 50000",
            "v2/slurm/job:7/step/memory.max": "max",
            "v2/slurm/job:7/step/cpu.max": "max 100000",
            "v2/slurm/other/memory.max": 1000,
        },
    ),
    "version 2 in a container, throttled": (
        "0::/",
        V2,
        {"v2/memory.max": "max", "v2/memory.high": 2 * GIB, "v2/cpu.max": "250000 100000"},
    ),
    "version 1, beside an empty version 2": (
        "5:cpuset:/other\n4:memory:/job/step\n3:cpu,cpuacct:/job/task\n0::/",
        V1.replace("{root}", "/") + V2,
        {
            "memory/job/memory.limit_in_bytes": 2 * GIB,
            "memory/job/step/memory.limit_in_bytes": NO_LIMIT,
            "cpu/job/cpu.cfs_quota_us": 250000,
            "cpu/job/cpu.cfs_period_us": 100000,
            "cpu/job/task/cpu.cfs_quota_us": -1,
            "cpu/job/task/cpu.cfs_period_us": 100000,
        },
    ),
    "version 1 in a container, limited out of its sight": (
        "4:memory:/docker/a1/inner\n3:cpu,cpuacct:/docker/a1/inner",
        V1.replace("{root}", "/docker/a1"),
        {
            "memory/memory.limit_in_bytes": NO_LIMIT,
            "memory/memory.stat": f"cache 5\nhierarchical_memory_limit {2 * GIB}",
            "cpu/inner/cpu.cfs_quota_us": 250000,
            "cpu/inner/cpu.cfs_period_us": 100000,
        },
    ),
}


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Makes this a process of 64 cores, with ¼ GiB in use and 1 GiB of address space."""
    import resource

    root = tmp_path / "a b"
    monkeypatch.setattr(limits, "_PROCESS", root)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 64)
    monkeypatch.setattr(resource, "getrlimit", lambda _: 2 * (resource.RLIM_INFINITY,))
    monkeypatch.setattr(os, "environ", {})

    def enter(groups="", mounts="", files=()):
        own = {
            "cgroup": groups,
            "mountinfo": mounts.replace("{}", str(root).replace(" ", r"\040")),
            "status": "VmSize:\t 1048576 kB\nVmData:\t 524288 kB\nRssAnon:\t 262144 kB",
        }
        for name, text in (own | dict(files)).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(str(text))

    return enter


@pytest.mark.parametrize("name", JOBS)
def test_a_cgroup_limits_memory_and_workers(job, name):
    job(*JOBS[name])
    assert limits.memory_left() == {"its cgroup's limit": 1.75 * GIB}
    assert (worker_count(None), worker_count(7)) == (3, 7)
    require_memory(GIB, "work", "Do less.")
    with pytest.raises(InputError, match=r"1\.5 GiB of memory.* 1\.8 GiB left under its cgroup"):
        require_memory(1.5 * GIB, "work", "Do less.")


def test_the_solvers_workspaces_must_fit(job):
    """A workspace takes about 400 × bonds × modes² bytes: here 1.6 GiB, or 0.7 GiB."""
    job(*next(iter(JOBS.values())))
    large, smaller = Machine(depth=17, w=[1] * 500), Machine(depth=8, w=[1] * 500)
    with pytest.raises(InputError, match=r"this machine would need about 1\.\d GiB.*cgroup"):
        solve(large)
    with pytest.raises(InputError, match="fewer workers"):
        diagram(smaller, workers=3)
    with pytest.raises(InputError, match="fewer workers"):
        boundary(smaller, ("T", 1, 2), workers=3)
    assert [workers_that_fit(None, each) for each in (0, GIB // 4, GIB // 2, GIB)] == [3, 3, 2, 1]


def test_without_limits_the_affinity_counts(job, monkeypatch):
    job()
    assert (limits.memory_left(), worker_count(None)) == ({}, 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3, 5})
    assert worker_count(None) == 2


@pytest.mark.parametrize("text", ["", "0", "many"])
def test_a_count_of_threads_that_is_none_does_not_lift_the_quota(job, monkeypatch, capsys, text):
    job(*next(iter(JOBS.values())))
    os.environ["NUMBA_NUM_THREADS"] = text
    assert worker_count(None) == 3
    monkeypatch.setattr("sys.argv", ["phasediag", "--version"])
    with pytest.raises(SystemExit, match="0"):
        __main__.main()
    assert "NUMBA_NUM_THREADS" not in os.environ
    assert ("is ignored" in capsys.readouterr().err) == bool(text)


def test_more_threads_than_the_job_may_start_are_refused(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("threading.Thread.start", refuse)
    with pytest.raises(InputError, match=r"cannot start 5 workers.*Use fewer"):
        scan(Machine(), w=[1, 2], workers=5)


def test_ulimit_counts_the_address_space_in_use(job, monkeypatch):
    import resource

    job()
    limit, unlimited = {resource.RLIMIT_AS: (2 * GIB, 2 * GIB)}, resource.getrlimit
    monkeypatch.setattr(resource, "getrlimit", lambda kind: limit.get(kind, unlimited(kind)))
    assert (limits.memory_left(), worker_count(None)) == ({"ulimit -v": GIB}, 4)
    with pytest.raises(InputError, match="left under ulimit -v"):
        require_memory(1.5 * GIB, "work", "Do less.")


def test_the_command_fits_blas_to_the_quota_unless_the_user_has_chosen(job, monkeypatch):
    job(*next(iter(JOBS.values())))
    seen = []
    monkeypatch.setattr("phasediag.cli.app.main", lambda: seen.append(os.environ.copy()))
    __main__.main()
    os.environ.update(OMP_NUM_THREADS="9", NUMBA_NUM_THREADS="64")
    __main__.main()
    assert [each["OMP_NUM_THREADS"] for each in seen] == ["3", "9"] and worker_count(None) == 64
