"""Scores a study's jobs on every core. Each finished job adds its lines to a file, so a second run goes on."""

import multiprocessing
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import gpu_tables
import numpy as np
import pandas as pd
import torch
from gpu_plan import PRETRAININGS, Entry, Study
from threadpoolctl import threadpool_limits

from tabfrontier.adapters.generators.difficl.compact import normal_scores
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Batch
from tabfrontier.adapters.generators.difficl.pretraining.objective import losses, prepare
from tabfrontier.bench.metrics.detection import detection_auc, strong_detection_auc
from tabfrontier.bench.metrics.distance import dcr_overfit
from tabfrontier.bench.metrics.learners import xgboost
from tabfrontier.bench.metrics.membership import membership
from tabfrontier.bench.metrics.quality import combine
from tabfrontier.bench.metrics.utility import Predictor, whole_table_skills
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import Checkpoint, train
from tabfrontier.bench.tables.split import Split, split
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import TrainingData

KEY = ["label", "table", "rows", "seed"]


def _xgboost(rows: Split, fitted_to: Table, seed: int) -> float:
    return Predictor(xgboost, fitted_to, rows.train.target, seed).score(rows.test)


def _whole_table(rows: Split, made: Table, seed: int) -> float:
    skill, real = (whole_table_skills(rows.train, each, [rows.test], seed)[0] for each in (made, rows.train))
    return combine({"whole_table_skill": skill}, {"whole_table_skill_real": real})["whole_table"]


MEASURES: dict[str, Callable[[Split, Table, int], float]] = {
    "xgboost": _xgboost,
    "dcr_overfit": lambda rows, made, seed: dcr_overfit(rows.train, rows.test, made),
    "membership_auc": lambda rows, made, seed: membership(rows.train, rows.test, rows.validation, made, seed)[
        "membership_auc"
    ],
    "strong_detection_auc": lambda rows, made, seed: strong_detection_auc(rows.test, made, seed),
    "detection_auc": lambda rows, made, seed: detection_auc(rows.test, made, seed),
    "whole_table": _whole_table,
    "xgboost_augmented": lambda rows, made, seed: _xgboost(rows, rows.train.stack(made), seed),
}


class Job(NamedTuple):
    label: str
    table: str
    rows: int
    """0 for the whole training half."""
    seed: int
    entry: Entry
    study: Study
    out: Path


def tables_of(study: Study, out: Path) -> dict[str, Table]:
    return gpu_tables.load(out).held_out if study.on_held_out else gpu_tables.load(out).datasets


def _denoising_loss(checkpoint: Checkpoint, rows: Split) -> float:
    """Of test rows, given the training rows. Every model gets the same noise."""
    both = rows.train.stack(rows.test)
    data = TrainingData(both.values, tuple(len(labels or ()) for labels in both.labels))
    context, query, _ = normal_scores.encode(data, len(rows.train), 0)
    batch = Batch(context[None].numpy(), query[None].numpy(), np.array([data.levels], np.float32), False, [])
    model = checkpoint.generator.model(checkpoint.state)
    with torch.no_grad():
        prepared = prepare(model, batch, torch.Generator().manual_seed(0))
        return float(losses(model, prepared, torch.Generator().manual_seed(1)).unseen)


def score(job: Job) -> list[dict[str, Any]]:
    """A line for each step. Its seconds are the processor's, unless a GPU works, and the first include all training."""
    options, clock = dict(job.entry.options), time.perf_counter if job.study.on_gpu else time.process_time
    if options.get("weights") in PRETRAININGS:
        options["weights"] = str(job.out / "weights" / options["weights"])
    spec = resolve(job.entry.generator, options, job.entry.steps)
    rows, lines = split(tables_of(job.study, job.out)[job.table], job.seed, job.rows or None), []
    started = clock()
    for checkpoint in train(spec.build(), rows.train, spec.steps, job.seed):
        made = checkpoint.sample(job.study.sample_rows, job.seed)
        seconds = round(clock() - started, 2)
        scores = {
            name: MEASURES[name](rows, made, job.seed) for name in ("xgboost", "dcr_overfit", *job.study.measures)
        }
        if job.study.on_held_out:
            scores["loss"] = _denoising_loss(checkpoint, rows)
        lines.append(dict(zip(KEY, job, strict=False)) | {"step": checkpoint.step, "seconds": seconds} | scores)
        started = clock()
    return lines


def _score_or_explain(job: Job) -> list[dict[str, Any]] | str:
    try:
        return score(job)
    except Exception as error:
        return f"{job.label} failed on {job.table}: {error!r}"


def _start_worker(on_gpu: bool) -> None:
    if not on_gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    torch.set_num_threads(1)
    threadpool_limits(1)


def run(name: str, study: Study, out: Path, tables: list[str] | None, processes: int, deadline: float) -> bool:
    """Whether every job is done. The first seed of every table comes before the second of any."""
    path = out / f"{name}.jsonl"
    done = set(pd.read_json(path, lines=True)[KEY].itertuples(index=False, name=None)) if path.exists() else set()
    jobs = [
        Job(label, table, rows or 0, seed, entry, study, out)
        for seed in range(max((entry.seeds for entry in study.entries.values()), default=0))
        for table in tables_of(study, out)
        if study.on_held_out or table in (tables or [table])
        for rows in study.training_rows
        for label, entry in study.entries.items()
        if seed < entry.seeds and (label, table, rows or 0, seed) not in done
    ]
    left = len(jobs)
    with multiprocessing.get_context("spawn").Pool(min(processes, left) or 1, _start_worker, (study.on_gpu,)) as pool:
        outcomes = pool.imap_unordered(_score_or_explain, jobs)
        with suppress(multiprocessing.TimeoutError):
            for _ in jobs:
                if isinstance(lines := outcomes.next(max(deadline - time.time(), 0)), str):
                    print(lines, flush=True)
                    continue
                pd.DataFrame(lines).round(4).to_json(path, orient="records", lines=True, mode="a")
                left -= 1
    print(f"{name}: {len(jobs) - left} jobs done now, {left} left.", flush=True)
    return not left
