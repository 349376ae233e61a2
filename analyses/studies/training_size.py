"""The DiffICL paper's Figure 9: utility with a share of the training rows."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits import frontier
from tabfrontier.analyses.exhibits.display import listed, percent, seeds_of_run, title_of
from tabfrontier.analyses.exhibits.figures import as_svg, house_style
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import TRAINING_SIZE, Results

KEYS = ["xgboost", "xgboost_augmented", "xgboost_real"]


def by_size(run: RunTables) -> pd.DataFrame:
    """Means over seeds, by the whole table's name, the training rows and the generator."""
    rows, entries = run.without_controls().selected, run.manifest.datasets
    table = rows["dataset"].map(lambda name: entries[name].cut_from or name)
    size = rows["dataset"].map(lambda name: entries[name].training_rows).rename("rows")
    return rows.groupby([table, size, "generator"])[KEYS].mean()


def at_fewest_rows(run: RunTables) -> dict[str, tuple[int, pd.DataFrame]]:
    means = by_size(run)
    fewest = means.reset_index().groupby("dataset")["rows"].min()
    return {str(table): (rows, means.loc[table, rows]) for table, rows in fewest.items()}


def _figure(run: RunTables, means: pd.DataFrame) -> str:
    tables, styles = means.index.unique("dataset"), styles_of(run)
    with house_style():
        figure = Figure(figsize=(max(7, 4.6 * len(tables)), 6), layout="constrained")
        grid = figure.subplots(2, len(tables), squeeze=False, sharex="col")
        for column, table in zip(grid.T, tables, strict=True):
            scores = 100 * means.loc[table].unstack("generator")
            for axes, key in zip(column, KEYS, strict=False):
                axes.plot(
                    scores["xgboost_real"].iloc[:, 0], "--", color="#222222", linewidth=0.9, label="real rows alone"
                )
                for name, values in scores[key].items():
                    axes.plot(values, marker=styles[name][1], color=styles[name][0], markersize=5, label=name)
                axes.grid(alpha=0.25, linewidth=0.5)
            column[0].set_title(table, fontsize=10)
            column[1].set_xlabel("Training rows")
        grid[0, 0].set_ylabel("XGBoost on synthetic rows (%)")
        grid[1, 0].set_ylabel("On real and synthetic rows (%)")
        frontier.shared_legend(figure)
        return as_svg(figure)


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(TRAINING_SIZE)) is None or not run.contenders:
        return
    means = by_size(run)
    leaders = [
        f"{best} on {rows:,} rows of {table} (XGBoost {percent(scores.at[best, 'xgboost'])}, real rows "
        f"{percent(scores.at[best, 'xgboost_real'])})"
        for table, (rows, scores) in at_fewest_rows(run).items()
        for best in [scores["xgboost"].idxmax()]
    ]
    cells = [[table, f"{rows:,}", name, *map(percent, scores)] for (table, rows, name), scores in means.iterrows()]
    header = ["Dataset", "Training rows", "Generator", *map(title_of, KEYS[:2]), "On real rows"]
    caption = f"Percent on test rows at the selected checkpoints, over {seeds_of_run(run)}."
    line = f"With the fewest training rows, the most useful generator is {listed(leaders)}."
    section = Section("Fewer training rows", run.manifest.scale, [line])
    section.figure("training-size", "Utility by training size", caption, _figure(run, means))
    section.table("training-size", "Utility at each size", caption, TextTable(header, cells), fold=True)
    yield section
