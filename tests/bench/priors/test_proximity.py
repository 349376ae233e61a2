"""Question 4: its statistics on known answers, published scores, and the live path on a tiny random TabICL."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from invented import curved, table
from places import ROOT
from scipy import stats

from tabfrontier.analyses.stats.correlations import correlate, holm
from tabfrontier.bench.priors import classifiers
from tabfrontier.bench.priors.classifiers import RIVALS
from tabfrontier.bench.priors.embeddings import embed, representations_of
from tabfrontier.bench.priors.performance import ModelJob, standing_of

FACTORS = f"{ROOT / 'examples' / 'factors.py'}:draw"


def test_a_plain_correlation_equals_scipys():
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    found, expected = correlate(x, x + 2 * noise, np.empty((30, 0))), stats.pearsonr(x, x + 2 * noise)
    assert found[:4] == pytest.approx((expected.statistic, *expected.confidence_interval(), expected.pvalue))


def test_a_partial_correlation_equals_the_precision_matrixs_and_removes_a_confounder():
    size, x, y = np.random.default_rng(0).normal(size=(3, 200))
    x, y = x + 2 * size, y + 2 * size
    precision = np.linalg.inv(np.corrcoef([x, y, size]))
    found = correlate(x, y, size[:, None])
    assert found.r == pytest.approx(-precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]))
    assert found.p > 0.05 > correlate(x, y, np.empty((200, 0))).p
    assert np.isnan(correlate(x[:4], y[:4], size[:4, None]).r)
    assert np.isnan(correlate(x, np.ones(200), size[:, None]).r)


def test_the_detectable_correlation_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    r = correlate(*rng.normal(size=(2, 36)), np.empty((36, 0))).detectable
    x, noise = rng.normal(size=(2, 4000, 36))
    assert np.mean(stats.pearsonr(x, r * x + np.sqrt(1 - r**2) * noise, axis=1).pvalue <= 0.05) == pytest.approx(
        0.8, abs=0.03
    )


def test_holms_correction_and_the_three_measures_by_hand():
    assert holm(pd.Series([0.04, np.nan, 0.01, 0.03])).tolist() == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )
    scores = pd.Series({"ours": 0.8, "a": 1.0, "b": 0.8, "c": 0.6})
    assert standing_of(scores, "ours", "roc_auc") == {"rank": 2.5, "mean_relative": 1, "best_relative": 0.8}
    assert standing_of(scores, "c", "log_loss") == {"rank": 1}


@pytest.mark.parametrize("model", RIVALS)
def test_each_rival_learns_even_with_a_class_of_one_row(model, monkeypatch):
    monkeypatch.setattr(classifiers, "TREES", 60)
    x = np.random.default_rng(0).normal(size=160)
    for classes in (x > 0, np.r_[3, np.digitize(x[1:], [-0.5, 0.5])]):
        assert ModelJob("it", table(x, classes, categorical=[1], target=1), model, 0, None).run().auc > 0.8


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    from tabicl._model.tabicl import TabICL

    blocks = dict.fromkeys(
        ("col_num_blocks", "row_num_blocks", "icl_num_blocks", "col_nhead", "row_nhead", "icl_nhead"), 1
    )
    config = blocks | {"embed_dim": 8, "col_num_inds": 4, "zero_init": False}
    torch.manual_seed(0)
    torch.save(
        {"config": config, "state_dict": TabICL(**config).state_dict()},
        path := tmp_path_factory.mktemp("w") / "tiny.ckpt",
    )
    return str(path)


def test_embeddings_have_the_models_widths_and_depend_on_the_table(weights):
    one, same, other = (representations_of(embed((curved(60, seed), weights))) for seed in (0, 0, 1))
    assert [each.shape for each in one.values()] == [(1, 8), (1, 32), (1, 40)]
    assert all(np.array_equal(one[name], same[name]) and not np.allclose(one[name], other[name]) for name in one)


@pytest.fixture
def corpus(tmp_path):
    """Table n is ever more skewed, and so ever further from the prior at skew=0.05."""
    (folder := tmp_path / "tables").mkdir()
    for number in range(12):
        rng = np.random.default_rng(number)
        frame = pd.DataFrame(np.exp(number / 8 * rng.normal(size=(300, 5))) + 0.01 * rng.normal(size=(300, 5)))
        frame.add_prefix("c").assign(y=np.where(frame[0].rank() > 150, "a", "b")).to_csv(
            folder / f"t{number}.csv", index=False
        )
    return folder


def proximity(cli, corpus, out, *arguments):
    return cli(
        "prior",
        "proximity",
        corpus,
        "--out",
        out,
        "--prior",
        FACTORS,
        "--option",
        "skew=0.05",
        "--draws",
        20,
        "--jobs",
        1,
        *arguments,
    )


def test_published_scores_show_a_planted_effect_and_embeddings_say_not_run(tmp_path, cli, corpus):
    rows = [
        (f"Set {n}", model, "ROC_AUC", value)
        for n in range(14)
        for model, value in (("TabICL", 0.9 - n / 50), ("A", 0.8), ("B", 0.7))
    ]
    scores = pd.DataFrame(rows, columns=["Dataset", "Model", "Metric", "Value"]).drop(index=4)
    scores.to_csv(tmp_path / "scores.csv", index=False, sep=";", decimal=",")
    matches = pd.DataFrame({"dataset": [f"Set {n}" for n in range(13)], "table": [f"t{min(n, 11)}" for n in range(13)]})
    matches.to_csv(tmp_path / "matches.csv", index=False)
    given = ["--scores", tmp_path / "scores.csv", "--matches", tmp_path / "matches.csv"]
    result = proximity(cli, corpus, tmp_path / "out", *given)
    assert (result.status, "11 tables (3 left out)" in result.out, "--weights" in result.out) == (0, True, True)
    tests = (
        pd.read_csv(tmp_path / "out" / "proximity.csv")
        .query("covariates == 'none'")
        .set_index(["representation", "measure"])
    )
    assert tests.at[("full", "best_relative"), "r"] < -0.9 < 0.8 < tests.at[("columns", "rank"), "r"]
    assert tests.at[("full", "best_relative"), "p_holm"] < 0.05
    assert (tests["status"] == "not run").sum() == 9
    assert "no model 'C'" in proximity(cli, corpus, tmp_path / "out", *given, "--rivals", "A,C").err


def test_the_live_path_runs_models_as_resumable_jobs_and_fills_all_six_representations(tmp_path, cli, corpus, weights):
    (corpus / "no-target.csv").write_text("a,b\n" + "".join(f"{row},{row}.5\n" for row in range(30)))
    arguments = ["--weights", weights, "--rivals", "logistic", "--seeds", 1]
    result = proximity(cli, corpus, tmp_path / "out", *arguments)
    assert (result.status, "24 jobs: 0 already" in result.err) == (0, True), result.err
    (record,) = (json.loads(path.read_text()) for path in (tmp_path / "out" / "records" / "proximity").iterdir())
    assert (len(record["representations"]), list(record["left_out"])) == (6, ["no-target"])
    assert all(len(each["distances"]) == 6 for each in record["tables"])
    assert np.mean([each["performance"]["rank"] for each in record["tables"]]) > 1.8
    assert "24 jobs: 24 already" in proximity(cli, corpus, tmp_path / "out", *arguments).err


def test_weights_that_cannot_be_had_are_reported_before_any_work(tmp_path, cli, corpus, monkeypatch):
    def refuse(repository, name):
        raise OSError(f"403 for {repository}/{name}")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    result = proximity(cli, corpus, tmp_path / "out")
    assert (result.status, "jingang/TabICL/tabicl-classifier-v1-20250208" in result.err) == (2, True)
    assert not (tmp_path / "out").exists()
