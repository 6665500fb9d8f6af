"""Executors, and the manual's SLURM job. `test_campaign` tries a cluster that loses workers."""

import os
import re
import subprocess
import sys
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path

import pytest

from phasediag.runtime.cluster import Workforce


class Pure(Executor):
    """Like Dask's by default, it answers a call that it has seen with the same future."""

    def __init__(self):
        self.futures = {}

    def submit(self, function, /, *args):
        if (function, args) not in self.futures:
            future = self.futures[function, args] = Future()
            try:
                future.set_result(function(*args))
            except OSError as error:
                future.set_exception(error)
        return self.futures[function, args]


def read(path, _):
    return path.read_text()


def test_a_task_is_done_anew_once_its_worker_is_mended(tmp_path):
    executor, tasks = Pure(), [("key", partial(read, tmp_path / "needed"))]
    with pytest.raises(FileNotFoundError), Workforce(executor, None) as workforce:
        list(workforce.finish(tasks))
    (tmp_path / "needed").write_text("mended")
    with Workforce(executor, None) as workforce:
        assert list(workforce.finish(tasks)) == [("key", "mended")]


@pytest.mark.skipif(sys.platform != "linux", reason="SLURM runs on Linux")
@pytest.mark.parametrize(
    ("srun", "command", "status"),
    [("exit 1", "exec sleep 30", -15), ("exit 0", "exec sleep 30", -15), ("sleep 30", "exit 3", 3)],
)
def test_the_slurm_job_ends_with_its_workers_or_with_its_command(tmp_path, srun, command, status):
    manual = (Path(__file__).parents[2] / "docs/guides/clusters.md").read_text("utf-8")
    [job] = re.findall(r"(?s)#!/bin/bash\n#SBATCH.*?(?=```)", manual)
    programs = {
        "dask": "echo {} > scheduler-7.json; sleep 30",
        "python": "echo address",
        "srun": srun,
        "phasediag": command,
    }
    for name, text in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    process = subprocess.Popen(
        ["bash", "-c", job.replace("sleep 1;", "sleep 0.02;")],
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7"},
        start_new_session=True,
    )
    try:
        assert process.wait(timeout=20) == status
    finally:
        os.killpg(process.pid, 9)  # As SLURM ends what a job leaves behind.
        process.wait()
