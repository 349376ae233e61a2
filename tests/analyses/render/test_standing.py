"""A newcomer among made-up published runs, against known answers."""

import json

import pandas as pd
import pytest
from made_up_runs import point, write_run
from scipy import stats

from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import published


def jobs(name, a, b=None):
    """XGBoost for each seed on the datasets a and b; text is a failure."""
    return {
        (dataset, name, seed): score if isinstance(score, str) else [point(0, score, 1)]
        for dataset, scores in (("a", a), ("b", b or a))
        for seed, score in enumerate(scores)
    }


def configured(folder, protocol=1, **configuration):
    for path in folder.glob("[0-9]*.json"):
        content = json.loads(path.read_text())
        content["configuration"] = {"protocol": protocol, "data": "x"} | ({} if content["real"] else configuration)
        path.write_text(json.dumps(content))
    return folder


@pytest.fixture
def rank(tmp_path, cli, monkeypatch):
    rivals = jobs("strong", [0.9] * 4) | jobs("few", [0.6] * 3) | jobs("slow", [0.95]) | jobs("relabel", [0.99] * 4)
    monkeypatch.setattr(published, "IN_A_CLONE", configured(write_run(tmp_path / "published-run", rivals)))

    def run(own, *options, **configuration):
        folder = configured(write_run(tmp_path / "own", own), **configuration)
        return cli("report", folder, "--against", "published", *options)

    return run


def table(tmp_path, name):
    return pd.read_csv(tmp_path / "own" / "tables" / f"{name}.csv", index_col=0)


def test_the_board_is_on_the_seeds_of_all_and_each_pair_on_the_seeds_of_both(rank, tmp_path):
    result = rank(jobs("mine", [0.90, 0.92, 0.94, 0.2, 0.2], [0.58] * 3 + [0.2] * 2), "--weight", 1)
    assert "mine takes place 2 of 3, on 2 datasets and 3 seeds." in result.out
    assert "Clearly ahead of few.\n  Not told apart from strong and slow.\n" in result.out
    assert "Not ranked, for lack of datasets or seeds: slow." in result.out
    assert "The control relabel beats every generator" in result.out
    assert table(tmp_path, "standing")["Criterion ↑"].dropna().to_dict() == {
        **{"strong": 90, "mine": 75, "few": 60, "relabel (control)": 99}
    }
    paired = table(tmp_path, "standing-paired").iloc[:, :6]
    low, high = stats.ttest_rel([74, 75, 76], [60] * 3).confidence_interval()
    assert paired.loc["mine minus few"].tolist() == [2, 3, 1, 1, 15, round((high - low) / 2, 1)]
    assert paired.loc["mine minus strong"].tolist()[:5] == [2, 4, 0, 2, pytest.approx(-28.75, abs=0.06)]
    latex = (tmp_path / "own" / "tables" / "standing.tex").read_text()
    assert r"strong & \textbf{90.0 $\pm$ 0.0} & \textbf{90.0" in latex
    assert "mine & 75.0" in latex
    assert "textbf" not in latex.partition("relabel (control)")[2]


def test_a_rivals_name_is_kept_apart_and_a_head_is_marked(rank):
    result = rank(jobs("strong", [0.9] * 4), generator={"options": {"target_head": True}})
    assert "strong (yours, target head) takes place 1 of 1 among the generators with a target head" in result.out
    assert "Not told apart" not in result.out


def test_a_dataset_that_failed_is_left_out_for_all_and_named(rank, tmp_path):
    result = rank(jobs("mine", [0.7] * 3, [0.7, "Crashed.", 0.7]))
    assert "on 1 dataset and 3 seeds" in result.out
    assert "mine lacks scores on b." in result.out
    assert "Clearly behind strong." in result.out
    assert set(table(tmp_path, "standing-paired")["Datasets"]) == {1}

    result = rank(jobs("mine", ["Crashed."] * 3))
    assert (result.status, "place" in result.out, "mine lacks scores on a and b." in result.out) == (0, False, True)
    assert list((tmp_path / "own" / "tables").iterdir()) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"protocol": 8}, "protocol 1 and protocol 8"),
        ({"data": "y"}, "a is not the table behind the published records"),
        ({"train_rows": 100}, "train_rows is 100 here and unset in the published study"),
    ],
)
def test_scores_that_were_measured_otherwise_are_refused(rank, change, cause):
    result = rank(jobs("mine", [0.7]), **change)
    assert (result.status, cause in result.err) == (2, True)


def test_two_protocols_are_not_shown_side_by_side(tmp_path, cli):
    first, second = (configured(write_run(tmp_path / str(n), jobs("g", [0.5])), protocol=n) for n in (1, 2))
    assert "protocol 1 and protocol 2" in cli("report", first, "--against", second).err


def test_the_best_is_bold_by_each_columns_arrow_and_ties_share_it():
    rows = [["real", "9.0", "0.0", "9"], ["a_1", "-1.0 ± 3.0", "2.0", "1"], ["b", "n/a", "2.0", "2"]]
    text = TextTable(["", "x ↑", "y ↓", "z"], rows, [["c", "5.0", "1.0", "3"]]).with_best_in_bold(first_row=1)
    assert text.bold == {(1, 1), (1, 2), (2, 2)}
    assert r"| a\_1 | **-1.0 ± 3.0** | **2.0** | 1 |" in text.markdown()
    assert "*" not in text.csv() + "".join(text.aligned())
