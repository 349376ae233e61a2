import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from ruled import days, faults, found, loans, typed

from tabfrontier.bench.tables.rules.calendars import Monthly, Weekly
from tabfrontier.bench.tables.rules.dates import part_of
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import DAY

ROWS = 400


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_every_kind_is_found_and_nothing_else():
    assert found(loans()) == [
        "the weekday of out gives tag",
        "stop gives zone",
        "due = hire + deposit",
        "hire = pieces * rate",
        "exactly one of small, medium and large is not 0",
        "out is never a Saturday or Sunday",
        "back is never before out",
        "excess is always empty when cover is without",
        "excess is never empty when cover is full or part",
    ]


@pytest.mark.parametrize("rows", [30, 100, 400])
def test_shuffled_columns_have_no_rule_between_them(rows, rng):
    table = typed(loans(rows))
    for _ in range(10):
        rules = RuleSet.find(table.with_values(rng.permuted(table.values, axis=0))).rules
        assert [str(rule) for rule in rules if len(rule.columns) > 1] == []


def test_broken_rows_are_those_that_an_independent_check_finds(rng):
    rules, other = RuleSet.find(typed(loans())), loans(seed=1)
    for name in other:
        rows = rng.choice(ROWS, 12)
        other.loc[rows, name] = other[name].to_numpy()[rng.choice(ROWS, 12)]
    # Another order of columns, and a new label that shifts every code.
    other.loc[0, "stop"], other.loc[1, "zone"] = "a new stop", "a new zone"
    expected = faults(other).assign(zone=lambda frame: frame["zone"] & (frame.index != 0)).any(axis=1)
    table = typed(other[other.columns[::-1]])
    assert rules.broken(table).shape == (ROWS, 9)
    assert rules.broken(table).any(axis=1).tolist() == rules.breaks_any(table).tolist() == expected.tolist()


EQUATIONS = {
    "y = a + b + c": lambda a, b, c: a + b + c,
    "a = b + y": lambda a, b, c: a - b,
    "y = a * b": lambda a, b, c: (a * b).round(2),
    "y = a * b * c": lambda a, b, c: (a * b * c).round(2),
    "y = a / b": lambda a, b, c: (a / b).round(4),
    "y = 100 * b / a": lambda a, b, c: (100 * b / a).round(1),
    "y = a / b ^ 2": lambda a, b, c: (a / b**2).round(3),
    "y = a / 3 + b / 3 + c / 3": lambda a, b, c: ((a + b + c) / 3).round(1),
    "y = 1.8 * a + 32": lambda a, b, c: (1.8 * a + 32).round(1),
    "y = 1.19 * a": lambda a, b, c: (1.19 * a).round(2),
}


@pytest.mark.parametrize("sentence", EQUATIONS)
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_equations_hold_to_the_columns_precision(sentence, gaps, rng):
    frame = pd.DataFrame(rng.lognormal([4, 1.5, 2.5, 0, 1], 0.4, (ROWS, 5)).round(2), columns=list("abcde"))
    frame = frame.assign(y=EQUATIONS[sentence](frame.a, frame.b, frame.c)).mask(rng.random((ROWS, 6)) < gaps)
    assert [each for each in found(frame) if " = " in each] == [sentence]


def test_rates_in_single_precision_that_share_a_denominator(rng):
    frame = pd.DataFrame(rng.integers(0, 40, (ROWS, 3)) * rng.integers(1, 30, (ROWS, 3)), columns=list("abc"))
    years = rng.integers(1, 20, ROWS)
    frame = frame.assign(years=years, **{f"{name}_rate": (frame[name] / years).astype("float32") for name in "abc"})
    assert sorted(each for each in found(frame) if " = " in each) == [f"{name}_rate = {name} / years" for name in "abc"]


def test_one_wrong_cent_is_not_rounding(rng):
    a, b = rng.uniform(1, 50, (2, ROWS)).round(2)
    assert "y = a + b" not in " ".join(found({"a": a, "b": b, "y": (a + b + 0.01 * (np.arange(ROWS) == 7)).round(2)}))


def test_shares_that_were_each_rounded_still_add_up(rng):
    shares = pd.DataFrame(100 * rng.dirichlet([9, 3, 3, 2], ROWS), columns=list("abcd")).round(1)
    assert "a = 100 - b - c - d, but for rounding" in found(shares)


@pytest.mark.parametrize("rows", [100, 600])
def test_rules_are_found_among_many_columns(rows, rng):
    wide = pd.DataFrame(rng.gamma(3, 10, (rows, 200)).round(2)).add_prefix("x")
    wide["x60"] = wide.loc[:, "x45":"x59"].sum(axis=1).round(2)
    wide["x199"] = (wide["x3"] * wide["x120"]).round(2)
    assert [each for each in found(wide) if " = " in each] == [
        f"x60 = {' + '.join(f'x{index}' for index in range(45, 60))}",
        "x199 = x3 * x120",
    ]


def test_a_product_with_zeros_and_a_sum_of_answers(rng):
    hours, pay = rng.integers(0, 4, ROWS) * rng.integers(1, 9, ROWS), rng.uniform(-9, 30, ROWS).round(2)
    answers = {f"q{index}": rng.integers(0, 2, ROWS) for index in range(5)}
    sentences = found(
        {"hours": hours, "pay": pay, "wage": (hours * pay).round(2), **answers, "score": sum(answers.values())}
    )
    assert {"wage = hours * pay", "score = q0 + q1 + q2 + q3 + q4"} <= set(sentences)


