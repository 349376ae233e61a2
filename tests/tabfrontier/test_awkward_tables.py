"""Kinds of table that break other tools, through every generator and every metric."""

import math
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from invented import customers, every_generator, read_text, small_settings

import tabfrontier
from tabfrontier.bench.metrics.keys import HEADLINE_KEYS

ROWS = 160
MARKUP = "<b>note</b> & 50%"
MARKED_VALUES = ["=1+1", 'a, "b"', "<script>alert(1)</script>", "$x_y$", "two\nlines", "NA"]


def everything_at_once():
    rng = np.random.default_rng(1)
    frame, days = customers(ROWS), pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=ROWS), "D")
    frame.loc[0, "left"] = "moved"
    return frame.assign(
        site="north",
        rate="1.50",
        visits=np.where(np.arange(ROWS) % 4 == 0, "", rng.poisson(4, ROWS).astype(str)),
        channel=np.resize(["web", "shop", "", "web", "app"], ROWS),
        unused="",
        customer_id=rng.choice(9_000_000, ROWS, replace=False) + 1_000_000,
        email=[f"u{rng.integers(16**8):08x}@example.org" for _ in range(ROWS)],
        joined=days.strftime("%d/%m/%Y"),
        seen=days.strftime("%Y-%m-%dT09:30:00") + rng.choice(["+02:00", "-05:00", "+00:00"], ROWS),
        claim=[f"{value:.2f}" for value in rng.lognormal(5, 1, ROWS) * (np.arange(ROWS) % 10 < 3)],
        **{MARKUP: rng.choice(MARKED_VALUES, ROWS)},
    )


def synthesise(frame, generator, folder, suffix=".csv", rows=1000):
    frame.to_csv(folder / "real.csv", index=False)
    out = folder / f"made{suffix}"
    settings = small_settings(generator)
    tabfrontier.synth(folder / "real.csv", generator, rows, target="left", out=out, quiet=True, **settings)
    return out


@pytest.fixture(scope="module", params=every_generator())
def pair(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    return read_text(synthesise(everything_at_once(), request.param, folder)), read_text(folder / "real.csv")


def test_every_kind_of_column_comes_back_right(pair):
    made, real = pair
    assert list(made) == list(real)
    assert (set(made["site"]), set(made["rate"]), set(made["unused"])) == ({"north"}, {"1.50"}, {""})
    for column, share in (("visits", 0.25), ("channel", 0.2)):
        assert (made[column] == "").mean() == pytest.approx(share, abs=0.04)
    assert made["visits"].str.fullmatch(r"\d*").all()
    for column in ("customer_id", "email"):
        assert made[column].is_unique
        assert not set(made[column]) & set(real[column])
    joined, real_joined = (pd.to_datetime(frame["joined"], format="%d/%m/%Y") for frame in pair)
    assert joined.between(real_joined.min(), real_joined.max()).all()
    assert made["seen"].str.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:00(\+02|-05|\+00):00").all()
    assert made["claim"].str.fullmatch(r"\d+\.\d\d").all()
    assert (made["claim"] == "0.00").mean() >= 0.65
    assert made["age"].astype(int).between(18, 89).all()
    assert set(made[MARKUP]) <= set(MARKED_VALUES)


def only_categories():
    frame = customers(ROWS)
    return frame.assign(age=np.where(frame["age"] > 50, "old", "young"), spend=np.where(frame["spend"] > 40, "a", "b"))


def only_numbers():
    frame = customers(ROWS).drop(columns="plan")
    return frame.assign(left=(frame["age"] / 7 + frame["spend"] / 20).round(1))


@pytest.mark.parametrize("generator", ["auto", "copula"])
@pytest.mark.parametrize("make", [only_categories, only_numbers, lambda: customers(30)])
def test_tables_of_one_kind_and_tiny_ones_work(tmp_path, generator, make):
    """The contract gives such tables to every generator."""
    made, real = pd.read_csv(synthesise(make(), generator, tmp_path, rows=50)), make()
    assert made.dtypes.to_dict() == real.dtypes.to_dict()
    assert made.shape == (50, real.shape[1])
    assert made.notna().all().all()


@pytest.mark.parametrize("make", [everything_at_once, only_categories, only_numbers, lambda: customers(30)])
def test_every_metric_is_finite(tmp_path, make):
    frame = make()
    frame[1::2].to_csv(tmp_path / "holdout.csv", index=False)
    made = synthesise(frame[::2], "copula", tmp_path, rows=150)
    scores = tabfrontier.score(tmp_path / "real.csv", tmp_path / "holdout.csv", made, "left", quiet=True)
    assert set(HEADLINE_KEYS) <= set(scores)
    assert all(math.isfinite(value) for key, value in scores.items() if key != "verdict")


def test_markup_stays_text_in_a_workbook(tmp_path):
    page = openpyxl.load_workbook(synthesise(everything_at_once(), "copula", tmp_path, ".xlsx")).active
    cells = list(page.columns)[-1]
    assert {cell.value for cell in cells} == {MARKUP, *MARKED_VALUES}
    assert {cell.data_type for cell in cells} == {"s"}


def test_compare_keeps_markup_as_text_and_leaves_no_real_row_or_identifier(tmp_path, cli):
    real, out = everything_at_once(), tmp_path / "out"
    real.to_csv(tmp_path / "real.csv", index=False)
    options = ["--target", "left", "--out", out, "--generators", "copula", "--seeds", 1, "--jobs", 1]
    result = cli("compare", tmp_path / "real.csv", *options)
    assert result.status == 0
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;note&lt;/b&gt; &amp; 50%" in page
    assert "<b>note" not in page
    assert not re.search(r"<\w+ [^<>]*(src|href)=\"(?!#)", page.partition("</main>")[0])
    assert "Identifiers (customer_id, email) are left out" in page
    assert "Identifiers (customer_id, email) are left out" in result.err
    written = "\n".join(path.read_text() for path in out.rglob("*") if path.is_file() and path.suffix != ".pdf")
    assert not [email for email in real["email"] if email in written]
    made = read_text(out / "synthetic.csv")
    assert not set(made["customer_id"]) & set(real["customer_id"].astype(str))
    assert made.merge(read_text(tmp_path / "real.csv"), on=["age", "spend", "plan", "joined"]).empty
