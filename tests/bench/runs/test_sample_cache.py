import importlib
import os
from dataclasses import replace

import numpy as np
import pytest
from in_process import run_jobs_here
from invented import customers, data_folder
from places import KIT, ROOT

import tabfrontier
from tabfrontier._console import make_console
from tabfrontier.bench.metrics import suite
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.runs import code_digest, jobs, sample_cache, sampling
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.plan import Plan
from tabfrontier.bench.runs.records.generators import load_run
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.datasets import BUNDLED, load_dataset, registry
from tabfrontier.bench.tables.public import DIGESTS, is_public

NORMALS = f"{KIT / 'tunable.py'}:Normals"


@pytest.fixture
def trained(monkeypatch, tmp_path):
    return run_jobs_here(monkeypatch, tmp_path / "cache")


@pytest.fixture
def job():
    return Job(load_dataset("wine-cultivars"), resolve(NORMALS), 0, sample_rows=60)


def complete(job, folder):
    (record,) = Runner(Store(folder), Executor(jobs=1), make_console(quiet=True)).complete([job])
    return record


def scores(record):
    timings = {"train_seconds", "sample_seconds", "score_seconds"}
    return record.model_dump(
        mode="json", exclude={"seconds": True, "core_share": True, "checkpoints": {"__all__": timings}}
    )


