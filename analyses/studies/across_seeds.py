"""Frontiers across seeds: their areas, which dominates which, how stable selection is, and mean ranks."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.critical_difference import critical_difference_diagram
from tabfrontier.analyses.exhibits.display import decimals, listed, percent
from tabfrontier.analyses.exhibits.frontier import AXES
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.pareto import bootstrap_interval, dominates, hypervolume
from tabfrontier.analyses.stats.ranks import LEVEL, Ranking, rank
from tabfrontier.analyses.stats.results import Results


def hypervolumes(run: RunTables) -> pd.DataFrame:
    """One row a generator, largest first."""
    areas = run.scores.groupby(JOB)[AXES].apply(lambda points: hypervolume(points.to_numpy()))
    tables = {name: areas.xs(name, level="generator").unstack().to_numpy() for name in run.contenders}
    rows = {name: [table.mean(), *bootstrap_interval(table)] for name, table in tables.items()}
    return pd.DataFrame(rows, ["mean", "low", "high"]).T.sort_values("mean", ascending=False, kind="stable")


def dominance(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """How often the row's points dominate the column's, over the datasets and seeds that both have."""
    points = {
        name: {split: each[AXES].to_numpy() for split, each in some.groupby(["dataset", "seed"])}
        for name, some in rows.groupby("generator")
    }

    def share(a: str, b: str) -> float:
        splits = points[a].keys() & points[b].keys()
        return float(np.mean([dominates(points[a][split], points[b][split]) for split in splits]))

    return pd.DataFrame([[np.nan if a == b else share(a, b) for b in names] for a in names], names, names)


def stability(run: RunTables, name: str) -> dict[str, float]:
    rows = run.scores[run.scores["generator"] == name]
    rows = rows.assign(merit=rows.apply(run.selection.merit, axis=1))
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
        "Selection criterion": run.merits(),
        "XGBoost": selected["xgboost"],
        "DCROverfit": selected["dcr_overfit"],
    }
    return {
        title: rank(values.unstack("generator")[run.contenders].groupby("dataset").mean())
        for title, values in measures.items()
    }


def _add_dominance(section: Section, run: RunTables, names: list[str]) -> None:
    def table(shares: pd.DataFrame) -> TextTable:
        return TextTable.of_frame(shares, ["Generator"], lambda share: "" if np.isnan(share) else f"{100 * share:.0f}")

    selected, whole = dominance(run.selected, names), dominance(run.scores, names)
    a, b = names[:2]
    section.findings[0] += (
        f" At the selected checkpoints it beats {b} on both axes in {selected.at[a, b]:.0%} of splits, and is "
        f"beaten in {selected.at[b, a]:.0%}."
    )
    reading = "The percentage of shared datasets and seeds on which {} on both DCROverfit and XGBoost."
    caption = reading.format("the row's selected checkpoint beats the column's")
    section.table("dominance", "Dominance", caption, table(selected))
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
    section.table("stability", "Stability of the selected checkpoint", caption, TextTable.of_rows(rows))
    if not (summary := pd.DataFrame(swept).T.dropna()).empty:
        section.findings.append(
            f"Two seeds select the same checkpoint in {summary['agreement'].min():.0%} to "
            f"{summary['agreement'].max():.0%} of cases, depending on the generator. The mean regret is at most "
            f"{percent(summary['regret'].max())} points."
        )


def _frontiers(run: RunTables) -> Section:
    areas = hypervolumes(run)
    names, best = list(areas.index), areas.iloc[0]
    area = f"{percent(best['mean'])}%"
    if not np.isnan(best["low"]):
        area += f" ({percent(best['low'])} to {percent(best['high'])})"
    line = f"{names[0]} has the largest frontier: it dominates {area} of the utility-privacy square."
    section = Section("Frontiers across seeds", run.manifest.scale, [line])
    rows = [[name, str(run.seeds_of(name)), *map(percent, areas.loc[name])] for name in names]
    table = TextTable(["Generator", "Seeds", "Hypervolume ↑", "From", "To"], rows)
    caption = (
        "The percentage of the unit square of DCROverfit and XGBoost that a job's checkpoints dominate on test "
        "rows, averaged over datasets and seeds. The 95% interval resamples seeds within each dataset. More "
        "checkpoints can only add area."
    )
    section.table("hypervolume", "Hypervolume", caption, table)
    if len(names) > 1:
        _add_dominance(section, run, names)
    if swept := {name: found for name in names if (found := stability(run, name))["checkpoints"] > 1}:
        _add_stability(section, run, swept)
    return section


def _ranks(run: RunTables) -> Section:
    found = rankings(run)
    first, seeds = next(iter(found.values())), min(map(run.seeds_of, run.contenders))
    tied = next((list(first.means.index[1 : last + 1]) for start, last in first.groups if not start), [])
    verdict = f"cannot tell it from {listed(tied)}" if tied else "tells it from all others"
    line = (
        f"By the selection criterion, {first.means.index[0]} has the best mean rank over datasets, "
        f"{first.means.iloc[0]:.1f}. Nemenyi's test {verdict}."
    )
    rows = [[name, *(f"{each.means[name]:.2f}" for each in found.values())] for name in first.means.index]
    rows.append(["Critical difference", *(f"{each.critical_difference:.2f}" for each in found.values())])
    rows.append(["Friedman's p", *(decimals(each.p, 4) for each in found.values())])
    caption = (
        f"On test rows, over {len(run.manifest.datasets)} datasets, from the seeds that all generators have: "
        f"{seeds}. Rank 1 is best."
    )
    bars = f"{caption} A bar joins generators that cannot be told apart at the {LEVEL:.0%} level."
    diagram = critical_difference_diagram(found, styles_of(run))
    section = Section("Ranks", run.manifest.scale, [line])
    section.figure("critical-difference", "Critical differences", bars, diagram)
    section.table("ranks", "Mean ranks", caption, TextTable(["Generator", *found], rows), fold=True)
    return section


def sections(results: Results) -> Iterator[Section]:
    run = results.main.ranked
    if run.contenders:
        yield _frontiers(run)
    if len(run.contenders) > 1 and len(run.manifest.datasets) > 1:
        yield _ranks(run)
