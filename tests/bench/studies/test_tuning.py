import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from in_process import run_jobs_here
from places import KIT, ROOT

from tabfrontier._console import make_console
from tabfrontier.bench.metrics.selection import BALANCED, Selection
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.plugins.registry import GENERATORS
from tabfrontier.bench.plugins.space import Parameter, with_chosen
from tabfrontier.bench.runs import sampling, tuning
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.records.generators import load_run
from tabfrontier.bench.runs.records.tuning import TUNING, Tuning
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.studies.suite import Suite, load_suite
from tabfrontier.bench.studies.tuning import TuningStudy
from tabfrontier.bench.support.clock import Stopwatch
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.tables.split import split

NORMALS, FUSSY = (f"{KIT / 'tunable.py'}:{name}" for name in ("Normals", "Fussy"))
WINE = "wine-cultivars"


@pytest.fixture
def trained(monkeypatch, tmp_path):
    """Drawing and scoring each take three seconds, so a minute is ten trials."""
    monkeypatch.setattr(Stopwatch, "core_seconds", 3.0)
    return run_jobs_here(monkeypatch, tmp_path / "cache")


def tune(out, minutes=0.3, **changes):
    usual = {"generator": NORMALS, "datasets": [WINE], "minutes": minutes, "sample_rows": 60, "headline_only": True}
    study = TuningStudy(**usual | changes)
    study.run(Runner(Store(out), Executor(jobs=1), make_console(quiet=True)))
    return Tuning.load(out / TUNING).searches


def records(out):
    manifest, found = load_run(out)
    return {(job.generator, job.seed): record for job, record in zip(manifest.jobs, found, strict=True)}


def test_the_default_comes_first_and_the_winner_is_scored_beside_it_with_no_more_training(trained, tmp_path):
    searches = tune(tmp_path, seeds=2)
    assert sorted(trained) == [0, 0, 0, 1, 1, 1]
    for seed, search in enumerate(searches):
        winner, default, tuned = (
            search.trials[search.winner],
            *(records(tmp_path)[name, seed] for name in ("Normals", "Normals-tuned")),
        )
        assert (search.trials[0].chosen, default.configuration["generator"]["options"]["blur"]) == ({}, 1.0)
        assert tuned.configuration["generator"]["options"] == with_chosen({}, winner.chosen)
        assert tuned.checkpoints[0].validation.items() <= winner.checkpoints[0].validation.items()
        assert tuned.checkpoints[0].test["xgboost"] > default.checkpoints[0].test["xgboost"] + 0.2
    profile = GeneratorStudy.load(str(tmp_path / "profiles" / f"{WINE}.toml"))
    assert [job.path for job in profile.plan().jobs()] == [job.record for job in load_run(tmp_path)[0].jobs[:3]]


def test_the_search_seeks_quality_and_a_head_is_tuned_with_its_generator(trained, tmp_path):
    (search,) = tune(tmp_path, 0.3, generator=f"{NORMALS}+head")
    qualities = [trial.checkpoints[0].validation["quality"] for trial in search.trials]
    tuned = records(tmp_path)["Normals-tuned+head", 0]
    assert tuned.checkpoints[0].validation["quality"] == max(qualities) > qualities[0]
    assert tuned.configuration["generator"]["has_head"] and "catboost" not in tuned.checkpoints[0].test
    profile = GeneratorStudy.load(str(tmp_path / "profiles" / f"{WINE}.toml"))
    assert [job.path for job in profile.plan().jobs()] == [job.record for job in load_run(tmp_path)[0].jobs]


def test_a_suite_gives_each_generator_the_same_time_and_a_folder_of_its_own():
    parts = [part for part in load_suite("cpu").parts(None) if part.name == "tuning"]
    assert {(part.study.minutes, len(part.study.datasets)) for part in parts} == {(5, 6)}
    assert len({part.folder for part in parts}) == len(parts) > 1
    assert all(part.study._space() for part in parts)
    with pytest.raises(InputError, match="should be 'options' or 'steps'"):
        Suite.parse({"runs": {}, "tuning": {"generators": {"arf": {"minutes": 9}}}}, "Mine")


def test_test_rows_cannot_change_the_search(trained, tmp_path, monkeypatch):
    whole = load_dataset(WINE)
    table, searches = whole.table, {}
    for part in ("none", "test", "validation"):
        keys = set(getattr(split(table, 0), part, table.take(slice(0))).row_keys())
        changed = np.outer([key in keys for key in table.row_keys()], ~table.categorical)
        dataset = replace(whole, table=table.with_values(np.where(changed, table.values[::-1], table.values)))
        monkeypatch.setattr("tabfrontier.bench.studies.tuning.load_dataset", lambda *_, dataset=dataset: dataset)
        searches[part] = tune(tmp_path / part, 0.2)
    assert searches["none"] == searches["test"] != searches["validation"]
    before, after = (records(tmp_path / part)["Normals-tuned", 0].checkpoints[0] for part in ("none", "test"))
    assert before.test["xgboost"] > after.test["xgboost"]


def test_a_checkpoint_that_leaks_is_neither_chosen_nor_reported(trained, tmp_path):
    (search,) = tune(tmp_path, 0.2, steps=[1, 2], selection={"weight": 1})
    for honest, copying in (trial.checkpoints for trial in search.trials):
        assert (honest.leaks, copying.leaks) == (False, True)
        assert copying.validation["xgboost"] > honest.validation["xgboost"]
    assert [each.step for each in records(tmp_path)["Normals-tuned", 0].checkpoints] == [1]
    (search,) = tune(tmp_path, 0.2, steps=[2])
    assert (search.winner, list(records(tmp_path))) == (None, [("real", 0), ("Normals", 0)])
    assert not list(tmp_path.glob("profiles/*"))