def cached(tmp_path):
    return [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def key(job):
    return key_of(job.sampling.configuration)


def test_a_record_from_cached_samples_is_the_uncached_one(job, trained, tmp_path):
    first, second = (complete(job, tmp_path / name) for name in "ab")
    assert trained == [0]
    assert scores(first) == scores(second) == scores(job.run())
    (before,), (after,) = first.checkpoints, second.checkpoints
    assert (before.train_seconds, before.sample_seconds) == (after.train_seconds, after.sample_seconds)
    assert after.test["rows_invalid"] == 3


def test_a_head_costs_no_training_and_gives_the_rows_that_synth_would(job, trained, tmp_path):
    specs = [(resolve(f"{NORMALS}+head"), 1), (job.generator, 1)]
    runner = Runner(Store(tmp_path), Executor(jobs=2), make_console(quiet=True))
    _, (headed,), (bare,) = (each.checkpoints for each in Plan("", [job.dataset], specs, 60).run(runner))
    assert trained == [0]
    assert headed.train_seconds > bare.train_seconds
    (direct,) = replace(job, generator=specs[0][0]).run().checkpoints
    assert direct.sample_digest == headed.sample_digest != bare.sample_digest


def test_a_records_time_includes_that_of_its_cached_samples(job, trained, tmp_path):
    sample_cache.keep(key(job), job.sampling.draw()._replace(seconds=1_000.0))
    assert complete(job, tmp_path).seconds > 1_000


def test_a_metric_that_fails_or_is_new_costs_no_training(job, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(suite, "detail_scores", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in complete(job, tmp_path).failure
    monkeypatch.setattr(suite, "detail_scores", lambda *_: {"new": 1.0})
    monkeypatch.setattr(jobs, "PROTOCOL", jobs.PROTOCOL + 1)
    renamed = replace(job.generator, label="other", all_metrics_at=(1,))
    record = complete(replace(job, generator=renamed, all_metrics=True), tmp_path)
    assert (trained, record.checkpoints[0].test["new"]) == ([0], 1.0)


def test_all_that_decides_the_rows_is_in_the_key(job, monkeypatch):
    changes = [
        {"dataset": load_dataset("breast-cancer")},
        {"generator": resolve(NORMALS, {"blur": 0.5})},
        {"generator": resolve(NORMALS, steps=[2])},
        {"generator": resolve(f"{NORMALS}+rules")},
        {"generator": replace(job.generator, revision="2")},
        {"handling": Handling(declared_rules=("ash > 0",))},
        *({"seed": 1}, {"sample_rows": 100}, {"train_rows": 30}),
    ]
    assert len({key(job), *(key(replace(job, **change)) for change in changes)}) == len(changes) + 1
    before, versions = key(job), sampling.package_versions(("lightgbm",))
    for package, matters in {"numpy": True, "lightgbm": True, "catboost": False, "tabfrontier": False}.items():
        monkeypatch.setattr(sampling, "package_versions", lambda _, newer=package: versions | {newer: "99"})
        assert (key(job) != before) == matters


def test_an_edit_to_a_module_or_a_file_that_a_generator_reads_changes_the_key(job, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text((KIT / "tunable.py").read_text() + "\nimport my_model\n")
    (tmp_path / "my_model.py").write_text("def layers():\n    import my_layers\n")
    job = replace(job, generator=resolve(f"{tmp_path}/mine.py:Normals", {"blur": f"{tmp_path}/weights"}))
    monkeypatch.setattr(sampling, "code_digest", code_digest.code_digest.__wrapped__)
    for name, matters in {"my_layers.py": True, "weights": True, "unused.py": False}.items():
        (tmp_path / name).write_text("1")
        importlib.invalidate_caches()
        before = key(job)
        (tmp_path / name).write_text("22")
        assert (key(job) != before) == matters


@pytest.mark.parametrize(
    ("name", "edited", "matters"),
    [
        ("copula", "adapters.generators.smoothing", True),
        ("auto", "adapters.generators.boosted", True),
        ("cart", "bench.tables.codec", True),
        ("cart+rules", "bench.tables.rules", True),
        ("cart", "bench.tables.rules", False),
        ("cart", "adapters.generators.arf", False),
    ],
)
def test_an_edit_to_our_own_code_counts_if_it_makes_the_rows(job, monkeypatch, name, edited, matters):
    def files_of(module, files_of=code_digest._files_of):
        assert files_of(f"tabfrontier.{edited}")
        return files_of(module) * (2 if module == f"tabfrontier.{edited}" else 1)

    before = key(job := replace(job, generator=resolve(name)))
    monkeypatch.setattr(code_digest, "_files_of", files_of)
    monkeypatch.setattr(sampling, "code_digest", code_digest.code_digest.__wrapped__)
    assert (key(job) != before) == matters


def flipped(content):
    return content[: len(content) // 2] + bytes([content[len(content) // 2] ^ 255]) + content[len(content) // 2 + 1 :]


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-40], flipped])
def test_a_damaged_entry_is_drawn_again(job, trained, tmp_path, damage):
    sample_cache.keep(key(job), samples := job.sampling.draw())
    (path,) = cached(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    assert complete(job, tmp_path).failure is None
    assert trained == [0, 0]
    np.testing.assert_array_equal(sample_cache.find(key(job)).checkpoints[0].values, samples.checkpoints[0].values)


def test_a_run_needs_no_cache_that_it_can_write(job, trained, tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    assert complete(job, tmp_path / "out").failure is None


def test_what_was_used_longest_ago_makes_room(job, trained, tmp_path, monkeypatch):
    samples = job.sampling.draw()
    for age, name in enumerate("ab"):
        sample_cache.keep(name, samples)
        os.utime(tmp_path / "cache" / "samples" / f"{name}.npz", (age, age))
    monkeypatch.setattr(sample_cache, "MOST_BYTES", 2.5 * cached(tmp_path)[0].stat().st_size)
    assert sample_cache.find("a")
    sample_cache.keep("c", samples)
    assert sorted(path.stem for path in cached(tmp_path)) == ["a", "c"]


def test_a_users_rows_are_never_cached(trained, tmp_path):
    folder = data_folder(tmp_path / "data", adult=customers(80))
    assert not complete(Job(load_dataset("adult", folder), resolve("copy"), 0, 60), tmp_path / "run").failure
    assert (trained, cached(tmp_path)) == ([0], [])


def test_recorded_real_scores_spare_a_later_job_their_models_and_change_nothing(job, trained, tmp_path, monkeypatch):
    def run(folder, *names):
        jobs._LAST_SCORER.clear()
        plan = Plan("", [job.dataset], [(resolve(name), 1) for name in names], sample_rows=60)
        return plan.run(Runner(Store(tmp_path / folder), Executor(jobs=1), make_console(quiet=True)))[-1]

    alone = complete(job, tmp_path / "alone")
    run("later", "marginals")
    monkeypatch.delattr(suite, "real_skills")
    assert scores(run("later", "marginals", NORMALS)) == scores(alone)


def test_compare_caches_nothing_even_of_a_public_table(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "is_public", lambda _: True)
    assert tabfrontier.compare(customers(60), "left", generators=["copy"], seeds=1, jobs=1).failures.empty
    assert (trained, cached(tmp_path)) == ([0], [])


def test_the_public_tables_are_those_of_the_published_records_and_scikit_learn(job):
    runs = (load_run(ROOT / "results" / name) for name in (".", "adult", "small-tables"))
    jobs = (pair for manifest, records in runs for pair in zip(manifest.jobs, records, strict=True))
    published = {entry.dataset: record.configuration["data"] for entry, record in jobs}
    expected = {name: published.get(name) or published[f"{name}-200"] for name in registry()}
    assert expected | {name: load_dataset(name).digest for name in BUNDLED} == DIGESTS
    assert is_public(load_dataset("wine-cultivars:40"))
    assert not is_public(replace(job.dataset, table=job.dataset.table.take(slice(1, None))))
