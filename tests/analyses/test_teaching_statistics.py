from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabfrontier.analyses.stats.teaching import difference, paired, rank_correlation
from tabfrontier.analyses.studies.priors.teaching_closeness import verdict


def test_with_one_seed_the_interval_is_scipys_paired_one():
    a, b = np.random.default_rng(0).normal(size=(2, 1, 20))
    assert paired(a, b)[1:] == pytest.approx(tuple(stats.ttest_rel(a[0], b[0]).confidence_interval()))


def test_equal_priors_are_seldom_told_apart_though_their_seeds_differ():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(300):
        scores = rng.normal(size=40) + 0.1 * rng.normal(size=(3, 1, 40)) + 0.1 * rng.normal(size=(3, 3, 1))
        a, b, _ = sources = [
            SimpleNamespace(role="prior", records=[1, 2, 3], scores={"auc": each}.get) for each in scores
        ]
        both = difference(SimpleNamespace(sources=dict(enumerate(sources))), a, b, "auc"), paired(*scores[:2])
        alarms.append([each.low > 0 or each.high < 0 for each in both])
    with_seeds, without = np.mean(alarms, axis=0)
    assert 0.02 < with_seeds < 0.08 < 0.4 < without


def test_a_rank_correlations_interval_covers_the_truth():
    draws = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (200, 12))
    found, truth = [rank_correlation(*each.T) for each in draws], 6 / np.pi * np.arcsin(0.3)
    assert 0.92 < np.mean([each.low < truth < each.high for each in found]) < 0.99
    assert rank_correlation(np.arange(4), np.arange(4)) is None
    assert rank_correlation(np.arange(6), np.arange(6)).low < 0.8


@pytest.mark.parametrize(
    ("auc", "r2", "expected"), [(-1, -1, "closer sources teach more"), (1, 1, "closer sources teach less")]
)
def test_a_low_auc_against_real_tables_is_read_as_close_if_both_measures_agree(auc, r2, expected):
    told_apart = np.linspace(0.5, 1, 8)
    frame = pd.DataFrame({"role": "prior", "full": told_apart, "auc": auc * told_apart, "r2": r2 * told_apart})
    assert verdict(frame, "full") == expected
    assert "inconclusive" in verdict(frame.assign(r2=-frame["r2"]), "full")


def test_many_settings_of_one_prior_do_not_make_a_verdict():
    told_apart = np.linspace(0.5, 1, 30)
    taught = np.r_[[0.8, 0.82, 0.79, 0.81, 0.83, 0.78], 1 - told_apart[6:]]
    frame = pd.DataFrame({"role": "prior", "full": told_apart, "auc": taught, "r2": taught})
    assert verdict(frame, "full") == "closer sources teach more"
    assert "inconclusive" in verdict(frame.assign(role=["prior"] * 6 + ["setting"] * 24), "full")