def test_only_the_default_and_trials_that_end_within_the_budget_count(trained, tmp_path):
    for minutes, counted, run in ((0.01, 1, 1), (0.25, 2, 3), (0.3, 3, 3), (0.1, 1, 3)):
        (search,) = tune(tmp_path, minutes)
        assert (len(search.trials), len(trained)) == (counted, run)


def test_an_interrupted_search_resumes_to_the_unbroken_one(trained, tmp_path, monkeypatch):
    def stop_in_the_third(*arguments, train=sampling.train):
        if len(trained) == 2:
            raise KeyboardInterrupt
        return train(*arguments)

    monkeypatch.setattr(sampling, "is_public", lambda _: False)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sampling, "train", stop_in_the_third)
        tune(tmp_path / "broken", 0.4)
    resumed = tune(tmp_path / "broken", 0.4)
    assert len(trained) == 4 + 2
    assert resumed == tune(tmp_path / "unbroken", 0.4)
    assert not (tmp_path / "cache").exists()


def test_failed_trials_are_kept_and_a_small_space_ends_early(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_REPEATS", 6)
    (search,) = tune(tmp_path, 60, generator=FUSSY)
    failures = {trial.chosen.get("blur"): trial.failure for trial in search.trials}
    assert "diverged" in failures[0.5] and "too blurred" in failures[2.0]
    assert (search.trials[search.winner].chosen, len(trained)) == ({"blur": 0.0}, 3)


def test_a_search_with_time_left_tries_every_setting_of_a_small_space(trained, tmp_path):
    (search,) = tune(tmp_path, 60, generator=f"{KIT / 'tunable.py'}:Grid")
    assert search.settings_tried == 1 + 16


def test_a_default_that_failed_is_tried_again(trained, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sampling, "train", lambda *_: 1 / 0)
        (search,) = tune(tmp_path)
    assert (search.winner, len(search.trials)) == (None, 1)
    assert tune(tmp_path, 0.1)[0].winner == 0


def test_an_option_that_is_set_is_not_searched():
    study = TuningStudy(generator=NORMALS, datasets=[WINE], minutes=1, options={"shape": {"widths": [2.0]}})
    assert list(study._space()) == ["blur"]


def test_a_space_may_depend_on_the_options():
    study = TuningStudy(
        generator=NORMALS.replace("Normals", "Bounded"), datasets=[WINE], minutes=1, options={"most": 0.5}
    )
    assert study._space() == {"blur": Parameter(0.01, 0.5)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["copy"], "declares no space"),
        ([FUSSY, "--option", "blur=0"], "no option left"),
        ([NORMALS, "--option", "shape=null"], "cannot hold None"),
        ([NORMALS, "--minutes", "0"], "minutes: Input should be greater than 0"),
        ([NORMALS, "--steps", "many"], "steps.0"),
        ([NORMALS, "--storage", "nonsense"], "storage cannot be opened"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, arguments, message):
    result = cli("tune", "--datasets", WINE, "--minutes", 1, "--out", tmp_path / "out", *arguments)
    assert (result.status, message in result.err, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.parametrize("name", [name for name in GENERATORS.installed() if GENERATORS.find(name).load().space])
def test_every_declared_space_holds_options_that_its_generator_takes(name):
    for option, parameter in GENERATORS.find(name).load().space.items():
        for value in parameter.axis(2):
            chosen = {other: values[0] for other, values in parameter.when.items()} | {option: value}
            assert resolve(name, options := with_chosen({}, chosen)).options.items() >= options.items()


def test_a_log_range_is_spaced_by_ratios():
    assert Parameter(1, 1_000, log=True).axis() == [1, 10, 100, 1_000]
    with pytest.raises(ValueError, match="above 0"):
        Parameter(0.0, 1.0, log=True)


def test_the_command_on_dask_workers_that_have_another_cache(cli, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setenv("TABFRONTIER_CACHE", str(tmp_path / "theirs"))
    with LocalCluster(host="127.0.0.1", n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        os.environ["TABFRONTIER_CACHE"] = str(tmp_path / "ours")
        sizes = ["--minutes", 5, "--trials", 2, "--sample-rows", 60, "--scheduler", cluster.scheduler_address]
        result = cli("tune", NORMALS, "--datasets", WINE, *sizes, "--out", tmp_path / "out")
    assert (result.status, f"{WINE}, seed 0: 2 trials. The best has blur=" in result.out) == (0, True)
    assert list(pd.read_csv(tmp_path / "out" / "leaderboard.csv")["generator"]) == ["Normals-tuned", "Normals"]
    assert (len(list(tmp_path.glob("ours/samples/*"))), (tmp_path / "theirs").exists()) == (2, False)


def test_the_second_format_still_opens():
    stored = Tuning.load(ROOT / "tests" / "stored" / "tuning-2" / TUNING)
    assert (stored.selection, len(stored.searches[0].trials)) == (Selection(), 2)


def test_the_first_format_still_opens():
    stored = Tuning.load(ROOT / "tests" / "stored" / "tuning-1" / TUNING)
    (search,) = stored.searches
    assert stored.selection == BALANCED
    winner = search.trials[search.winner]
    assert (winner.chosen, [each.step for each in winner.checkpoints]) == ({"trees": 38, "rounds": 4}, [5, 20])
