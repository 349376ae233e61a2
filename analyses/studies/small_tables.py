"""The DiffICL paper's Figures 1, 3 and 8: frontiers and training dynamics on a few hundred rows."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from tabfrontier.analyses.exhibits import frontier
from tabfrontier.analyses.exhibits.display import listed, percent, seeds_of_run
from tabfrontier.analyses.exhibits.figures import as_svg, house_style
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import SMALL_TABLES, Results
from tabfrontier.analyses.studies.across_seeds import hypervolumes

MEASURES = {"xgboost": "XGBoost (%)", "dcr_overfit": "DCROverfit (%)"}


def sizes_of_first(run: RunTables) -> list[str]:
    """The first dataset, at each of its sizes."""
    first = next(iter(run.manifest.datasets.values()))
    return [name for name, each in run.manifest.datasets.items() if each.cut_from == first.cut_from]


def at_first_size(run: RunTables) -> list[str]:
    first = next(iter(run.manifest.datasets.values()))
    return [name for name, each in run.manifest.datasets.items() if each.train_rows == first.train_rows]


def curves(run: RunTables) -> pd.DataFrame:
    return run.scores.groupby(["dataset", "generator", "step"])[list(MEASURES)].mean()


def areas(run: RunTables, dataset: str) -> pd.Series:
    return hypervolumes(run.only(run.contenders, [dataset]))["mean"]


def _title(run: RunTables, dataset: str) -> str:
    entry = run.manifest.datasets[dataset]
    return f"{entry.cut_from or dataset}, {entry.training_rows:,} rows ({frontier.measure(run, [dataset])})"


def _over_steps(axes: Axes, run: RunTables, dataset: str, key: str) -> None:
    styles = styles_of(run)
    for name, rows in run.scores[run.scores["dataset"] == dataset].groupby("generator"):
        (colour, marker), values = styles[name], (100 * rows[key]).groupby(rows["step"])
        if run.manifest.generators[name].knob != "step" or len(values) < 2:
            axes.axhline(values.mean().iloc[-1], color=colour, linestyle=":")
            continue
        axes.plot(values.mean(), marker=marker, color=colour, markersize=4)
        axes.fill_between(values.mean().index, values.min(), values.max(), color=colour, alpha=0.16, linewidth=0)
    axes.set(xscale="log", xlabel="Training steps")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 3)), major_formatter=ScalarFormatter(), minor_formatter=NullFormatter()
    )
    axes.grid(alpha=0.25, linewidth=0.5)


def _figure(run: RunTables, datasets: list[str], with_dynamics: bool) -> str:
    down = 1 + len(MEASURES) * with_dynamics
    with house_style():
        figure = Figure(figsize=(max(7, 3.6 * len(datasets)), 1.4 + 2.5 * down), layout="constrained")
        sharing = "row" if with_dynamics else "none"
        grid = figure.subplots(down, len(datasets), squeeze=False, sharex=sharing, sharey=sharing)  # type: ignore[call-overload]
        for column, dataset in zip(grid.T, datasets, strict=True):
            column[0].set_title(_title(run, dataset), fontsize=10)
            for axes, key in zip(column[:-1], MEASURES, strict=False):
                _over_steps(axes, run, dataset, key)
            frontier.draw(column[-1], run, run.scores[run.scores["dataset"] == dataset], label_steps=False)
            column[-1].set_xlabel(MEASURES["dcr_overfit"])
        for axes, label in zip(grid[:, 0], [*MEASURES.values(), MEASURES["xgboost"]], strict=False):
            axes.set_ylabel(label)
        figure.supxlabel(f"{frontier.START}, and a band spans the seeds.", fontsize=9)
        frontier.shared_legend(figure)
        return as_svg(figure)


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(SMALL_TABLES)) is None or not run.contenders:
        return
    datasets = list(run.manifest.datasets)
    by_area = {name: areas(run, name) for name in datasets}
    winners = pd.Series({name: each.index[0] for name, each in by_area.items()}).value_counts()
    line = (
        "On small tables, the largest frontier is "
        f"{listed(f'that of {name} in {count}' for name, count in winners.items())} of {len(datasets)} cases."
    )
    caption = (
        f"On test rows, over {seeds_of_run(run)}. The holdouts keep their full size, so a synthetic row must be "
        "very near a training row to lower DCROverfit."
    )
    section = Section("A few hundred rows", run.manifest.scale, [line])
    smallest = frontier.mean_frontier(run, run.contenders, datasets[:1])
    section.figure("small-frontier", _title(run, datasets[0]), caption, smallest, fold=True)
    dotted = f"{caption} A dotted line is a generator that takes no training steps, at its last setting."
    section.figure("training-dynamics", "Training dynamics", dotted, _figure(run, sizes_of_first(run), True))
    points = f"DiffICL's points are shares of the rows as its context, and the others' are training steps. {caption}"
    section.figure("context-ratio", "The context ratio", points, _figure(run, at_first_size(run), False))

    table = TextTable.of_frame(pd.DataFrame(by_area).T[run.contenders], ["Dataset"], percent)
    section.table("small-hypervolume", "Hypervolume on small tables", f"In percent. {caption}", table)
    rows = [
        [dataset, name, run.describe_step(name, step), *map(percent, row)]
        for (dataset, name, step), row in curves(run).loc[datasets].iterrows()
    ]
    table = TextTable(["Dataset", "Generator", "Checkpoint", *MEASURES.values()], rows)
    section.table("small-checkpoints", "Every checkpoint", f"In percent. {caption}", table, fold=True)
    yield section
