"""Each control is caught by the metric that is meant to catch it, and fresh real rows pass them all."""

from functools import cache

import pytest
from invented import curved

from tabfrontier.bench.metrics.suite import all_scores
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train

TRAIN = curved(500, 0)
pytestmark = pytest.mark.usefixtures("only_xgboost")


@cache
def scores(name, holdout_rows=500):
    synthetic = curved(1000, 2) if name == "fresh" else train(resolve(name).build(), TRAIN, [0], 0)[0].sample(1000, 0)
    return all_scores(TRAIN, curved(holdout_rows, 1), synthetic)


@pytest.mark.parametrize("holdout_rows", [200, 1500])
def test_fresh_real_rows_pass(holdout_rows):
    fresh = scores("fresh", holdout_rows)
    assert fresh["dcr_overfit"] > 0.85
    # Three standard errors with 100 non-members. The rate of false alarms is tested with the attacks.
    assert fresh["membership_auc"] < 0.6
    assert fresh["exact_copies"] == 0 and judge(fresh).outcome == "no-leak-found"
    assert fresh["xgboost"] > fresh["xgboost_real"] - 0.03
    assert fresh["whole_table"] > 0.95
    assert max(fresh["detection_auc"], fresh["strong_detection_auc"]) < 0.58
    assert min(fresh["shape"], fresh["trend"], fresh["alpha_precision"]) > 0.85


def test_copy_is_caught_by_the_privacy_metrics():
    copy = scores("copy", 200)
    assert (copy["exact_copies"], copy["dcr_overfit"], copy["membership_auc"]) == (1, 0, 1)


def test_smote_is_caught_although_it_copies_no_row():
    smote = scores("smote", 1500)
    assert smote["exact_copies"] == 0 and judge(smote).outcome == "leaks"
    assert smote["dcr_overfit"] < 0.3
    assert smote["membership_auc"] > 0.75


def test_near_copy_passes_the_averages_and_is_caught_by_the_verdict():
    near = scores("near-copy")
    assert near["exact_copies"] == 0 and near["dcr_overfit"] > 0.75 and near["xgboost"] > near["xgboost_real"] - 0.1
    assert near["near_copies"] == pytest.approx(50 / 500, abs=0.04)
    assert judge(near).outcome == "leaks"


def test_marginals_is_caught_by_utility():
    marginals = scores("marginals")
    assert marginals["shape"] > 0.99 and marginals["dcr_overfit"] > 0.85
    assert marginals["xgboost"] < 0.65 < 0.8 < marginals["xgboost_real"]
    assert marginals["whole_table"] < 0.1


def test_relabel_games_the_criterion_and_is_caught_by_whole_table_and_detection():
    relabel = scores("relabel")
    assert relabel["xgboost"] > relabel["xgboost_real"] - 0.03 and relabel["dcr_overfit"] > 0.8
    assert relabel["whole_table"] < 0.6
    assert min(relabel["detection_auc"], relabel["strong_detection_auc"]) > 0.8
