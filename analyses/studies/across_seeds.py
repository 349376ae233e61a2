"""Frontiers across seeds: their areas, which dominates which, how stable selection is, and mean ranks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.boards import CRITERION
from tabfrontier.analyses.exhibits.display import decimals, in_group, percent
from tabfrontier.analyses.exhibits.plot import NAMES, Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.correlations import LEVEL
from tabfrontier.analyses.stats.leads import contests
from tabfrontier.analyses.stats.pareto import bootstrap_interval, dominates, hypervolume
from tabfrontier.analyses.stats.ranks import Ranking, rank
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.support.wording import listed

AXES = ["dcr_overfit", "xgboost"]


def hypervolumes(run: RunTables) -> pd.DataFrame:
    """One row a generator, largest first."""
    points = run.scores[AXES].fillna(0).to_numpy()
    areas = pd.Series(
        {job: hypervolume(points[rows]) for job, rows in run.scores.groupby(JOB).indices.items()}
    ).rename_axis(JOB)
    tables = {name: areas.xs(name, level="generator").unstack().to_numpy() for name in run.contenders}
    rows = {name: [table.mean(), *bootstrap_interval(table)] for name, table in tables.items()}
    return pd.DataFrame(rows, ["mean", "low", "high"]).T.sort_values("mean", ascending=False, kind="stable")


def dominance(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """How often the row's points dominate the column's, over the datasets and seeds that both have."""
    values, points = rows[AXES].to_numpy(), defaultdict[str, dict[tuple[str, int], np.ndarray]](dict)
    for (dataset, name, seed), own in rows.groupby(JOB).indices.items():
        points[name][dataset, seed] = values[own]

    def share(a: str, b: str) -> float:
        splits = points[a].keys() & points[b].keys()
        return float(np.mean([dominates(points[a][split], points[b][split]) for split in splits]))

    return pd.DataFrame([[np.nan if a == b else share(a, b) for b in names] for a in names], names, names)


def stability(run: RunTables, name: str) -> dict[str, float]:
    rows = run.scores[run.scores["generator"] == name]
    rows = rows.assign(merit=list(map(run.selection.merit, rows.to_dict("records"))))
    chosen = rows[rows["selected"]].set_index(["dataset", "seed"])
    agreements = [a == b for _, steps in chosen.groupby("dataset")["step"] for a, b in combinations(steps, 2)]
    usual = chosen["step"].mode()[0]
    return {
        "checkpoints": rows["step"].nunique(),
        "usual": usual,
        "usual_share": (chosen["step"] == usual).mean(),
        "agreement": float(np.mean(agreements)) if agreements else np.nan,
        "regret": (rows.groupby(["dataset", "seed"])["merit"].max() - chosen["merit"]).mean(),
    }


def rankings(run: RunTables) -> dict[str, Ranking]:
    run = run.without_controls().on_shared_seeds()
    selected = run.selected.set_index(JOB)
    measures = {
        CRITERION if run.selection.is_papers else "Overall": run.merits(),
        "XGBoost": selected["xgboost"],
        "DCROverfit": selected["dcr_overfit"],
    }
    tables = {
        title: values.unstack("generator")[run.contenders].groupby("dataset").mean().dropna()
        for title, values in measures.items()
    }
    return {title: rank(table) for title, table in tables.items() if len(table)}


def _add_dominance(section: Section, run: RunTables, names: list[str]) -> None:
    def table(shares: pd.DataFrame) -> TextTable:
        return TextTable.of_frame(shares, ["Generator"], lambda share: "" if np.isnan(share) else f"{100 * share:.0f}")

    selected, whole = dominance(run.selected, names), dominance(run.scores, names)
    reading = "The percentage of shared datasets and seeds on which {} on both DCROverfit and XGBoost."
    caption = reading.format("the row's selected checkpoint beats the column's")
    section.table("dominance", "Dominance", caption, table(selected), fold=True)
    caption = reading.format("each of the column's checkpoints is beaten by one of the row's")
    section.table("dominance-frontiers", "Dominance of whole frontiers", caption, table(whole), fold=True)


def _add_stability(section: Section, run: RunTables, swept: dict[str, dict[str, float]]) -> None:
    rows = [
        {
            "Generator": name,
            "Checkpoints": each["checkpoints"],
            "Most often selected": run.describe_step(name, int(each["usual"])),
            "How often": percent(each["usual_share"]),
            "Two seeds agree": percent(each["agreement"]),
            "(by chance)": percent(1 / each["checkpoints"]),
            "Regret": percent(each["regret"]),
        }
        for name, each in swept.items()
    ]
    caption = (
        "In percent. Agreement is between two seeds of one dataset. Regret is how far the selected checkpoint falls "
        "short of the best one on test rows, by the selection's criterion; part of it is the luck of that best one."
    )
    section.table("stability", "Stability of the selected checkpoint", caption, TextTable.of_rows(rows), fold=True)
    if not (summary := pd.DataFrame(swept).T.dropna()).empty:
        section.findings.append(
            f"Two seeds select the same checkpoint in {summary['agreement'].min():.0%} to "
            f"{summary['agreement'].max():.0%} of cases, depending on the generator. The mean regret is at most "
            f"{percent(summary['regret'].max())} points."
        )


def _area_table(run: RunTables, areas: pd.DataFrame) -> TextTable:
    rows = [[name, str(run.seeds_of(name)), *map(percent, row)] for name, row in areas.iterrows()]
    return TextTable(["Generator", "Seeds", "Hypervolume ↑", "From", "To"], rows)


def _largest(title: str, areas: pd.DataFrame) -> str:
    best = areas.iloc[0]
    between = "" if np.isnan(best["low"]) else f" ({best['low']:.1%} to {best['high']:.1%})"
    covers = f"it covers {best['mean']:.1%}{between} of the square of XGBoost and DCROverfit"
    return in_group(title, f"{best.name} has the largest frontier: {covers}.")


def _frontiers(run: RunTables) -> Section:
    areas, datasets = hypervolumes(run), run.manifest.datasets
    lines = [_largest(title, areas[areas.index.isin(names)]) for title, names in contests(run).items()]
    section, names = Section("Frontiers across seeds", run.manifest.scale, [" ".join(lines)]), list(areas.index)
    caption = (
        "The percentage of the unit square of DCROverfit and XGBoost that a job's checkpoints dominate on test "
        "rows, averaged over datasets and seeds. The 95% interval resamples seeds within each dataset. More "
        "checkpoints can only add area."
    )
    parts = {name: _area_table(run, hypervolumes(run.only(names, [name]))) for name in datasets if len(datasets) > 1}
    section.table("hypervolume", "Hypervolume", caption, _area_table(run, areas), fold=True, by_dataset=parts)
    if len(names) > 1:
        _add_dominance(section, run, names)
    if swept := {name: found for name in names if (found := stability(run, name))["checkpoints"] > 1}:
        _add_stability(section, run, swept)
    return section


def _rank_plot(run: RunTables, title: str, found: dict[str, Ranking]) -> Plot:
    plot = Plot(Axis("Mean rank", is_shared=True), NAMES, styles_of(run), has_legend=False)
    for measure, ranking in found.items():
        means, reach = ranking.means, ranking.critical_difference / 2
        own = {"y": means.index, "series": means.index, "panel": ", ".join(filter(None, [measure, title.lower()]))}
        plot.add("rules", x=means - reach, x2=means + reach, **own).add("points", x=means, **own)
    return plot


def _best_rank(ranking: Ranking, measure: str) -> str:
    means = ranking.means
    tied = next((list(means.index[1 : last + 1]) for start, last in ranking.groups if not start), [])
    verdict = f"cannot tell it from {listed(tied, 'or')}" if tied else "tells it from all others"
    return f"{means.index[0]} has the best mean rank by {measure}, {means.iloc[0]:.1f}. Nemenyi's test {verdict}."


def _ranks(run: RunTables, groups: dict[str, list[str]]) -> Section:
    found = {title: rankings(run.only(names, run.manifest.datasets)) for title, names in groups.items()}
    lines, rows = [], []
    for title, group in found.items():
        measure, first = next(iter(group.items()))
        lines.append(in_group(title, _best_rank(first, measure)))
        rows += [[name, *(f"{each.means[name]:.2f}" for each in group.values())] for name in first.means.index]
        rows.append(["Critical difference", *(f"{each.critical_difference:.2f}" for each in group.values())])
        rows.append(["Friedman's p", *(decimals(each.p, 4) for each in group.values())])
    caption = (
        f"On test rows, over {len(run.manifest.datasets)} datasets, from the seeds that all generators have. Rank 1 is "
        "best. A rank ignores the size of a lead, so this test is stricter than the leaderboard's."
    )
    bars = f"{caption} Two generators whose bars overlap cannot be told apart at the {LEVEL:.0%} level."
    section = Section("Ranks", run.manifest.scale, lines)
    plots = [_rank_plot(run, title, group) for title, group in found.items()]
    section.figure("critical-difference", "Critical differences", bars, *plots, fold=True)
    section.table("ranks", "Mean ranks", caption, TextTable(["Generator", *group], rows), fold=True)
    return section


def sections(results: Results) -> Iterator[Section]:
    run = results.main.ranked
    if run.contenders:
        yield _frontiers(run)
    groups = {title: names for title, names in contests(run).items() if len(names) > 1}
    if groups and len(run.manifest.datasets) > 1:
        yield _ranks(run, groups)
