"""The report's statistics and tables, on known answers."""

import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up_runs import point, write_run
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits.figures import as_svg
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.pareto import bootstrap_interval, dominates, hypervolume
from tabfrontier.analyses.stats.ranks import Ranking, rank
from tabfrontier.analyses.stats.results import read_results
from tabfrontier.analyses.studies import across_seeds, leak_prediction, metric_agreement
from tabfrontier.analyses.studies.ablations import base_of, effect
from tabfrontier.analyses.studies.claims import difficl
from tabfrontier.bench.metrics.keys import WITH_AUGMENTED


def test_hypervolume_is_the_dominated_area():
    assert hypervolume(np.array([[0.5, 0.8], [1.0, 0.4], [0.4, 0.4], [0.5, 0.8]])) == pytest.approx(
        0.5 * 0.8 + 0.5 * 0.4
    )
    assert hypervolume(np.array([[0.9, -3.0]])) == 0
    rng = np.random.default_rng(0)
    points, darts = rng.random((7, 2)), rng.random((200_000, 1, 2))
    assert hypervolume(points) == pytest.approx((darts <= points).all(axis=2).any(axis=1).mean(), abs=0.004)


def test_a_frontier_dominates_only_if_it_beats_every_point():
    ours = np.array([[0.9, 0.5], [0.5, 0.9]])
    assert dominates(ours, np.array([[0.9, 0.4], [0.4, 0.8]]))
    assert not dominates(ours, np.array([[0.9, 0.4], [0.6, 0.6]]))
    assert not dominates(ours, ours)


def test_the_bootstrap_interval_covers_the_truth_with_three_seeds():
    rng, levels = np.random.default_rng(0), np.linspace(0, 50, 14)[:, None]
    intervals = np.array([bootstrap_interval(levels + rng.normal(size=(14, 3))) for _ in range(300)])
    assert 0.9 < np.mean((intervals[:, 0] < 25) & (intervals[:, 1] > 25)) < 0.98
    assert np.isnan(bootstrap_interval(levels)).all()


def test_the_critical_difference_is_demsars():
    ranking = rank(pd.DataFrame(np.tile([3, 4, 1, 2], (14, 1)), columns=list("abcd")))
    assert ranking.means.to_dict() == {"b": 1, "a": 2, "d": 3, "c": 4}
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)  # His section 3.2.2: 4 methods, 14 datasets.
    assert ranking.groups == [(0, 1), (1, 2), (2, 3)]
    assert Ranking(pd.Series([1, 1.2, 1.4, 5]), 1.0, 0.001).groups == [(0, 2)]
    assert Ranking(pd.Series([1, 2, 4]), 2.5, 0.2).groups == [(0, 2)]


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


@pytest.mark.parametrize(("ours", "verdict"), [(0.9, "holds"), (0.6, "does not hold")])
def test_verdicts_follow_the_records(tmp_path, ours, verdict):
    def scored(level):
        return [
            point(
                1,
                level,
                level,
                test=dict.fromkeys(WITH_AUGMENTED, level)
                | {f"{k}_real": 0.8 for k in ("catboost", "random_forest", "mlp")},
            )
        ]

    levels = {"difficl": ours + 0.01, "tvae": 0.7}
    jobs = {(dataset, name, 0): scored(level) for dataset in papers.datasets() for name, level in levels.items()}
    claims = list(difficl.claims(read_results(analyse(write_run(tmp_path, jobs)), tmp_path)))
    assert [claim.verdict for claim in claims[:5]] == [verdict, verdict, verdict, "holds", "not testable here"]


def test_a_lucky_split_that_only_difficl_had_wins_it_no_claim(tmp_path):
    levels = {("difficl", 0): 0.5, ("difficl", 1): 0.9, ("tvae", 0): 0.6}
    jobs = {("a", name, seed): [point(1, level, 1)] for (name, seed), level in levels.items()}
    run = analyse(write_run(tmp_path, jobs)).ranked
    claims = [difficl._training_size(run), list(difficl._small_tables(run))[1]]
    assert [claim.ours.partition("a: ")[2] for claim in claims] == ["50.0, against 60.0 for tvae"] * 2
    assert [claim.verdict for claim in claims] == ["does not hold"] * 2


