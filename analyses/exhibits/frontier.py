"""The frontier of quality against privacy: each generator's checkpoints, and where the selected ones lie."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.styles import REAL_ROWS, Styles, styles_of
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.bench.metrics.catalogue import METRICS

PRIVACY = "dcr_overfit"
BRACKETS = "In brackets is the share of splits on which its rows leak."
HEIGHT, LABEL_HEIGHT = 340, 16
LEAST_ROOM = np.array([6, 2])
WHOLE = np.full(2, -np.inf)
"""A corner that crops nothing."""


def has_lines(rows: pd.DataFrame, key: str) -> bool:
    """Few checkpoints have a quality on every dataset, so their means would be stumps."""
    return key != "quality" or rows["dataset"].nunique() == 1


def other_marks(run: RunTables, key: str = "") -> list[str]:
    """A sentence for each thing that the chart shows beside the means."""
    key = key or quality_key(run)
    sentences = ["A faint dot is one seed."] * (run.seeds > 1)
    if has_lines(run.scores, key):
        which = " that show no sign of a leak" * (key == "quality")
        sentences.append(f"A line runs through its checkpoints{which}.")
    return sentences + [BRACKETS] * bool(_leaks(rivals(run)))


def reading(run: RunTables, key: str = "") -> str:
    means = "A large marker is the mean of a generator's selected checkpoints on test rows."
    return " ".join(["Up and to the right is better.", means, *other_marks(run, key)])


def measure(run: RunTables, datasets: Iterable[str]) -> str:
    tasks = {run.manifest.datasets[name].task for name in datasets}
    return " or ".join(word for task, word in (("classification", "AUC"), ("regression", "R²")) if task in tasks)


def quality_key(run: RunTables) -> str:
    """What the selection sets against privacy."""
    return "xgboost" if run.selection.is_papers or "quality" not in run.scores else "quality"


def _axes(key: str, is_shared: bool) -> tuple[Axis, Axis]:
    title = "Utility: XGBoost (%)" if key == "xgboost" else f"{METRICS[key].title} (%)"
    privacy = Axis("Privacy: DCROverfit (%)", is_shared=is_shared, metric=PRIVACY)
    return privacy, Axis(title, is_shared=is_shared, metric=key)


def labelled(styles: Styles, key: str, is_shared: bool = True, height: int = HEIGHT) -> Plot:
    """An empty plot for `add_labelled`."""
    return Plot(*_axes(key, is_shared), styles, across=2, height=height, has_legend=False)


def _real(rows: pd.DataFrame, key: str) -> float:
    real = METRICS[key].real
    return 100 * (rows.drop_duplicates(["dataset", "seed"])[real].mean() if isinstance(real, str) else real or np.nan)


def _curves(rows: pd.DataFrame, key: str) -> pd.DataFrame:
    """Each point of a line is a mean over the same splits. Quality is not measured where there are signs of a leak."""
    splits = rows.groupby(["generator", "dataset", "seed"])[key]
    steps = splits.transform("size")
    whole = rows[(steps == steps.groupby(rows["generator"]).transform("max")) & (splits.transform("count") > 0)]
    points = whole.groupby(["generator", "step"])
    return (100 * points[[PRIVACY, key]].mean())[points[key].count() == points.size()].reset_index()


def _cropped(points: np.ndarray, corner: np.ndarray) -> Iterator[tuple[int, np.ndarray, int | None]]:
    """The parts of a line above and to the right of `corner`: each one's number, vertices, and which point they are."""
    is_inside, part = [(point >= corner).all() for point in points], 0
    for index, point in enumerate(points):
        if index and is_inside[index] != is_inside[index - 1]:
            inner, outer = (point, points[index - 1]) if is_inside[index] else (points[index - 1], point)
            reach = ((inner - corner)[outer < corner] / (inner - outer)[outer < corner]).min()
            part += int(is_inside[index])
            yield part, inner + reach * (outer - inner), None
        if is_inside[index]:
            yield part, point, index


def _corner(rows: pd.DataFrame, key: str) -> np.ndarray:
    """Below and to the left of every selected checkpoint. Far poorer ones would squeeze those into a heap."""
    means = 100 * rows[rows["selected"]].groupby(["generator", "seed"])[[PRIVACY, key]].mean()
    room = np.maximum(LEAST_ROOM, 0.25 * (means.max() - means.min()))
    return np.asarray((means.min() - room).fillna(-np.inf))


