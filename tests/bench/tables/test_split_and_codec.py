import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import table

from tabfrontier.bench.tables.codec import MAX_LEVELS, Codec
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.integers(0, 99))
def test_the_split_is_a_stratified_partition(class_sizes, seed):
    labels = np.repeat(range(len(class_sizes)), class_sizes)
    parts = split(table(np.arange(len(labels)), labels, categorical=[1], target=1), seed)
    assert sorted(np.concatenate([part.values[:, 0] for part in parts])) == list(range(len(labels)))
    for part, share in zip(parts, (0.5, 0.25, 0.25), strict=True):
        assert abs(len(part) - share * len(labels)) < 1
        for label, size in enumerate(class_sizes):
            assert abs((part.values[:, 1] == label).sum() - share * size) < 1


def test_the_seed_sets_the_split_and_a_smaller_training_set_leaves_the_test_rows_alone():
    rows = table(np.arange(100), np.arange(100), target=1)
    assert split(rows, 0).train.digest() == split(rows, 0).train.digest() != split(rows, 1).train.digest()
    small = split(rows, 0, train_rows=12)
    assert len(small.train) == 12 and small.test.digest() == split(rows, 0).test.digest()


@given(st.integers(0, 10_000), st.floats(0, 0.9), st.integers(0, 6))
def test_real_rows_pass_through_unchanged(seed, gap_share, decimals):
    rng = np.random.default_rng(seed)
    columns = [rng.normal(size=80), np.round(rng.normal(size=80) * 50, decimals), rng.integers(4, size=80)]
    rows = table(*columns, np.full(80, 1.5), np.full(80, np.nan), np.zeros(80), categorical=[2, 5])
    rows.values[0, 1] = 0.123456789
    rows.values[:, 1:][rng.random((80, 5)) < gap_share] = np.nan
    codec = Codec.fit(rows)
    data = codec.encode(rows, 0)
    assert np.isfinite(data.values).all() and (np.ptp(data.values, axis=0) > 0).all()
    for column, levels in zip(data.values.T, data.levels, strict=True):
        assert not levels or set(column) == set(range(levels))
    np.testing.assert_array_equal(Codec.from_plain(codec.to_plain()).decode(data.values, 0), rows.values)


def decoded(rows, raw):
    return Codec.fit(rows).decode(np.column_stack(raw).astype(float), 0)


def test_numbers_return_to_the_precision_and_range_of_the_input():
    rows = table(np.arange(1, 101) / 4)
    assert decoded(rows, [[-3, 7.123456, 99]]).ravel().tolist() == [0.25, 7.12, 25]


def test_codes_stay_codes():
    assert decoded(table([1, 2, 99] * 9 + [5, 7]), [[1.4, 40, 60]]).ravel().tolist() == [1, 7, 99]


def test_dates_stay_whole_days():
    days = Table(np.arange(50.0)[:, None] * 2 * 86_400, ("day",), (None,), times=(0,))
    assert decoded(days, [[86_400 * 3.4]]).item() == 86_400 * 3


def test_a_smeared_spike_is_exact_again():
    rng = np.random.default_rng(0)
    claims = np.where(np.arange(1000) < 700, 0, np.round(rng.uniform(50, 900, 1000), 2))
    result = decoded(table(claims), [claims + rng.normal(size=1000)]).ravel()
    assert (result[:700] == 0).all() and (result[700:] > 40).all()


@pytest.mark.parametrize("generated_share", [0.0, 0.9])
def test_the_share_of_gaps_survives_a_generator_that_loses_it(generated_share):
    is_gap = np.arange(200) < 50
    rows = table(np.where(is_gap, np.nan, np.arange(200)), np.where(is_gap, np.nan, 0), categorical=[1])
    flags = np.arange(1000) < 1000 * generated_share
    assert np.isnan(decoded(rows, [np.full(1000, 99), flags, flags])).mean(axis=0).tolist() == [0.25, 0.25]


def test_rare_categories_share_a_code_and_come_back():
    codes = np.concatenate([np.repeat(np.arange(MAX_LEVELS - 1), 3), np.arange(1000, 1500)])
    rows = Table(codes[:, None].astype(float), ("city",), (tuple(map(str, range(1500))),))
    data = Codec.fit(rows).encode(rows, 0)
    result = decoded(rows, data.values.T).ravel()
    assert data.levels == (MAX_LEVELS,)
    assert (result[:-500] == codes[:-500]).all()
    assert result[-500:].min() >= 1000 and len(set(result[-500:])) > 250
