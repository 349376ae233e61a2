"""Rows with given cells, on a table whose conditional distributions are known."""

import numpy as np
import pytest

from tabfrontier.adapters.generators.difficl import DiffICL
from tabfrontier.bench.tables.training_data import TrainingData

GROUP, X, Y = range(3)
SHIFTS = np.array([0, 1, -1, 2.5])


def known(rows, seed):
    rng = np.random.default_rng(seed)
    group = rng.choice(4, rows, p=[0.5, 0.3, 0.19, 0.01])
    x = SHIFTS[group] + rng.normal(size=rows)
    return np.column_stack([group, x, 0.8 * x + 0.6 * rng.normal(size=rows)])


@pytest.fixture(params=["compact", "wide"])
def generator(request):
    return DiffICL(weights=request.param)


def filled(generator, given, values, target=None):
    states = []
    generator.train(TrainingData(values, (4, 0, 0), target), [100], 0, lambda _, state: states.append(state))
    rows = generator.fill(states[0], given, 0)
    np.testing.assert_array_equal(rows[~np.isnan(given)], given[~np.isnan(given)])
    assert np.isfinite(rows).all()
    return rows


def test_a_rare_category_gives_its_own_distribution(generator):
    rows = filled(generator, np.tile([3, np.nan, np.nan], (400, 1)), known(6000, 0))
    assert [*rows[:, 1:].mean(0), *rows[:, 1:].std(0)] == pytest.approx([2.5, 2, 1, 1], abs=0.3)


@pytest.mark.parametrize("target", [None, Y])
def test_a_given_number_moves_the_others_and_leaves_them_their_noise(generator, target):
    rows = filled(generator, np.tile([np.nan, 2, np.nan], (400, 1)), known(800, 0), target)
    assert (rows[:, Y].mean(), rows[:, Y].std()) == pytest.approx((1.6, 0.6), abs=0.15)
    assert (rows[:, GROUP] == 1).mean() == pytest.approx(0.7, abs=0.12)


def test_each_row_may_have_other_gaps(generator):
    whole = known(400, 1)
    rows = filled(generator, np.where(np.random.default_rng(0).random(whole.shape) < 0.5, np.nan, whole), known(800, 0))
    assert (rows[:, Y] - 0.8 * rows[:, X]).std() == pytest.approx(0.6, abs=0.08)
    assert (rows[:, X] - SHIFTS[rows[:, GROUP].astype(int)]).std() == pytest.approx(1, abs=0.12)
