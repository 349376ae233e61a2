"""What can be inferred from synthetic rows: a regression's coefficients, and one person's secret."""

from dataclasses import replace

import numpy as np
import pytest
from invented import curved, table
from scipy.stats import linregress

from tabfrontier.bench.metrics.attributes import attribute_risk
from tabfrontier.bench.metrics.detection import strong_detection_auc
from tabfrontier.bench.metrics.membership import membership
from tabfrontier.bench.metrics.regression import Fit, coefficient_overlap, fit, interval_overlap


def test_least_squares_agrees_with_scipy():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    ours, theirs = fit(np.column_stack([np.ones(500), x]), x + noise, False), linregress(x, x + noise)
    assert [ours.coefficients[1], ours.errors[1]] == pytest.approx([theirs.slope, theirs.stderr], rel=1e-3)


def test_logistic_regression_gives_the_log_odds_ratio_and_woolfs_error():
    x, y = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [300, 100, 150, 250], axis=0).T
    found = fit(np.column_stack([np.ones(800), x]), y, True)
    expected = [np.log(300 * 250 / (100 * 150)), np.sqrt(1 / 300 + 1 / 100 + 1 / 150 + 1 / 250)]
    assert [found.coefficients[1], found.errors[1]] == pytest.approx(expected, rel=1e-3)


def test_repeating_a_persons_row_does_not_narrow_the_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    design, person = np.column_stack([np.ones(500), x]), np.repeat(np.arange(500), 9)
    repeated = fit(design[person], (x + noise)[person], False, person)
    assert repeated.errors == pytest.approx(fit(design, x + noise, False).errors, rel=0.1)


def test_intervals_overlap_by_their_common_length():
    overlap = interval_overlap(Fit(np.zeros(3), np.ones(3)), np.array([0, 1.96, 9]))
    assert list(overlap) == pytest.approx([1, 0.5, 0])


@pytest.mark.parametrize("target", [0, 6])
def test_a_copy_agrees_and_a_shuffled_target_does_not(target):
    train = replace(curved(2000, 0), target=target)
    values = train.values.copy()
    values[:, target] = np.random.default_rng(0).permutation(values[:, target])
    assert coefficient_overlap(train, train, 0) == pytest.approx(1, abs=1e-4)
    assert coefficient_overlap(train, train.with_values(values), 0) < coefficient_overlap(train, curved(2000, 1), 0)


def test_a_separated_class_and_a_lost_label_give_a_finite_overlap():
    x = np.linspace(-1, 1, 200)
    train = table(x, np.arange(200) % 3, x > 0, categorical=(1, 2), target=2)
    assert 0 <= coefficient_overlap(train, train.take(train.values[:, 1] > 0), 0) <= 1


@pytest.mark.parametrize("copied", [0, 0.3, 1])
def test_attribute_risk_is_about_the_share_of_people_who_were_copied(copied):
    train = curved(1000, 0)
    made = train.take(slice(round(1000 * copied))).stack(curved(round(1000 * (1 - copied)), 2))
    risk = attribute_risk(train, curved(1000, 1), made, 0)
    assert risk["attribute_risk"] == pytest.approx(copied, abs=0.05)
    assert risk["attribute_risk_low"] <= risk["attribute_risk"] <= risk["attribute_risk_high"]


def repeated(people, seed):
    person = np.repeat(np.arange(people), 10)
    return replace(curved(people, seed).take(person), people=person)


def test_the_attacks_count_people():
    once = membership(curved(60, 0), curved(60, 1), None, curved(300, 2), 0)
    tenfold = membership(repeated(60, 0), repeated(60, 1), None, curved(300, 2), 0)
    assert tenfold["membership_null_high"] == pytest.approx(once["membership_null_high"], abs=0.02)


def test_detection_cannot_win_by_knowing_a_person_again():
    assert strong_detection_auc(repeated(100, 0), curved(1000, 1), 0) < 0.65
