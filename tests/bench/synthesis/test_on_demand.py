"""Rules kept round any generator, and rows on demand."""

import numpy as np
import pandas as pd
import pytest
from invented import data_folder, read_text, table

import tabfrontier
from tabfrontier.bench.synthesis import handling
from tabfrontier.bench.synthesis.release import delivery, drawing
from tabfrontier.bench.synthesis.release.keepable import keepable
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.rules.rule_set import RuleSet


def orders(rows=600):
    rng = np.random.default_rng(0)
    plan, count = rng.choice(["none", "basic", "pro"], rows, p=[0.45, 0.5, 0.05]), rng.integers(1, 9, rows)
    price = (rng.lognormal(3, 0.3, rows) * np.where(plan == "pro", 2, 1)).round(2)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(400, size=rows), "D")
    return pd.DataFrame(
        {
            "order": [f"A{number}" for number in rng.choice(10**7, rows, replace=False)],
            "plan": plan,
            "months": np.where(plan == "none", np.nan, rng.integers(1, 30, rows)),
            "count": count,
            "price": price,
            "total": (count * price).round(2),
            "start": start,
            "end": start + pd.to_timedelta(rng.poisson(3, rows), "D"),
            "tip": np.where(rng.random(rows) < 0.4, np.nan, rng.integers(1, 9, rows)),
            "left": np.where(rng.random(rows) < 0.3, "yes", "no"),
        }
    )


def broken(made):
    wrong_total = (made["count"] * made["price"] - made["total"]).abs() > 0.011
    return int(
        (wrong_total | (made["end"] < made["start"]) | (made["months"].isna() != (made["plan"] == "none"))).sum()
    )


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for generator in ("boosted", "copula"):
        assert broken(tabfrontier.synth(orders(), generator, save_model=folder / generator, quiet=True)) == 0
    return folder


def test_a_saved_model_keeps_the_rules_unless_they_were_turned_off(models):
    assert broken(tabfrontier.sample(models / "copula", 2_000, seed=5, quiet=True)) == 0
    assert broken(tabfrontier.synth(orders(), "copula", no_rules=True, quiet=True)) > 500


def test_a_declared_rule_is_kept_or_refused_with_its_line(tmp_path, cli):
    orders().to_csv(tmp_path / "real.csv", index=False)
    arguments = ["synth", tmp_path / "real.csv", "--generator", "copula", "--out", tmp_path / "made.csv", "--no-rules"]
    assert cli(*arguments, "--rule", "end >= start").status == 0
    assert (read_text(tmp_path / "made.csv").eval("end >= start")).all()
    refused, first = cli(*arguments, "--rule", "end > start"), orders().eval("end == start").idxmax()
    assert (refused.status, f"line {first + 2}" in refused.err) == (2, True)


def test_a_run_scores_a_generator_with_and_without_its_rules(tmp_path, cli):
    data = data_folder(tmp_path / "data", orders=orders(300)[["count", "price", "total", "plan", "left"]])
    (tmp_path / "small.toml").write_text(
        'datasets = ["orders"]\nseeds = 1\nsample_rows = 200\n[generators]\n'
        'copula = { headline_only = true }\n"copula+rules" = {}'
    )
    options = ["--profile", tmp_path / "small.toml", "--data-dir", data, "--jobs", 1, "--out", tmp_path / "out"]
    assert cli("run", *options).status == 0
    shares = pd.read_csv(tmp_path / "out" / "scores.csv").set_index("generator")["broken_rules"]
    assert shares["copula"] > 0.8
    assert shares["copula+rules"] == 0


@pytest.mark.parametrize(("generator", "least"), [("boosted", 33), ("copula", 22.5)])
def test_a_given_value_is_fixed_and_the_rest_follows_it(models, generator, least):
    made = tabfrontier.sample(models / generator, 300, given={"Plan": "PRO", "left": "yes"}, quiet=True)
    assert (len(made), set(made["plan"]), set(made["left"]), broken(made)) == (300, {"pro"}, {"yes"}, 0)
    assert made["price"].median() > least  # It is 40 with this plan, and 20 without.


