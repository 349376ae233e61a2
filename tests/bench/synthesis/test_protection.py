"""One person's values stay in: out of rows, messages, reports and saved models."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from invented import table

import tabfrontier
from tabfrontier.bench.support import plain_data
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.protection.extremes import ordinary_range, without_loners
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.protection.numbers import protect_numbers
from tabfrontier.bench.synthesis.protection.repeats import rows_to_show
from tabfrontier.bench.tables.columns.inference import load

SALARY, ILLNESS = 9_876_543.21, "Zyxitis"
NEARLY_COPIES = """
import numpy as np
from tabfrontier import Generator

class Nearly(Generator):
    def train(self, data, steps, seed, checkpoint):
        checkpoint(0, data.values)

    def sample(self, state, rows, seed):
        rng = np.random.default_rng(seed)
        made = rng.multivariate_normal(state.mean(axis=0), np.cov(state.T), rows)
        copied = rng.random(rows) < 0.06
        made[copied] = state[rng.integers(len(state), size=copied.sum())]
        return made
"""


def staff(rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Alter": rng.integers(20, 66, rows),
            "Gehalt": rng.lognormal(10.5, 0.4, rows).round(2),
            "gesehen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(3e7, size=rows), "s"),
            "Befund": rng.choice(["Grippe", "Asthma", "Migräne"], rows),
            "weg": rng.choice(["ja", "nein"], rows),
        }
    )
    frame.loc[0, ["Alter", "Gehalt", "Befund"]] = 117, SALARY, ILLNESS
    return frame


def numbers_in(state):
    if isinstance(state, dict | list | tuple):
        return np.concatenate([[], *map(numbers_in, state.values() if isinstance(state, dict) else state)])
    return np.ravel(state).astype(float) if isinstance(state, np.ndarray | float | int) else []


@pytest.mark.parametrize("generator", ["cart", "copula", "arf", "boosted"])
def test_no_row_or_model_holds_one_persons_value(tmp_path, capfd, generator):
    real = staff()
    made = tabfrontier.synth(real, generator, 1_500, save_model=tmp_path / "model")
    assert made["Gehalt"].max() <= real["Gehalt"][1:].max()
    assert made["Alter"].max() <= 65
    assert set(made["Befund"]) <= {"Grippe", "Asthma", "Migräne", "(rare)"}
    assert made["Gehalt"].isin(real["Gehalt"]).sum() + made["gesehen"].isin(real["gesehen"]).sum() <= 2
    said = capfd.readouterr().err
    assert ILLNESS not in said + (tmp_path / "model" / "model.json").read_text()
    assert "labels of fewer than five people become (rare)" in said
    if "holds real data" not in said:
        held = numbers_in([plain_data.load(path) for path in (tmp_path / "model").rglob("*.npz")])
        assert len(held) > 100
        assert not np.isin(load(real).table.values[:, 1:3], held).any()


def test_public_columns_and_controls_are_left_as_they_are():
    real = staff()
    for made in (
        tabfrontier.synth(real, "cart", 4_000, public=["Befund", "Gehalt"], step=80, quiet=True),
        tabfrontier.synth(real, "copy", quiet=True),
    ):
        assert ILLNESS in set(made["Befund"])
        assert made["Gehalt"].max() == SALARY


def test_a_comparison_holds_none_of_them(tmp_path):
    real = staff(200).assign(Rest=lambda frame: 120 - frame["Alter"])
    tabfrontier.compare(real, "weg", tmp_path, generators=["copula"], seeds=1, jobs=1, quiet=True)
    written = "\n".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".pdf")
    assert [text for text in (ILLNESS, "9876543", "9,876,543") if text in written] == []
    assert re.search(r"Rule: .*Rest.* 0.0% of the rows break it", (tmp_path / "report.html").read_text())
    assert pd.read_csv(tmp_path / "synthetic.csv")["Gehalt"].max() <= real["Gehalt"][1:].max()


@pytest.mark.parametrize("far_out", [1, 2, 4])
def test_up_to_four_people_are_far_out_however_many_rows_they_have(far_out):
    values = np.r_[np.arange(100.0), np.repeat(1e4 + np.arange(far_out), 10)]
    people = np.r_[np.arange(100), np.repeat(100 + np.arange(far_out), 10)]
    assert ordinary_range(values, people) == (0, 99)
    assert ordinary_range(-values, people) == (-99, 0)
    assert ordinary_range(values, np.arange(len(values)))[1] >= 1e4


def test_a_heavy_tail_keeps_its_shape_and_a_column_of_four_people_is_emptied():
    rng = np.random.default_rng(0)
    tail, few = (rng.pareto(1.2, 5_000) * 1e4).round(2), np.where(np.arange(5_000) < 4, 7.5, np.nan)
    protected = protect_numbers(table(tail, few), (), 0).values
    levels = [0.1, 0.5, 0.9, 0.99, 0.995]
    assert np.quantile(protected[:, 0], levels) == pytest.approx(np.quantile(tail, levels), rel=0.06)
    assert np.isnan(protected[:, 1]).all()


def test_coarse_values_stay_and_a_price_list_gains_no_new_price():
    rng = np.random.default_rng(0)
    ages, prices = rng.integers(20, 70, 150), rng.choice([9.99, 19.99, 49.0, 99.5], 150)
    prices[0] = 21.37
    protected = protect_numbers(table(ages, prices, 500 * rng.integers(40, 4_000, 150)), (), 0).values
    assert (protected[:, 0] == ages).all()
    assert set(protected[:, 1]) == {9.99, 19.99, 49.0, 99.5}
    assert not (protected[:, 2] % 500).any()


def test_values_that_chance_would_write_are_not_given_away_by_their_absence():
    """Twenty columns of four digits: a stranger's values would be written, so members' must be too."""
    rng = np.random.default_rng(0)
    members, strangers = np.split(rng.integers(1_000, 9_999, (1_000, 20)), 2)
    made = tabfrontier.synth(pd.DataFrame(members / 10).add_prefix("x"), "copula", quiet=True).to_numpy()

    def hits(rows):
        return np.mean([np.isin(rows[:, column] / 10, made[:, column]) for column in range(20)])

    assert hits(members) == pytest.approx(hits(strangers), rel=0.25)
    assert RowGuard.fit(table(*members.T)).for_output(10**6).fine == ()


def test_visits_count_once_only_where_they_give_the_person_away():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(100), 20)
    alike = table(rng.integers(10**5, size=100)[people], *rng.normal(size=(8, 2_000)))
    unalike = table(*rng.normal(size=(3, 2_000)))
    kept = [len(rows_to_show(replace(rows, people=people), 0)) for rows in (alike, unalike)]
    assert kept == [100, 2_000]


def test_a_hundred_people_with_twenty_visits_give_no_real_record():
    real = (
        staff(100)[1:].drop(columns="gesehen").assign(Größe=lambda frame: (160 + frame.index / 3.7).to_numpy().round(1))
    )
    made = tabfrontier.synth(real.loc[real.index.repeat(20)], "cart", quiet=True)
    assert made.merge(real, on=["Alter", "Gehalt"]).empty


@pytest.fixture
def nearly(tmp_path):
    (tmp_path / "nearly.py").write_text(NEARLY_COPIES)
    real = pd.DataFrame(np.random.default_rng(0).normal(100, 10, (1_000, 8)).round(2)).add_prefix("x")
    return real, f"{tmp_path}/nearly.py:Nearly"


def test_a_few_near_copies_are_noticed_in_a_short_narrow_table(nearly, capfd):
    real, generator = nearly
    tabfrontier.synth(real.iloc[:200, :4], generator)
    assert "more near-copies than chance" in capfd.readouterr().err


def test_rows_that_come_as_near_to_strangers_are_not_withheld(tmp_path, capfd):
    """With one row for each shop and year, every good row is near a real one."""
    rng = np.random.default_rng(0)
    shop, year = np.divmod(np.arange(300), 15)
    sales = 1.5**shop * (20 + year + rng.normal(0, 0.5, 300))
    real = pd.DataFrame({"shop": np.array(list("abcdefghijklmnopqrst"))[shop], "year": 2000 + year, "sales": sales})
    tabfrontier.synth(real, "copula", save_model=tmp_path / "model")
    assert "near" not in capfd.readouterr().err


@pytest.mark.parametrize("rows", [200, 2_000])
def test_synth_withholds_near_copies_and_saves_no_model_that_would_write_them(tmp_path, nearly, rows):
    real, generator = nearly
    made = tabfrontier.synth(real, generator, rows, quiet=True)
    assert len(made) == rows
    assert np.abs(made.to_numpy()[:, None] - real.to_numpy()).mean(axis=2).min() > 0.7
    with pytest.raises(tabfrontier.GeneratorError, match="could not withhold"):
        tabfrontier.synth(real, generator, rows, save_model=tmp_path / "model", quiet=True)
    assert not (tmp_path / "model").exists()


def test_compare_does_not_recommend_a_generator_with_a_few_near_copies(nearly):
    real, generator = nearly
    result = tabfrontier.compare(real, "x0", generators=[generator], seeds=1, jobs=1, quiet=True)
    assert (result.generator, result.synthetic, len(result.failures)) == (None, None, 0)


def test_a_loner_between_real_values_and_a_code_leaves_no_trace():
    real = staff().assign(Wert=np.r_[7312.4, [9999] * 40, np.random.default_rng(0).normal(300, 40, 359).round(1)])
    made = tabfrontier.synth(real, "copula", 2_000, quiet=True)["Wert"]
    assert not made.between(500, 9998).any()
    assert (made == 9999).mean() == pytest.approx(0.1, abs=0.025)


def test_tails_and_grades_have_no_loners():
    rng = np.random.default_rng(0)
    for values in (rng.normal(size=500), rng.lognormal(0, 2, 500), np.repeat([1.0, 2, 3, 4], [200, 2, 200, 98])):
        np.testing.assert_array_equal(without_loners(values, np.arange(500)), values)


def test_one_row_of_each_person_keeps_the_shares_and_correlations_of_all_visits():
    rng = np.random.default_rng(0)
    people, dose = np.repeat(np.arange(50), 20), rng.choice(5, 1_000, p=[0.06, 0.22, 0.22, 0.25, 0.25])
    visits = table(rng.integers(10**5, size=50)[people], dose, dose + rng.normal(0, 3, 1_000))
    shown = Handling(protects=True).prepare(replace(visits, people=people), 0)[1].values
    assert len(shown) == 50
    assert np.bincount(shown[:, 1].astype(int)) / 50 == pytest.approx(np.bincount(dose) / 1_000, abs=0.025)
    assert np.corrcoef(shown.T) == pytest.approx(np.corrcoef(visits.values.T), abs=0.07)


def test_a_file_does_not_list_a_category_that_no_row_has(tmp_path):
    real = staff().astype({"Befund": "category"})[1:]
    tabfrontier.synth(real, "copula", out=tmp_path / "made.parquet", quiet=True)
    assert list(pd.read_parquet(tmp_path / "made.parquet")["Befund"].cat.categories) == ["Asthma", "Grippe", "Migräne"]


def test_months_are_not_given_away_by_their_absence():
    rng = np.random.default_rng(0)
    months = pd.date_range("2005-01-01", periods=200, freq="MS")[rng.integers(200, size=300)]
    made = tabfrontier.synth(pd.DataFrame({"a": months, "b": rng.normal(size=300)}), "copula", quiet=True)
    assert made["a"].isin(months).mean() > 0.7  # Of the 200 months, 78% occur.
