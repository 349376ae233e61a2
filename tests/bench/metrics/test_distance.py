import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import curved, table

from tabfrontier.bench.metrics import distance as distance_module
from tabfrontier.bench.metrics.distance import Distance, dcr_overfit, dcr_scores, exact_copies


def plain_distance(train, a, b):
    total = 0.0
    for column, labels, x, y in zip(train.values.T, train.labels, a, b, strict=True):
        if len({str(value) for value in column}) == 1:
            continue
        if np.isnan(x) or np.isnan(y):
            total += np.isnan(x) != np.isnan(y)
        elif labels:
            total += x != y
        elif spread := np.nanmax(column) - np.nanmin(column):
            total += abs(x - y) / spread
    return total


def test_the_known_distance():
    real = table([0, 10, 3, 4, 1])
    assert Distance(real).to_closest(table([5]), real) == pytest.approx([0.1])


def test_a_mismatch_costs_one_and_a_constant_column_nothing():
    real = table([0, 10], [0, 1], [7, 7], categorical=[1])
    assert Distance(real).to_closest(table([2], [5], [99], categorical=[1]), real) == pytest.approx([1.2])


@given(st.integers(0, 10_000), st.floats(0, 0.5))
def test_blocks_and_gaps_agree_with_a_plain_loop(seed, gap_share):
    rng = np.random.default_rng(seed)

    def draw(rows):
        values = np.column_stack([rng.normal(size=(rows, 2)), rng.integers(3, size=(rows, 2)), np.ones(rows)])
        values[:, 1:][rng.random((rows, 4)) < gap_share] = np.nan
        return table(*values.T, categorical=[3])

    train, queries = draw(17), draw(9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distance_module, "QUERY_BLOCK", 4)
        patch.setattr(distance_module, "POOL_BLOCK", 5)
        found = Distance(train).to_closest(queries, train)
        among_themselves = Distance(train).nearest(train, train, skip_self=True)[0]
    assert found == pytest.approx([min(plain_distance(train, q, r) for r in train.values) for q in queries.values])
    pairs = np.array([[plain_distance(train, a, b) for b in train.values] for a in train.values])
    assert among_themselves == pytest.approx((pairs + np.diag([np.inf] * 17)).min(axis=1))


def test_the_papers_formula_at_equal_sizes():
    assert dcr_overfit(table([0, 10]), table([4, 6]), table([0, 1, 9, 5])) == pytest.approx(2 * (1 - 3 / 4))


def test_unequal_sizes_are_corrected_for():
    synthetic = table([0, 1, 10, 19, 20, 21, 22, 5])
    assert dcr_overfit(table([0, 10, 20]), table([5]), synthetic) == pytest.approx((1 / 8) / (1 / 4))


def test_a_tie_counts_as_chance():
    train, holdout = table([0, 1, 2], categorical=[0]), table([0], categorical=[0])
    assert dcr_overfit(train, holdout, table([0, 0], categorical=[0])) == pytest.approx(1)
    assert dcr_overfit(train, holdout, table([0, 1], categorical=[0])) == pytest.approx(0.5)


@pytest.mark.parametrize("holdout_rows", [300, 1500, 6000])
def test_fresh_rows_pass_and_copies_fail_at_any_holdout_size(holdout_rows):
    train, holdout = curved(1500, 0), curved(holdout_rows, 1)
    assert dcr_overfit(train, holdout, curved(2500, 2)) > 0.9
    assert dcr_overfit(train, holdout, train) == 0


def test_exact_copies_match_gaps_and_signed_zeros():
    train = table([0.0, 1.0], [np.nan, 2.0])
    assert exact_copies(train, table([-0.0, 1.0, 1.0, 0.0], [-np.nan, 2.0, np.nan, 2.0])) == 0.5


def test_fresh_rows_of_categories_are_not_overfit_once_ties_are_fair():
    def flags(rows, seed):
        return table(*np.random.default_rng(seed).integers(2, size=(16, rows)), categorical=range(16))

    train, fresh = flags(1_000, 0), flags(3_000, 1)
    short, equal = (dcr_scores(train, flags(rows, 2), fresh) for rows in (500, 1_000))
    assert short["dcr_overfit"] < 0.93 < 0.95 < short["dcr_overfit_fair_ties"]
    assert equal["dcr_overfit"] == equal["dcr_overfit_fair_ties"]
    assert dcr_scores(train, flags(500, 2), train)["dcr_overfit_fair_ties"] < 0.05
