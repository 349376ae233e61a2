"""The DiffICL paper's section 4.1, with Figures 5 and 7: do the quality metrics agree?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits.display import RESEMBLANCE, TITLES, listed
from tabfrontier.analyses.exhibits.figures import as_svg, house_style, panels
from tabfrontier.analyses.exhibits.frontier import shared_legend
from tabfrontier.analyses.exhibits.section import FIGURES, Picture, Section, Table
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.metrics.keys import LEARNER_KEYS

PAPERS_METRICS = [*LEARNER_KEYS, *RESEMBLANCE]
METRICS = [*PAPERS_METRICS, "whole_table", "detection_auc"]
NAMES = {key: TITLES[key][:-2] for key in METRICS}
SHORT_NAMES = ["XGB", "CatB", "RF", "MLP", "Shape", "Trend", "Alpha", "Beta"]
LEAST_POINTS = 5


def z_scores(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Within each dataset. A metric that never varies there has none."""
    groups = rows.groupby("dataset")[keys]
    spread = groups.transform("std", ddof=0)
    return (rows[keys] - groups.transform("mean")) / spread.where(spread > 1e-12)


def points(run: RunTables) -> pd.DataFrame:
    """One a dataset, generator and seed, as in the paper. Controls would add agreement or disagreement by design."""
    rows = run.selected[run.selected["generator"].isin(run.contenders)].dropna(subset=METRICS)
    return rows[rows.groupby("dataset")["seed"].transform("size") >= LEAST_POINTS]


def _cells(matrix: pd.DataFrame) -> list[list[str]]:
    return [[NAMES[str(key)], *("n/a" if np.isnan(r) else f"{r:.2f}" for r in row)] for key, row in matrix.iterrows()]


def _scatter(run: RunTables, rows: pd.DataFrame) -> str:
    scores, styles = z_scores(rows, METRICS), styles_of(run)
    with house_style():
        figure, all_axes = panels(len(METRICS) - 1, 3, height=2.5)
        for axes, key in zip(all_axes, METRICS[1:], strict=True):
            for name, some in scores.groupby(rows["generator"]):
                colour, marker = styles[name]
                axes.plot(some[key], some["xgboost"], marker, color=colour, markersize=3, markeredgewidth=0, label=name)
            axes.set_title(f"{NAMES[key]}: r = {scores[key].corr(scores['xgboost']):.2f}", fontsize=10)
        figure.supxlabel("The metric's z-score within its dataset", fontsize=10)
        figure.supylabel("XGBoost's z-score", fontsize=10)
        shared_legend(figure, markerscale=2.5)
        return as_svg(figure)


def _heat_map(axes: Axes, matrix: pd.DataFrame) -> None:
    lower = np.ma.masked_invalid(np.where(np.tri(len(matrix), k=-1), matrix, np.nan)[1:, :-1])
    axes.pcolormesh(lower, cmap="RdBu", vmin=-1, vmax=1)
    for row, column in np.argwhere(~np.ma.getmaskarray(lower)):
        r = lower[row, column]
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{100 * r:z.0f}",
            ha="center",
            va="center",
            fontsize=7,
            color="white" if abs(r) > 0.6 else "black",
        )
    middles = np.arange(len(lower)) + 0.5
    axes.set_xticks(middles, SHORT_NAMES[:-1], rotation=90, fontsize=7)
    axes.set_yticks(middles, SHORT_NAMES[1:], fontsize=7)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)


def _heat_maps(matrices: dict[str, pd.DataFrame]) -> Figure:
    figure, all_axes = panels(len(matrices), 4, height=2.4)
    for axes, (name, matrix) in zip(all_axes, matrices.items(), strict=True):
        _heat_map(axes, matrix.loc[PAPERS_METRICS, PAPERS_METRICS])
        axes.set_title(name, fontsize=10)
    return figure


def sections(results: Results) -> Iterator[Section]:
    run = results.main.ranked
    rows = points(run)
    if rows.empty or (pooled := z_scores(rows, METRICS))["xgboost"].isna().all():
        return
    with_xgboost = pooled.corr()["xgboost"]
    learners, others = with_xgboost[list(LEARNER_KEYS[1:])], with_xgboost[list(RESEMBLANCE)]
    line = (
        f"The other learners correlate with XGBoost at r {learners.min():.2f} to {learners.max():.2f}. For the "
        f"resemblance metrics, r is {listed(f'{r:.2f} ({NAMES[str(key)].lower()})' for key, r in others.items())}."
    )
    caption = (
        f"{len(rows):,} points, each a dataset, generator and seed at its selected checkpoint. Controls are left out."
    )
    pooling = f"Of z-scores within each dataset, pooled. {caption}"
    matrices = {
        name: rows.loc[rows["dataset"] == name, METRICS].corr()
        for name in run.manifest.datasets
        if name in set(rows["dataset"])
    }
    each = [[name, *row] for name, matrix in matrices.items() for row in _cells(matrix)]
    with house_style():
        heat_maps = as_svg(_heat_maps(matrices))
    header = ["Metric", *NAMES.values()]
    exhibits: list[Table | Picture] = [
        Picture(f"{FIGURES}/metric-agreement.svg", "Each metric against XGBoost", caption, _scatter(run, rows)),
        *(
            Table(
                f"correlation-{method}",
                f"{method.title()}'s correlation",
                pooling,
                TextTable(header, _cells(pooled.corr(method))),
                True,
            )
            for method in ("pearson", "spearman")
        ),
        Picture(
            f"{FIGURES}/metric-matrices.svg",
            "Correlations on each dataset",
            "Pearson's r, in hundredths.",
            heat_maps,
            True,
        ),
        Table(
            "correlation-by-dataset",
            "Correlations on each dataset",
            f"Pearson's r. {caption}",
            TextTable(["Dataset", *header], each),
            True,
        ),
    ]
    yield Section("Do the quality metrics agree?", [line], exhibits, run.manifest.scale)
