"""A leaderboard as tables of text and as a plot."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import stats

from tabfrontier.analyses.exhibits.display import (
    SPREAD,
    fewer_seeds,
    level,
    percent,
    title_of,
    with_controls_apart,
)
from tabfrontier.analyses.exhibits.plot import NAMES, Axis, Plot
from tabfrontier.analyses.exhibits.styles import REAL_ROWS, styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import Leaderboard, seed_means
from tabfrontier.analyses.stats.leads import like_for_like
from tabfrontier.analyses.stats.standing import MERIT
from tabfrontier.bench.metrics.catalogue import METRICS

MAIN = ("xgboost", "dcr_overfit", "membership_auc", "exact_copies", "whole_table", "detection_auc")
RANKED = ("overall", "leaks", "xgboost", "whole_table", "strong_detection_auc", "dcr_overfit", "membership_auc")
PARTS = ("quality", "target_skill", "whole_table", "realism")
WORST_CASE = ("near_copies", "exact_copies", "membership_tpr", "attribute_risk")
SOUNDNESS = ("broken_rules", "coefficient_overlap", "detection_auc", "strong_detection_auc")
CRITERION = "Criterion"


class Board:
    """The cells of a leaderboard's tables, each with its spread over the seeds."""

    def __init__(self, run: RunTables, board: Leaderboard) -> None:
        self.board = board
        self.run = run.only(board.means.index, board.datasets).on_first_seeds(board.seeds)
        self.styles = styles_of(run)
        self.rows = self.run.selected
        wanted = [key for metric in METRICS.values() for key in (metric.key, metric.real) if isinstance(key, str)]
        self.per_seed = seed_means(self.rows, self.rows.columns.intersection(wanted))
        self.per_seed[MERIT] = [self.run.selection.merit(row) for row in self.per_seed.to_dict("records")]
        seeds = self.per_seed.groupby("generator")
        self.means = seeds.mean().where(seeds.count().eq(seeds.size(), axis=0))
        halves = seeds.sem().mul(stats.t.ppf(0.975, seeds.size() - 1), axis=0)
        self.spreads = [each.to_dict() for each in (self.means, halves, seeds.min(), seeds.max(), seeds.count())]
        merits = self.means[MERIT].fillna(-float("inf"))
        self.names = sorted(
            board.means.index, key=lambda name: (run.is_control(name), run.has_head(name), -merits[name])
        )

    @property
    def main_keys(self) -> tuple[str, ...]:
        return (MERIT, *MAIN) if self.run.selection.is_papers else RANKED

    def by_dataset(self) -> "dict[str, Board]":
        return {name: Board(self.run, replace(self.board, datasets=[name])) for name in self.board.datasets}

    def real(self, key: str) -> float:
        """What real rows score, on the splits of the generator that has the most."""
        real = METRICS[key].real if key in METRICS else None
        if not isinstance(real, str):
            return float("nan") if real is None else real
        known = self.means[real].dropna() if real in self.means else pd.Series()
        return known[max(known.index, key=self.run.seeds_of)] if len(known) else float("nan")

    def label(self, name: str) -> str:
        steps = set(self.rows.loc[self.rows["generator"] == name, "step"])
        label = self.run.label(name, steps.pop()) if len(steps) == 1 and self.run.manifest.comparison else name
        return label + self.styles[name].remark

    def table(self, keys: Iterable[str] | None = None) -> TextTable:
        """Only the columns and generators that have a figure."""
        means = self.means.reindex(columns=list(keys or self.main_keys)).dropna(how="all").dropna(how="all", axis=1)
        rows = {
            name: [self.label(name), *(level(*(each[key][name] for each in self.spreads)) for key in means)]
            for name in self.names
            if name in means.index
        }
        real = [percent(self.real(key)).replace("n/a", "") for key in means]
        titles = [f"{CRITERION} ↑" if key == MERIT else title_of(key) for key in means]
        reference = {"": [REAL_ROWS, *real]} if any(real) else {}
        order = [*reference, *rows]
        groups = {
            title: [order.index(n) for n in names if n in rows] for title, names in like_for_like(self.run).items()
        }
        dividers = {min(places): title for title, places in groups.items() if title and places}
        return replace(with_controls_apart(self.run, ["Generator", *titles], reference | rows), dividers=dividers)

    def _add_to(self, plot: Plot, **where: Any) -> None:
        for title, group in like_for_like(self.run).items():
            names = [name for name in self.names if name in group]
            mean, _, low, high, _ = (100 * pd.Series(each[MERIT])[names] for each in self.spreads)
            own = {"y": names, "series": names, "panel": title, **where}
            plot.add("rules", x=low, x2=high, **own).add("points", x=mean, **own)
            plot.add("labels", side="edge", label=mean.map("{:.1f}".format), **own)
            plot.add("rules", x=100 * self.real(plot.x.metric), series=REAL_ROWS, panel=title, **where)

    def plot(self, by_dataset: "dict[str, Board] | None" = None) -> Plot:
        """Each contender's mean criterion, with a whisker from its lowest seed to its highest."""
        axis = Axis.of_metric("overall", is_shared=True)
        if self.run.selection.is_papers:
            axis = Axis(f"{CRITERION} (%)", is_shared=True)
        plot = Plot(axis, NAMES, self.styles, across=2, has_legend=False)
        self._add_to(plot)
        for name, board in (by_dataset or {}).items():
            board._add_to(plot, dataset=name, alone=True)
        return plot


def coverage(run: RunTables, board: Leaderboard) -> str:
    count, total = len(board.datasets), len(run.manifest.datasets)
    where = "" if total == 1 else f"all {total} datasets and "
    if count < total:
        where = f"the {count} of {total} datasets that every generator finished ({', '.join(board.datasets)}) and "
    few = {1: "one seed, which gives no interval", 2: "2 seeds, whose own figures are in brackets"}
    seeds = few.get(board.seeds, f"{board.seeds} seeds, {SPREAD}")
    fewer = fewer_seeds(run.on_first_seeds(board.seeds), board.means.index)
    exceptions = "".join(f" Only the first {count} for {', '.join(names)}." for count, names in fewer.items())
    return f"Percent, on test rows. Means over {where}{seeds}.{exceptions}"


def board_table(run: RunTables, board: Leaderboard) -> TextTable:
    return Board(run, board).table()