def test_a_scatters_markers_share_one_style_and_keep_their_colours():
    figure = Figure()
    axes = figure.add_subplot()
    axes.scatter(range(30), range(30), color="#112233", alpha=0.5)
    axes.scatter(range(20), range(20), color="#445566", alpha=0.5)
    groups = [each for each in ElementTree.fromstring(as_svg(figure)).findall(".//{*}g") if each.get("style")]
    assert [(each.get("style")[:13], len(each)) for each in groups] == [("fill: #112233", 30), ("fill: #445566", 20)]


def test_the_papers_summary_agrees_with_its_appendix_where_the_paper_does():
    for name in ("ctgan", "tvae", "tabsyn", "tabdiff", "difficl"):
        by_appendix = papers.per_dataset()[:, name, "xgboost"].mean()
        assert papers.summaries()["synthetic"][name][0] == pytest.approx(by_appendix, abs=0.3)


def test_a_csv_table_has_plain_numbers_and_no_formula():
    table = TextTable(
        ["Name", "Score", "Rows"], [["=1+1", "+2.5 ± 0.1", "1,000"], ["b", "n/a", "-3"]], [["c", "-0.5", ""]]
    )
    assert list(csv.reader(io.StringIO(table.csv()))) == [
        ["Name", "Score", "Score ±", "Rows"],
        ["'=1+1", "2.5", "0.1", "1000"],
        ["b", "", "", "-3"],
        ["c (control)", "-0.5", "", ""],
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="Needs pdflatex, which .ci/run installs.")
def test_a_users_text_stays_text_in_latex(tmp_path, cli):
    target = "\\input{nowhere} 100% & $x_y^z$ #1 ~ [é]\n\nmore"
    assert cli("report", write_run(tmp_path, {("a_b", "g", 0): [point(0, 0.5, 1)]}, target=target)).status == 0
    assert "\\textbackslash{}input" in (tmp_path / "tables" / "datasets.tex").read_text()
    assert (
        subprocess.run(
            ["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path / "tables", stdin=subprocess.DEVNULL
        ).returncode
        == 0
    )


def test_rendering_again_removes_its_own_stale_tables_and_no_others(tmp_path, cli):
    cli("report", write_run(tmp_path, {("old", "g", 0): [point(0, 0.5, 1)]}))
    (tmp_path / "tables" / "mine.csv").write_text("mine")
    assert (tmp_path / "tables" / "dataset-old.csv").exists()
    cli("report", write_run(tmp_path, {("new", "g", 0): [point(0, 0.5, 1)]}))
    assert {path.name for path in (tmp_path / "tables").glob("[dm]*.csv")} == {
        "datasets.csv",
        "dataset-new.csv",
        "mine.csv",
    }


def test_two_runs_side_by_side_are_paired_on_what_they_share(tmp_path, cli):
    first = {(name, "g", seed): [point(0, 0.5 + seed / 10, 1)] for name in "ab" for seed in range(3)}
    second = {("a", name, seed): [point(0, 0.52 + seed / 10, 1)] for name in "gh" for seed in range(2)}
    result = cli(
        "report", write_run(tmp_path / "1", first), "--against", write_run(tmp_path / "2", second), "--out", tmp_path
    )
    assert "Both are shown on a." in result.out
    changes = pd.read_csv(tmp_path / "tables" / "side-by-side-changes.csv")
    assert changes.iloc[:, :4].to_numpy().tolist() == [["g", 2, 2.0, 0.0]]
    assert "<img" in (tmp_path / "side-by-side.html").read_text()
    apart = cli("report", tmp_path / "1", "--against", write_run(tmp_path / "3", {("c", "g", 0): [point(0, 1, 1)]}))
    assert (apart.status, "no dataset in common" in apart.err) == (2, True)
