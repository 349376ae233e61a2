"""prior train, the search for useful options, and the proximity study of the predictor, all far too small to learn."""

import json
import shutil

import numpy as np
import optuna
import pandas as pd
import pytest
from in_process import run_jobs_here
from searching import PRIOR, real_corpus

from tabfrontier.analyses.render import files, teaching_report
from tabfrontier.analyses.stats.correlations import correlations
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.embeddings import PREDICTOR_EMBEDDINGS
from tabfrontier.bench.priors.proximity import BenchmarkSettings, measure_proximity
from tabfrontier.bench.priors.search import teaching as searching
from tabfrontier.bench.priors.teaching import baselines, closeness, presets
from tabfrontier.bench.runs.records.searches import Evaluation
from tabfrontier.bench.runs.records.teaching import SEARCH, CurvePoint, SearchRecord, TeachingManifest, Trial
from tabfrontier.bench.studies.teaching_search import finalists
from tabfrontier.cli.options import Running

TINY = presets.Preset(tables=10, steps=16, batch=1, layers=2, width=12, heads=1, hidden=12, rate=1e-2)


@pytest.fixture(autouse=True)
def _small(monkeypatch, tmp_path):
    run_jobs_here(monkeypatch, tmp_path / "cache")
    monkeypatch.setitem(presets.PRESETS, "small", TINY)
    monkeypatch.setattr(baselines, "TREES", 2)
    monkeypatch.setattr(closeness, "RESAMPLES", 2)
    monkeypatch.setattr(files, "as_svg", lambda *_: "<svg/>")
    monkeypatch.setattr(files, "as_pdf", lambda _: b"")


def corpus(folder, count, seed=0, rows=170):
    folder.mkdir()
    for number in range(count):
        values = np.random.default_rng([seed, number]).normal(size=(rows, 3)).cumsum(axis=1)
        pd.DataFrame(values).add_prefix("x").to_parquet(folder / f"{seed}-{number}.parquet")
    return folder


