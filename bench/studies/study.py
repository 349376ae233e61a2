"""The kinds of study in a suite. Each can list its jobs, or run them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rich.console import Console

from tabfrontier.analyses.priors.study import read_study
from tabfrontier.bench.runs import records
from tabfrontier.bench.tables.corpora.sources import is_named_corpus, place_corpus, require_corpus_packages
from tabfrontier.bench.tables.datasets import dataset_label
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.atomic import copy_file
from tabfrontier.bench.runs.isolation import Limits
from tabfrontier.bench.priors.proximity import models_of, require_model
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.settings import StudySettings
from tabfrontier.bench.priors.study import every_pairing, run_study
from tabfrontier.bench.studies.profile import Profile
from tabfrontier.bench.runs.runner import Plan, adopt_records, describe_job, execute, is_done
from tabfrontier.bench.priors.search.records import SUMMARY, TRIALS
from tabfrontier.bench.priors.search.search import SEARCH_TIMEOUT, SearchSettings, require_search_packages, run_search
from tabfrontier.bench.studies.suite import MAIN, PRIORS
from tabfrontier.bench.support.wording import counted

Check = Callable[[], object]
Listed = tuple[str, bool | None]
"""A job, and whether it has a record. None where only running the study could tell."""


@dataclass(frozen=True)
class Bench:
    """Where a suite reads, writes and runs."""

    out: Path
    reuse: Path | None
    data_dir: Path | None
    corpora_dir: Path | None
    executor: Executor
    timeout: float | None
    console: Console

    def limited(self, seconds: float, memory_gib: float | None = None) -> Executor:
        return replace(
            self.executor, limits=Limits(self.timeout or seconds, self.executor.limits.memory_gib or memory_gib)
        )

    def placed(self, corpora: Sequence[str]) -> list[str]:
        return [place_corpus(name, self.corpora_dir or Path()) for name in corpora]

    def holders(self) -> list[Path]:
        """Every run whose records a study may share."""
        roots = [self.out, *filter(None, [self.reuse])]
        return [each for root in roots for each in (root, *sorted(path.parent for path in root.glob("*/records")))]

    def take_over(self, folder: str, *patterns: str) -> None:
        """Copies stored files from `reuse`, and overwrites none."""
        if self.reuse:
            for path in (path for pattern in patterns for path in (self.reuse / folder).glob(pattern)):
                if not (target := self.out / path.relative_to(self.reuse)).exists():
                    copy_file(path, target)

    def run_plan(self, plan: Plan, folder: str, executor: Executor) -> None:
        records.save(plan.manifest(), self.out / folder / records.MANIFEST)
        adopt_records(plan.jobs(), self.out / folder, self.holders())
        execute(plan.jobs(), self.out / folder, executor, self.console)
        if failed := sum(not is_done(job, self.out / folder) for job in plan.jobs()):
            raise GeneratorError(f"{failed} of {len(plan.jobs())} jobs failed. The report gives the reasons.")


class Study(ABC):
    name: str

    @property
    def corpora(self) -> list[str]:
        return []

    @property
    def needs_corpora_dir(self) -> bool:
        return not all(map(is_named_corpus, self.corpora))

    def checks(self) -> Iterator[Check]:
        """Of its names, options and packages, so that a mistake shows before hours of other studies."""
        yield from (partial(require_corpus_packages, name) for name in self.corpora)

    @abstractmethod
    def listing(self, bench: Bench) -> Iterator[Listed]: ...

    @abstractmethod
    def run(self, bench: Bench) -> None: ...


@dataclass(frozen=True)
class GeneratorStudy(Study):
    name: str
    profile: Profile

    def checks(self) -> Iterator[Check]:
        yield from (partial(self.profile.resolved, name) for name in self.profile.generators)

    def listing(self, bench: Bench) -> Iterator[Listed]:
        """Only a dataset that has records is loaded, since their keys depend on its content."""
        holders, profile = bench.holders(), self.profile
        recorded = [n for n in profile.datasets if any((h / "records" / dataset_label(n)).is_dir() for h in holders)]
        jobs = profile.plan(bench.data_dir, datasets=recorded).jobs() if recorded else []
        done = {(job.dataset.name, job.generator and job.label, job.seed) for job in jobs if is_done(job, *holders)}
        for name, spec, seed in profile.schedule():
            label = dataset_label(name)
            yield describe_job(label, spec, seed), (label, spec and spec.label, seed) in done

    def run(self, bench: Bench) -> None:
        executor = bench.limited(self.profile.timeout_seconds, self.profile.memory_gib)
        bench.run_plan(self.profile.plan(bench.data_dir), "." if self.name == MAIN else self.name, executor)


@dataclass(frozen=True)
class PriorStudy(Study):
    name: str
    settings: StudySettings

    @property
    def corpora(self) -> list[str]:
        benchmarks = [name for each in self.settings.benchmarks.values() for name in each.tables]
        return [name for corpus in self.settings.corpora.values() for name in corpus.pooled] + benchmarks

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        for label, each in self.settings.priors.items():
            yield partial(resolve_prior, each.use or label, each.options)
        for benchmark in self.settings.benchmarks.values():
            if not benchmark.scores:
                yield from (partial(require_model, model) for model in models_of(benchmark))

    def listing(self, bench: Bench) -> Iterator[Listed]:
        yield from ((f"{a} against {b}\t{features}", None) for a, b, features in every_pairing(self.settings))
        yield from ((f"proximity on {name}", None) for name in self.settings.benchmarks)

    def run(self, bench: Bench) -> None:
        bench.take_over(self.name, "records/**/*.json")
        executor = bench.limited(self.settings.timeout_seconds)
        run_study(self.settings, every_pairing(self.settings), bench.out / self.name, executor, bench.console)
        if failures := read_study(bench.out / self.name).failures:
            raise GeneratorError(f"{counted(len(failures), 'comparison')} failed. The report gives the reasons.")


@dataclass(frozen=True)
class SearchStudy(Study):
    name: str
    settings: SearchSettings

    @property
    def corpora(self) -> list[str]:
        return self.settings.real

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield partial(resolve_prior, self.settings.prior, self.settings.options)
        yield partial(require_search_packages, self.settings.method)

    def listing(self, bench: Bench) -> Iterator[Listed]:
        yield f"search of {self.settings.prior}", None

    def run(self, bench: Bench) -> None:
        bench.take_over(PRIORS, SUMMARY.format(self.name), TRIALS.format(self.name))
        settings = self.settings.model_copy(update={"real": bench.placed(self.corpora)})
        run_search(settings, None, bench.out / PRIORS, bench.limited(SEARCH_TIMEOUT), bench.console)
