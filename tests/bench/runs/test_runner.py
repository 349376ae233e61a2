import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import psutil
import pytest
from invented import customers, data_folder
from places import KIT

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.split import split

FAULTY = KIT / "faulty_generators.py"


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "profile.toml").write_text('datasets = ["a"]\nseeds = 1\nsample_rows = 60\n[generators]\ncopula = {}\n')
    folder = data_folder(tmp_path / "data", a=customers(60))
    return ["run", "--profile", str(tmp_path / "profile.toml"), "--data-dir", str(folder)]


def numbers(folder):
    scores = pd.read_csv(folder / "scores.csv")
    return scores.drop(columns=scores.filter(like="seconds").columns)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_after_kill_9_a_rerun_keeps_finished_jobs_and_gives_the_same_numbers(tmp_path, arguments, cli):
    arguments += ["--generators", f"{FAULTY}:Waits", "--seeds", "2", "--jobs", "1", "--out"]
    gate, out = tmp_path / "gate", tmp_path / "out"
    with subprocess.Popen(
        [sys.executable, "-m", "tabfrontier", *arguments, out], env=os.environ | {"GATE": gate}
    ) as run:
        wait_for(lambda: gate.exists() and gate.read_text() and len(list(out.glob("records/a/*.json"))) == 3)
        worker = psutil.Process(int(gate.read_text()))
        run.kill()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 10)
    kept = {path: path.read_bytes() for path in out.glob("records/a/*.json")}

    assert cli(*arguments, out, "--dry-run").out.endswith("4 jobs: 3 done, 1 to run.\n")
    assert "3 already recorded, 1 to run" in cli(*arguments, out).err
    assert {path: path.read_bytes() for path in kept} == kept
    assert cli(*arguments, tmp_path / "unbroken").status == 0
    pd.testing.assert_frame_equal(numbers(out), numbers(tmp_path / "unbroken"))


@pytest.mark.new_workers
def test_failures_become_records_and_the_rest_goes_on(tmp_path, arguments, cli):
    faults = {
        "Raises": "ValueError: no convergence",
        "Crashes": "The process crashed: Segmentation fault.",
        "EatsMemory": "Ran out of memory: over the limit of 1.0 GiB.",
        "ReturnsGaps": "GeneratorError: sample returned values that are NaN or infinite.",
    }
    generators = ",".join([*(f"{FAULTY}:{name}" for name in faults), "copula"])
    result = cli(*arguments, "--generators", generators, "--memory-gib", 1, "--out", tmp_path / "out")
    assert result.status == 1
    assert "4 of 6 jobs failed" in result.err
    for name, reason in faults.items():
        (path,) = (tmp_path / "out").glob(f"records/a/*{name}*.json")
        assert json.loads(path.read_text())["failure"] == reason
        assert reason in (tmp_path / "out" / "report.html").read_text()
    assert list(numbers(tmp_path / "out")["generator"]) == ["copula"]


@pytest.mark.new_workers
def test_a_hang_becomes_a_record(tmp_path, arguments, cli):
    result = cli(*arguments, "--generators", f"{FAULTY}:Hangs", "--timeout", 1, "--out", tmp_path / "out")
    (path,) = (tmp_path / "out").glob("records/a/*Hangs*.json")
    assert (result.status, json.loads(path.read_text())["failure"]) == (1, "Timed out after 1 seconds.")


def test_a_dry_run_writes_nothing(tmp_path, arguments, cli):
    result = cli(*arguments, "--generators", "cart", "--seeds", 3, "--out", tmp_path / "out", "--dry-run")
    assert "a\tcart\tseed 2\t3,5,10,20,40,80\tto run" in result.out
    assert not (tmp_path / "out").exists()


def test_dask_workers_need_no_shared_files(tmp_path, arguments, cli, monkeypatch):
    from distributed import LocalCluster

    plugin = tmp_path / "plugin.py"
    plugin.write_text(FAULTY.read_text())
    arguments += ["--generators", f"{plugin}:Waits,{plugin}:Raises", "--out"]
    assert cli(*arguments, tmp_path / "local").status == 1

    def vanish(runner, jobs, complete=Runner.complete):
        plugin.unlink()
        (tmp_path / "data" / "a.csv").unlink()
        return complete(runner, jobs)

    monkeypatch.setattr(Runner, "complete", vanish)
    with LocalCluster(host="127.0.0.1", n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        result = cli(*arguments, tmp_path / "dask", "--scheduler", cluster.scheduler_address)
    assert result.status == 1
    assert "1 of 3 jobs failed" in result.err
    pd.testing.assert_frame_equal(numbers(tmp_path / "dask"), numbers(tmp_path / "local"))


def dataset(frame):
    return Dataset("a", load(frame, "left").table)


def test_every_part_of_the_configuration_is_in_the_key():
    job = Job(dataset(customers()), resolve("smote"), 0)
    changes = [
        {"dataset": dataset(customers().replace({"age": {30: 31}}))},
        {"generator": resolve("smote", {"neighbours": 3})},
        {"generator": resolve("smote", steps=[1])},
        {"generator": replace(job.generator, revision="2")},
        {"generator": replace(job.generator, all_metrics_at=(0,))},
        *({"seed": 1}, {"sample_rows": 100}, {"train_rows": 30}, {"all_metrics": True}),
    ]
    assert len({job.path, *(replace(job, **change).path for change in changes)}) == len(changes) + 1
    assert replace(job, generator=resolve("smote", {"neighbours": 5}, label="renamed")).path == job.path


def test_test_rows_change_neither_the_samples_nor_the_validation_scores(monkeypatch):
    job = Job(dataset(customers(80)), resolve("cart", steps=[3, 20]), 0, sample_rows=80)
    honest, rows = job.run(), split(job.dataset.table, 0)
    swapped = rows._replace(test=rows.train.take(slice(20)))
    for module in ("jobs", "sampling"):
        monkeypatch.setattr(f"tabfrontier.bench.runs.{module}.split", lambda *_: swapped)
    monkeypatch.setattr("tabfrontier.bench.runs.jobs._LAST_SCORER", {})
    for before, after in zip(honest.checkpoints, job.run().checkpoints, strict=True):
        assert (before.sample_digest, before.validation) == (after.sample_digest, after.validation)
        assert before.test != after.test
    assert {"python", "numpy", "tabfrontier"} <= set(honest.versions)


@pytest.mark.parametrize(
    ("text", "message"),
    [("datasets = [", "not valid TOML"), ('datasets = ["a"]\nseed = 3\n[generators]', "seed: Extra inputs")],
)
def test_profiles_are_validated(tmp_path, cli, text, message):
    (tmp_path / "bad.toml").write_text(text)
    result = cli("run", "--profile", tmp_path / "bad.toml", "--out", tmp_path / "out")
    assert result.status == 2
    assert message in result.err
