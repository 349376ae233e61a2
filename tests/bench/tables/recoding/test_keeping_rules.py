import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from ruled import days, faults, loans, surveys, typed
from scipy.stats import ks_2samp

import tabfrontier
from tabfrontier.bench.tables.recoding.keeping import keep_rules
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.recoding.step import Bounds
from tabfrontier.bench.tables.recoding.taming import tame_columns
from tabfrontier.bench.tables.rules.rule_set import RuleSet

ROWS = 500


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(table, *declared):
    """The recoding has been through JSON, as a saved model's has."""
    rules = RuleSet.find(table, declared)
    kept = keep_rules(table, rules)
    plain = json.dumps(kept.then(tame_columns(kept.forward(table))).to_plain(), allow_nan=False)
    return rules, Recoding.from_plain(json.loads(plain), table)


def shuffled(recoding, table, rng, given=None):
    """Rows from the worst generator there is: it draws each column on its own."""
    inner = recoding.forward(table)
    values = rng.permuted(inner.values, axis=0)
    if given:
        cells, known = recoding.forward_given(*given, rng)
        values = np.where(known, cells.values, values)
    return recoding.back(inner.with_values(values), rng, given)


def margins(rng):
    a, b, c, d = rng.integers(5, 90, (4, ROWS))
    return {"all": a + b + c + d, "ab": a + b, "cd": c + d, "ac": a + c, "bd": b + d, "a": a, "b": b, "c": c, "d": d}


def a_result_of_two_rules(rng):
    a, b, years = rng.integers(1, 60, (3, ROWS))
    return {"a": a, "b": b, "score": a + b, "years": years, "pace": ((a + b) / years).round(3)}


def shares(rng):
    return pd.DataFrame(rng.multinomial(1000, rng.dirichlet(np.ones(6), ROWS)) / 10, columns=list("abcdef"))


def prices_of_a_day(rng):
    start = rng.uniform(50, 150, ROWS)
    end = start + rng.normal(0, 2, ROWS)
    high, low = np.maximum(start, end) + rng.exponential(1, ROWS), np.minimum(start, end) - rng.exponential(1, ROWS)
    return pd.DataFrame({"open": start, "high": high, "low": low, "close": end}).round(2)


def working_days_and_open_ends(rng):
    start = np.busday_offset("2020-01-06", rng.integers(0, 600, ROWS))
    state = rng.choice(["done", "waiting", "endless"], ROWS, p=[0.6, 0.2, 0.2])
    end = np.busday_offset(start, rng.integers(0, 9, ROWS)).astype(str)
    return {
        "start": start.astype(str),
        "end": np.select([state == "done", state == "endless"], [end, "9999-12-31"], ""),
        "waits": state == "waiting",
    }


def months(rng):
    first = np.datetime64("1980-01") + rng.integers(0, 500, ROWS)
    return {"from": first.astype("datetime64[D]").astype(str), "x": rng.random(ROWS)}


def two_keys(rng):
    land = rng.integers(0, 6, ROWS)
    keys = {key: [f"{key}{each}{rng.integers(3)}" for each in land] for key in ("town", "shop")}
    return {"land": [f"land{each}" for each in land], **keys, "x": rng.random(ROWS)}


def a_total_that_outlives_its_parts(rng):
    a, b = rng.uniform(1, 50, (2, ROWS)).round(2)
    return pd.DataFrame({"a": a, "b": b, "total": (a + b).round(2)}).mask(rng.random((ROWS, 3)) < 0.15)


def many_pairs(rng):
    kind = rng.integers(0, 4, ROWS)
    near = {name: np.array(list("pqrs"))[(kind + rng.integers(0, 2, ROWS)) % 4] for name in "ab"}
    return near | {"x": rng.random(ROWS)}


TABLES = [lambda rng: loans(ROWS), margins, a_result_of_two_rules, shares, working_days_and_open_ends, months]
TABLES += [two_keys, a_total_that_outlives_its_parts, many_pairs]


@pytest.mark.parametrize("make", [*TABLES, prices_of_a_day, lambda rng: surveys()])
def test_real_rows_come_back_as_they_were(make, rng):
    table = replace(typed(make(rng)), people=np.arange(ROWS))
    _, recoding = fit(table)
    inner = recoding.forward(table)
    assert recoding.steps
    assert inner.people is table.people
    assert (inner.names, inner.labels) == (recoding.inner.names, recoding.inner.labels)
    np.testing.assert_array_equal(recoding.back(inner, rng).values, table.values)


@pytest.mark.parametrize("make", TABLES)
def test_even_independent_columns_keep_the_rules_with_no_drawing_again(make, rng):
    table = typed(make(rng))
    rules, recoding = fit(table)
    assert len(rules)
    assert not rules.breaks_any(shuffled(recoding, table, rng)).any()


