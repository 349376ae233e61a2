"""The DiffICL paper's Figure 9: utility with a share of the training rows."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits.display import in_group, not_ranked, percent, title_of
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import REAL_ROWS, styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leads import contests
from tabfrontier.analyses.stats.results import TRAINING_SIZE, Results
from tabfrontier.bench.support.wording import listed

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


def _plot(run: RunTables, means: pd.DataFrame, key: str, title: str) -> Plot:
    rows, plot = (
        (100 * means).reset_index(),
        Plot(Axis("Training rows"), Axis(title, metric=key), styles_of(run), 2, 190),
    )
    real = rows.drop_duplicates(["dataset", "rows"])
    plot.add(
        "lines",
        x=real["rows"],
        y=real["xgboost_real"],
        series=REAL_ROWS,
        panel=real["dataset"],
        dataset=real["dataset"],
        note="alone",
    )
    own = {
        "x": rows["rows"],
        "y": rows[key],
        "series": rows["generator"],
        "panel": rows["dataset"],
        "dataset": rows["dataset"],
    }
    return plot.add("lines", **own).add("points", **own)


def _most_useful(run: RunTables, names: list[str]) -> str:
    return listed(
        f"{best} on {rows:,} rows of {table} (XGBoost {scores.at[best, 'xgboost']:.1%}, real rows "
        f"{scores.at[best, 'xgboost_real']:.1%})"
        for table, (rows, scores) in at_fewest_rows(run).items()
        for best in [scores.loc[names, "xgboost"].idxmax()]
    )


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(TRAINING_SIZE)) is None or not run.contenders:
        return
    run = run.on_shared_seeds()
    means = by_size(run)
    cells = [[table, f"{rows:,}", name, *map(percent, scores)] for (table, rows, name), scores in means.iterrows()]
    header = ["Dataset", "Training rows", "Generator", *map(title_of, KEYS[:2]), "On real rows"]
    caption = "Percent on test rows at the selected checkpoints, over the seeds that all generators have."
    lines = [
        in_group(title or "Here", f"the most useful generator on the fewest rows is {_most_useful(run, names)}.")
        for title, names in contests(run).items()
    ]
    section = Section("Fewer training rows", run.manifest.scale, [" ".join([*lines, *not_ranked(run)])])
    plots = [
        _plot(run, means, key, title)
        for key, title in zip(KEYS, ("XGBoost (%)", "XGBoost, augmented (%)"), strict=False)
    ]
    section.figure("training-size", "Utility by training size", caption, *plots, fold=True)
    section.table("training-size", "Utility at each size", caption, TextTable(header, cells), fold=True)
    yield section