def add(
    plot: Plot, run: RunTables, rows: pd.DataFrame, corner: np.ndarray, has_seeds: bool, **where: Any
) -> pd.DataFrame:
    """Draws the generators of `rows` in one panel. Returns the place of each one's large marker."""
    key = plot.y.metric
    vertices = [
        (name, part, *place, None if at is None else run.describe_step(name, curve["step"].iloc[at]))
        for name, curve in _curves(rows, key).groupby("generator")
        for part, place, at in _cropped(curve[[PRIVACY, key]].to_numpy(), corner)
    ]
    plot.add("rules", y=_real(rows, key), series=REAL_ROWS, **where)
    if has_lines(rows, key):
        plot.add("thin lines", **pd.DataFrame(vertices, columns=["series", "line", "x", "y", "note"]), **where)
    seeds = 100 * rows[rows["selected"]].groupby(["generator", "seed"])[[PRIVACY, key]].mean()
    means = seeds.groupby("generator").mean().set_axis(["x", "y"], axis=1).dropna()
    if has_seeds and len(seeds) > len(means):
        names, numbers = zip(*seeds.index, strict=True)
        plot.add("specks", x=seeds[PRIVACY], y=seeds[key], series=names, note=[f"seed {n}" for n in numbers], **where)
    plot.add("points", x=means["x"], y=means["y"], series=means.index, note="as selected", **where)
    return means


def _leaks(rows: pd.DataFrame) -> dict[str | None, str]:
    """The axes alone would not show it."""
    shares = rows[rows["selected"]].groupby("generator")["leaks"].mean() if "leaks" in rows else pd.Series()
    return {name: " (leaks)" if share == 1 else f" ({share:.0%} leak)" for name, share in shares[shares > 0].items()}


def _spread_out(heights: np.ndarray, low: float, high: float, pixels: int) -> np.ndarray:
    """The nearest heights between `low` and `high` that leave room for a line of text. They are in rising order."""
    offsets = (high - low) * min(LABEL_HEIGHT / pixels, 1 / len(heights)) * np.arange(len(heights))
    return isotonic_regression(heights - offsets).x.clip(low, high - offsets[-1]) + offsets


def add_labelled(
    plot: Plot,
    run: RunTables,
    panels: dict[str, pd.DataFrame],
    corner: np.ndarray,
    chosen: str | None = None,
    has_seeds: bool = True,
    **where: Any,
) -> None:
    """Each generator's name stands at the right edge, where no curve can cover it."""
    since = len(plot.marks)
    places = {title: add(plot, run, rows, corner, has_seeds, panel=title, **where) for title, rows in panels.items()}
    heights = np.concatenate([marks["y"].to_numpy(float) for _, marks in plot.marks[since:]])
    for title, means in places.items():
        if means.empty:
            continue
        means.loc[REAL_ROWS] = [100, _real(panels[title], plot.y.metric)]
        named = means.dropna().sort_values("y")
        at = _spread_out(named["y"].to_numpy(), heights.min(), heights.max(), plot.height - 2 * LABEL_HEIGHT)
        remarks = _leaks(panels[title]) | {chosen: ": recommended"}
        labels = [name + plot.styles[name].remark + remarks.get(name, "") for name in named.index]
        own = {"series": named.index, "panel": title, **where}
        plot.add("leaders", x=named["x"], y=named["y"], y2=at, **own).add("keys", y=at, label=labels, **own)
        if chosen in means.index:
            plot.add("rings", **means.loc[chosen], series=chosen, panel=title)


def rivals(run: RunTables) -> pd.DataFrame:
    """Controls lie far off, and would squash the others' curves."""
    return run.without_controls().scores if run.contenders else run.scores


def _add_groups(
    plot: Plot, run: RunTables, rows: pd.DataFrame, groups: dict[str, list[str]], is_whole: bool = False, **how: Any
) -> None:
    panels = {title: some for title, names in groups.items() if len(some := rows[rows["generator"].isin(names)])}
    if panels:
        add_labelled(
            plot, run, panels, WHOLE if is_whole else _corner(pd.concat(panels.values()), plot.y.metric), **how
        )


def mean_frontier(run: RunTables, groups: dict[str, list[str]] | None = None, key: str = "", **how: Any) -> Plot:
    """With a panel for each group of generators, and each dataset's own frontier for the page's filter."""
    plot, groups = labelled(styles_of(run), key or quality_key(run)), groups or {"": list(run.manifest.generators)}
    _add_groups(plot, run, rivals(run), groups, **how)
    if len(run.manifest.datasets) > 1:
        for dataset, rows in rivals(run).groupby("dataset"):
            _add_groups(plot, run, rows, groups, dataset=dataset, alone=True, **how)
    return plot


def dataset_frontiers(run: RunTables, groups: dict[str, list[str]]) -> Plot:
    """A panel for each dataset and group, with axes of its own."""
    plot, rows = labelled(styles_of(run), quality_key(run), is_shared=False, height=250), rivals(run)
    for dataset in run.manifest.datasets:
        for side, names in groups.items():
            title = ", ".join(filter(None, [f"{dataset} ({measure(run, [dataset])})", side.lower()]))
            _add_groups(plot, run, rows[rows["dataset"] == dataset], {title: names}, has_seeds=False, dataset=dataset)
    return plot


def whole_frontiers(run: RunTables, titles: dict[str, str]) -> Plot:
    """A small panel for each dataset of `titles`, with every checkpoint."""
    plot, rows = Plot(*_axes("xgboost", is_shared=False), styles_of(run), height=210), rivals(run)
    for dataset, title in titles.items():
        add(plot, run, rows[rows["dataset"] == dataset], WHOLE, False, panel=title)
    return plot
