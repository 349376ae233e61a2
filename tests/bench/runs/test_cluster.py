"""A real Dask scheduler and workers on loopback, and SLURM through a stand-in for sbatch that runs jobs here."""

import os
import re
import subprocess
import sys
import threading
import time
import tomllib
from concurrent.futures import Future
from contextlib import ExitStack

import pandas as pd
import pytest
from places import ROOT
from searching import arguments, real_corpus

from tabfrontier.bench.runs.cluster import QueueSettings, queue_cluster
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.errors import InputError

EXAMPLE = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / "running.md").read_text(), re.DOTALL)[1]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start(running, folder, *command):
    """With a working folder and a cache of its own."""
    folder.mkdir()
    environment = os.environ | {"TABFRONTIER_CACHE": str(folder), "TMPDIR": str(folder), "CUDA_VISIBLE_DEVICES": "3,5"}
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


def test_workers_take_a_gpu_each_and_a_grid_that_loses_one_equals_the_local_grid(tmp_path, cli):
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
        gpus = Executor(60, scheduler=address).map(os.getenv, ["CUDA_VISIBLE_DEVICES"] * 2)
        assert sorted(gpu for _, gpu in gpus) == ["3", "5"]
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
    with queue_cluster(QueueSettings(**tomllib.loads(on_loopback(EXAMPLE)) | {"kind": kind}), Future()) as cluster:
        script = cluster.job_script()
    assert set(lines) <= set(script.splitlines())
    assert re.search(
        rf"{re.escape(sys.executable)} -m distributed.cli.dask_worker tls://127.0.0.1:\d+ .*--nthreads 32", script
    )


def slurm(folder):
    loopback = '["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]'
    (folder / "cluster.toml").write_text(
        on_loopback(f'kind = "slurm"\njobs = 1\ncores = 1\nmemory = "2GiB"\nworker_extra_args = {loopback}')
    )
    return folder / "cluster.toml"


def test_jobs_run_through_sbatch_and_are_cancelled_afterwards(tmp_path, monkeypatch, program):
    executor = Executor(60, scheduler=str(slurm(tmp_path)))
    with monkeypatch.context() as bare, pytest.raises(InputError, match="no sbatch here"):
        bare.setenv("PATH", str(tmp_path))
        list(executor.map(abs, [-1]))
    program("sbatch", 'SLURM_JOB_ID=77 setsid bash -c "$(cat "$1")" >/dev/null 2>&1 &\necho "Submitted batch job $!"')
    program("scancel", f'kill -- "-$1"; touch {tmp_path}/cancelled')
    assert list(executor.map(os.getenv, ["SLURM_JOB_ID"])) == [(0, "77")]
    assert (tmp_path / "cancelled").exists()


def test_a_refusal_by_sbatch_stops_the_run_with_its_words(tmp_path, cli, program):
    program("sbatch", 'echo "sbatch: error: invalid partition specified: compute" >&2; exit 1')
    result = cli("prior", "sample", "causal", "--out", tmp_path / "drawn.zip", "--scheduler", slurm(tmp_path))
    assert result.status == 2
    assert result.err == "Error: sbatch refused the job: sbatch: error: invalid partition specified: compute\n"
