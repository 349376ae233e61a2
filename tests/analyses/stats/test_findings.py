"""Selection, leaderboards and recommendations, from records with made-up scores."""

import pandas as pd
import pytest
from made_up_runs import judged, point, write_run

from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.leaderboard import seed_means

SWEEP = [point(1, 0.5, 1.0), point(2, 0.8, 0.9), point(3, 0.9, 0.5, test={"dcr_overfit": 1.0})]


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ([], [2]),
        (["--weight", 1], [3]),
        (["--weight", 0], [1]),
        (["--privacy-floor", 0.95], [1]),
        (["--privacy-floor", 0.5], [3]),
    ],
)
def test_selection_uses_validation_rows_and_the_users_rule(tmp_path, cli, options, steps):
    assert cli("report", write_run(tmp_path, {("a", "g", 0): SWEEP}), *options).status == 0
    assert list(pd.read_csv(tmp_path / "scores.csv").query("selected")["step"]) == steps
    assert "&lt;i&gt;Made up" in (tmp_path / "report.html").read_text()


def test_a_floor_that_nothing_reaches_selects_nothing(tmp_path, cli):
    result = cli("report", write_run(tmp_path, {("a", "g", 0): SWEEP[1:]}), "--privacy-floor", 0.99)
    assert "g is not ranked on a" in result.out
    assert not pd.read_csv(tmp_path / "scores.csv")["selected"].any()


def test_intervals_are_students_t_over_the_seeds_means(tmp_path):
    jobs = {
        (name, "g", seed): [point(0, base + seed / 10, 1)]
        for name, base in (("a", 0.5), ("b", 0.7))
        for seed in (0, 1, 2)
    }
    (board,) = analyse(write_run(tmp_path, jobs)).boards
    assert board.means.at["g", "xgboost"] == pytest.approx(0.7)
    assert board.half_widths.at["g", "xgboost"] == pytest.approx(4.3027 * 0.1 / 3**0.5, abs=1e-4)


def test_a_mean_never_covers_fewer_datasets_than_its_neighbour(tmp_path, cli):
    jobs = {
        ("easy", "steady", 0): [point(0, 0.9, 1)],
        ("hard", "steady", 0): [point(0, 0.5, 1)],
        ("easy", "flaky", 0): [point(0, 0.8, 1)],
        ("hard", "flaky", 0): "Timed out.",
    }
    assert "the 1 of 2 datasets that every generator finished (easy)" in cli("report", write_run(tmp_path, jobs)).out
    board = pd.read_csv(tmp_path / "leaderboard.csv")[["generator", "datasets", "xgboost"]]
    assert board.to_numpy().tolist() == [["steady", "easy|hard", 0.7], ["steady", "easy", 0.9], ["flaky", "easy", 0.8]]


def test_by_default_the_best_quality_without_a_sign_of_a_leak_is_chosen_and_a_leak_scores_nothing(tmp_path):
    jobs = {
        ("a", "g", 0): [judged(1, 0.5), judged(2, 0.8), judged(3, 0.9, leaks=True)],
        ("b", "g", 0): [judged(1, 0.5), judged(2, 0.6, leaks_on_test=True)],
        ("c", "g", 0): [judged(1, 0.4, leaks=True), judged(2, 0.9, leaks=True)],
    }
    findings = analyse(write_run(tmp_path, jobs, protocol=2))
    assert findings.run.selected["step"].tolist() == [2, 2, 1]
    means = findings.boards[0].means.loc["g", ["overall", "quality", "leaks"]]
    assert means.tolist() == pytest.approx([(0.8 + 0 + 0.4) / 3, 0.6, 1 / 3])


def test_the_headline_has_the_same_seeds_for_all_and_a_second_board_has_the_rest(tmp_path):
    jobs = {("a", "fast", seed): [judged(0, quality)] for seed, quality in enumerate((0.2, 0.8, 0.8))}
    boards = analyse(write_run(tmp_path, jobs | {("a", "slow", 0): [judged(0, 0.4)]}, protocol=2)).boards
    found = [(board.seeds, board.means["overall"].round(6).to_dict()) for board in boards]
    assert found == [(3, {"fast": 0.6}), (1, {"slow": 0.4, "fast": 0.2})]


def test_a_mean_skips_the_splits_on_which_whole_table_is_undefined_but_not_those_where_it_was_not_measured():
    rows = pd.DataFrame({"generator": list("aabb"), "seed": 0, "whole_table": [0.8, None, 0.8, None]})
    means = seed_means(rows.assign(whole_table_skill=[1, 0, 1, None]), ["whole_table"])["whole_table"]
    assert (means["a", 0], means.isna()["b", 0]) == (0.8, True)


def recommendation(folder, **sweeps):
    jobs = {("a", name, seed): sweep(seed) for name, sweep in sweeps.items() for seed in range(3)}
    return analyse(write_run(folder, jobs, compare=True)).recommendation


def test_a_clear_leader_is_recommended_and_a_control_never(tmp_path):
    found = recommendation(
        tmp_path, good=lambda _: SWEEP, poor=lambda s: [point(0, 0.6 + s / 100, 1)], relabel=lambda _: [point(0, 1, 1)]
    )
    assert found.headline == "Recommended: good at step 2."
    assert "Its lead over poor is larger than the variation between seeds." in found.reasons


def test_leaders_that_cannot_be_told_apart_are_called_so(tmp_path):
    found = recommendation(tmp_path, one=lambda s: [point(0, 0.7 + s / 20, 1)], two=lambda _: [point(0, 0.74, 1)])
    assert any("cannot be told apart from two" in reason for reason in found.reasons)


@pytest.mark.parametrize(
    ("leaky", "cause"),
    [
        (point(0, 0.9, 0.7), "too close to training rows"),
        (point(0, 0.9, 1, membership_auc=0.6), "an attack can tell"),
        (point(0, 0.9, 1, test={"membership_auc": 0.65}), "an attack can tell"),
        (point(0, 0.9, 1, exact_copies=0.1), "10% of its rows are real rows"),
    ],
)
def test_a_leak_rules_a_checkpoint_out(tmp_path, leaky, cause):
    found = recommendation(tmp_path, leaky=lambda _: [leaky])
    assert found.choice is None
    assert "None of these generators is safe" in found.headline
    assert cause in found.reasons[0]


def test_a_later_format_and_a_damaged_record_are_explained(tmp_path, cli):
    record = write_run(tmp_path, {("a", "g", 0): SWEEP}) / "1.json"
    record.write_text(record.read_text().replace('"format":3', '"format":4'))
    assert "from a later tabfrontier" in cli("report", tmp_path).err
    record.write_text("{")
    assert "1.json is damaged" in cli("report", tmp_path).err
