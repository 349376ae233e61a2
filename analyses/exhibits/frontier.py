"""The quality-privacy frontier: each generator's checkpoints, with a band that spans the seeds."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from scipy.spatial import ConvexHull

from tabfrontier.analyses.exhibits.figures import as_svg, house_style, panels
from tabfrontier.analyses.exhibits.styles import Styles, styles_of
from tabfrontier.analyses.load.run_tables import RunTables

AXES = ["dcr_overfit", "xgboost"]
X_LABEL = "Privacy: DCROverfit (%)"
PANELS_A_ROW = 4
START = "Curves start at a hollow marker"


def _band(clouds: list[np.ndarray]) -> Path:
    """The union of the hulls round each two neighbouring checkpoints' seeds."""
    outlines = []
    for pair in pairwise(clouds if len(clouds) > 1 else clouds * 2):
        # Tiny triangles in place of points give even one or two seeds a hull.
        points = (np.vstack(pair)[:, None] + np.array([[0, 0], [1e-3, 0], [0, 1e-3]])).reshape(-1, 2)
        hull = points[ConvexHull(points).vertices]
        outlines.append(Path(np.vstack([hull, hull[:1]]), closed=True))
    return Path.make_compound_path(*outlines)


def draw(axes: Axes, run: RunTables, rows: pd.DataFrame, label_steps: bool, styles: Styles | None = None) -> None:
    per_seed = 100 * rows.groupby(["generator", "step", "seed"])[AXES].mean()
    real = 100 * rows.drop_duplicates(["dataset", "seed"])["xgboost_real"].mean()
    known = styles or styles_of(run)
    styles = {name: known[name] for name in run.manifest.generators if name in per_seed.index}
    contenders = [name for name in styles if not run.is_control(name)] or list(styles)
    heights = [*per_seed.loc[contenders, "xgboost"], real]
    # A control that is far off would squash the curves, so it is pinned to the edge instead.
    margin = max(0.25 * (np.nanmax(heights) - np.nanmin(heights)), 1.0)
    floor = np.nanmin(heights) - margin
    axes.axhline(real, color="#222222", linestyle="--", linewidth=0.9, label="real rows")
    for name, (colour, marker) in styles.items():
        curve = per_seed.loc[name].groupby("step").mean()
        x, y = curve["dcr_overfit"], curve["xgboost"]
        if run.is_control(name):
            label = f"{name} (control)"
            axes.plot(x, y.clip(lower=floor), marker, color=colour, fillstyle="none", label=label, clip_on=False)
            for step in curve.index[y < floor]:
                _annotate(axes, f"↓ {y[step]:.0f}", (x[step], floor), colour)
            continue
        clouds = [cloud.to_numpy() for _, cloud in per_seed.loc[name].groupby("step")]
        axes.add_patch(PathPatch(_band(clouds), color=colour, alpha=0.16, linewidth=1))
        label = name
        if len(curve) > 1:
            axes.plot(x.iloc[:1], y.iloc[:1], marker, color=colour, markersize=5, markerfacecolor="white", zorder=4)
            if label_steps:  # In the legend: beside their points, labels would collide.
                label += f": {' to '.join(run.describe_step(name, step) for step in curve.index[[0, -1]])}"
        axes.plot(x, y, marker=marker, color=colour, markersize=5, linewidth=1.5, label=label, zorder=3)
    if any(map(run.is_control, styles)):
        axes.set_xlim(-4, 104)
    axes.grid(alpha=0.25, linewidth=0.5)


def _annotate(axes: Axes, text: str, at: tuple[float, float], colour: str) -> None:
    axes.annotate(text, at, (-6, -3), textcoords="offset points", color=colour, fontsize=8, ha="right", zorder=4)


def measure(run: RunTables, datasets: Iterable[str]) -> str:
    tasks = {run.manifest.datasets[name].task for name in datasets}
    return " or ".join(word for task, word in (("classification", "AUC"), ("regression", "R²")) if task in tasks)


def mean_frontier(run: RunTables, generators: Iterable[str], datasets: list[str]) -> str:
    rows = run.scores[run.scores["generator"].isin(generators) & run.scores["dataset"].isin(datasets)]
    with house_style():
        figure = Figure(figsize=(9, 4.8), layout="constrained")
        axes = figure.subplots()
        draw(axes, run, rows, label_steps=True)
        axes.set(xlabel=X_LABEL, ylabel=f"Utility: XGBoost {measure(run, datasets)} (%)")
        figure.legend(loc="outside right upper", frameon=False, title=START, fontsize=9)
        return as_svg(figure)


def shared_legend(figure: Figure, columns: int = 5, markerscale: float = 1) -> None:
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    handles = {label: handle for each in pairs for handle, label in each}
    figure.legend(
        handles=list(handles.values()),
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        markerscale=markerscale,
    )


def dataset_frontiers(run: RunTables) -> str:
    datasets = [name for name in run.manifest.datasets if name in set(run.scores["dataset"])]
    with house_style():
        figure, grid = panels(len(datasets), PANELS_A_ROW, 2.55 if len(datasets) > PANELS_A_ROW else 3.6)
        for axes, dataset in zip(grid, datasets, strict=True):
            draw(axes, run, run.scores[run.scores["dataset"] == dataset], label_steps=False)
            axes.set_title(f"{dataset} ({measure(run, [dataset])})", fontsize=10)
        figure.supxlabel(f"{X_LABEL}. {START}.", fontsize=10)
        figure.supylabel("Utility: XGBoost (%)", fontsize=10)
        shared_legend(figure)
        return as_svg(figure)
