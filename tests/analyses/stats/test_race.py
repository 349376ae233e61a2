"""Which checkpoints of `compare` get more seeds, from made-up scores."""

import pytest
from made_up_runs import judged, write_run

from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.race import Race, reach

FIRST_SEED = {
    "best": [judged(1, 0.3), judged(2, 0.88), judged(3, 0.9), judged(4, 0.95, leaks_on_test=True)],
    "other": [judged(1, 0.6), judged(2, 0.82)],
    "poor": [judged(1, 0.75)],
    "copier": [judged(1, 0.99, leaks_on_test=True)],
    "relabel": [judged(0, 1.0)],
}


def raced(folder, later):
    """`later` has the finalists whose second seed differs from their first."""

    def scored(finalists):
        jobs = {("a", name, 0): sweep for name, sweep in FIRST_SEED.items()} | {("a", "real", 1): None}
        for name, step in finalists:
            same = next(each for each in FIRST_SEED[name] if each.step == step)
            jobs.setdefault(("a", name, 1), []).append(later.get((name, step), same))
        return analyse(write_run(folder, jobs, compare=True, protocol=2))

    race = Race.start(scored([]).run)
    while race.goes_on((findings := scored(race.finalists)).run):
        pass
    return race.finalists, findings


def test_the_best_safe_checkpoints_within_reach_go_on_and_only_the_winner_gets_every_metric(tmp_path):
    finalists, findings = raced(tmp_path, {})
    assert reach(findings.run) == pytest.approx(3 / 1000**0.5)
    assert finalists == {("best", 3): True, ("other", 2): False}
    assert findings.recommendation.headline == "Recommended: best at step 3."


def test_those_that_lost_early_are_explained_and_ranked_on_the_first_seed_alone(tmp_path):
    _, findings = raced(tmp_path, {})
    reasons = " ".join(findings.recommendation.reasons)
    assert "No more seeds were spent on poor," in reasons
    assert "No checkpoint of copier is safe." in reasons
    assert "failed" not in reasons
    boards = [(board.seeds, set(board.means.index)) for board in findings.boards]
    assert boards == [(2, {"best", "other"}), (1, set(FIRST_SEED))]


def test_when_a_later_seed_rules_the_leader_out_its_next_checkpoint_gets_its_turn(tmp_path):
    finalists, findings = raced(tmp_path, {("best", 3): judged(3, 0.9, leaks_on_test=True)})
    assert (finalists["best", 2], findings.recommendation.headline) == (True, "Recommended: best at step 2.")


def test_a_new_winner_brings_others_within_reach_but_gives_no_second_try_to_one_that_was_behind_it(tmp_path):
    finalists, findings = raced(tmp_path, {("best", step): judged(step, 0.9, leaks_on_test=True) for step in (2, 3)})
    assert (("best", 1) in finalists, finalists["other", 2], finalists["poor", 1]) == (False, True, False)
    assert findings.recommendation.headline == "Recommended: other at step 2."
    assert "The best checkpoint of best is not safe." in " ".join(findings.recommendation.reasons)


def test_a_faint_sign_on_the_first_seed_is_left_for_the_others_to_settle(tmp_path):
    suspect = judged(2, 0.9)
    suspect.test["near_copies_p"] = 0.03
    first = analyse(write_run(tmp_path, {("a", "g", 0): [judged(1, 0.5), suspect]}, compare=True, protocol=2))
    assert (first.recommendation.choice.step, Race.start(first.run).finalists) == (1, {("g", 2): True})
