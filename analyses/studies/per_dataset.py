"""The DiffICL paper's Tables 4 to 19: the datasets, running times, and each dataset's results."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.display import interval, title_of
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import ABLATIONS, Results
from tabfrontier.bench.metrics.keys import LEARNER_KEYS, WITH_AUGMENTED
from tabfrontier.bench.support.wording import listed

TIMED_STEP, TIMED_STEPS = 2_000, {"tabddpm": 5_000}
"""As in the paper's Table 5."""
OURS = (*WITH_AUGMENTED, "dcr_overfit", "membership_auc")
THEIRS = ("xgboost", "xgboost_augmented")


def _datasets(run: RunTables) -> TextTable:
    rows = [
        [name, each.task, f"{each.rows:,}", f"{each.training_rows:,}", str(each.columns), each.target, each.credit]
        for name, each in run.manifest.datasets.items()
    ]
    return TextTable(["Dataset", "Task", "Rows", "Training rows", "Columns", "Target", "Credit"], rows, is_prose=True)


def running_times(run: RunTables) -> pd.DataFrame:
    """Median seconds, with one row a dataset and one column a generator and step."""
    columns, key = {}, "core_seconds" if "core_seconds" in run.scores else "seconds"
    for name in run.contenders:
        rows = run.scores[run.scores["generator"] == name]
        step = min(rows["step"].unique(), key=lambda each: abs(each - TIMED_STEPS.get(name, TIMED_STEP)))
        columns[name, step] = rows[rows["step"] == step].groupby("dataset")[key].median()
    return pd.DataFrame(columns).loc[list(run.manifest.datasets)]


def _add_running_times(section: Section, run: RunTables) -> None:
    seconds = running_times(run)
    steps = [f"{name} at {words}" for name, step in seconds if (words := run.describe_step(name, step))]
    caption = (
        f"Seconds to train and sample {run.manifest.sample_rows:,} rows: the median over seeds, on one thread. "
        "Other jobs ran beside them, so only large ratios mean anything. Pretraining is left out."
    )
    if steps:
        caption += f" The checkpoints are {listed(steps)}."
    table = TextTable.of_frame(seconds.droplevel(1, axis="columns"), ["Dataset"], "{:.1f}".format)
    section.table("running-time", "Running time", caption, table, fold=True)


def _generators_shown(results: Results) -> dict[str, RunTables]:
    """The main run's, then the ablations that the paper has too, each with the run that holds it."""
    shown = dict.fromkeys(results.main.run.manifest.generators, results.main.run)
    if ablations := results.ranked(ABLATIONS):
        theirs = set(papers.NAMES.values()) - set(shown)
        shown |= {name: ablations for name in ablations.manifest.generators if name in theirs}
    return shown


def _one_dataset(run: RunTables, generators: dict[str, RunTables], dataset: str) -> TextTable:
    their_keys = THEIRS if dataset in papers.datasets() else ()
    splits = run.scores[run.scores["dataset"] == dataset].drop_duplicates("seed")
    real = [interval(splits[f"{key}_real"]) if key in LEARNER_KEYS else "" for key in OURS]
    rows = {"": ["real rows", str(len(splits)), *real, *[""] * len(their_keys)]}
    for name, holder in generators.items():
        scores = holder.selected.query("generator == @name and dataset == @dataset")
        is_whole = len(scores) == holder.seeds_of(name)
        ours = [interval(scores[key]) if is_whole else "n/a" for key in OURS]
        theirs = [str(papers.per_dataset().get((dataset, name, key), "")) for key in their_keys]
        rows[name] = [name, str(len(scores)), *ours, *theirs]
    header = ["Generator", "Seeds", *map(title_of, OURS), *(f"The paper's {title_of(key)}" for key in their_keys)]
    return display.with_controls_apart(run, header, rows)


def sections(results: Results) -> Iterator[Section]:
    run, ranked, generators = results.main.run, results.main.ranked, _generators_shown(results)
    section = Section("Each dataset", run.manifest.scale)
    section.table("datasets", "Datasets", "Columns include the target.", _datasets(run), fold=True)
    if ranked.contenders:
        _add_running_times(section, ranked)
    caption = f"Percent on test rows at the selected checkpoints, {display.SPREAD}."
    for name in run.manifest.datasets:
        section.table(f"dataset-{name}", name, caption, _one_dataset(run, generators, name), fold=True, dataset=name)
    yield section