def test_a_column_lies_above_several_others(rng):
    table = typed(prices_of_a_day(rng))
    rules, recoding = fit(table)
    assert len(rules) == 4
    assert rules.breaks_any(shuffled(recoding, table, rng)).mean() < 0.3


def test_synthetic_rows_keep_every_rule_and_their_columns():
    real = loans(600)
    rows = tabfrontier.synth(real, "copula", 2_000, quiet=True)
    assert not faults(rows).any(axis=None)
    for frame in (real, rows):
        frame["days"] = (pd.to_datetime(frame["back"]) - pd.to_datetime(frame["out"])).dt.days
    for name in ("days", "hire", "due", "excess", "small"):
        assert ks_2samp(real[name].dropna(), rows[name].dropna(), method="asymp").statistic < 0.06
    assert rows["due"].between(real["due"].min(), real["due"].max()).all()


def test_an_order_of_columns_with_gaps_keeps_the_durations(rng):
    start = rng.integers(0, 900, ROWS)
    real = pd.DataFrame({"a": days("2020-01-01", start), "b": days("2020-01-01", start + rng.integers(0, 8, ROWS))})
    rows = tabfrontier.synth(real.mask(rng.random((ROWS, 2)) < 0.15), "copula", 1_000, quiet=True)
    assert (pd.to_datetime(rows["b"]) - pd.to_datetime(rows["a"])).dt.days.dropna().between(0, 7).mean() > 0.95
    assert rows.isna().mean().between(0.1, 0.2).all()


@pytest.mark.parametrize(
    "rule", ["fixed = 5", "rate = rate", "back >= out + 0", "due - hire = deposit", "zone != stop"]
)
def test_declared_rules_of_any_shape_are_kept(rule):
    real = loans(100).assign(fixed=5)
    rows = tabfrontier.synth(real, "copula", 100, rules=[rule], no_rules=True, quiet=True)
    assert not RuleSet.find(typed(real), [rule], find=False).breaks_any(typed(rows)).any()


def test_an_incidental_order_changes_no_column(rng):
    size = rng.normal(0, 1, ROWS)
    table = typed(pd.DataFrame({"length": 9.5 + 2 * size, "width": 5 + size + rng.normal(0, 0.3, ROWS)}).round(2))
    rules, recoding = fit(table)
    assert rules.sentences == ["length is at least width"]
    assert recoding.forward(table) is table


@pytest.mark.parametrize(("target", "inner"), [("late", "late"), ("small", "small to large"), ("due", None)])
def test_the_target_stays_unless_it_is_computed(target, inner):
    layout = fit(typed(loans(), target))[1].inner
    assert (None if layout.target is None else layout.names[layout.target]) == inner


@pytest.mark.parametrize(
    ("blank", "least_kept"),
    [
        (["pieces", "hire"], 1),
        (["deposit", "hire"], 1),
        (["stop", "tag", "small", "excess"], 1),
        (["pieces", "hire", "deposit"], 1),
        (["rate", "hire", "deposit"], 1),
        (["rate", "pieces"], 0.3),
        (["out", "tag"], 0.6),
    ],
)
def test_given_cells_stay_and_the_others_fit_them(blank, least_kept, rng):
    table = typed(loans())
    rules, recoding = fit(table)
    known = np.tile(~np.isin(table.names, blank), (len(table), 1))
    rows = shuffled(recoding, table, rng, (table, known))
    np.testing.assert_array_equal(rows.values[known], table.values[known])
    assert (~rules.breaks_any(rows)).mean() >= least_kept
    if blank[1] == "hire" and len(blank) == 2:
        np.testing.assert_array_equal(rows.values, table.values)


def test_a_given_value_is_no_stray_but_a_column_that_moved_for_it_is(rng):
    table = typed(loans())
    _, recoding = fit(table)
    wanted, known = table.with_values(table.values.copy()), np.ones(table.values.shape, bool)
    wanted.values[:, table.names.index("due")] = 9_000
    assert not recoding.strays(wanted, known).any()
    known[:, np.isin(table.names, ["deposit", "hire", "rate"])] = False
    assert recoding.strays(shuffled(recoding, table, rng, (wanted, known)), known).all()


def test_bounds_tell_no_one_persons_value(rng):
    values = np.append(rng.normal(500, 50, 300).round(2), [98_765.43] * 8)
    bounds = Bounds.fit(values, np.arange(308).clip(max=300))
    assert bounds.excludes(values[:300]).sum() <= 8
    assert bounds.high < 800
    assert not np.isin([bounds.low, bounds.high], values).any()
    assert Bounds.fit(values, np.arange(308)).high == 98_765.43