def test_parts_of_dates_and_their_differences(rng):
    start, nights = pd.to_datetime(days("2015-01-01", rng.integers(0, 3000, ROWS))), rng.integers(1, 30, ROWS)
    born = pd.to_datetime(days("1940-01-01", rng.integers(0, 20_000, ROWS)))
    frame = {"start": start, "end": start + pd.to_timedelta(nights, "D"), "nights": nights, "y": start.year}
    frame |= {"season": np.array(list("wwsssuuuaaaw"))[start.month - 1], "born": born}
    frame["age"] = start.year - born.year - (start.strftime("%m%d") < born.strftime("%m%d"))
    assert found(frame) == [
        "the month of start gives season",
        "y = the year of start",
        "end = start + nights, counting in days",
        "age = (start - born) / 365.25 - 0.5, counting in days, but for rounding",
    ]


def test_parts_and_calendars_agree_with_pandas(rng):
    times = pd.Series(pd.to_datetime(rng.integers(-(10**9), 2 * 10**9, 2_000), unit="s"))
    seconds, at = times.astype("int64").to_numpy() / 1e9, times.dt
    parts = {"year": at.year, "quarter": at.quarter, "month": at.month, "week": at.isocalendar().week, "hour": at.hour}
    for part, expected in (parts | {"weekday": at.weekday, "day of the year": at.dayofyear}).items():
        assert part_of(seconds, part).tolist() == expected.tolist()
    calendars = [Weekly(days=(0, 1, 2, 3, 4)), Monthly(day=1), Monthly(day=0, every=3, first=2)]
    for calendar, expected in zip(calendars, (at.weekday < 5, at.is_month_start, at.is_quarter_end), strict=True):
        assert calendar.has(seconds).tolist() == expected.tolist()
        again = calendar.time(calendar.clock(seconds))
        assert (again == seconds).tolist() == expected.tolist()
        assert (again >= seconds // DAY * DAY).all()


@pytest.mark.parametrize(
    ("frequency", "words"),
    [("MS", "day 1 of a month"), ("QE", "the last day of March, June, September or December"), ("W-TUE", "a Tuesday")],
)
def test_calendars(frequency, words):
    assert found({"when": pd.date_range("1990", periods=60, freq=frequency)}) == [f"when is always {words}"]


def test_a_pair_that_never_occurs_needs_more_than_chance(rng):
    kind, fuel = rng.choice(["bike", "car", "van"], ROWS), rng.choice(["diesel", "electric", "petrol"], ROWS)
    fuel[(kind == "bike") & (fuel == "diesel")] = "petrol"
    kind[:6], fuel[:6] = "tram", "electric"
    assert found({"kind": kind, "fuel": fuel}) == ["fuel is never diesel when kind is bike"]


def test_gaps_and_zeros_that_another_column_decides(rng):
    age, shop, amount = rng.integers(10, 30, ROWS), rng.integers(0, 30, ROWS), rng.uniform(1, 99, (2, ROWS)).round(2)
    frame = {"age": age, "pay": np.where(age < 18, np.nan, amount[0])}
    frame |= {"shop": [f"s{each}" for each in shop], "fee": amount[1] * (shop >= 2)}
    assert found(frame)[:3] == [
        "pay is always empty when age is below 18",
        "pay is never empty when age is above 17",
        "fee is always 0 when shop is s0 or s1",
    ]


def test_a_limit_that_decides_one_way(rng):
    age = rng.integers(12, 30, ROWS)
    pay = rng.uniform(1, 99, ROWS).round(2) * (age >= 18) * (rng.random(ROWS) < 0.8)
    assert found({"age": age, "pay": pay, "x": rng.random(ROWS)}) == ["pay is always 0 when age is below 18"]


def test_an_order_needs_ranges_that_overlap_and_passes_over_codes(rng):
    low = rng.uniform(0, 50, ROWS).round(1)
    high = np.where(rng.random(ROWS) < 0.1, -999, low + rng.exponential(5, ROWS).round(1))
    assert found({"low": low, "high": high, "far": rng.uniform(900, 1000, ROWS).round(1)}) == ["high is at least low"]


def test_no_rule_holds_a_value_of_fewer_than_five_people():
    frame = loans()
    frame.loc[:3, ["stop", "zone"]] = "the mill", "the moor"
    frame.loc[4:15, ["stop", "zone"]] = "the manor", "the park"
    people = np.arange(ROWS)
    people[4:16] = 4 + np.arange(12) % 4
    stored = json.dumps(RuleSet.find(replace(typed(frame), people=people)).model_dump(mode="json"))
    assert "stop 3" in stored
    assert [word for word in ("mill", "moor", "manor", "park") if word in stored] == []


def test_support_is_counted_in_people(rng):
    one, other = rng.integers(0, 2, (2, 12))
    rows = np.repeat(np.arange(12), 30)
    table = typed({"a": one[rows], "b": (other * (1 - one))[rows]})
    assert len(RuleSet.find(replace(table, people=None))) == 1
    assert len(RuleSet.find(replace(table, people=rows))) == 0


def test_an_exception_outside_the_sample_counts():
    table = typed(loans(6_000).drop(columns=["out", "back", "tag"]))
    assert len(RuleSet.find(table)) == 6
    for name in ("zone", "due", "rate", "small", "excess"):
        column = table.values[:, table.names.index(name)]
        column[5] = column[
            np.flatnonzero(np.isnan(column) != np.isnan(column[5]) if name == "excess" else column != column[5])[0]
        ]
    rules = RuleSet.find(table)
    assert not rules.breaks_any(table).any()
    assert {rule.kind for rule in rules.rules}.isdisjoint({"lookup", "one-hot"})


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_tiny_empty_and_constant_columns_have_no_rules(rows):
    table = typed(loans().assign(nothing=np.nan, same=3.0, again=3.0)).take(slice(rows))
    assert RuleSet.find(table).broken(table).shape == (rows, 0)
