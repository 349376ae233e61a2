"""The DiffICL paper's Figures 1, 3 and 8: frontiers and training dynamics on a few hundred rows."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits import frontier
from tabfrontier.analyses.exhibits.display import in_group, not_ranked, percent, seeds_of_run
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leads import contests
from tabfrontier.analyses.stats.results import SMALL_TABLES, Results
from tabfrontier.analyses.studies.across_seeds import hypervolumes
from tabfrontier.bench.support.wording import listed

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


def _over_steps(run: RunTables, datasets: list[str], key: str) -> Plot:
    plot = Plot(Axis("Training steps", "log"), Axis.of_metric(key, is_shared=True), styles_of(run), height=170)
    for dataset in datasets:
        for name, rows in run.scores[run.scores["dataset"] == dataset].groupby("generator"):
            values, own = (100 * rows[key]).groupby(rows["step"]), {"series": name, "panel": _title(run, dataset)}
            means = values.mean()
            if run.manifest.generators[name].knob != "step" or len(means) < 2:
                plot.add("rules", y=means.iloc[-1], **own)
                continue
            plot.add("band", x=means.index, y=values.min(), y2=values.max(), **own)
            plot.add("lines", x=means.index, y=means, **own).add("dots", x=means.index, y=means, **own)
    return plot


def _frontiers(run: RunTables, datasets: list[str]) -> Plot:
    return frontier.whole_frontiers(run, {name: _title(run, name) for name in datasets})


def _finding(run: RunTables) -> str:
    shared, datasets, lines = run.on_shared_seeds(), run.manifest.datasets, []
    by_area = [areas(shared, name) for name in datasets]
    for title, names in contests(run).items():
        winners = pd.Series([each[names].idxmax() for each in by_area]).value_counts()
        counts = listed(f"{name} in {count}" for name, count in winners.items())
        lines.append(
            in_group(title or "On small tables", f"the largest frontier is that of {counts} of {len(datasets)} cases.")
        )
    return " ".join([*lines, *not_ranked(run)])


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(SMALL_TABLES)) is None or not run.contenders:
        return
    datasets = list(run.manifest.datasets)
    by_area = {name: areas(run, name) for name in datasets}
    caption = (
        f"On test rows, over {seeds_of_run(run)}. The holdouts keep their full size, so a synthetic row must be "
        "very near a training row to lower DCROverfit."
    )
    section, sizes = Section("A few hundred rows", run.manifest.scale, [_finding(run)]), sizes_of_first(run)
    smallest = run.only(run.contenders, datasets[:1])
    section.figure(
        "small-frontier",
        _title(run, datasets[0]),
        f"{frontier.reading(smallest, 'xgboost')} {caption}",
        frontier.mean_frontier(smallest, key="xgboost", is_whole=True),
        fold=True,
    )
    about = (
        f"A band spans the seeds. A level line is a generator without training steps, at its last setting. {caption}"
    )
    dynamics = [_over_steps(run, sizes, key) for key in MEASURES]
    section.figure("training-dynamics", "Training dynamics", about, *dynamics, _frontiers(run, sizes))
    about = "DiffICL's line runs over shares of the rows as its context, and the others' over training steps."
    if run.has_head("difficl"):
        about += " Its target head reads every row at any share, so a flat line says nothing of the context."
    section.figure(
        "context-ratio", "The context ratio", f"{about} {caption}", _frontiers(run, at_first_size(run)), fold=True
    )

    table = TextTable.of_frame(pd.DataFrame(by_area).T[run.contenders], ["Dataset"], percent)
    section.table("small-hypervolume", "Hypervolume on small tables", f"In percent. {caption}", table, fold=True)
    rows = [
        [dataset, name, run.describe_step(name, step), *map(percent, row)]
        for (dataset, name, step), row in curves(run).loc[datasets].iterrows()
    ]
    table = TextTable(["Dataset", "Generator", "Checkpoint", *MEASURES.values()], rows)
    section.table("small-checkpoints", "Every checkpoint", f"In percent. {caption}", table, fold=True)
    yield section
