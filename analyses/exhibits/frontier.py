"""The frontier of quality against privacy: each generator's checkpoints, and where the selected ones lie."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.styles import REAL_ROWS, Styles, styles_of
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.bench.metrics.catalogue import METRICS

PRIVACY = "dcr_overfit"
READING = (
    "Up and to the right is better. A line joins the means of a generator's checkpoints on test rows. Its large marker "
    "is the mean of the selected checkpoints, and the faint dots round it are the seeds."
)
HEIGHT, LABEL_HEIGHT = 330, 15


def measure(run: RunTables, datasets: Iterable[str]) -> str:
    tasks = {run.manifest.datasets[name].task for name in datasets}
    return " or ".join(word for task, word in (("classification", "AUC"), ("regression", "R²")) if task in tasks)


def quality_key(run: RunTables) -> str:
    """What the selection sets against privacy."""
    return "xgboost" if run.selection.is_papers or "quality" not in run.scores else "quality"


def blank(styles: Styles, key: str, is_shared: bool = False, **settings: Any) -> Plot:
    privacy = Axis("Privacy: DCROverfit (%)", is_shared=is_shared, metric=PRIVACY)
    title = "Utility: XGBoost (%)" if key == "xgboost" else f"{METRICS[key].title} (%)"
    return Plot(privacy, Axis(title, is_shared=is_shared, metric=key), styles, **settings)


def _real(rows: pd.DataFrame, key: str) -> float:
    real = METRICS[key].real
    return 100 * (rows.drop_duplicates(["dataset", "seed"])[real].mean() if isinstance(real, str) else real or np.nan)


def _curves(rows: pd.DataFrame, key: str) -> pd.DataFrame:
    """Over the splits that have every checkpoint, so that a line's points can be compared."""
    steps = rows.groupby(["generator", "dataset", "seed"])["step"].transform("size")
    whole = rows[steps == steps.groupby(rows["generator"]).transform("max")]
    return (100 * whole.groupby(["generator", "step"])[[PRIVACY, key]].mean()).reset_index()


def add(plot: Plot, run: RunTables, rows: pd.DataFrame, has_seeds: bool = True, **where: Any) -> pd.DataFrame:
    """Draws the generators of `rows` in one panel. Returns the place of each one's large marker."""
    key = plot.y.metric
    curves = _curves(rows, key)
    steps = [run.describe_step(name, step) for name, step in zip(curves["generator"], curves["step"], strict=True)]
    plot.add("rules", y=_real(rows, key), series=REAL_ROWS, **where)
    plot.add("thin lines", x=curves[PRIVACY], y=curves[key], series=curves["generator"], note=steps, **where)
    seeds = 100 * rows[rows["selected"]].groupby(["generator", "seed"])[[PRIVACY, key]].mean()
    means = seeds.groupby("generator").mean().set_axis(["x", "y"], axis=1).dropna()
    if has_seeds and len(seeds) > len(means):
        notes = [f"seed {seed}" for _, seed in seeds.index]
        names = seeds.index.get_level_values("generator")
        plot.add("specks", x=seeds[PRIVACY], y=seeds[key], series=names, note=notes, **where)
    plot.add("points", x=means["x"], y=means["y"], series=means.index, note="as selected", **where)
    return means


def _spread_out(heights: np.ndarray, gap: float) -> np.ndarray:
    """The nearest heights that are at least `gap` apart. They must be in rising order."""
    offsets = gap * np.arange(len(heights))
    return isotonic_regression(heights - offsets).x + offsets


def _extent(plot: Plot, axis: str, since: int) -> tuple[float, float]:
    values = pd.concat([marks[axis] for _, marks in plot.marks[since:] if axis in marks and len(marks)])
    return values.min(), values.max()


def add_labelled(
    plot: Plot, run: RunTables, panels: dict[str, pd.DataFrame], chosen: str | None = None, **where: Any
) -> None:
    """Each generator's name stands at the right edge, where no curve can cover it."""
    since = len(plot.marks)
    places = {title: add(plot, run, rows, panel=title, **where) for title, rows in panels.items()}
    if all(each.empty for each in places.values()):
        return
    (left, right), (low, high) = (_extent(plot, axis, since) for axis in "xy")
    for title, means in places.items():
        real = pd.DataFrame({"x": right, "y": _real(panels[title], plot.y.metric)}, [REAL_ROWS]).dropna()
        named = pd.concat([means, real]).sort_values("y")
        heights = _spread_out(named["y"].to_numpy(), (high - low) * LABEL_HEIGHT / (plot.height - 50))
        heights -= max(0, heights[-1] - named["y"].max()) * (heights[0] - heights[-1] + named["y"].max() > low)
        edge, own = right + 0.06 * (right - left), {"series": named.index, "panel": title, **where}
        labels = [f"{name}: recommended" if name == chosen else name for name in named.index]
        plot.add("leaders", x=named["x"], y=named["y"], x2=edge, y2=heights, **own)
        plot.add("labels", x=edge, y=heights, label=labels, **own)
        if chosen in means.index:
            plot.add("rings", **means.loc[chosen], series=chosen, panel=title)


def rivals(run: RunTables) -> pd.DataFrame:
    """Controls lie far off, and would squash the others' curves."""
    return run.without_controls().scores if run.contenders else run.scores


def mean_frontier(run: RunTables, groups: dict[str, list[str]] | None = None, chosen: str | None = None) -> Plot:
    """With a panel for each group of generators, and each dataset's own frontier for the page's filter."""

    def panels(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        found = (
            {title: rows[rows["generator"].isin(names)] for title, names in groups.items()} if groups else {"": rows}
        )
        return {title: some for title, some in found.items() if len(some)}

    plot, rows = blank(styles_of(run), quality_key(run), is_shared=True, height=HEIGHT, across=2), rivals(run)
    add_labelled(plot, run, panels(rows), chosen)
    if len(run.manifest.datasets) > 1:
        for dataset, some in rows.groupby("dataset"):
            add_labelled(plot, run, panels(some), dataset=dataset, alone=True)
    return plot


def dataset_frontiers(run: RunTables, key: str, titles: dict[str, str]) -> Plot:
    """A panel for each dataset of `titles`."""
    plot, rows = blank(styles_of(run), key, height=210), rivals(run)
    for dataset, title in titles.items():
        if len(some := rows[rows["dataset"] == dataset]):
            add(plot, run, some, has_seeds=False, panel=title, dataset=dataset)
    return plot
