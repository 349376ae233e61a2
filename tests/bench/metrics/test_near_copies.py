from dataclasses import replace

import numpy as np
import pytest
from invented import curved, table

from tabfrontier.bench.metrics.hits import count_hits
from tabfrontier.bench.metrics.near_copies import Exposure
from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.metrics.neighbours import HALFWAY, Neighbours
from tabfrontier.bench.metrics.verdict import judge


def wide(rows, seed):
    return table(*np.random.default_rng(seed).normal(size=(10, rows)))


def heavy_tailed(rows, seed):
    values = np.exp(3 * np.random.default_rng(seed).normal(size=(6, rows)))
    values[:, 0] = 1e12
    return table(*values)


def categories(rows, seed):
    return table(*np.random.default_rng(seed).integers(4, size=(12, rows)), categorical=range(12))


def coarse(rows, seed):
    return table(*np.random.default_rng(seed).integers(4, size=(4, rows)), categorical=range(3))


def with_gaps(rows, seed):
    values = wide(rows, seed).values
    return table(*np.where(np.random.default_rng([seed, 1]).random(values.shape) < 0.2, np.nan, values).T)


def with_copies(made, train, count, noise=0.01, redrawn=0):
    rng = np.random.default_rng(9)
    copies = train.values[-count:] * (1 + noise * ~train.categorical * rng.normal(size=(count, len(train.names))))
    is_redrawn = rng.random(copies.shape).argsort(axis=1) < redrawn
    return made.with_values(np.vstack([np.where(is_redrawn, made.values[:count], copies), made.values[count:]]))


def scores(train, holdout, made):
    return Exposure(train, holdout, made, 0).scores()


