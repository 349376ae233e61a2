"""Table features, the discriminator and coverage, against known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from invented import table
from plain_features import plain_features
from scipy import stats

from tabfrontier.bench.priors.coverage import Distances, both_ways
from tabfrontier.bench.priors.discriminator import discriminate
from tabfrontier.bench.priors.feature_sets import FEATURE_SETS, Cloud, points_of
from tabfrontier.bench.priors.features import NAMES, Signature, at_most, signature
from tabfrontier.bench.tables.corpora.whole_table import whole_table
from tabfrontier.bench.tables.files.reading import Source


def of_frame(frame):
    return signature(whole_table(Source(frame, "table.parquet")))


def mixed_frame(rows, columns, seed):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=rows)
    kinds = [
        lambda: shared * rng.normal() + rng.normal(size=rows),
        lambda: np.exp(2 * shared + rng.normal(size=rows)).round(1),
        lambda: rng.integers(rng.choice([2, 31, 61]), size=rows),
        lambda: rng.permutation(rows) % 2,
        lambda: rng.integers(rng.choice([3, rows]), size=rows).astype(str),
        lambda: np.ones(rows),
    ]
    frame = pd.DataFrame({f"c{index}": kinds[rng.integers(len(kinds))]() for index in range(columns)})
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0, 0.2, 0.7, 1], columns))


@given(st.integers(1, 200), st.integers(1, 9), st.integers(0, 10_000))
def test_features_equal_the_plain_version(rows, columns, seed):
    frame = mixed_frame(rows, columns, seed)
    found, (expected, histograms, pairs) = of_frame(frame), plain_features(frame)
    assert dict(zip(NAMES, found.vector, strict=True)) == pytest.approx(expected, abs=1e-7)
    np.testing.assert_allclose(sorted(found.columns.round(8).tolist()), sorted(np.round(histograms, 8).tolist()))
    shares = [np.histogram(pairs + 1e-11, np.r_[np.arange(50) / 50, 2])[0] / len(pairs)] if len(pairs) else []
    np.testing.assert_allclose(found.correlations.ravel(), np.ravel(shares), atol=1e-9)


@given(st.sampled_from([7, 100, 513, 1500]), st.integers(1, 9), st.integers(0, 10_000))
def test_features_ignore_the_order_of_rows_and_columns(rows, columns, seed):
    frame = mixed_frame(rows, columns, seed)
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    one, other = (np.frombuffer(of_frame(each).to_bytes()) for each in (frame, shuffled))
    np.testing.assert_allclose(one, other, atol=1e-8)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12)))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_features_are_finite_for_any_numbers(values):
    content = of_frame(pd.DataFrame(values)).to_bytes()
    assert np.isfinite(np.frombuffer(content)).all()
    assert Signature.from_bytes(content).to_bytes() == content


def test_the_row_cap_is_a_fair_sample_even_of_repeated_rows():
    repeated = np.repeat([[0.0, 1], [1, 0], [1, 1]], [6000, 3000, 1000], axis=0)
    assert np.unique(at_most(repeated, 512), axis=0, return_counts=True)[1] / 512 == pytest.approx(
        [0.6, 0.3, 0.1], abs=0.06
    )
    assert stats.kstest(at_most(np.linspace(0, 1, 9999)[:, None], 512)[:, 0], "uniform").pvalue > 0.01


def test_feature_sets_have_the_papers_sizes_and_count_what_they_leave_out():
    ramp = np.arange(50.0)
    tables = [signature(each) for each in (table(ramp, ramp**2, -ramp), table(ramp, ramp % 2), table(ramp % 2))]
    sizes = {name: points_of(tables[0], name).shape for name in FEATURE_SETS}
    assert list(sizes.values()) == [(1, 69), (0, 49), (1, 60), (1, 9), (3, 50), (1, 50), (1, 72), (1, 69)]
    assert [Cloud(tables, name).left_out for name in FEATURE_SETS] == [1, 3, 1, 1, 1, 2, 1, 2]
    assert points_of(tables[1], "histograms")[0, [14, 29, 30]].tolist() == [0.5, 1, 0]


def test_coverage_by_hand():
    # Left out in turn, 0, 1, 2 and 10 are on average 1.5, 1, 1.5 and 8.5 from their two nearest.
    distances = Distances.between(np.array([[1.5], [4.0], [40.0]]), np.array([[0.0], [1], [2], [10]]), 2)
    assert distances.own[:, 1].tolist() == [1.5, 1, 1.5, 8.5]
    assert (distances.covered(2, 50), distances.covered(2, 100)) == (1 / 3, 2 / 3)


def test_a_narrow_set_is_covered_by_a_wide_one_and_not_the_reverse():
    rng = np.random.default_rng(0)
    narrow, wide = rng.uniform(0, 1, (2000, 1)), rng.uniform(0, 4, (2000, 1))
    narrow_by_wide, wide_by_narrow = (each.covered() for each in both_ways(narrow, wide))
    assert (narrow_by_wide, wide_by_narrow) == pytest.approx((0.95, 0.95 / 4), abs=0.04)


def test_the_discriminator_nears_the_best_auc_and_names_the_feature():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 3000, 3))
    auc, importances = discriminate(a, b + np.array([0, 2, 0]), rng)
    assert auc == pytest.approx(stats.norm.cdf(2 / 2**0.5), abs=0.03)
    assert importances[1] > 0.7


def test_a_bootstrap_never_puts_a_table_on_both_sides_of_the_split():
    rng = np.random.default_rng(0)
    # Resampling before the split gives about 0.8 here.
    assert np.mean([discriminate(*rng.normal(size=(2, 150, 5)), rng, True)[0] for _ in range(25)]) == pytest.approx(
        0.5, abs=0.05
    )
