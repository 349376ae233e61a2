"""compare, synth, sample and score, from the command line and from Python."""

import json

import pandas as pd
import pytest
from invented import customers, read_text
from places import ROOT

import tabfrontier
from tabfrontier.bench.metrics.keys import HEADLINE_KEYS
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.split import split

EXAMPLE = ROOT / "examples" / "mixture.py"


def test_compare_writes_rows_from_the_very_checkpoint_that_it_recommends(tmp_path):
    real, name = customers(240), f"{EXAMPLE}:Mixture"
    result = tabfrontier.compare(real, "left", tmp_path, generators=[name], seeds=2, rows=90, quiet=True)
    assert result.reason.startswith(f"Recommended: Mixture at {result.step} components.")
    source, schema, table = load(real, "left")
    job = Job(Dataset("table", table), resolve(name), 0, handling=Handling(protects=True, finds_rules=True))
    (releaser,) = job.sampling.releasers(split(table, 0).train, [result.step])
    pd.testing.assert_frame_equal(result.synthetic, schema.as_typed(releaser.release(90, 0).table, 0, source.frame))
    assert f"Verdict: {result.verdict}." in result.reason
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "synthetic.csv"), result.synthetic)
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores.query("selected")["step"]) == [result.step] * 2
    assert scores.query("selected")[list(HEADLINE_KEYS)].notna().all().all()
    assert scores.query("not selected")["catboost"].isna().all()
    page = (tmp_path / "report.html").read_text()
    for heading in ("Quality against privacy", "Leaderboard", "Real against synthetic columns", "still exposed"):
        assert heading in page


def test_compare_writes_no_rows_when_nothing_is_safe(tmp_path, cli, customers_csv):
    (tmp_path / "leaky.py").write_text(
        "from tabfrontier.adapters.generators.controls import Copy\nclass Leaky(Copy):\n    control = False\n"
    )
    options = ["--generators", f"{tmp_path}/leaky.py:Leaky", "--seeds", 1, "--jobs", 1, "--out", tmp_path / "out"]
    result = cli("compare", customers_csv, "--target", "left", *options)
    assert "None of these generators is safe" in result.out
    assert not (tmp_path / "out" / "synthetic.csv").exists()
    page = (tmp_path / "out" / "report.html").read_bytes()
    customers_csv.unlink()
    assert cli("report", tmp_path / "out").status == 0
    assert (tmp_path / "out" / "report.html").read_bytes() == page


def test_synth_shows_types_and_repeats_with_its_seed(tmp_path, cli, customers_csv):
    def rows(seed):
        options = ["--rows", 30, "--seed", seed, "--categorical", "age,plan", "--out", tmp_path / "made.csv"]
        assert "category:   age, plan, left" in cli("synth", customers_csv, *options).err
        return (tmp_path / "made.csv").read_text()

    assert rows(1) == rows(1) != rows(2)
    assert len(read_text(tmp_path / "made.csv")) == 30


def test_synth_withholds_copies_of_real_rows():
    real = customers(200)
    (checkpoint,) = train(resolve("cart").build(), load(real).table, [8], 0)
    assert set(checkpoint.sample(500, 0).row_keys()) & set(load(real).table.row_keys())
    made = tabfrontier.synth(real, "cart", 500, step=8, quiet=True)
    assert len(made) == 500
    assert made.merge(real).empty


def test_a_generator_that_only_copies_gives_no_file(tmp_path, cli, customers_csv):
    (tmp_path / "leaky.py").write_text(
        "from tabfrontier.adapters.generators.controls import Copy\nclass Leaky(Copy):\n    control = False\n"
    )
    result = cli("synth", customers_csv, "--generator", f"{tmp_path}/leaky.py:Leaky", "--out", tmp_path / "made.csv")
    assert (result.status, (tmp_path / "made.csv").exists()) == (1, False)
    assert "keeps reproducing real rows" in result.err


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".xlsx"])
def test_every_format_holds_the_same_rows(tmp_path, customers_csv, suffix):
    made = tabfrontier.synth(customers_csv, "copula", 50, out=tmp_path / f"made{suffix}", quiet=True)
    assert load(tmp_path / f"made{suffix}").table.digest() == load(made).table.digest()


def test_the_output_keeps_the_inputs_separator_and_decimal_mark(tmp_path):
    customers().to_csv(tmp_path / "real.csv", index=False, sep=";", decimal=",", float_format="%.2f")
    tabfrontier.synth(tmp_path / "real.csv", out=tmp_path / "made.csv", quiet=True)
    assert pd.Series((tmp_path / "made.csv").read_text().splitlines()[1:]).str.fullmatch(r"\d+;\d+,\d\d;\w+;\w+").all()


@pytest.mark.parametrize(("generator", "warns"), [("cart", True), ("copula", False), ("difficl", True)])
def test_a_saved_model_gives_the_same_rows_and_warns_if_it_holds_real_ones(
    tmp_path, cli, customers_csv, generator, warns
):
    drawing = ["--rows", 40, "--seed", 3, "--out"]
    options = ["--generator", generator, "--target", "left", "--save-model", tmp_path / "model"]
    assert ("holds real data" in cli("synth", customers_csv, *options, *drawing, tmp_path / "first.csv").err) == warns
    customers_csv.unlink()
    assert cli("sample", tmp_path / "model", *drawing, tmp_path / "second.csv").status == 0
    assert (tmp_path / "first.csv").read_text() == (tmp_path / "second.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "customers.csv"], "is the input file"),
        (["--out", "made.doc"], "end the name in .csv"),
        (["--out", "made.csv", "--rows", 0], "at least 1"),
        (["--out", "made.csv", "--rows", 10**9], "over the limit"),
        (["--out", "made.csv", "--seed", -1], "The seed must be"),
        (["--out", "made.csv", "--target", "nope"], "no column 'nope'"),
        (["--out", "made.csv", "--save-model", "."], "already exists"),
    ],
)
def test_bad_arguments_are_explained_and_lose_nothing(tmp_path, cli, customers_csv, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    before = customers_csv.read_bytes()
    result = cli("synth", customers_csv, *options)
    assert result.status == 2
    assert message in result.err
    assert (list(tmp_path.iterdir()), customers_csv.read_bytes()) == ([customers_csv], before)


@pytest.mark.usefixtures("only_xgboost")
def test_score_prints_json_alone_and_agrees_with_python(tmp_path, cli):
    real, holdout = customers(100, 0), customers(60, 1)
    real.to_csv(tmp_path / "train.csv", index=False)
    holdout.to_parquet(tmp_path / "holdout.parquet")
    real[real.columns[::-1]].to_csv(tmp_path / "made.csv", index=False, sep=";")
    files = ["--train", tmp_path / "train.csv", "--holdout", tmp_path / "holdout.parquet"]
    scores = json.loads(cli("score", *files, "--synthetic", tmp_path / "made.csv", "--target", "left", "--json").out)
    assert scores == tabfrontier.score(real, holdout, real, "left", quiet=True)
    assert [scores[key] for key in ("exact_copies", "dcr_overfit", "shape", "whole_table")] == [1, 0, 1, 1]
    assert scores["xgboost"] == scores["xgboost_real"]
    with pytest.raises(tabfrontier.InputError, match="no column 'spend'"):
        tabfrontier.score(real, holdout, real.drop(columns="spend"), "left")
