"""Frontiers across seeds: their areas, which dominates which, how stable selection is, and mean ranks."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.critical_difference import critical_difference_diagram
from tabfrontier.analyses.exhibits.display import listed, percent
from tabfrontier.analyses.exhibits.frontier import AXES
from tabfrontier.analyses.exhibits.section import FIGURES, Picture, Section, Table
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
        return float(
            np.mean([dominates(points[a][split], points[b][split]) for split in points[a] if split in points[b]])
        )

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
    run = run.only(run.contenders, run.manifest.datasets).on_shared_seeds()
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


def _dominance_table(shares: pd.DataFrame) -> TextTable:
    rows = [
        [str(name), *("" if np.isnan(each) else f"{100 * each:.0f}" for each in row)] for name, row in shares.iterrows()
    ]
    return TextTable(["Generator", *shares], rows)


def _stability_table(run: RunTables, found: dict[str, dict[str, float]]) -> TextTable:
    header = [
        "Generator",
        "Checkpoints",
        "Most often selected",
        "How often",
        "Two seeds agree",
        "(by chance)",
        "Regret",
    ]
    rows = [
        [name, str(each["checkpoints"]), run.describe_step(name, int(each["usual"]))]
        + [
            percent(share)
            for share in (each["usual_share"], each["agreement"], 1 / each["checkpoints"], each["regret"])
        ]
        for name, each in found.items()
    ]
    return TextTable(header, rows)


def _ranks(run: RunTables) -> Section:
    found = rankings(run)
    first, seeds = next(iter(found.values())), min(map(run.seeds_of, run.contenders))
    tied = next((list(first.means.index[1 : last + 1]) for start, last in first.groups if not start), [])
    line = (
        f"By the selection criterion, {first.means.index[0]} has the best mean rank over datasets, "
        f"{first.means.iloc[0]:.1f}."
    )
    line += (
        f" Nemenyi's test cannot tell it from {listed(tied)}." if tied else " Nemenyi's test tells it from all others."
    )
    rows = [[name, *(f"{each.means[name]:.2f}" for each in found.values())] for name in first.means.index]
    rows.append(["Critical difference", *(f"{each.critical_difference:.2f}" for each in found.values())])
    rows.append(["Friedman's p", *("n/a" if np.isnan(each.p) else f"{each.p:.4f}" for each in found.values())])
    caption = (
        f"On test rows, over {len(run.manifest.datasets)} datasets, from the seeds that all generators have: "
        f"{seeds}. Rank 1 is best."
    )
    bars = f"{caption} A bar joins generators that cannot be told apart at the {LEVEL:.0%} level."
    diagram = critical_difference_diagram(found, styles_of(run))
    exhibits: list[Table | Picture] = [
        Picture(f"{FIGURES}/critical-difference.svg", "Critical differences", bars, diagram),
        Table("ranks", "Mean ranks", caption, TextTable(["Generator", *found], rows), True),
    ]
    return Section("Ranks", [line], exhibits, run.manifest.scale)


def sections(results: Results) -> Iterator[Section]:
    run = results.main.ranked
    if not run.contenders:
        return
    areas = hypervolumes(run)
    names, best = list(areas.index), areas.iloc[0]
    spread = "" if np.isnan(best["low"]) else f" ({percent(best['low'])} to {percent(best['high'])})"
    lines = [
        f"{names[0]} has the largest frontier: it dominates {percent(best['mean'])}%{spread} of the utility-privacy "
        "square."
    ]
    rows = [[name, str(run.seeds_of(name)), *map(percent, areas.loc[name])] for name in names]
    caption = (
        "The percentage of the unit square of DCROverfit and XGBoost that a job's checkpoints dominate on test "
        "rows, averaged over datasets and seeds. The 95% interval resamples seeds within each dataset. More "
        "checkpoints can only add area."
    )
    tables = [
        Table(
            "hypervolume",
            "Hypervolume",
            caption,
            TextTable(["Generator", "Seeds", "Hypervolume ↑", "From", "To"], rows),
        )
    ]
    if len(names) > 1:
        selected, whole = dominance(run.selected, names), dominance(run.scores, names)
        a, b = names[:2]
        lines[0] += (
            f" At the selected checkpoints it beats {b} on both axes in {selected.at[a, b]:.0%} of splits, and is "
            f"beaten in {selected.at[b, a]:.0%}."
        )
        caption = "The percentage of shared datasets and seeds on which {} on both DCROverfit and XGBoost."
        tables += [
            Table(
                "dominance",
                "Dominance",
                caption.format("the row's selected checkpoint beats the column's"),
                _dominance_table(selected),
            ),
            Table(
                "dominance-frontiers",
                "Dominance of whole frontiers",
                caption.format("each of the column's checkpoints is beaten by one of the row's"),
                _dominance_table(whole),
                True,
            ),
        ]
    if swept := {name: found for name in names if (found := stability(run, name))["checkpoints"] > 1}:
        caption = (
            "In percent. Agreement is between two seeds of one dataset. Regret is how far the selected checkpoint "
            "falls short of the best one on test rows, by the selection's criterion; part of it is the luck of that "
            "best one."
        )
        tables.append(Table("stability", "Stability of the selected checkpoint", caption, _stability_table(run, swept)))
        if not (summary := pd.DataFrame(swept).T.dropna()).empty:
            lines.append(
                f"Two seeds select the same checkpoint in {summary['agreement'].min():.0%} to "
                f"{summary['agreement'].max():.0%} of cases, depending on the generator. The mean regret is at most "
                f"{percent(summary['regret'].max())} points."
            )
    yield Section("Frontiers across seeds", lines, tables, run.manifest.scale)
    if len(names) > 1 and len(run.manifest.datasets) > 1:
        yield _ranks(run)