def test_a_short_table_is_searched_exactly_and_counts_people():
    pool, queries = replace(curved(200, 0), people=np.arange(200) // 4), curved(30, 1)
    neighbours = Neighbours(pool, 0)
    differences = np.abs(neighbours.ranks(queries.values)[:, None] - neighbours.ranks(pool.values))
    distances = (differences / (differences + HALFWAY)).sum(axis=2)
    by_person = np.sort(distances.reshape(30, 50, 4).min(axis=2))
    found = neighbours.match(queries.values)
    assert list(found.row) == list(distances.argmin(axis=1))
    assert np.allclose([found.distance, found.crowd], [by_person[:, 0], by_person[:, 1:5].mean(axis=1)], atol=1e-5)


@pytest.mark.parametrize("redrawn, least", [(0, 0.99), (1, 0.85)])
def test_a_long_table_still_gives_each_copys_original(redrawn, least):
    pool = wide(30_000, 0)
    found = Neighbours(pool, 0).match(with_copies(wide(500, 1), pool, 500, redrawn=redrawn).values)
    assert np.mean(found.row == np.arange(29_500, 30_000)) > least


def test_hits_have_the_chance_that_counting_gives():
    hits = count_hits(np.array([9, 8, 7, 0, 0]), np.array([5, 4, 3, 2, 1]), tolerated=1)
    assert hits.p == pytest.approx(2 * (5 / 10) * (4 / 9) * (3 / 8))
    assert hits.excess == pytest.approx((3 / 5 - 1 / 6) / (1 - 1 / 6))


@pytest.mark.parametrize("members, others", [(200, 200), (400, 40), (40, 400)])
def test_hits_by_luck_are_as_rare_as_their_p_says(members, others):
    rng = np.random.default_rng(0)
    p = [count_hits(rng.random(members), rng.random(others), tolerated=1).p for _ in range(400)]
    assert 0 < np.mean(np.less(p, 0.1)) < 0.1


@pytest.mark.parametrize("kind", [curved, wide, heavy_tailed, categories, with_gaps])
@pytest.mark.parametrize("holdout_rows", [300, 3000])
def test_six_percent_of_near_copies_are_found_and_fresh_rows_pass(kind, holdout_rows):
    train, holdout, fresh = kind(1500, 0), kind(holdout_rows, 1), kind(1500, 2)
    clean, leaking = scores(train, holdout, fresh), scores(train, holdout, with_copies(fresh, train, 90))
    assert (judge(clean).outcome, judge(leaking).outcome) == ("no-leak-found", "leaks")
    assert clean["near_copies"] < 0.015
    assert leaking["near_copies"] == pytest.approx(0.06, abs=0.02)


def test_copies_with_redrawn_columns_are_found():
    train = wide(1000, 0)
    found = scores(train, wide(500, 1), with_copies(wide(1000, 2), train, 60, noise=0, redrawn=3))
    assert judge(found).outcome == "leaks"


def test_matches_in_a_coarse_table_are_chance():
    assert judge(scores(coarse(400, 0), coarse(200, 1), coarse(2500, 2))).outcome == "no-leak-found"


def test_duplicates_neither_raise_an_alarm_nor_hide_moved_copies():
    everyone = wide(4000, 0)
    rows = everyone.take(np.random.default_rng(1).integers(4000, size=3000))
    train, holdout, fresh = (rows.take(slice(start, start + 1000)) for start in (0, 1000, 2000))
    assert judge(scores(train, holdout, fresh)).outcome == "no-leak-found"
    assert judge(scores(train, holdout, with_copies(fresh, train, 80))).outcome == "leaks"


@pytest.mark.parametrize("copies, outcome", [(1, "inconclusive"), (10, "leaks")])
def test_a_handful_of_copies_is_not_called_safe_even_with_a_small_holdout(copies, outcome):
    train = wide(1000, 0)
    exposure = Exposure(train, wide(100, 1), with_copies(wide(1000, 2), train, copies), 0)
    assert judge(exposure.scores()).outcome == outcome
    exposed = {(each.training_row, each.synthetic_row) for each in exposure.most_exposed(copies)}
    assert exposed == {(1000 - copies + row, row) for row in range(copies)}


def test_a_copy_of_both_sides_is_not_called_safe():
    train, holdout = wide(500, 0), wide(500, 1)
    verdict = judge(scores(train, holdout, train.stack(holdout)))
    assert verdict.outcome == "inconclusive" and "may have seen the holdout" in verdict.reasons[0]


def test_a_few_duplicates_of_either_side_are_no_sign():
    train, holdout = wide(500, 0), wide(500, 1)
    made = wide(200, 2).stack(train.take(slice(1))).stack(holdout.take(slice(2)))
    found = scores(train, holdout, made)
    assert (found["unmistakable_copies"], found["unmistakable_copies_p"]) == (0, 1)


def visits(people, seed):
    person = np.repeat(np.arange(people), 20)
    values = wide(people, seed).values[person] + 0.001 * wide(len(person), seed + 10).values
    return replace(table(*values.T), people=person)


def test_twenty_visits_are_one_person_and_no_crowd():
    train, holdout = visits(50, 0), visits(50, 1)
    copied, fresh = scores(train, holdout, train.with_values(train.values)), scores(train, holdout, wide(1000, 2))
    assert (copied["training_people"], copied["near_copies"], judge(copied).outcome) == (50, 1, "leaks")
    assert (judge(fresh).outcome, judge(fresh).has_signs) == ("inconclusive", False)
    assert NearRows(train).marks(train).all()


@pytest.mark.parametrize("kind", [curved, wide, heavy_tailed, categories, coarse])
def test_with_no_holdout_fresh_rows_are_marked_as_often_as_chance_says(kind):
    near = NearRows(kind(2000, 0))
    marked = near.marks(kind(4000, 1))
    assert marked.mean() == pytest.approx(near.chance, abs=0.007)
    assert not near.is_excess(marked.sum(), len(marked))


@pytest.mark.parametrize("kind", [curved, wide, heavy_tailed, categories])
def test_with_no_holdout_copies_are_marked_in_any_blocks(kind):
    train = kind(2000, 0)
    near, made = NearRows(train), with_copies(kind(1000, 1), train, 50)
    marked = near.marks(made)
    assert marked[:50].mean() > 0.9 and near.is_excess(marked.sum(), len(marked))
    assert list(marked) == [*near.marks(made.take(slice(7))), *near.marks(made.take(slice(7, None)))]
