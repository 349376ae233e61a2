"""The studies, on known answers."""

import pandas as pd
import pytest
from made_up_runs import judged, point, write_run

from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.studies import across_seeds, leak_prediction, metric_agreement, papers_settings
from tabfrontier.analyses.studies.ablations import base_of, effect


def test_dominance_and_ranks_use_only_the_seeds_that_both_have(tmp_path):
    jobs = {(name, "many", seed): [point(0, 0.5 if seed else 0.9, 0.9)] for name in "ab" for seed in range(3)}
    jobs |= {("a", "few", 0): [point(0, 0.8, 0.8)], ("b", "few", 0): [point(0, 0.7, 1.0)]}
    run = analyse(write_run(tmp_path, jobs)).ranked
    shares = across_seeds.dominance(run.selected, ["many", "few"])
    assert (shares.at["many", "few"], shares.at["few", "many"]) == (0.5, 0)
    assert across_seeds.rankings(run)["XGBoost"].means.to_dict() == {"many": 1, "few": 2}
    assert across_seeds.hypervolumes(run).at["few", "mean"] == pytest.approx((0.64 + 0.7) / 2)


def test_stability_and_regret(tmp_path):
    early, late = [point(1, 0.9, 1), point(2, 0.5, 1)], [point(1, 0.5, 1, test={"xgboost": 0.96}), point(2, 0.9, 1)]
    run = analyse(write_run(tmp_path, {("a", "g", 0): early, ("a", "g", 1): early, ("a", "g", 2): late})).ranked
    wanted = {"checkpoints": 2, "usual": 1, "usual_share": 2 / 3, "agreement": 1 / 3, "regret": 0.03 / 3}
    assert across_seeds.stability(run, "g") == pytest.approx(wanted)


def test_pooling_z_scores_is_not_fooled_by_the_datasets_levels():
    rows = pd.DataFrame(
        {"dataset": list("aaabbbccc"), "x": [1, 2, 3, 11, 12, 13, 1, 2, 3], "y": [3, 2, 1, 33, 22, 11, 5, 5, 5]}
    )
    assert rows["x"].corr(rows["y"]) > 0.5
    assert metric_agreement.z_scores(rows, ["x", "y"]).corr().at["x", "y"] == pytest.approx(-1)


def test_attacks_are_counted_by_band_of_validation_dcr(tmp_path):
    sweep = [
        point(1, 0.5, 1.0),
        point(2, 0.5, 0.96, test={"membership_auc": 0.55, "dcr_overfit": 0.1}),
        point(3, 0.5, 0.2, membership_auc=0.9),
    ]
    table = leak_prediction.band_table(analyse(write_run(tmp_path, {("a", "g", 0): sweep})).run.scores)
    assert table.rows == [["0 to 50", "1", "90.0", "51.0", "100.0"], ["95 to 100", "2", "53.0", "51.0", "50.0"]]


def test_an_ablation_is_paired_with_its_own_base_on_shared_seeds(tmp_path):
    jobs = {("a", name, seed): [point(100, 0.5 + seed / 5, 1)] for name in ("difficl", "short") for seed in (0, 1)}
    run = analyse(write_run(tmp_path, jobs | {("a", "short-bare", 0): [point(100, 0.4, 1)]})).ranked
    assert (base_of(run, "short-bare"), base_of(run, "short")) == ("short", "difficl")
    assert effect(run, "short-bare", "short").at["a", "xgboost"] == pytest.approx(-0.1)


def test_greats_attempts_are_counted_and_a_change_of_settings_is_paired_by_split(tmp_path):
    def run(name, jobs):
        return analyse(write_run(tmp_path / name, jobs, protocol=2)).run

    counted = judged(1, 0.5)
    counted.test |= {"rows_attempted": 200, "rows_invalid": 150, "rows_guided": 20}
    great = papers_settings.great_table(run("great", {("a", "great", 0): [counted]}))
    assert great.rows == [["a", "180", "20", "50", "90.0", "70.0", "50.0", "75.0"]]
    main = run("main", {("a", "tvae", 0): [judged(1, 0.5)], ("a", "tvae", 1): [judged(1, 0.9)]})
    changed = papers_settings.changes(run("rate", {("a", "tvae", 0): [judged(1, 0.4)]}), main)
    assert changed.rows == [["tvae", "-10.0", "-4.0", "-10.0", "+5.0", "0.0"]]
