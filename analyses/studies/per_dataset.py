"""The DiffICL paper's Tables 4 to 19: the datasets, running times, and each dataset's results."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.display import interval, title_of
from tabfrontier.analyses.exhibits.section import Section, Table
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import ABLATIONS, Results
from tabfrontier.bench.metrics.keys import LEARNER_KEYS, WITH_AUGMENTED

TIMED_STEP, TIMED_STEPS = 2_000, {"tabddpm": 5_000}
"""As in the paper's Table 5."""
THEIRS = ("xgboost", "xgboost_augmented")


def _datasets(run: RunTables) -> TextTable:
    rows = [
        [name, each.task, f"{each.rows:,}", f"{each.training_rows:,}", str(each.columns), each.target, each.credit]
        for name, each in run.manifest.datasets.items()
    ]
    return TextTable(["Dataset", "Task", "Rows", "Training rows", "Columns", "Target", "Credit"], rows, is_prose=True)


def running_times(run: RunTables) -> pd.DataFrame:
    """Median seconds, with one row a dataset and one column a generator and step."""
    columns = {}
    for name in run.contenders:
        rows = run.scores[run.scores["generator"] == name]
        step = min(rows["step"].unique(), key=lambda each: abs(each - TIMED_STEPS.get(name, TIMED_STEP)))
        columns[name, step] = rows[rows["step"] == step].groupby("dataset")["seconds"].median()
    return pd.DataFrame(columns).loc[list(run.manifest.datasets)]


def _time_table(run: RunTables) -> TextTable:
    seconds = running_times(run)
    header = [", ".join(filter(None, [name, run.describe_step(name, step)])) for name, step in seconds]
    return TextTable(
        ["Dataset", *header], [[str(name), *(f"{each:.1f}" for each in row)] for name, row in seconds.iterrows()]
    )


def _one_dataset(results: Results, dataset: str) -> TextTable:
    run, keys, rows = results.main.run, [*WITH_AUGMENTED, "dcr_overfit", "membership_auc"], {}
    theirs = papers.per_dataset()[dataset] if dataset in papers.datasets() else None
    found = dict.fromkeys(run.manifest.generators, run)
    if ablations := results.ranked(ABLATIONS):
        found = found | {
            name: ablations
            for name in ablations.manifest.generators
            if name in papers.NAMES.values() and name not in found
        }
    for name, holder in found.items():
        scores = holder.selected[(holder.selected["generator"] == name) & (holder.selected["dataset"] == dataset)]
        is_whole = len(scores) == holder.seeds_of(name)
        rows[name] = [name, str(len(scores)), *(interval(scores[key]) if is_whole else "n/a" for key in keys)]
        rows[name] += [] if theirs is None else [str(theirs.get((name, key), "")) for key in THEIRS]
    header = [
        "Generator",
        "Seeds",
        *map(title_of, keys),
        *(f"The paper's {title_of(key)}" for key in THEIRS if theirs is not None),
    ]
    splits = run.scores[run.scores["dataset"] == dataset].drop_duplicates("seed")
    real = [
        "real rows",
        str(len(splits)),
        *(interval(splits[f"{key}_real"]) if key in LEARNER_KEYS else "" for key in keys),
    ]
    return display.with_controls_apart(run, header, {"": real + [""] * (len(header) - len(real))} | rows)


def sections(results: Results) -> Iterator[Section]:
    run, ranked = results.main.run, results.main.ranked
    tables = [Table("datasets", "Datasets", "Columns include the target.", _datasets(run))]
    if ranked.contenders:
        caption = (
            f"Seconds to train and sample {run.manifest.sample_rows:,} rows: the median over seeds of wall-clock times "
            "on one thread, beside other jobs, so only large ratios mean anything. Pretraining is left out."
        )
        tables.append(Table("running-time", "Running time", caption, _time_table(ranked), True))
    caption = "Percent on test rows at the selected checkpoints, with 95% intervals over seeds."
    tables += [
        Table(f"dataset-{name}", name, caption, _one_dataset(results, name), True, name)
        for name in run.manifest.datasets
    ]
    yield Section("Each dataset", [], tables, run.manifest.scale)
