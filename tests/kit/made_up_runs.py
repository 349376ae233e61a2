"""Run folders with made-up scores."""

from tabfrontier.bench.metrics.selection import BALANCED, Selection
from tabfrontier.bench.runs.records import generators as records

CLEAN = {
    "membership_auc": 0.51,
    "membership_null": 0.51,
    "membership_null_high": 0.53,
    "exact_copies": 0.0,
    "exact_copies_real": 0.0,
    "whole_table_skill": 0.9,
    "detection_auc": 0.6,
}


def point(step, xgboost, dcr, test=None, **validation):
    scores = CLEAN | {"xgboost": xgboost, "dcr_overfit": dcr} | validation
    seconds = dict.fromkeys(("train_seconds", "sample_seconds", "score_seconds"), 1.0)
    return records.CheckpointScores(
        step=step, sample_digest="", validation=scores, test=scores | (test or {}), **seconds
    )


def judged(step, quality, leaks=False, leaks_on_test=False):
    """A checkpoint of protocol 2, with each part of its quality at `quality`."""
    parts = {"whole_table_skill": quality, "strong_detection_auc": 1 - quality / 2}
    test = parts | {"near_copies": 0.1 * leaks_on_test, "near_copies_p": 1.0 - leaks_on_test, "training_people": 2000}
    choosing = {"leak_signs": 1, "overall": 0} if leaks else {"leak_signs": 0, "quality": quality, "overall": quality}
    made = point(step, 0.5 + 0.4 * quality, 1 - step / 1000, test)
    return made.model_copy(update={"validation": made.validation | choosing})


def write_run(folder, jobs, compare=False, target="y", knob="step", protocol=1, rows=4000):
    """`jobs` maps (dataset, generator, seed) to checkpoints, or to the reason for a failure."""
    real = {(dataset, "real", seed): None for dataset, _, seed in jobs}
    entries = []
    for (dataset, generator, seed), outcome in (real | jobs).items():
        fields = {"failure": outcome} if isinstance(outcome, str) else {"checkpoints": outcome}
        if outcome is None:
            fields = {"real": {"xgboost_real": 0.9, "whole_table_skill_real": 1.0}}
            fields["real"] |= {"xgboost_chance": 0.5} if protocol > 1 else {}
        entries.append(records.JobEntry(dataset=dataset, generator=generator, seed=seed, record=f"{len(entries)}.json"))
        configuration = {"protocol": protocol} | ({"generator": {"has_head": True}} if "+head" in generator else {})
        configuration |= {"generator": {"use": "auto"}} if generator == "auto" else {}
        records.Record(configuration=configuration, seconds=1, versions={}, **fields).save(folder / entries[-1].record)
    selection = BALANCED if protocol == 1 else Selection()
    dataset = records.DatasetEntry(rows=rows, columns=3, task="classification", target=target)
    named = [key for key in jobs if key[1] != records.REAL]
    manifest = records.Manifest(
        title="<i>Made up</i>",
        sample_rows=2500,
        datasets={key[0]: dataset for key in jobs},
        generators={key[1]: records.GeneratorEntry(knob=knob, control=key[1] == "relabel") for key in named},
        jobs=entries,
        comparison=records.Comparison(selection=selection, kinds={}, notes=[]) if compare else None,
    )
    manifest.save(folder / records.MANIFEST)
    return folder


def configure(folder, generators, configuration):
    """Says in the records of `generators` how they were set up."""
    for job in records.Manifest.load(folder / records.MANIFEST).jobs:
        if job.generator in generators:
            record = records.Record.load(folder / job.record)
            record.configuration["generator"] = configuration
            record.save(folder / job.record)
