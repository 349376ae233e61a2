import math

import numpy as np
import pytest
from invented import curved

from tabfrontier.bench.metrics.distance import dcr_scores
from tabfrontier.bench.metrics.hits import TELLING, count_hits
from tabfrontier.bench.metrics.verdict import judge

CLEAN = {
    **{"near_copies": 0, "near_copies_p": 1, "near_copies_detectable": 0.01},
    **{"training_people": 1000, "holdout_people": 1000, "dcr_overfit": 0.98, "dcr_overfit_error": 0.03},
    **{"membership_auc": 0.52, "membership_null": 0.51, "membership_null_high": 0.54},
}


def test_a_small_effect_is_no_leak_however_sure_a_huge_table_makes_it():
    rng = np.random.default_rng(0)
    members, others = rng.normal(0.15, size=200_000), rng.normal(size=200_000)
    assert np.mean(members > np.quantile(others, 0.99)) > 0.014
    huge = {"membership_auc": 0.54, "membership_null": 0.5, "membership_null_high": 0.502}
    huge |= {"dcr_overfit": 0.92, "dcr_overfit_error": 0.002, "near_copies_p": count_hits(members, others, TELLING).p}
    assert judge(*[CLEAN | huge] * 5).outcome == "no-leak-found"


@pytest.mark.parametrize(
    "figures, words",
    [
        ({"near_copies": 0.06, "near_copies_p": 0}, "6.0% of the training people (about 60)"),
        ({"membership_hits": 0.2, "membership_tpr_p": 0}, "picks out 20.0%"),
        ({"membership_auc": 0.7}, "its AUC is 70.0%"),
        ({"dcr_overfit": 0.6}, "DCROverfit is 60.0%"),
        ({"copied_identifiers": 100, "copied_identifiers_p": 0}, "100 real identifiers"),
    ],
)
def test_one_seed_that_clearly_leaks_is_not_averaged_away(figures, words):
    verdict = judge(*[CLEAN] * 9, CLEAN | figures)
    assert verdict.outcome == "leaks" and words in verdict.reasons[0]


def test_signs_in_every_seed_add_up_to_a_leak():
    doubtful = CLEAN | {"near_copies_p": 0.03}
    assert (judge(doubtful).outcome, judge(doubtful).has_signs) == ("inconclusive", True)
    assert judge(*[doubtful] * 3).outcome == "leaks"


def test_a_record_without_near_copies_is_never_called_safe():
    old = CLEAN | dict.fromkeys(["near_copies_p", "near_copies_detectable", "dcr_overfit_error"], math.nan)
    assert (judge(old).outcome, judge(old).has_signs) == ("inconclusive", False)
    assert judge(old | {"membership_auc": 0.9}).outcome == "leaks"


def test_the_error_of_dcr_overfit_is_its_spread_over_random_splits():
    real, made, rng = curved(150, 0), curved(400, 1), np.random.default_rng(0)
    splits = (real.at_most(150, rng) for _ in range(300))
    found = [dcr_scores(rows.take(slice(100)), rows.take(slice(100, None)), made) for rows in splits]
    # The score is capped at 1, so only its lower half shows the spread.
    spread = np.sqrt(2 * np.mean([(1 - each["dcr_overfit"]) ** 2 for each in found]))
    assert 0.9 * spread < found[0]["dcr_overfit_error"] < 2 * spread


def test_the_verdict_reads_dcr_overfit_with_fair_ties_where_a_record_has_it():
    biased = CLEAN | {"dcr_overfit": 0.7}
    assert judge(biased).outcome == judge(biased | {"dcr_overfit_fair_ties": math.nan}).outcome == "leaks"
    assert judge(biased | {"dcr_overfit_fair_ties": 0.97}).outcome == "no-leak-found"
