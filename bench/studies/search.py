"""Runs one search, and scores its winners again on tables that it never saw."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, PositiveInt
from rich.console import Console

from tabfrontier.bench.runs import records
from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.priors.comparison import LEAST_TABLES
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.samples import Sample, sample_corpus
from tabfrontier.bench.priors.settings import MOST_TABLES
from tabfrontier.bench.runs.records import key_of
from tabfrontier.bench.plugins.registry import require_packages
from tabfrontier.bench.runs.runner import execute
from tabfrontier.bench.priors.search.evaluation import EvaluationJob, Yardstick, joint_loss
from tabfrontier.bench.priors.search.records import SUMMARY, TRIALS, Evaluation, EvaluationsRecord, SearchSummary, Winner, save_trials
from tabfrontier.bench.plugins.space import Options, grid
from tabfrontier.bench.support.wording import counted

WINNERS, EVALUATIONS_A_JOB, MOST_CONFIGURATIONS = 5, 40, 2_000_000
PAPER_SIZES = {"grid": (1, 86_000, 200), "tpe": (1, 1_000, 200), "genetic": (1, 1_600, 200), "joint": (50, 20, 500)}
"""Studies, the trials of each, and tables a side."""
PAPER_FRESH_TABLES = 1_000
SEARCH_TIMEOUT = 14_400
Trials = list[tuple[Options, Evaluation]]


class SearchSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method: Literal["grid", "tpe", "genetic", "joint"]
    real: list[str] = Field(min_length=1)
    prior: str = "tabicl"
    options: dict[str, Any] = {}
    tables: int | None = Field(default=None, ge=LEAST_TABLES, le=MOST_TABLES)
    fresh_tables: int = Field(default=PAPER_FRESH_TABLES, ge=LEAST_TABLES, le=MOST_TABLES)
    trials: int | None = Field(default=None, ge=1, le=MOST_CONFIGURATIONS)
    studies: int | None = Field(default=None, ge=1, le=10_000)
    resamples: int = Field(default=200, ge=2, le=100_000)
    at_once: PositiveInt = 8
    resolution: dict[str, PositiveInt] = {}
    seed: int = Field(default=0, ge=0)


def require_search_packages(method: str) -> None:
    if method != "grid":
        require_packages({"optuna": "optuna>=4,<6"}, f"The {method} search")


def split_real(settings: SearchSettings) -> tuple[Sample, Sample]:
    """The search's tables, which are at most half of all, and others for its winners."""
    tables = settings.tables or PAPER_SIZES[settings.method][2]
    found = sample_corpus("the real tables", settings.real, tables + settings.fresh_tables, settings.seed)
    if (tables := min(tables, len(found.signatures) // 2)) < LEAST_TABLES:
        raise InputError(f"There are {len(found.signatures)} usable real tables; a search needs {2 * LEAST_TABLES}.")
    return Sample("seen", found.signatures[:tables], found.skipped), Sample("unseen", found.signatures[tables:])


def run_jobs(jobs: Sequence[EvaluationJob], out: Path, executor: Executor, console: Console) -> list[Evaluation]:
    execute(jobs, out, executor, console)
    done = [records.load(EvaluationsRecord, out / job.path) for job in jobs]
    if failures := [record.failure for record in done if record.failure]:
        raise GeneratorError(
            f"{counted(len(failures), 'job')} failed; the same command tries them again. {failures[0]}"
        )
    return [evaluation for record in done for evaluation in record.evaluations]


def _run_grid(
    yardstick: Yardstick, resolution: dict[str, int], out: Path, executor: Executor, console: Console
) -> Trials:
    space = yardstick.declared.space
    if unknown := [name for name in resolution if name not in space or space[name].choices]:
        ranges = ", ".join(name for name, parameter in space.items() if not parameter.choices)
        raise InputError(f"{unknown[0]!r} has no resolution. The ranges are {ranges}.")
    is_huge = any(points > MOST_CONFIGURATIONS for points in resolution.values())
    if (
        is_huge
        or len(configurations := list(islice(grid(space, resolution), MOST_CONFIGURATIONS + 1))) > MOST_CONFIGURATIONS
    ):
        raise InputError(f"The grid is over the limit of {MOST_CONFIGURATIONS:,} configurations.")
    essences = [yardstick.essence(options) for options in configurations]
    keys = list(map(key_of, essences))
    distinct = dict(zip(keys, essences, strict=True))
    console.print(f"{len(configurations):,} configurations, with {len(distinct):,} distinct distributions.")
    todo = list(distinct.values())
    jobs = [
        EvaluationJob(yardstick, todo[start : start + EVALUATIONS_A_JOB], f"Evaluations from {start + 1:,}")
        for start in range(0, len(todo), EVALUATIONS_A_JOB)
    ]
    found = dict(zip(distinct, run_jobs(jobs, out, executor, console), strict=True))
    return [(options, found[key]) for options, key in zip(configurations, keys, strict=True)]


def _scale(method: str, trials: int, tables: int, fresh: int) -> str:
    studies, each, paper_tables = PAPER_SIZES[method]
    sizes = {
        "trials": (trials, studies * each),
        "tables a side": (tables, paper_tables),
        "fresh tables": (fresh, PAPER_FRESH_TABLES),
    }
    smaller = [
        f"{ours:,} {what} where the paper has {theirs:,}" for what, (ours, theirs) in sizes.items() if ours < theirs
    ]
    return f"Scaled down: {'; '.join(smaller)}." if smaller else ""


def _is_finished(out: Path, yardstick: Yardstick, asked: dict[str, Any]) -> bool:
    """Published searches come without the files that an unfinished one resumes from."""
    path = out / SUMMARY.format(asked["method"])
    if not (path.is_file() and (out / TRIALS.format(asked["method"])).is_file()):
        return False
    summary = records.load(SearchSummary, path)
    return (summary.configuration, summary.settings) == (yardstick.configuration(), asked)


def _search(settings: SearchSettings, storage: str | None, out: Path, executor: Executor, console: Console) -> None:
    method, prior = settings.method, resolve_prior(settings.prior, settings.options)
    seen, unseen = split_real(settings)
    console.print(
        f"{len(seen.signatures):,} real tables to search with, {len(unseen.signatures):,} kept back, "
        f"{len(seen.skipped):,} skipped."
    )
    yardstick = Yardstick.of(prior, seen, settings.seed)
    if not (space := yardstick.declared.space):
        raise InputError(f"Prior {settings.prior} declares no space to search.")
    if searched := settings.options.keys() & space.keys():
        raise InputError(f"{min(searched)} is searched, so it cannot be set.")
    fresh = Yardstick.of(prior, unseen, settings.seed + 1)
    asked = settings.model_dump(exclude={"real", "prior"}) | {"unseen": fresh.digest}
    if storage is None and _is_finished(out, yardstick, asked):
        console.print(f"The {method} search is already finished.")
        return
    if method == "grid":
        trials = _run_grid(yardstick, settings.resolution, out, executor, console)
    else:
        require_search_packages(method)
        from tabfrontier.bench.priors.search.optimising import open_storage, optimise

        sizes = (
            settings.studies or PAPER_SIZES[method][0],
            settings.trials or PAPER_SIZES[method][1],
            settings.at_once,
        )
        trials = optimise(method, yardstick, sizes, open_storage(storage, out), executor, console)

    distinct: dict[str, tuple[Options, Evaluation]] = {}
    rows = []
    for row, found in trials:
        options = {name: row[name] for name in space if name in row}
        distinct.setdefault(key := key_of(yardstick.essence(options)), (options, found))
        measures = found.model_dump(include={"auc", "real_covered", "prior_covered"})
        rows.append(row | measures | {"joint_loss": round(joint_loss(found), 6), "evaluation": key})
    ranked = sorted(distinct.values(), key=lambda each: joint_loss(each[1]) if method == "joint" else each[1].auc)
    (default,) = run_jobs([EvaluationJob(yardstick, [{}], "The default")], out, executor, console)
    finalists = [({}, default), *ranked[:WINNERS]]
    jobs = [
        EvaluationJob(fresh, [options], "Scoring again", (len(seen.signatures), settings.resamples))
        for options, _ in finalists
    ]
    winners = [
        Winner(options=options, in_search=found, fresh=again)
        for (options, found), again in zip(finalists, run_jobs(jobs, out, executor, console), strict=True)
    ]
    summary = SearchSummary(
        method=method,
        configuration=yardstick.configuration(),
        corpora=[Path(name).stem for name in settings.real],
        parameters=list(space),
        tables=len(seen.signatures),
        fresh_tables=len(unseen.signatures),
        trials=len(trials),
        evaluations=len(distinct),
        core_seconds=round(sum(found.seconds for _, found in distinct.values()), 1),
        scale=_scale(method, len(trials), len(seen.signatures), len(unseen.signatures)),
        settings=asked,
        default=winners[0],
        winners=winners[1:],
    )
    save_trials(pd.DataFrame(rows), out, method)
    records.save(summary, out / SUMMARY.format(method))


def run_search(settings: SearchSettings, storage: str | None, out: Path, executor: Executor, console: Console) -> None:
    out.mkdir(parents=True, exist_ok=True)
    # A second run would take the first one's trials for those of a killed run.
    lock = FileLock(out / f".{settings.method}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"A {settings.method} search is already running in {out}.") from None
    try:
        with executor.opened() as workers:
            _search(settings, storage, out, workers, console)
    finally:
        lock.release()
