"""Column types are inferred, and values go back out spelled as they came in."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.inference import ReadOptions, load
from tabfrontier.bench.tables.files.writing import write


def loaded(cells, name="x", **options):
    frame = pd.DataFrame({name: cells, "other": np.arange(len(cells)) % 3 + 0.5})
    return load(frame, options=ReadOptions(**options))


def round_trip(cells, **options):
    _, schema, table = loaded(cells, **options)
    return schema.kinds["x"], table.values[:, 0].tolist(), schema.as_text(table, 0)["x"].tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20", "300"], [1, -20, 300]),
        (["1.50", "2.25", "3.00"], [1.5, 2.25, 3]),
        (["1.234,50 €", "7,00 €", "-12,10 €"], [1234.5, 7, -12.1]),
        (["$1,200.00", "($35.50)", "$0.99"], [1200, -35.5, 0.99]),
        (["12%", "7.5%", "100%"], [12, 7.5, 100]),
        (["1.5e-08", "2.5e+03", "7.1e+00"], [1.5e-8, 2500, 7.1]),
        (["1", "NA", "5", "7"], [1, np.nan, 5, 7]),
    ],
)
def test_numbers_keep_their_value_and_spelling(cells, values):
    assert round_trip(cells) == ("number", pytest.approx(values, nan_ok=True), cells)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=8, unique=True))
def test_any_float_survives(numbers):
    source, schema, table = loaded(numbers, numeric=["x"])
    assert table.values[:, 0].tolist() == schema.as_typed(table, 0, source.frame)["x"].tolist() == numbers


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"),
        *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M:%S.%f"),
        *("%Y%m%d%H%M%S", "%Y%m%d%H%M%S%f", "%Y%m%dT%H%M%SZ"),
    ],
)
def test_dates_keep_their_value_and_spelling(layout):
    moments = pd.to_datetime(["2021-03-04 05:06", "2022-11-25 17:45", "1999-12-31 00:10"])
    cells = list(moments.strftime(layout))
    expected = pd.to_datetime(cells, format=layout).astype("int64") / 1e9
    assert round_trip(cells) == ("time", list(expected), cells)


def test_offsets_are_one_time_line():
    _, values, _ = round_trip(["2024-01-01T12:00:00+02:00", "2024-01-01T10:00:00Z", "2024-01-01T04:30:00-05:30"])
    assert values == [1_704_103_200] * 3


@pytest.mark.parametrize(
    "labels",
    [["NA", "EU", "None", "null"], ["007", "010", "7"], ["1.1", "1.10", "2.0"], ["TRUE", "FALSE"], ["Aa", "AA", "aa"]],
)
def test_labels_that_resemble_numbers_or_gaps_stay_labels(labels):
    kind, codes, written = round_trip(labels * 3)
    assert (kind, len(set(codes)), written) == ("category", len(labels), labels * 3)
    assert not np.isnan(codes).any()


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("CustomerID", [str(17 * i) for i in range(40)], "identifier"),
        ("x", [str(i) for i in range(100, 140)], "identifier"),
        ("x", [f"user{i % 8}@example.org" for i in range(40)], "identifier"),
        ("x", [f"C-{7 * i:05}" for i in range(40)], "identifier"),
        ("income", [str(100_000 + 913 * i) for i in range(40)], "number"),
        ("x", [f"2020-{1 + i % 12:02}-{1 + i // 2:02}" for i in range(40)], "time"),
        ("zip", [str(10_001 + i % 5) for i in range(40)], "category"),
        ("x", ["0", "1"] * 20, "category"),
    ],
)
def test_kinds_are_inferred(name, cells, kind):
    assert loaded(cells, name).schema.kinds[name] == kind


def test_users_override_kinds():
    cells = [str(i) for i in range(100, 140)]
    assert loaded(cells, numeric=["x"]).schema.kinds["x"] == "number"
    assert loaded(cells, categorical=["X"]).schema.kinds["x"] == "category"
    assert loaded(["a", "b"] * 5, identifiers=["x"]).table.names == ("other",)
    with pytest.raises(InputError, match="two types"):
        loaded(cells, numeric=["x"], categorical=["x"])


@pytest.mark.parametrize(
    "column",
    [
        pd.array([1, None, 3, 8], "Int64"),
        np.array([1, 5, 3, 8], np.int8),
        np.array([0.1, np.nan, 3.5, 8], np.float32),
        [True, False, True, True],
        pd.array([True, None, False, True], "boolean"),
        pd.Categorical(["low", "high", None, "low"], ["low", "high"], ordered=True),
        pd.array(["a", None, "b", "a"], "string"),
        pd.to_datetime(["2020-01-01", None, "2021-05-06", "2022-02-02"]),
        pd.date_range("2020-03-28 10:30", periods=4, tz="Europe/Berlin"),
        pd.to_timedelta([1, 50, 7, 3], "min"),
        [datetime.date(2020, 1, day) for day in (1, 2, 15, 30)],
        [Decimal("1.10"), Decimal("2.25"), None, Decimal("7.00")],
    ],
    ids=lambda column: str(pd.Series(column).dtype),
)
def test_dataframes_keep_their_types(column):
    frame = pd.DataFrame({7: column, "other": [0.5, 1.5, 2.5, 3.5]})
    source, schema, table = load(frame)
    pd.testing.assert_frame_equal(schema.as_typed(table, 0, source.frame), frame)


def test_one_and_true_stay_apart():
    cells = pd.Series([1, True, 0, False] * 3, dtype=object)
    source, schema, table = loaded(cells)
    assert table.labels[0] == ("0", "1", "False", "True")
    assert list(map(repr, schema.as_typed(table, 0, source.frame)["x"])) == list(map(repr, cells))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([10, 20, 30, 10]),
        pd.Series([10, 20, 30, None], dtype="Int64"),
        pd.Series([True, False, True, True]),
        pd.Series([True, False, None, True], dtype="boolean"),
        pd.Series(["a", "b", "c", None], dtype="string"),
        pd.Series(["a", "b", "c", None], dtype=pd.CategoricalDtype(["c", "b", "a"], ordered=True)),
        pd.Series([10, 20, 30, 10], dtype="category"),
    ],
    ids=lambda column: str(column.dtype),
)
@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_any_category_can_get_the_rare_label(column, suffix, tmp_path):
    source, schema, table = load(pd.DataFrame({"code": column, "y": [0.5, 1.5, 2.5, 3.5]}))
    schema, table = schema.pooled_table(table, {"code": [int(table.values[1, 0])]})
    assert str(column[1]) not in schema.columns["code"].codes
    expected = ["(rare)" if row == 1 else "" if pd.isna(cell) else str(cell) for row, cell in enumerate(column)]
    for original in (source.frame, None):
        made = schema.as_typed(table, 0, original)
        assert column[1] not in getattr(made["code"].dtype, "categories", [])
        write([made], tmp_path / f"made.{suffix}")
        again = load(tmp_path / f"made.{suffix}")
        assert again.schema.as_text(again.table, 0)["code"].tolist() == expected


def test_a_spelling_keeps_nothing_of_one_person():
    """The first person has eight rows, all written in a way of their own."""
    rows = range(200)
    frame = pd.DataFrame(
        {
            "who": [max(row, 7) for row in rows],
            "plan": ["bAsIc" if row < 8 else ("basic", "Basic", "pro")[row % 3] for row in rows],
            "seen": [f"2024-01-{1 + row % 28:02}T10:00" + ("+05:45" if row < 8 else "Z") for row in rows],
            "debt": ["n/a" if row < 4 else f"(1,00{row})" if row < 8 else str(row % 50) for row in rows],
        }
    )
    plan, seen, debt = list(load(frame, options=ReadOptions(person="who")).schema.columns.values())[1:]
    assert plan.spellings == ({"Basic": 64, "basic": 64}, {"pro": 1})
    assert seen.zones == {"Z": 1}
    assert (debt.gaps, debt.group, debt.brackets) == ({}, "", False)
