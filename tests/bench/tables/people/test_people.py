"""Rows of one person are found, counted once, and kept on one side of a split."""

import numpy as np
import pandas as pd
import pytest
from invented import customers

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.inference import ReadOptions, infer, load
from tabfrontier.bench.tables.files.reading import read
from tabfrontier.bench.tables.split import split


def visits(sizes, seed=0):
    """Each row's person, and a table in which only the birth date and the income stay the same."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    frame = pd.DataFrame(
        {
            "born": (np.datetime64("1945-01-01") + rng.integers(0, 20_000, len(sizes)))[who].astype(str),
            "income": rng.lognormal(10.5, 0.5, len(sizes)).astype(int)[who],
            "pulse": rng.normal(70, 9, len(who)).round(),
            "ward": rng.choice(list("abcd"), len(who)),
            "left": rng.choice(["yes", "no"], len(who), p=[0.2, 0.8]),
        }
    )
    return who, frame


def assert_people(table, who):
    np.testing.assert_array_equal(pd.factorize(table.person_of_row)[0], pd.factorize(who)[0])


@pytest.mark.parametrize(
    "sizes",
    [[20] * 100, [2] * 60, [3] * 8_000, [1] * 900 + [4] * 30, [1] * 1_000 + [8]],
    ids=["many-visits", "small", "large", "a-few-return", "one-returns"],
)
def test_people_are_found_when_only_some_columns_repeat(sizes):
    who, frame = visits(sizes)
    loaded = load(frame, "left")
    assert_people(loaded.table, who)
    assert loaded.table.names == tuple(frame)
    assert f"about {len(sizes):,} people, since rows agree in born, income" in loaded.notes[0]


@pytest.mark.parametrize("sizes", [[8] * 100, [3] * 1_000, [1] * 300 + [2] * 60])
@pytest.mark.parametrize("levels", [(2,), (2, 6), (40, 5, 2)])
def test_coarse_columns_that_repeat_too_do_not_hide_people(sizes, levels):
    who, frame = visits(sizes)
    for count in levels:
        frame[f"of {count}"] = np.random.default_rng(count).integers(0, count, len(sizes))[who]
    assert_people(load(frame).table, who)


def test_whole_records_of_labels_alone_are_people():
    rng = np.random.default_rng(0)
    who = rng.permutation(800) % 100
    assert_people(load(pd.DataFrame(rng.choice(list("abcd"), (100, 12))[who])).table, who)


@pytest.mark.parametrize(("people", "rows_each"), [(80, 2), (40, 4), (60, 8), (5_000, 3)])
@pytest.mark.parametrize("changing", [0, 4])
def test_many_labels_that_repeat_together_are_people_whatever_else_changes(people, rows_each, changing):
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(people), rows_each)
    frame = pd.DataFrame(rng.choice(list("abcd"), (people, 10 if people < 100 else 16))[who]).add_prefix("trait ")
    frame = frame.assign(**{f"answer {each}": rng.integers(1, 6, len(who)) for each in range(changing)})
    frame = frame.assign(visit=np.arange(len(who)) % rows_each, pulse=rng.normal(70, 9, len(who)).round(1))
    assert_people(load(frame).table, who)


@pytest.mark.parametrize(("rows_each", "traits", "changing"), [(2, 5, 0), (4, 5, 1), (4, 8, 1), (12, 5, 0), (12, 6, 1)])
def test_a_visits_number_or_one_changing_answer_does_not_hide_a_few_labels(rows_each, traits, changing):
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(60), rows_each)
    records = np.column_stack(np.unravel_index(rng.choice(4**traits, 60, replace=False), [4] * traits))
    frame = pd.DataFrame(np.array(list("abcd"))[records[who]]).add_prefix("trait ")
    frame = frame.assign(**{f"answer {each}": rng.integers(1, 6, len(who)) for each in range(changing)})
    frame = frame.assign(visit=np.arange(len(who)) % rows_each, pulse=rng.normal(70, 9, len(who)).round(1))
    found = pd.Series(load(frame).table.person_of_row)
    # A record that chance would often give is left alone.
    assert (found.groupby(who).nunique() == 1).mean() > 0.9 and found.nunique() > 54


@pytest.mark.parametrize(
    "key",
    [
        pytest.param(lambda who: who + 1, id="counted"),
        pytest.param(lambda who: 100_000 + who * 8_831, id="long"),
        pytest.param(lambda who: [f"P{person:03}" for person in who], id="tagged"),
        pytest.param(
            lambda who: [
                f"p{person}@example.org".upper() if row % 2 else f"p{person}@example.org"
                for row, person in enumerate(who)
            ],
            id="any-case",
        ),
    ],
)
def test_a_repeating_key_names_the_person(key):
    who, frame = visits([6] * 100)
    loaded = load(frame.assign(患者=key(who), visit_id=range(600), doctor_id=np.arange(600) % 30), "left")
    assert_people(loaded.table, who)
    assert "患者" in loaded.schema.identifiers


def test_gaps_and_placeholders_are_not_one_person():
    who, frame = visits([4] * 50 + [1] * 200)
    keys = np.where(who < 50, [f"C{person:04}" for person in who], np.where(who % 2, "guest", ""))
    assert_people(load(frame.assign(k=keys)).table, who)


def unrelated_rows():
    rng = np.random.default_rng(0)
    size, price, quantity = rng.normal(size=2_000), rng.uniform(1, 90, 50).round(2), rng.integers(1, 4, 2_000)
    product, day = rng.integers(0, 50, 2_000), pd.to_datetime(rng.integers(18_000, 18_700, 2_000), unit="D")
    celsius, noise = rng.normal(15, 8, 2_000).round(1), rng.normal(size=(3, 2_000))
    land, kind = rng.integers(0, 6, 500), rng.integers(0, 5, (8, 7))[rng.integers(0, 8, 2_000)]
    return {
        "nested": pd.DataFrame({"land": land, "town": 3 * land + quantity[:500], "shop": 3 * land + quantity[-500:]}),
        "survey": pd.DataFrame((3 + 1.3 * size + 0.4 * rng.normal(size=(8, 2_000))).round().clip(1, 5).T),
        "segments": pd.DataFrame(np.where(rng.random(kind.shape) < 0.9, kind, rng.integers(0, 5, kind.shape))),
        "survey-with-numbers": pd.DataFrame((3 + size + 0.4 * rng.normal(size=(9, 2_000))).round().T).assign(y=celsius),
        "dummies": pd.get_dummies(pd.DataFrame(rng.choice(list("abcde"), (600, 3))), dtype=int).assign(y=size[:600]),
        "factorial": pd.DataFrame(np.indices([2] * 7 + [4]).reshape(8, -1).T[:, :7]).assign(y=size[:512]),
        "plain": customers(2_000),
        "labels": pd.DataFrame(rng.choice(list("abc"), (2_000, 5))),
        "correlated": pd.DataFrame((size + 0.1 * noise).round(1).T),
        "totals": pd.DataFrame({"price": price[product], "n": quantity, "total": price[product] * quantity, "y": size}),
        "calendar": pd.DataFrame({"date": day, "month": day.month, "day": day.day, "year": day.year, "y": size}),
        "weekdays": pd.DataFrame({"date": day, "week": day.dayofyear // 7, "weekday": day.weekday, "y": size}),
        "units": pd.DataFrame({"c": celsius, "f": celsius * 1.8 + 32, "y": size}),
        "zeros": pd.DataFrame((noise * (size > 0)).round(2).T),
    }


@pytest.mark.parametrize(("name", "frame"), unrelated_rows().items(), ids=unrelated_rows())
def test_rows_that_agree_for_other_reasons_are_not_people(name, frame):
    assert load(frame).table.people is None


def test_the_user_may_name_the_person():
    who, frame = visits([5] * 12)
    frame = frame[["pulse", "left"]].assign(who=who)
    assert load(frame).table.people is None
    loaded = load(frame, "left", ReadOptions(person="Who"))
    assert_people(loaded.table, who)
    assert loaded.table.names == ("pulse", "left")
    with pytest.raises(InputError, match="is about 6 people; at least 10"):
        load(frame[who < 6], "left", ReadOptions(person="who"))
    with pytest.raises(InputError, match="cannot be public"):
        load(frame, "left", ReadOptions(person="who", public=["who"]))


def test_a_benchmark_has_no_people():
    assert infer(read(visits([8] * 50)[1]), "left", ReadOptions()).table.people is None


@pytest.mark.parametrize("seed", range(3))
def test_a_split_keeps_people_whole_and_classes_even(seed):
    who, frame = visits(np.random.default_rng(seed).geometric(0.2, 200), seed)
    table = load(frame.assign(left=np.where(who % 10, "no", "yes")), "left").table
    parts = split(table, seed)
    assert sum(len(set(part.people)) for part in parts) == 200
    assert [len(part) / len(table) for part in parts] == pytest.approx([0.5, 0.25, 0.25], abs=0.03)
    assert [len(set(part.people[part.values[:, -1] == 1])) for part in parts] == [10, 5, 5]
