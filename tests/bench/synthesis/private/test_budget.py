"""The noise is as large as the stated epsilon and delta need, by sums that do not come from OpenDP."""

import numpy as np
import pytest
from scipy.stats import norm, wasserstein_distance

from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.synthesis.private.bins import find_bins
from tabfrontier.bench.synthesis.private.budget import Budget


@pytest.mark.parametrize("epsilon", [0.05, 1, 100])
def test_rho_is_within_epsilon_and_half_of_delta(epsilon):
    rho, orders = Budget(epsilon, 1e-7).rho, 1 + np.geomspace(1e-3, 1e6, 20_000)
    # Canonne, Kamath and Steinke (2020), Corollary 13.
    logs = (orders - 1) * (orders * rho - epsilon) + orders * np.log1p(-1 / orders) - np.log(orders - 1)
    assert np.exp(logs.min()) == pytest.approx(5e-8, rel=1e-3)


def test_the_noise_is_what_was_paid_for_and_no_seed_repeats_it():
    budget = Budget(1)
    first, second = (budget.histogram(np.zeros(0, int), 3_000, 0.25).counts for _ in range(2))
    assert budget.left == pytest.approx(budget.rho / 2)
    assert first.std() == pytest.approx((budget.rho / 2) ** -0.5, rel=0.08)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1
    with pytest.raises(GeneratorError, match="spent"):
        budget.histogram(np.zeros(0, int), 1, 0.6)


def test_a_key_is_told_only_far_above_the_noise():
    budget = Budget(1, 1e-7, searches=1)
    deviation = budget.deviation(0.5)
    needed = round(deviation * norm.isf(5e-8))
    counts = {f"edge {index}": needed for index in range(1_000)} | {"co\0mmon": 10 * needed, "alone": 1}
    told = budget.common(counts, 0.5)
    assert (next(iter(told)), "alone" in told) == ("co\0mmon", False)
    assert 300 < len(told) < 560
    with pytest.raises(GeneratorError, match="spent"):
        budget.common(counts, 0.1)


@pytest.mark.parametrize(("epsilon", "delta"), [(0, 1e-7), (-1, 1e-7), (np.nan, 1e-7), (np.inf, 1e-7), (1, 0), (1, 1)])
def test_a_meaningless_budget_is_refused(epsilon, delta):
    with pytest.raises(InputError, match="must be from"):
        Budget(epsilon, delta)


@pytest.mark.parametrize(
    ("draw", "tick"),
    [
        (lambda rng, rows: rng.integers(1995, 2020, rows), 1),
        (lambda rng, rows: rng.integers(2, size=rows), 1),
        (lambda rng, rows: rng.normal(-47.4, 0.2, rows).round(4), 1e-4),
        (lambda rng, rows: rng.normal(size=rows).round(3), 1e-3),
        (lambda rng, rows: (rng.lognormal(6, 1, rows) * (rng.random(rows) < 0.3)).round(2), 0.01),
    ],
)
def test_numbers_are_found_with_no_bounds_given(draw, tick):
    rng = np.random.default_rng(0)
    values = draw(rng, 20_000).astype(float)
    bins = find_bins(np.append(values, 1e300), tick, None, len(values), Budget(3), part=0.2)
    drawn = bins.draw(bins.codes(values), rng)
    assert wasserstein_distance(values, drawn) < 0.15 * values.std()
    assert (drawn == 0).mean() == pytest.approx((values == 0).mean(), abs=0.02)


def test_too_few_numbers_give_nothing_or_the_declared_bounds():
    assert find_bins(np.full(5, 7.0), 1, None, 2_000, Budget(1), part=0.2) is None
    assert find_bins(np.full(5, 7.0), 1, (3, 9), 5, Budget(1), part=0.2).edges[[0, -1]].tolist() == [3, 10]
