"""The study that searches for a prior's most useful options on one exam, and confirms them on another."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from tabfrontier.bench.plugins.prior_spec import PriorSpec, resolve_prior
from tabfrontier.bench.plugins.registry import beside
from tabfrontier.bench.priors.comparison import LEAST_TABLES
from tabfrontier.bench.priors.samples import MOST_TABLES, sample_corpus
from tabfrontier.bench.priors.search.evaluation import Yardstick, searched_space
from tabfrontier.bench.priors.teaching import exam as exams
from tabfrontier.bench.priors.teaching.presets import PRESETS, NamedPreset
from tabfrontier.bench.runs.records.teaching import SEARCH, ExamRecord, SearchRecord, Trial
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed
from tabfrontier.bench.studies.teaching import MOST_SEEDS, Examining, TeacherSettings, TeachingStudy
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.packages import require_packages
from tabfrontier.bench.tables.corpora.sources import is_published_corpus, place_corpora

FINALISTS = 2
APART_FROM_TEST = (0.0, 0.6)
"""The part of the published corpora that holds none of the `test` exam's tables."""


def finalists(trials: list[Trial]) -> list[Trial]:
    """Those that taught best. With two objectives, the two ends of the trade-off."""
    best = sorted((each for each in trials if not each.is_pruned), key=lambda each: -each.score)
    closest = sorted(best, key=lambda each: each.closeness.auc if each.closeness else 0)
    return list({each.number: each for each in (best[0], closest[0], *best)}.values())[:FINALISTS]


class TeachingSearchStudy(Examining):
    """Its `preset`, `seeds` and `exam` are those of the confirmation."""

    title: str = "A search for the options that teach best"
    prior: str = "tabicl"
    options: dict[str, Any] = {}
    objective: Literal["teaching", "both"] = "teaching"
    real: list[str] = []
    """For `both`: the corpora that the prior should look like."""
    tables: int = Field(default=200, ge=LEAST_TABLES, le=MOST_TABLES)
    search_exam: str = "development"
    search_preset: NamedPreset = PRESETS["small"]
    trials: int = Field(default=40, ge=1, le=100_000)
    at_once: PositiveInt = 8
    seed: int = Field(default=0, ge=0)
    storage: str | None = Field(default=None, exclude=True, repr=False)

    @model_validator(mode="after")
    def _has_real_tables_if_needed(self) -> Self:
        if bool(self.real) != (self.objective == "both"):
            raise ValueError("real tables to look like are needed for the objective both, and only for that")
        return self

    def place_plugins(self, folder: Path) -> None:
        self.prior = beside(folder, self.prior)

    def place_corpora(self, folder: Path) -> None:
        self.real = place_corpora(self.real, folder)
        self.exam, self.search_exam = exams.place(self.exam, folder), exams.place(self.search_exam, folder)

    def corpora_read(self) -> list[str]:
        rows = [name for name in self.real if not is_published_corpus(name)]
        return [*rows, exams.corpus_of(self.exam), exams.corpus_of(self.search_exam)]

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield partial(resolve_prior, self.prior, self.options)
        yield partial(require_packages, {"optuna": "optuna>=4,<6"}, "A search for what a prior teaches")

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        yield f"search of {self.prior} for what it teaches", None

    def _yardstick(self, prior: PriorSpec) -> Yardstick:
        part = APART_FROM_TEST if any(map(is_published_corpus, self.real)) else (0.0, 1.0)
        real = sample_corpus("the real tables", self.real, self.tables, self.seed, part, numeric_only=True)
        if len(real.signatures) < LEAST_TABLES:
            raise InputError(f"There are {len(real.signatures)} usable real tables; a search needs {LEAST_TABLES}.")
        return Yardstick.of(prior, real, self.seed)

    def _search(self, confirming: exams.Exam, runner: Runner) -> SearchRecord:
        from tabfrontier.bench.priors.search.teaching import TeachingSearch

        searched_space(prior := resolve_prior(self.prior, self.options))
        exam = exams.Exam.of(self.search_exam, self.exam_tables, self.episodes, apart_from=confirming)
        # Confirmation counts its seeds from 0, and must not repeat a trial's luck.
        seed, yardstick = self.seed + MOST_SEEDS, self._yardstick(prior) if self.real else None
        search = TeachingSearch(prior, self.search_preset, exam, seed, yardstick)
        configuration = search.configuration() | {"trials": self.trials, "at_once": self.at_once}
        runner.store.inherit(SEARCH)  # A published search comes without the storage that it would resume from.
        path = runner.store.folder / SEARCH
        if not self.storage and path.is_file() and (known := SearchRecord.load(path)).configuration == configuration:
            runner.console.print("The search is already finished.")
            return known
        trials = search.run(self.trials, self.at_once, self.storage, runner)
        return SearchRecord(
            configuration=configuration,
            exam=exam.name,
            tables=len(exam.tables),
            trials=trials,
            finalists=[trial.number for trial in finalists(trials)],
        )

    def compute(self, runner: Runner, data_dir: Path | None) -> list[ExamRecord]:
        self.check()
        search = self._search(exam := self.read_exam(), runner)
        search.save(runner.store.folder / SEARCH)
        sources = {"the default": TeacherSettings(use=self.prior, options=self.options)}
        for trial in (search.trials[number] for number in search.finalists):
            sources[trial.label] = TeacherSettings(use=self.prior, options=self.options | trial.options, role="setting")
        shared = {name: getattr(self, name) for name in Examining.model_fields}
        return TeachingStudy(sources=sources, closeness=True, **shared).teach(exam, runner, search=SEARCH)
