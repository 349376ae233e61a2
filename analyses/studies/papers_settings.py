"""Two baselines nearer to the DiffICL paper's settings than the leaderboard has them."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.display import difference, percent, title_of
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.results import GREAT, TVAE_RATE, Results

OF_GREAT = ["xgboost", "whole_table", "strong_detection_auc"]
OF_TVAE = ["overall", "xgboost", "whole_table", "strong_detection_auc", "dcr_overfit"]


def great_table(run: RunTables) -> TextTable:
    means = run.selected.groupby("dataset").mean(numeric_only=True)
    rows = []
    for dataset, each in means.iterrows():
        attempted, guided, invalid = each[["rows_attempted", "rows_guided", "rows_invalid"]]
        counts = [f"{count:,.0f}" for count in (attempted - guided, guided, attempted - invalid)]
        rows.append([dataset, *counts, *map(percent, each[["xgboost_real", *OF_GREAT]])])
    header = ["Dataset", "Tried whole", "Tried guided", "Valid", "XGBoost on real rows", *map(title_of, OF_GREAT)]
    return TextTable(header, rows)


def _great(run: RunTables) -> Section:
    section = Section("GReaT with a pretrained language model", run.manifest.scale)
    caption = (
        "Numbers of rows, and then percent on test rows. The model first tries to write whole rows. If under a tenth "
        "of those are valid, it is guided through the columns one at a time. The scores are from "
        f"{run.manifest.sample_rows:,} synthetic rows, so they cannot be set beside the leaderboard's."
    )
    section.table(GREAT, "Valid rows, and their worth", caption, great_table(run))
    return section


def changes(run: RunTables, main: RunTables) -> TextTable:
    """Each generator of `run` minus its namesake in `main`, on the splits that both have."""
    ours, theirs = (each.selected.set_index(JOB)[OF_TVAE] for each in (run, main))
    ours, theirs = ours.align(theirs, join="inner", axis=0)
    by_dataset = (ours - theirs).groupby(["generator", "dataset"]).mean()
    rows = [[name, *(difference(each[key].dropna()) for key in OF_TVAE)] for name, each in by_dataset.groupby(level=0)]
    return TextTable(["Generator", *map(title_of, OF_TVAE)], rows)


def sections(results: Results) -> Iterator[Section]:
    main = results.main.run
    if (run := results.ranked(GREAT)) and {"rows_attempted", *OF_GREAT} <= set(run.scores):
        yield _great(run)
    if (run := results.ranked(TVAE_RATE)) and run.protocol == main.protocol > 1 and (table := changes(run, main)).rows:
        section = Section(run.manifest.title, run.manifest.scale)
        caption = "Points on test rows, paired by split, with 95% intervals over the datasets."
        section.table(TVAE_RATE, "The change from the leaderboard's settings", caption, table)
        yield section
