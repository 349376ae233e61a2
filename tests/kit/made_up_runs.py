"""Run folders with made-up scores."""

from tabfrontier.bench.metrics.selection import Selection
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


def write_run(folder, jobs, compare=False, target="y", knob="step"):
    """`jobs` maps (dataset, generator, seed) to checkpoints, or to the reason for a failure."""
    real = {(dataset, "real", seed): None for dataset, _, seed in jobs}
    entries = []
    for (dataset, generator, seed), outcome in (real | jobs).items():
        fields = {"failure": outcome} if isinstance(outcome, str) else {"checkpoints": outcome}
        if outcome is None:
            fields = {"real": {"xgboost_real": 0.9, "whole_table_skill_real": 1.0}}
        entries.append(records.JobEntry(dataset=dataset, generator=generator, seed=seed, record=f"{len(entries)}.json"))
        records.Record(configuration={}, seconds=1, versions={}, **fields).save(folder / entries[-1].record)
    dataset = records.DatasetEntry(rows=4000, columns=3, task="classification", target=target)
    manifest = records.Manifest(
        title="<i>Made up</i>",
        sample_rows=10,
        datasets={key[0]: dataset for key in jobs},
        generators={key[1]: records.GeneratorEntry(knob=knob, control=key[1] == "relabel") for key in jobs},
        jobs=entries,
        comparison=records.Comparison(selection=Selection(), kinds={}, notes=[]) if compare else None,
    )
    manifest.save(folder / records.MANIFEST)
    return folder
