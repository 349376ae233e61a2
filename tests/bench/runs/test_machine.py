import os
import subprocess
from functools import partial

import psutil
import pytest

from tabfrontier.bench.runs import machine
from tabfrontier.bench.runs.executors import Executor

MIB = 2**20
pytestmark = pytest.mark.new_workers


@pytest.fixture
def limits(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)

    def lay_out(files, slurm):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
            monkeypatch.setenv(f"SLURM_{name}", str(slurm.get(name, 0)))

    return lay_out


@pytest.mark.parametrize(
    ("files", "slurm", "expected"),
    [
        ({}, {}, psutil.virtual_memory().total),
        ({"own": "0::/", "memory.max": "max"}, {}, psutil.virtual_memory().total),
        ({"own": "0::/", "memory.max": 300 * MIB}, {"MEM_PER_NODE": 400}, 300 * MIB),
        ({"own": "0::/job/step", "job/step/memory.max": "max", "job/memory.max": 200 * MIB}, {}, 200 * MIB),
        ({"own": "3:cpu:/x\n4:memory:/docker/x", "memory/memory.limit_in_bytes": 100 * MIB}, {}, 100 * MIB),
        ({}, {"MEM_PER_NODE": 400}, 400 * MIB),
        ({}, {"MEM_PER_CPU": 50, "CPUS_ON_NODE": 3}, 150 * MIB),
    ],
)
def test_memory_is_the_least_of_the_machine_the_cgroups_and_slurm(limits, files, slurm, expected):
    limits(files, slurm)
    assert machine.memory_bytes() == expected


def test_a_jobs_default_limit_is_a_share_of_the_allocation(limits):
    limits({}, {"MEM_PER_NODE": 128})
    hoard = "(b'x' * 2**27, __import__('time').sleep(20))"
    ((_, outcome),) = Executor(jobs=1).map(eval, [hoard])
    assert outcome.reason == "Ran out of memory: over the limit of 0.1 GiB."


@pytest.mark.parametrize(
    ("visible", "expected"), [("2,7", ["2", "2", "7", "7"]), ("", [""] * 4), (None, ["GPU-a"] * 2 + ["GPU-b"] * 2)]
)
def test_workers_are_spread_over_the_visible_gpus(visible, expected, monkeypatch, program, tmp_path):
    program("nvidia-smi", "echo GPU-a; echo GPU-b")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    # Each waits for the others, so that all four are busy at once.
    wait = f'touch {tmp_path}/$$.up; until [ "$(ls {tmp_path}/*.up | wc -l)" = 4 ]; do sleep 0.05; done'
    shell = partial(subprocess.check_output, shell=True, text=True)
    seen = Executor(60, jobs=4).map(shell, [f'{wait}; printf %s "$CUDA_VISIBLE_DEVICES"'] * 4)
    assert sorted(gpu for _, gpu in seen) == expected
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == visible
