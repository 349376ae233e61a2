"""The verdict of `score`, as a data owner meets it."""

import json

import numpy as np
import pandas as pd
import pytest
from invented import customers

import tabfrontier
from tabfrontier.bench.metrics.identifiers import find_copied_identifiers
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.tables.columns.alike import load_alike
from tabfrontier.bench.tables.columns.inference import ReadOptions


def clients(rows, seed):
    frame, rng = customers(rows, seed), np.random.default_rng([seed, 1])
    frame["<b>tax"] = np.round(rng.uniform(1, 30, rows), 2)
    frame["total"] = np.round(frame["spend"] + frame["<b>tax"], 2)
    return frame.assign(correo=[f"u{number:x}@example.org" for number in rng.integers(2**40, size=rows)])


TRAIN, HOLDOUT, FRESH = (clients(300, seed) for seed in range(3))


@pytest.fixture
def score(tmp_path, cli):
    def run(synthetic, *options, train=TRAIN, holdout=HOLDOUT):
        for name, frame in {"train": train, "holdout": holdout, "synthetic": synthetic}.items():
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
            options += (f"--{name}", tmp_path / f"{name}.csv")
        return cli("score", "--target", "left", *options)

    return run


def test_fresh_rows_pass_strictly_and_the_json_is_flat(score):
    result = score(FRESH, "--strict", "--json")
    scores = json.loads(result.out)
    assert (result.status, scores.pop("verdict"), scores["broken_rules"]) == (0, "no-leak-found", 0)
    assert scores["near_copies"] < 0.02 and scores["strong_detection_auc"] < 0.6
    assert all(isinstance(value, int | float) for value in scores.values())


def test_real_addresses_are_a_leak_with_their_lines_and_stay_out_of_the_report(score, tmp_path):
    made = FRESH.assign(correo=[*TRAIN["correo"][200:], *FRESH["correo"][100:]], total=FRESH["total"][::-1].to_numpy())
    result = score(made, "--strict", "--out", tmp_path / "out")
    assert result.status == 1 and result.out.startswith("Verdict: leaks.")
    assert "100 real identifiers" in result.out and "line 202: its value of correo" in result.out
    assert "Rules that the synthetic rows break (1 of" in result.out
    page = (tmp_path / "out" / "report.html").read_text()
    assert "100 real identifiers" in page and "&lt;b&gt;tax" in page and "<b>" not in page
    assert "example.org" not in page + result.out + result.err


@pytest.mark.usefixtures("only_xgboost")
def test_a_copy_with_other_words_for_yes_and_no_is_a_copy(score):
    made = TRAIN.assign(left=TRAIN["left"].eq("yes").astype(int), correo=FRESH["correo"])
    result = score(made, "--json")
    scores = json.loads(result.out)
    assert (result.status, scores["verdict"], scores["exact_copies"], scores["near_copies"]) == (0, "leaks", 1, 1)


def test_too_few_rows_are_inconclusive(score):
    result = score(FRESH[:20], "--strict", train=TRAIN[:20], holdout=HOLDOUT[:20])
    assert result.status == 1 and result.out.startswith("Verdict: inconclusive.") and "too few rows" in result.out


def refusal(holdout, train=TRAIN, synthetic=FRESH, **options):
    with pytest.raises(tabfrontier.InputError) as error:
        tabfrontier.score(train, holdout, synthetic, "left", quiet=True, **options)
    return str(error.value)


def test_a_holdout_that_was_not_held_out_is_refused():
    plain, others = TRAIN.drop(columns="correo"), HOLDOUT.drop(columns="correo")
    assert "100% of its rows are training rows" in refusal(TRAIN[:100], synthetic=TRAIN)
    assert "10% of its rows are training rows" in refusal(pd.concat([others[:270], plain[:30]]), plain)
    assert "almost the same" in refusal(plain[:100].round(1), plain)
    assert "of its people have training rows" in refusal(HOLDOUT.assign(correo=TRAIN["correo"]), person="correo")


@pytest.mark.usefixtures("only_xgboost")
def test_equal_rows_of_a_coarse_table_are_no_overlap():
    train, holdout, made = (frame[["plan", "left"]] for frame in (TRAIN, HOLDOUT, FRESH))
    assert tabfrontier.score(train, holdout, made, "left", quiet=True)["verdict"] == "no-leak-found"


def test_other_labels_are_refused_by_column():
    assert "column 'plan'" in refusal(HOLDOUT, synthetic=TRAIN.assign(plan=TRAIN["plan"] + "-2"))


def test_another_commands_report_is_not_replaced(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    assert "Choose another folder" in refusal(HOLDOUT, out=tmp_path)


def test_an_address_that_the_holdout_has_too_is_still_not_called_safe():
    frames = (frame.assign(correo=["ana@example.org", *frame["correo"][1:]]) for frame in (TRAIN, HOLDOUT, FRESH))
    assert judge(find_copied_identifiers(load_alike(*frames, "left", ReadOptions())).scores()).has_signs


def names(seed):
    rng = np.random.default_rng(seed)
    first = ["Anna", "John", "Maria", "Peter", "Laura", "David", "Sarah", "James", "Emma", "Paul"]
    last = [start + end for start in ("John", "Ander", "Wil", "Harri", "Jack", "Nel") for end in ("son", "sen", "s")]
    return [f"{rng.choice(first)} {rng.choice(list('ABCDEFGHJKLM'))}. {rng.choice(last)}" for _ in range(300)]


@pytest.mark.parametrize("made, public, has_signs", [(2, [], False), (0, [], True), (0, ["correo"], False)])
def test_namesakes_are_chance_and_copied_names_are_not(made, public, has_signs):
    frames = (frame.assign(correo=names(seed)) for frame, seed in ((TRAIN, 0), (HOLDOUT, 1), (FRESH, made)))
    found = find_copied_identifiers(load_alike(*frames, "left", ReadOptions(public=public)))
    assert judge(found.scores()).has_signs == has_signs