def test_a_corpus_is_scored_beside_a_prior_without_the_exams_own_tables_and_resumes(tmp_path, cli, monkeypatch):
    exam, lessons, out = corpus(tmp_path / "exam", 2), corpus(tmp_path / "lessons", 3, 1), tmp_path / "out"
    shutil.copy(exam / "0-0.parquet", lessons / "renamed.parquet")
    command = ["prior", "train", lessons, "linear", "--exam", exam, "--seeds", 2, "--out", out]
    first = cli(*command, "--json")
    assert "3 tables to learn from, and 1 skipped" in first.err
    found = json.loads(first.out)
    assert [[point["step"] for point in curve] for curve in found["curves"]] == [[2, 4, 8, 16]] * 2
    assert found["auc"] == pytest.approx(np.mean([curve[-1]["auc"] for curve in found["curves"]]), abs=1e-4)
    line = found["against"]["a linear model"]
    assert line["r2"] > 0.4
    assert line["auc_lead"]["value"] == pytest.approx(found["auc"] - line["auc"])
    monkeypatch.setattr(teaching_report, "render", lambda *_: None)
    again = cli(*command)
    assert "0 to run" in again.err
    assert "linear (control)" in again.out
    assert f"has an AUC of {found['auc']:.1%}" in (out / "teaching.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train nothing", 2, "neither a corpus that exists nor a prior"),
        ("train causal --preset huge", 2, "choose from small, medium, gpu"),
        ("train causal --steps 0", 2, "steps"),
        ("train causal --option size=1", 2, "cannot be set up"),
        ("train exam --option size=1", 2, "is no prior"),
        ("train exam --exam exam", 2, "must not be among those"),
        ("train causal --exam short", 2, "It needs 160 rows"),
        ("train flat.py:draw --exam exam --seeds 1", 1, "nothing to predict"),
        ("search --objective both", 2, "need --real"),
        ("search --objective teaching --method grid", 2, "uses --method tpe"),
        ("search --objective teaching --prior causal --confirm exam", 2, "declares no space"),
        ("search --objective teaching --exam exam --confirm exam", 2, "kept for confirmation"),
    ],
)
def test_a_mistake_is_named(tmp_path, cli, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    corpus(tmp_path / "exam", 2), corpus(tmp_path / "short", 2, rows=100)
    flat = "def draw(rows, columns, rng):\n    return TrainingData(rng.random((rows, 2)) * 0, (0, 0))"
    (tmp_path / "flat.py").write_text(f"from tabfrontier import TrainingData\n{flat}")
    result = cli("prior", *arguments.split(), "--out", "out")
    assert (result.status, message in result.err) == (status, True), result.err


def trial(number, score, auc=None, is_pruned=False):
    closeness = auc and Evaluation(auc=auc, real_covered=0, prior_covered=0, seconds=0)
    curve = [CurvePoint(step=4, loss=0, auc=score)]
    return Trial(number=number, options={}, curve=curve, closeness=closeness, is_pruned=is_pruned)


def test_a_trial_below_the_median_is_pruned_unless_it_looks_most_real():
    earlier = [trial(number, score, 0.8) for number, score in enumerate([0.5, 0.6, 0.7, 0.8])]
    assert searching.should_prune(trial(4, 0.64, 0.9), earlier) is True
    assert searching.should_prune(trial(4, 0.66, 0.9), earlier) is False
    assert not searching.should_prune(trial(4, 0.64, 0.7), earlier)
    assert not searching.should_prune(trial(4, 0.1), earlier[:3])


def test_the_finalists_are_the_best_or_the_two_ends_of_the_trade_off():
    scores = [(0.7, 0.9), (0.8, 0.95), (0.6, 0.6), (0.9, 0.5, True)]
    assert [each.number for each in finalists([trial(n, *each) for n, each in enumerate(scores)])] == [1, 2]
    assert [each.number for each in finalists([trial(n, each[0]) for n, each in enumerate(scores[:3])])] == [1, 0]


@pytest.mark.parametrize("objective", ["teaching", "both"])
def test_a_search_prunes_confirms_on_other_tables_and_can_be_extended(tmp_path, cli, monkeypatch, objective):
    monkeypatch.setattr(searching, "should_prune", lambda trial, earlier: len(earlier) == 2)
    if objective == "teaching":  # The other draws every exhibit.
        monkeypatch.setattr(teaching_report, "render", lambda *_: None)
    exams = ["--exam", corpus(tmp_path / "seen", 2), "--confirm", corpus(tmp_path / "unseen", 2, 1), "--seeds", 1]
    real = ["--real", real_corpus(tmp_path), "--tables", 10] * (objective == "both")
    command = ["prior", "search", "--prior", PRIOR, "--objective", objective, *exams, *real, "--at-once", 2]
    for trials in (3,) if real else (2, 3):
        result = cli(*command, "--trials", trials, "--out", out := tmp_path / "out")
    assert "On other tables and with other seeds" in result.out
    search, manifest = SearchRecord.load(out / SEARCH), TeachingManifest.load(out / "teaching.json")
    assert [[point.step for point in each.curve] for each in search.trials] == [[4, 8, 16], [4, 8, 16], [4]]
    assert (search.exam, manifest.exam) == ("seen", "unseen")
    assert set(manifest.sources) >= {"the default", "trial 1", "trial 2"}
    stored = optuna.load_study(study_name=None, storage=f"sqlite:///{out / 'studies.db'}")
    assert [each.state.name for each in stored.trials] == ["COMPLETE", "COMPLETE", "PRUNED"]
    first = search.trials[0]
    assert stored.trials[0].values == ([first.score, first.closeness.auc] if real else [first.score])


def test_the_predictors_embedding_puts_tables_unlike_its_priors_furthest_away(tmp_path):
    tables = corpus(tmp_path / "tables", 5)
    pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (170, 3))).add_prefix("x").to_csv(
        tables / "words.csv", index=False
    )
    settings = BenchmarkSettings(tables=[str(tables)], subject="predictor", seeds=1, preset=TINY)
    record = measure_proximity("mine", settings, resolve_prior("linear"), 10, 0, Running().runner(tmp_path / "out"))
    assert "not TabICL" in record.standing
    assert max(record.tables, key=lambda table: table.distances["predictor cells"]).name == "words"
    tests = correlations(record).query("covariates == 'none' and status == 'ok'")
    assert set(tests["representation"]) >= set(PREDICTOR_EMBEDDINGS)
