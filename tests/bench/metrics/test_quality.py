import numpy as np
import pytest
from invented import curved, table
from scipy.stats import norm
from xgboost import XGBClassifier, XGBRegressor

from tabfrontier.bench.metrics.detection import detection_auc
from tabfrontier.bench.metrics.learners import LEARNERS
from tabfrontier.bench.metrics.quality import combine
from tabfrontier.bench.metrics.resemblance import shape, trend
from tabfrontier.bench.metrics.support import alpha_precision_beta_recall
from tabfrontier.bench.metrics.utility import Predictor, whole_table_skills


def two_classes(rows, seed):
    rng = np.random.default_rng(seed)
    label = rng.integers(2, size=rows)
    return table(rng.normal(size=rows) + 1.5 * label, label, categorical=[1], target=1)


def line(rows, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return table(x, 1e6 + 1e3 * (2 * x + noise), target=1)


@pytest.mark.parametrize("learner", LEARNERS)
def test_learners_come_near_the_best_possible_score(learner):
    best_auc, best_r2 = norm.cdf(1.5 / np.sqrt(2)), 4 / 5
    # Fully grown trees on one feature act as nearest neighbours do, and fall further short.
    slack = 0.12 if learner == "random_forest" else 0.03
    auc = Predictor(LEARNERS[learner], two_classes(600, 0), 1, 0).score(two_classes(3000, 1))
    r2 = Predictor(LEARNERS[learner], line(600, 0), 1, 0).score(line(3000, 1))
    assert best_auc - slack < auc < best_auc + 0.02
    assert best_r2 - slack < r2 < best_r2 + 0.02


@pytest.mark.parametrize(("classify", "stock"), [(True, XGBClassifier), (False, XGBRegressor)])
def test_our_xgboost_grows_the_trees_of_the_packages_own(classify, stock):
    inputs = np.random.default_rng(0).normal(size=(3000, 4)).round(2)
    target = np.digitize(inputs.sum(axis=1), [-1, 1])
    ours = LEARNERS["xgboost"](classify, len(inputs), 0).fit(inputs, target)
    theirs = stock(**ours.get_params()).fit(inputs, target)
    assert ours.get_booster().get_dump() == theirs.get_booster().get_dump()


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_class_that_the_synthetic_rows_lack_scores_a_half(learner):
    labels = np.repeat([0, 1, 2], 30)
    test = table(labels == 0, labels == 2, labels, categorical=[2])
    lacking = test.take(labels != 1)
    only_one = test.take(labels == 0)
    assert Predictor(LEARNERS[learner], only_one, 2, 0).score(test) == 0.5
    # Each known class is told from the other for sure, and from the unseen one at least by chance.
    assert (0.75 + 0.75 + 0.5) / 3 <= Predictor(LEARNERS[learner], lacking, 2, 0).score(test) <= 2.5 / 3


def test_whole_table_skill_sums_r2_and_rescaled_auc():
    def draw(seed):
        x, noise, target = np.random.default_rng(seed).normal(size=(3, 1000))
        return table(x, -x, x > 0, noise, target, categorical=[2], target=4)

    assert whole_table_skills(draw(0), draw(0), [draw(1)], 0) == pytest.approx([3], abs=0.05)
    assert combine({"whole_table_skill": 1.5}, {"whole_table_skill_real": 2.0})["whole_table"] == 0.75
    assert np.isnan(combine({"whole_table_skill": 0.0}, {"whole_table_skill_real": 0.0})["whole_table"])


def test_detection_reaches_the_known_auc():
    real, same, shifted = np.random.default_rng(0).normal(size=(3, 2000))
    assert detection_auc(table(real), table(same), 0) == pytest.approx(0.5, abs=0.03)
    assert detection_auc(table(real), table(shifted + 1.5), 0) == pytest.approx(norm.cdf(1.5 / 2**0.5), abs=0.02)


def test_shape_and_trend_by_hand():
    real = table([1, 2, 3, 4], [1, 2, 3, 4])
    assert shape(real, table([1, 2, 3, 4], [3, 4, 5, 6])) == 0.75
    assert trend(real, table([1, 2, 3, 4], [4, 3, 2, 1])) == pytest.approx(0)
    assert trend(real, table([1, 2, 3, 4], [2, 2, 2, 2])) == pytest.approx(0.5)


def test_precision_and_recall_of_fresh_copied_and_distant_rows():
    real = curved(1500, 0)
    precision, recall = alpha_precision_beta_recall(real, curved(4000, 1), 0)
    # A fresh row is the nearer neighbour half of the time.
    assert precision > 0.95 and recall == pytest.approx(0.5, abs=0.05)
    assert alpha_precision_beta_recall(real, real, 0) == pytest.approx((1, 1), abs=0.01)
    assert alpha_precision_beta_recall(real, real.with_values(real.values + 50), 0) == pytest.approx((0, 0), abs=0.01)


def test_precision_of_a_narrower_normal():
    real, narrow = np.random.default_rng(0).normal(size=(2, 2500))
    levels = np.linspace(0, 1, 30)
    curve = 2 * norm.cdf(2 * norm.ppf((1 + levels) / 2)) - 1
    expected = 1 - np.abs(curve - levels).sum() / levels.sum()
    assert alpha_precision_beta_recall(table(real), table(narrow / 2), 0)[0] == pytest.approx(expected, abs=0.03)


def test_precision_is_fair_to_a_table_of_few_distinct_rows():
    real, fresh = (table(*np.random.default_rng(seed).random((2, 1000)) < 0.2, categorical=[0, 1]) for seed in (0, 1))
    assert alpha_precision_beta_recall(real, fresh, 0)[0] > 0.9
