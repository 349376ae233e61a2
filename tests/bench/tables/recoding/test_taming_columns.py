import json
import re

import numpy as np
import pandas as pd
import pytest
from invented import curved, customers
from ruled import SITES, WORTH, days, loans, surveys, typed

import tabfrontier
from tabfrontier.bench.tables.recoding.taming import tame_columns
from tabfrontier.bench.tables.rules.codes import find_codes


def from_own_site(rows):
    return np.hypot(*(rows[["north", "east"]].to_numpy(float) - [SITES[site] for site in rows["site"]]).T)


@pytest.mark.parametrize("generator", ["copula", "difficl"])
def test_codes_scales_places_and_tails_come_out_as_they_went_in(generator):
    real = surveys(300)
    rows = tabfrontier.synth(real, generator, 400, no_rules=True, quiet=True)
    for name, code in (("a", -999), ("until", "9999-12-31")):
        assert (rows[name] == code).mean() == pytest.approx((real[name] == code).mean(), abs=0.05)
        ordinary = real[name][real[name] != code]
        assert rows[name][rows[name] != code].between(ordinary.min(), ordinary.max()).all()
    assert (rows["paid"] / rows["money"].map(WORTH)).between(7, 60).all()
    assert (from_own_site(rows) < 0.5).all()
    assert (rows["reach"] < real["reach"].median()).mean() == pytest.approx(0.5, abs=0.075)  # Three standard errors.


@pytest.mark.parametrize("columns", [["north", "east"], ["east", "a", "north"], ["half", "north", "east"]])
def test_coordinates_keep_their_places_with_no_column_for_them(columns):
    real = surveys().assign(half=lambda frame: np.where(frame["site"] < "s", "one", "other"))
    rows = tabfrontier.synth(real[columns], "copula", 1_000, quiet=True)
    distances = pd.DataFrame({site: from_own_site(rows.assign(site=site)) for site in SITES})
    assert (distances.min(axis=1) < 0.5).all()
    nearest = distances.idxmin(axis=1)
    assert (nearest.value_counts(normalize=True) - real["site"].value_counts(normalize=True)).abs().max() < 0.05
    assert "half" not in rows or ((nearest < "s") == (rows["half"] == "one")).all()


def test_several_codes_and_real_gaps_each_keep_their_share():
    rng = np.random.default_rng(0)
    kind = rng.choice(4, 800, p=[0.65, 0.2, 0.1, 0.05])
    real = pd.DataFrame({"x": np.choose(kind, [rng.integers(18, 80, 800), 999, np.nan, 998]), "y": rng.random(800)})
    x = tabfrontier.synth(real, "copula", 2_000, quiet=True)["x"]
    shares = [x.between(18, 79).mean(), (x == 999).mean(), x.isna().mean(), (x == 998).mean()]
    assert shares == pytest.approx(np.bincount(kind) / 800, abs=0.03)
    assert sum(shares) == pytest.approx(1)


def test_what_counts_as_a_code():
    rng = np.random.default_rng(0)

    def codes(values, special, count=30):
        return find_codes(typed({"x": np.append(values, [special] * count)}), 0)

    assert codes(rng.integers(0, 300, 400), -1) == (-1,)
    assert codes(rng.integers(1, 6, 400), 99) == (99,)
    assert codes(rng.normal(15, 8, 400).round(1), -99.9) == (-99.9,)
    assert codes(days("1940-01-01", rng.integers(0, 20_000, 400)), "1900-01-01") == (-2_208_988_800,)
    assert codes(rng.integers(0, 300, 400), -999, count=4) == ()
    assert codes(rng.lognormal(5, 1, 400).round(2), 0) == ()
    assert codes(rng.integers(18, 99, 400), 99) == ()
    assert codes(2 ** rng.integers(0, 8, 400), 256) == ()


def test_ordinary_tables_stay_as_they_are():
    for table in (typed(customers(500)), typed(loans()), curved(500, 0)):
        assert tame_columns(table).forward(table) is table


def test_it_stores_no_value_of_a_few_people():
    real = surveys()
    real.loc[:2, ["site", "north", "east"]] = "the island", 71.2345, -8.7654
    real.loc[:2, ["money", "paid"]] = "shells", 0.123
    stored = json.dumps(tame_columns(typed(real)).to_plain())
    numbers = np.array(re.findall(r"-?\d+\.\d+", stored), float)
    fine = real[["paid", "north", "east"]].to_numpy().ravel()
    assert "island" not in stored
    assert not np.isin(numbers, fine[fine.round(2) != fine]).any()
    assert np.abs(numbers - 71.2345).min() > 0.5


def test_a_given_amount_in_the_wrong_currency_is_drawn_again():
    table = typed(surveys()[["money", "paid"]])
    recoding, known = tame_columns(table), np.array([[False, True]] * 3)
    rows = table.with_values(np.array([[0, 1_800.0], [1, 1_800], [2, 1_800]]))
    assert recoding.strays(rows, known).tolist() == [True, False, True]
    assert not recoding.forward_given(rows, known)[1].any()