def test_a_file_has_its_empty_cells_filled_and_the_others_kept(tmp_path, cli, models):
    whole = orders(50)
    partial = whole.mask(np.random.default_rng(1).random(whole.shape) < 0.3).drop(columns="left")
    partial.to_csv(tmp_path / "partial.csv", index=False, sep=";", decimal=",")
    options = ["--given-file", tmp_path / "partial.csv", "--given", "left=no", "--out", tmp_path / "made.csv"]
    assert cli("sample", models / "boosted", *options).status == 0
    made = tabfrontier.sample(models / "boosted", given_file=partial, given={"left": "no"}, quiet=True)
    assert list(read_text(tmp_path / "made.csv")["order"]) == list(made["order"])
    assert ((made[list(partial)].astype(object) == partial.astype(object)) | partial.isna()).all().all()
    assert (broken(made), set(made["left"])) == (0, {"no"})
    assert made.drop(columns="months").notna().all().all()


@pytest.mark.parametrize(
    ("generator", "given", "message"),
    [
        ("boosted", {"plan": "gold"}, "'gold' is no label that five or more people have"),
        ("boosted", {"colour": "red"}, "no column 'colour'"),
        ("boosted", {"count": "many"}, "is not a number"),
        ("boosted", {"count": 500}, "count=500 is impossible"),
        ("boosted", {"count": 2.5}, "the column holds whole numbers"),
        ("boosted", {"count": ""}, "count is hardly ever empty"),
        ("boosted", {"plan": ["pro", "basic"]}, "plan can be given only one value"),
        ("boosted", {"count": 1, "total": 250}, "It puts price outside the table's range"),
        ("boosted", {"order": "A1"}, "order is an identifier"),
        ("boosted", {"plan": "none", "months": 3}, "plan=none, months=3 is impossible, as it breaks a rule"),
        ("copula", {"price": 20.01, "start": "2024-03-01"}, "price=20.01, start=2024-03-01 is impossible or too rare"),
    ],
)
def test_an_impossible_condition_is_refused_by_name(monkeypatch, models, generator, given, message):
    monkeypatch.setattr(drawing, "DRAWS_A_ROW", 10)
    monkeypatch.setattr(drawing, "SPARE_DRAWS", 0)
    with pytest.raises(tabfrontier.InputError, match=message):
        tabfrontier.sample(models / generator, 100, given=given, quiet=True)


def test_a_combination_that_few_people_have_is_refused():
    real = orders().assign(left=lambda frame: frame["left"].mask(frame["plan"] == "pro", "no"))
    real.loc[real["plan"].eq("pro").idxmax(), "left"] = "yes"
    with pytest.raises(tabfrontier.InputError, match="plan=pro, left=yes is impossible or too rare"):
        tabfrontier.synth(real, "copula", given={"plan": "pro", "left": "yes"}, quiet=True)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_rows_in_many_blocks_make_one_table(tmp_path, monkeypatch, models, suffix):
    monkeypatch.setattr(drawing, "BLOCK_ROWS", 100)
    monkeypatch.setattr(delivery, "BLOCK_CELLS", 700)
    made = tabfrontier.sample(models / "copula", 250, out=tmp_path / f"made{suffix}", quiet=True)
    written = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": pd.read_excel}[suffix](
        tmp_path / f"made{suffix}"
    )
    assert list(written["order"]) == list(made["order"])
    assert list(written["total"]) == list(made["total"])
    assert made["order"].is_unique
    assert not made.duplicated(["price", "start"]).any()


def test_a_table_can_fill_its_own_gaps():
    real = orders(300)
    partial = real.mask(np.random.default_rng(1).random(real.shape) < 0.15)
    made = tabfrontier.synth(real, "boosted", given_file=partial, quiet=True)
    is_decided = partial["price"].isna() & partial[["count", "total"]].notna().all(axis=1)
    assert list(made["price"][is_decided]) == list(real["price"][is_decided])
    assert broken(made) == 0


