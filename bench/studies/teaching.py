"""The study of what priors teach: the same predictor is pretrained on each, and scored on the same real tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from tabfrontier.bench.plugins.prior_spec import is_prior, resolve_prior
from tabfrontier.bench.plugins.registry import beside
from tabfrontier.bench.priors.comparison import LEAST_TABLES, ComparisonJob
from tabfrontier.bench.priors.teaching import exam as exams
from tabfrontier.bench.priors.teaching.baselines import BASELINES
from tabfrontier.bench.priors.teaching.closeness import Closeness
from tabfrontier.bench.priors.teaching.jobs import BaselineJob, Pupil, TeachingJob
from tabfrontier.bench.priors.teaching.memory import forget_oldest
from tabfrontier.bench.priors.teaching.presets import PRESETS, NamedPreset
from tabfrontier.bench.priors.teaching.teachers import CorpusTeacher, PriorTeacher, Teacher
from tabfrontier.bench.runs.records.teaching import MANIFEST, ExamRecord, SourceEntry, TeachingManifest
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed, Study
from tabfrontier.bench.support.packages import check_all
from tabfrontier.bench.support.settings_files import Settings
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.tables.corpora.sources import place_corpora

MOST_SEEDS = 100


class TeacherSettings(Settings):
    use: str | None = None
    """A prior or a corpus. By default, the one that its label names."""
    options: dict[str, Any] = {}
    own_targets: bool = True
    """Whether a table that names its target is asked for that. Its other columns may be independent by design."""
    role: Literal["control", "setting"] | None = None
    seeds: int | None = Field(default=None, ge=1, le=MOST_SEEDS)


class Examining(Study):
    """What any study of teaching sets."""

    kind = "teaching"

    title: str = "What a predictor learns from each source of tables"
    scale: str = ""
    preset: NamedPreset = PRESETS["small"]
    seeds: int = Field(default=3, ge=1, le=MOST_SEEDS)
    exam: str = "test"
    exam_tables: int = Field(default=exams.MOST_TABLES, ge=exams.LEAST_TABLES, le=10_000)
    episodes: int = Field(default=exams.EPISODES, ge=1, le=100)
    """Of each task, from each of the exam's tables."""
    timeout_seconds: float = Field(default=14_400, gt=0)

    def check(self) -> None:
        check_all(self.checks(), "Teaching a predictor")

    def read_exam(self) -> exams.Exam:
        return exams.Exam.of(self.exam, self.exam_tables, self.episodes)


class TeachingStudy(Examining):
    sources: dict[str, TeacherSettings] = Field(min_length=1)
    """The others are set against the first."""
    closeness: bool = False
    """Whether to measure how like the exam's tables each source's are."""

    @property
    def _uses(self) -> dict[str, str]:
        return {label: each.use or label for label, each in self.sources.items()}

    def place_plugins(self, folder: Path) -> None:
        for each in self.sources.values():
            each.use = each.use and beside(folder, each.use)

    def place_corpora(self, folder: Path) -> None:
        for label, use in self._uses.items():
            self.sources[label].use = use if is_prior(use) else place_corpora([use], folder)[0]
        self.exam = exams.place(self.exam, folder)

    def corpora_read(self) -> list[str]:
        return [exams.corpus_of(self.exam), *(use for use in self._uses.values() if not is_prior(use))]

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        for label, use in self._uses.items():
            if is_prior(use):
                yield partial(resolve_prior, use, self.sources[label].options)

    def _seeds(self, label: str) -> range:
        return range(self.sources[label].seeds or self.seeds)

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        yield from ((f"taught by {label}\tseed {seed}", None) for label in self.sources for seed in self._seeds(label))

    def _teacher(self, label: str, exam: exams.Exam, runner: Runner) -> Teacher:
        if is_prior(use := self._uses[label]):
            return PriorTeacher(resolve_prior(use, self.sources[label].options))
        corpus = CorpusTeacher.read([use], self.preset.tables, exam)
        runner.console.print(
            f"{label}: {counted(len(corpus.held), 'table')} to learn from, and {len(corpus.skipped):,} skipped as "
            "unreadable or as overlapping those that it is scored on."
        )
        return corpus

    def teach(self, exam: exams.Exam, runner: Runner, search: str | None = None) -> list[ExamRecord]:
        jobs: list[TeachingJob | BaselineJob] = []
        comparisons: list[ComparisonJob] = []
        entries, closeness = {}, Closeness(exam, runner.executor)
        for label, settings in self.sources.items():
            teacher = self._teacher(label, exam, runner)
            pupils = (Pupil(teacher, self.preset, seed, settings.own_targets) for seed in self._seeds(label))
            jobs += (own := [TeachingJob(label, pupil, exam) for pupil in pupils])
            is_compared = self.closeness and settings.own_targets and len(exam.tables) >= LEAST_TABLES
            comparisons += (compared := closeness.jobs(label, teacher) if is_compared else [])
            entries[label] = SourceEntry(
                role=settings.role or ("prior" if isinstance(teacher, PriorTeacher) else "corpus"),
                records=[job.path for job in own],
                closeness={job.feature_set: job.path for job in compared},
                skipped=0 if isinstance(teacher, PriorTeacher) else len(teacher.skipped),
            )
        for name, title in BASELINES.items():
            jobs.append(BaselineJob(name, exam))
            entries[title] = SourceEntry(role="baseline", records=[jobs[-1].path])
        records = runner.complete(jobs)
        if comparisons:
            runner.complete(comparisons)
        TeachingManifest(
            title=self.title,
            scale=self.scale,
            preset=self.preset.model_dump(),
            exam=exam.name,
            tables=list(exam.tables),
            left_out=exam.left_out,
            sources=entries,
            search=search,
        ).save(runner.store.folder / MANIFEST)
        forget_oldest()
        return records

    def compute(self, runner: Runner, data_dir: Path | None) -> list[ExamRecord]:
        self.check()
        return self.teach(self.read_exam(), runner)
