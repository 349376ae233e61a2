"""The DiffICL paper's section 4.1, with Figures 5 and 7: do the quality metrics agree?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.display import RESEMBLANCE, TITLES, decimals
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.metrics.keys import LEARNER_KEYS
from tabfrontier.bench.support.wording import listed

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


def _scatter(run: RunTables, rows: pd.DataFrame) -> Plot:
    scores = z_scores(rows, METRICS)
    plot = Plot(Axis("The metric's z-score"), Axis("XGBoost's z-score", metric="xgboost"), styles_of(run), height=170)
    for key in METRICS[1:]:
        panel = f"{NAMES[key]}, pooled r = {scores[key].corr(scores['xgboost']):.2f}"
        plot.add(
            "specks", x=scores[key], y=scores["xgboost"], series=rows["generator"], dataset=rows["dataset"], panel=panel
        )
    return plot


def _heat_maps(matrices: dict[str, pd.DataFrame]) -> Plot:
    plot, names = Plot(Axis(scale="names"), Axis(scale="names")), np.array(SHORT_NAMES)
    below, beside = np.tril_indices(len(names), -1)
    for dataset, matrix in matrices.items():
        r = 100 * matrix.loc[PAPERS_METRICS, PAPERS_METRICS].to_numpy()[below, beside]
        labels = [f"{each:z.0f}" for each in r]
        plot.add("cells", x=names[beside], y=names[below], value=r, label=labels, panel=dataset, dataset=dataset)
    return plot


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
    section.figure(
        "metric-agreement",
        "Each metric against XGBoost",
        f"{caption} A z-score is within its dataset.",
        _scatter(run, rows),
        fold=True,
    )

    pooling = f"Of z-scores within each dataset, pooled. {caption}"
    for method in ("pearson", "spearman"):
        table = TextTable.of_frame(pooled.rename(columns=NAMES).corr(method), ["Metric"], decimals)
        section.table(f"correlation-{method}", f"{method.title()}'s correlation", pooling, table, fold=True)

    datasets = [name for name in run.manifest.datasets if name in set(rows["dataset"])]
    matrices = {name: rows.loc[rows["dataset"] == name, METRICS].corr() for name in datasets}
    title = "Correlations on each dataset"
    section.figure("metric-matrices", title, "Pearson's r, in hundredths.", _heat_maps(matrices), fold=True)
    stacked = pd.concat(matrices).rename(columns=NAMES).rename(index=NAMES, level=1)
    table = TextTable.of_frame(stacked, ["Dataset", "Metric"], decimals)
    section.table("correlation-by-dataset", f"{title}, as a table", f"Pearson's r. {caption}", table, fold=True)
    yield section