def test_a_code_can_be_given_but_nothing_between_it_and_the_real_values():
    real = orders(300).assign(count=lambda frame: frame["count"].mask(frame.index < 60, -999))
    assert set(tabfrontier.synth(real, "copula", 20, given={"count": -999}, quiet=True)["count"]) == {-999}
    with pytest.raises(tabfrontier.InputError, match="count lies outside the table's range"):
        tabfrontier.synth(real, "copula", given={"count": -500}, quiet=True)


def test_a_rare_label_of_the_given_file_stays_in_its_row():
    real = orders(300).assign(left=lambda frame: frame["left"].mask(frame.index == 1, "died"))
    made = tabfrontier.synth(real, "boosted", given_file=real[:5].drop(columns="tip"), quiet=True)
    assert list(made["left"]) == list(real["left"][:5])


def test_every_part_follows_a_given_total():
    """Given that two independent normal parts add up to 230, each has mean 115 and deviation 7.1."""
    real = pd.DataFrame(np.random.default_rng(0).normal(100, 10, (600, 2)).round(), columns=["a", "b"])
    real = real.assign(total=real["a"] + real["b"], c=np.random.default_rng(1).normal(size=600))
    made = tabfrontier.synth(real, "boosted", 400, given={"total": 230}, quiet=True)
    assert (made["a"] + made["b"] == 230).all()
    assert list(made[["a", "b"]].mean()) == pytest.approx([115, 115], abs=2.5)
    assert made["a"].std() == pytest.approx(7.1, abs=1.5)


def test_a_found_rule_that_no_row_keeps_is_given_up_but_a_declared_one_is_not(monkeypatch, capfd):
    monkeypatch.setattr(handling, "keep_rules", lambda table, _: Recoding(table))
    monkeypatch.setattr(drawing, "DRAWS_A_ROW", 10)
    real = orders(300)[["count", "price", "total", "start", "end"]]
    made = tabfrontier.synth(real, "copula")
    assert (made["end"] >= made["start"]).all()
    assert "cannot keep a rule" in capfd.readouterr().err
    with pytest.raises(tabfrontier.GeneratorError, match="break this rule: total = count"):
        tabfrontier.synth(real, "copula", rules=["total = count * price"], quiet=True)


def test_a_rule_is_given_up_if_only_rows_of_zeros_keep_it():
    real = table(*np.random.default_rng(0).integers(1, 10**4, (2, 300)), np.zeros(300))
    real.values[:, 2] = real.values[:, :2].sum(axis=1)
    rules, drawn = RuleSet.find(real), real.with_values(np.random.default_rng(1).permuted(real.values, axis=0))
    assert len(rules) == 1
    drawn.values[:100] = real.values[:100]
    assert keepable(rules, drawn) == rules
    drawn.values[:100] = 0
    assert keepable(rules, drawn) == RuleSet()


def test_a_tiny_column_is_not_drowned_by_a_huge_one_that_bounds_it():
    rng = np.random.default_rng(0)
    is_zero, huge = rng.random(300) < 0.3, rng.lognormal(5, 2, 300)
    real = pd.DataFrame({"huge": huge * ~is_zero, "tiny": rng.lognormal(-12, 1, 300) * ~is_zero})
    made = tabfrontier.synth(real, "copula", rules=["huge >= tiny"], quiet=True)
    assert made["tiny"].quantile(0.75) == pytest.approx(real["tiny"].quantile(0.75), rel=0.4)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_wholly_empty_row_of_the_given_file_is_filled_in_its_place(tmp_path, models, suffix):
    partial = pd.DataFrame({"plan": [None, "pro", None, None], "count": [None, 2, None, 7], "left": None})
    (partial.to_csv if suffix == ".csv" else partial.to_excel)(tmp_path / f"partial{suffix}", index=False)
    made = tabfrontier.sample(models / "boosted", given_file=tmp_path / f"partial{suffix}", quiet=True)
    assert (len(made), made["plan"][1], made["count"][3]) == (4, "pro", 7)
