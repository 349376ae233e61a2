"""A real Dask scheduler and workers on loopback, and SLURM through a stand-in for sbatch that runs jobs here."""

import os
import re
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import ExitStack

import pandas as pd
import pytest
from places import ROOT
from searching import arguments, real_corpus

from tabfrontier.bench.runs.cluster import QueueSettings, queue_cluster
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.isolation import Limits
from tabfrontier.bench.support.errors import InputError

EXAMPLE = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / "clusters.md").read_text(), re.DOTALL)[1]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start(running, folder, *command):
    """With a working folder and a cache of its own."""
    folder.mkdir()
    environment = os.environ | {"TABFRONTIER_CACHE": str(folder), "TMPDIR": str(folder)}
    process = subprocess.Popen(
        [sys.executable, "-m", "dask", *command, *LOOPBACK],
        cwd=folder,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    )
    running.enter_context(process)
    running.callback(process.kill)
    address = next(
        found[1] for line in process.stderr if (found := re.search(r"(?:Scheduler at|Registered to): +(\S+)", line))
    )
    threading.Thread(target=process.stderr.read, daemon=True).start()
    return process, address


def test_a_grid_that_loses_a_worker_equals_the_local_one(tmp_path, cli):
    real = real_corpus(tmp_path)

    def command(name):
        return [
            *arguments("grid", real, tmp_path / name),
            "--resolution",
            "skew=170",
            "--fresh-tables",
            "10",
            "--tables",
            "20",
        ]

    with ExitStack() as running:
        _, address = start(running, tmp_path / "scheduler", "scheduler", "--port", "0")
        workers = [
            start(running, tmp_path / f"worker{n}", "worker", address, "--nthreads", "1", "--no-nanny")[0]
            for n in range(2)
        ]
        done_by_then = []

        def kill_one():
            while not (done := list((tmp_path / "dask").glob("records/evaluations/*.json"))):
                time.sleep(0.05)
            workers[0].kill()
            done_by_then.append(len(done))

        threading.Thread(target=kill_one, daemon=True).start()
        assert cli(*command("dask"), "--scheduler", address).status == 0
        assert (done_by_then[0] < 4, workers[0].poll(), workers[1].poll()) == (True, -9, None)
    assert cli(*command("local"), "--jobs", 1).status == 0
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / name / "grid.parquet") for name in ("dask", "local")))


def on_loopback(text):
    return f'{text}\n[scheduler_options]\nhost = "127.0.0.1"\n'


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -p compute", "#SBATCH --cpus-per-task=32", "#SBATCH --mem=64G", "#SBATCH -t 04:00:00"]),
        ("pbs", ["#PBS -q compute", "#PBS -l select=1:ncpus=32:mem=64GB", "#PBS -l walltime=04:00:00"]),
    ],
)
def test_the_docs_cluster_file_gives_this_job_script(kind, lines):
    with queue_cluster(QueueSettings(**tomllib.loads(on_loopback(EXAMPLE)) | {"kind": kind})) as cluster:
        script = cluster.job_script()
    assert set(lines) <= set(script.splitlines())
    assert re.search(
        rf"{re.escape(sys.executable)} -m distributed.cli.dask_worker tls://127.0.0.1:\d+ .*--nthreads 32", script
    )


def test_jobs_run_through_sbatch_and_are_cancelled_afterwards(tmp_path, monkeypatch):
    loopback = '["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]'
    (tmp_path / "cluster.toml").write_text(
        on_loopback(f'kind = "slurm"\njobs = 1\ncores = 1\nmemory = "2GiB"\nworker_extra_args = {loopback}')
    )
    executor = Executor(Limits(60), scheduler=str(tmp_path / "cluster.toml"))
    with monkeypatch.context() as bare, pytest.raises(InputError, match="no sbatch here"):
        bare.setenv("PATH", str(tmp_path))
        list(executor.map(abs, [-1]))
    scripts = {
        "sbatch": 'SLURM_JOB_ID=77 setsid bash -c "$(cat "$1")" >/dev/null 2>&1 &\necho "Submitted batch job $!"',
        "scancel": f'kill -- "-$1"; touch {tmp_path}/cancelled',
    }
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert list(executor.map(os.getenv, ["SLURM_JOB_ID"])) == [(0, "77")]
    assert (tmp_path / "cancelled").exists()
