"""The DiffICL paper's section 4.1, with Figures 5 and 7: do the quality metrics agree?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits.display import RESEMBLANCE, TITLES, decimals, listed
from tabfrontier.analyses.exhibits.figures import as_svg, house_style, panels
from tabfrontier.analyses.exhibits.frontier import shared_legend
from tabfrontier.analyses.exhibits.section import Section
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
    rows = run.without_controls().selected.dropna(subset=METRICS)
    return rows[rows.groupby("dataset")["seed"].transform("size") >= LEAST_POINTS]


def with_xgboost(run: RunTables) -> tuple[pd.Series, pd.Series]:
    """The pooled correlations of the other learners, and those of the resemblance metrics."""
    r = z_scores(points(run), METRICS).corr()["xgboost"]
    return r[list(LEARNER_KEYS[1:])], r[list(RESEMBLANCE)]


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
    learners, others = with_xgboost(run)
    line = (
        f"The other learners correlate with XGBoost at r {learners.min():.2f} to {learners.max():.2f}. For the "
        f"resemblance metrics, r is {listed(f'{r:.2f} ({NAMES[str(key)].lower()})' for key, r in others.items())}."
    )
    caption = (
        f"{len(rows):,} points, each a dataset, generator and seed at its selected checkpoint. Controls are left out."
    )
    section = Section("Do the quality metrics agree?", run.manifest.scale, [line])
    section.figure("metric-agreement", "Each metric against XGBoost", caption, _scatter(run, rows))

    pooling = f"Of z-scores within each dataset, pooled. {caption}"
    for method in ("pearson", "spearman"):
        table = TextTable.of_frame(pooled.rename(columns=NAMES).corr(method), ["Metric"], decimals)
        section.table(f"correlation-{method}", f"{method.title()}'s correlation", pooling, table, fold=True)

    datasets = [name for name in run.manifest.datasets if name in set(rows["dataset"])]
    matrices = {name: rows.loc[rows["dataset"] == name, METRICS].corr() for name in datasets}
    title = "Correlations on each dataset"
    with house_style():
        heat_maps = as_svg(_heat_maps(matrices))
    section.figure("metric-matrices", title, "Pearson's r, in hundredths.", heat_maps, fold=True)
    stacked = pd.concat(matrices).rename(columns=NAMES).rename(index=NAMES, level=1)
    table = TextTable.of_frame(stacked, ["Dataset", "Metric"], decimals)
    section.table("correlation-by-dataset", title, f"Pearson's r. {caption}", table, fold=True)
    yield section
