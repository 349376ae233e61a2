"""The study that searches a prior's options, and scores its winners again on tables that it never saw."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import Field, PositiveInt

from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.plugins.space import Options
from tabfrontier.bench.priors.comparison import LEAST_TABLES
from tabfrontier.bench.priors.samples import MOST_TABLES, Sample, sample_corpus
from tabfrontier.bench.priors.search.evaluation import (
    EvaluationJob,
    Trials,
    Yardstick,
    evaluate_all,
    joint_loss,
    searched_space,
)
from tabfrontier.bench.priors.search.grid import MOST_CONFIGURATIONS, search_grid
from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.runs.records.searches import SUMMARY, TRIALS, Evaluation, SearchSummary, Winner
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed, Study
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.packages import require_packages
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.tables.corpora.sources import place_corpora

WINNERS = 5
PAPER_SIZES = {"grid": (1, 86_000, 200), "tpe": (1, 1_000, 200), "genetic": (1, 1_600, 200), "joint": (50, 20, 500)}
"""Studies, the trials of each, and tables a side."""
PAPER_FRESH_TABLES = 1_000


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


class SearchStudy(Study):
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
    storage: str | None = Field(default=None, exclude=True, repr=False)
    """Optuna's URL, which may hold a password."""
    timeout_seconds: float = Field(default=14_400, gt=0)

    def place_corpora(self, folder: Path) -> None:
        self.real = place_corpora(self.real, folder)

    def corpora_read(self) -> list[str]:
        return self.real

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield partial(resolve_prior, self.prior, self.options)
        yield self._require_optuna

    def _require_optuna(self) -> None:
        if self.method != "grid":
            require_packages({"optuna": "optuna>=4,<6"}, f"The {self.method} search")

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        yield f"search of {self.prior}", None

    def split_real(self) -> tuple[Sample, Sample]:
        """The search's tables, which are at most half of all, and others for its winners."""
        tables = self.tables or PAPER_SIZES[self.method][2]
        found = sample_corpus("the real tables", self.real, tables + self.fresh_tables, self.seed, numeric_only=True)
        if (tables := min(tables, len(found.signatures) // 2)) < LEAST_TABLES:
            raise InputError(
                f"There are {len(found.signatures)} usable real tables; a search needs {2 * LEAST_TABLES}."
            )
        return Sample("seen", found.signatures[:tables], found.skipped), Sample("unseen", found.signatures[tables:])

    def _is_finished(self, store: Store, yardstick: Yardstick, asked: dict[str, Any]) -> bool:
        """Published searches come without the files that an unfinished one resumes from."""
        names = SUMMARY.format(self.method), TRIALS.format(self.method)
        for name in names:
            store.inherit(name)
        if self.storage or not all((store.folder / name).is_file() for name in names):
            return False
        summary = SearchSummary.load(store.folder / names[0])
        return (summary.configuration, summary.settings) == (yardstick.configuration(), asked)

    def _trials(self, yardstick: Yardstick, runner: Runner) -> Trials:
        if self.method == "grid":
            return search_grid(yardstick, self.resolution, runner)
        self._require_optuna()
        from tabfrontier.bench.priors.search.optimising import optimise

        studies, trials, _ = PAPER_SIZES[self.method]
        sizes = self.studies or studies, self.trials or trials, self.at_once
        return optimise(self.method, yardstick, sizes, self.storage, runner)

    def _winners(self, tried: Trials, yardstick: Yardstick, fresh: Yardstick, runner: Runner) -> list[Winner]:
        """The default configuration, then the best ones."""
        ranked = sorted(tried, key=lambda each: joint_loss(each[1]) if self.method == "joint" else each[1].auc)
        (default,) = evaluate_all([EvaluationJob(yardstick, [{}], "The default")], runner)
        finalists, sizes = [({}, default), *ranked[:WINNERS]], (len(yardstick.real), self.resamples)
        jobs = [EvaluationJob(fresh, [options], "Scoring again", sizes) for options, _ in finalists]
        return [
            Winner(options=options, in_search=found, fresh=again)
            for (options, found), again in zip(finalists, evaluate_all(jobs, runner), strict=True)
        ]

    def compute(self, runner: Runner, data_dir: Path | None) -> list[Outcome]:
        prior, (seen, unseen) = resolve_prior(self.prior, self.options), self.split_real()
        tables, fresh_tables = len(seen.signatures), len(unseen.signatures)
        runner.console.print(
            f"{tables:,} real tables to search with, {fresh_tables:,} kept back, {len(seen.skipped):,} skipped."
        )
        yardstick, fresh = Yardstick.of(prior, seen, self.seed), Yardstick.of(prior, unseen, self.seed + 1)
        space = searched_space(prior)
        asked = self.model_dump(exclude={"real", "prior", *Study.model_fields}) | {"unseen": fresh.digest}
        if self._is_finished(runner.store, yardstick, asked):
            runner.console.print(f"The {self.method} search is already finished.")
            return []

        distinct: dict[str, tuple[Options, Evaluation]] = {}
        rows = []
        for row, found in self._trials(yardstick, runner):
            options = {name: row[name] for name in space if name in row}
            distinct.setdefault(key := key_of(yardstick.essence(options)), (options, found))
            measures = found.model_dump(include={"auc", "real_covered", "prior_covered"})
            rows.append(row | measures | {"joint_loss": round(joint_loss(found), 6), "evaluation": key})
        default, *winners = self._winners(list(distinct.values()), yardstick, fresh, runner)
        runner.store.save_table(pd.DataFrame(rows), TRIALS.format(self.method))
        SearchSummary(
            method=self.method,
            configuration=yardstick.configuration(),
            corpora=[Path(name).stem for name in self.real],
            parameters=list(space),
            tables=tables,
            fresh_tables=fresh_tables,
            trials=len(rows),
            evaluations=len(distinct),
            core_seconds=round(sum(found.seconds for _, found in distinct.values()), 1),
            scale=_scale(self.method, len(rows), tables, fresh_tables),
            settings=asked,
            default=default,
            winners=winners,
        ).save(runner.store.folder / SUMMARY.format(self.method))
        return []
