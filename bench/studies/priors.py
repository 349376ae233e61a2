"""The study of priors against corpora of real tables, and of a model's proximity to its prior."""

import os
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import combinations, product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.plugins.registry import beside
from tabfrontier.bench.priors.comparison import LEAST_TABLES, ComparisonJob
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS, FEATURE_SETS
from tabfrontier.bench.priors.proximity import BenchmarkSettings, measure_proximity, require_model
from tabfrontier.bench.priors.samples import MOST_TABLES, Sample, sample_corpus, sample_prior
from tabfrontier.bench.runs.records import priors as stored
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed, Study
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.settings_files import Settings
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.support.wording import counted, listed
from tabfrontier.bench.tables.corpora.reading import WHOLE
from tabfrontier.bench.tables.corpora.sources import place_corpora


class PriorSettings(Settings):
    use: str | None = None
    options: dict[str, Any] = {}


class CorpusSettings(Settings):
    pooled: list[str] = Field(min_length=1)
    part: tuple[float, float] = WHOLE
    """Each table has a place from 0 to 1, by a hash of its content."""

    @model_validator(mode="before")
    @classmethod
    def _from_one_name(cls, given: Any) -> Any:
        return {"pooled": [given]} if isinstance(given, str) else given


class PriorStudy(Study):
    kind = "priors"

    title: str = "Priors against real tables"
    scale: str = ""
    corpora: dict[str, CorpusSettings] = {}
    priors: dict[str, PriorSettings] = {}
    """The first is the one whose proximity is measured."""
    benchmarks: dict[str, BenchmarkSettings] = {}
    pairs: list[tuple[str, str]] | None = None
    """By default, each source against itself, each prior against each corpus, and the corpora against each other."""
    feature_sets: list[str] = Field(default=list(FEATURE_SETS), min_length=1)
    tables: int = Field(default=1_000, ge=LEAST_TABLES, le=MOST_TABLES)
    resamples: int = Field(default=200, ge=2, le=100_000)
    seed: int = Field(default=0, ge=0)

    @field_validator("feature_sets")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in FEATURE_SETS]:
            raise ValueError(f"there is no feature set {unknown[0]!r}; choose from {', '.join(FEATURE_SETS)}")
        return list(dict.fromkeys(names))

    @classmethod
    def load(cls, name: str, changes: Mapping[str, Any] = {}, corpora_dir: Path | None = None) -> Self:
        """A built-in profile's comparisons do not wait for the files of its benchmarks."""
        study = super().load(name, changes, corpora_dir)
        if corpora_dir is None and name in cls.profiles():
            lacking = [key for key, each in study.benchmarks.items() if not all(map(os.path.exists, each.scores))]
            study.benchmarks = {key: each for key, each in study.benchmarks.items() if key not in lacking}
            if lacking:
                study.scale += f" Proximity on {listed(lacking)} is left out, for want of its scores."
        return study

    def place_plugins(self, folder: Path) -> None:
        for each in self.priors.values():
            each.use = each.use and beside(folder, each.use)

    def place_corpora(self, folder: Path) -> None:
        for corpus in self.corpora.values():
            corpus.pooled = place_corpora(corpus.pooled, folder)
        for each in self.benchmarks.values():
            each.tables, each.scores = place_corpora(each.tables, folder), place_corpora(each.scores, folder)
            each.matches = each.matches and str(folder / each.matches)

    def corpora_read(self) -> list[str]:
        lists = [each.pooled for each in self.corpora.values()] + [each.tables for each in self.benchmarks.values()]
        return [name for names in lists for name in names]

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield from (partial(resolve_prior, each.use or label, each.options) for label, each in self.priors.items())
        for benchmark in self.benchmarks.values():
            if not benchmark.scores:
                yield from (partial(require_model, model) for model in benchmark.models)

    def pairings(self) -> list[tuple[str, str, str]]:
        """Two sources, and a feature set."""
        pairs = self.pairs or [*product(self.priors, self.corpora), *combinations(self.corpora, 2)]
        alone = (*self.corpora, *self.priors) if self.corpora and not self.pairs else ()
        first = [name for name in self.feature_sets if name in (self.feature_sets[0], *DEFAULT_SETS)]
        selves = [(label, label, feature_set) for label in alone for feature_set in first]
        return selves + [(a, b, feature_set) for a, b in pairs for feature_set in self.feature_sets]

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        yield from ((f"{a} against {b}\t{features}", None) for a, b, features in self.pairings())
        yield from ((f"proximity on {name}", None) for name in self.benchmarks)

    @property
    def _needs_structure(self) -> bool:
        return "structure" in self.feature_sets

    def _real(self, label: str, runner: Runner) -> Sample:
        pooled, part = self.corpora[label].pooled, self.corpora[label].part
        real = sample_corpus(label, pooled, self.tables, self.seed, part, with_structure=self._needs_structure)
        count = len(real.signatures)
        runner.console.print(f"{label}: {counted(count, 'table')}, {len(real.skipped):,} skipped.")
        if count < LEAST_TABLES:
            raise InputError(f"{label} has {counted(count, 'usable table')}; at least {LEAST_TABLES} are needed.")
        return real

    def compute(self, runner: Runner, data_dir: Path | None) -> list[stored.ComparisonRecord]:
        if clashes := self.corpora.keys() & self.priors.keys():
            raise InputError(f"The name {min(clashes)!r} is used twice.")
        if strays := {name for pair in self.pairs or () for name in pair} - {*self.corpora, *self.priors}:
            raise InputError(f"The pairs name {min(strays)!r}, which is neither a corpus nor a prior of the study.")
        if self.benchmarks and not self.priors:
            raise InputError("A benchmark needs a prior to measure its distance to.")
        priors = {label: resolve_prior(each.use or label, each.options) for label, each in self.priors.items()}
        corpora = {label: self._real(label, runner) for label in self.corpora}
        manifest = stored.StudyManifest(title=self.title, scale=self.scale)
        for label, real in corpora.items():
            manifest.sources[label] = stored.SourceEntry(
                tables=len(real.signatures), digest=real.digest, skipped=real.skipped
            )

        @cache
        def drawn(label: str, like: str | None) -> Sample:
            shapes = corpora[like].shapes if like else []
            draws = plan_draws(priors[label], len(shapes) or self.tables, self.seed, shapes)
            runner.console.print(f"Drawing {len(draws):,} tables from {label}.")
            manifest.sources[label] = stored.SourceEntry(prior=priors[label].configuration(), tables=len(draws))
            return sample_prior(label, draws, runner.executor, with_structure=self._needs_structure)

        def side(label: str, other: str) -> Sample:
            largest = max(corpora, key=lambda each: len(corpora[each].signatures), default=None)
            return corpora[label] if label in corpora else drawn(label, other if other in corpora else largest)

        jobs = [
            ComparisonJob(side(a, b), side(b, a), each, self.resamples, self.seed) for a, b, each in self.pairings()
        ]
        manifest.comparisons = [
            stored.ComparisonEntry(a=job.a.label, b=job.b.label, feature_set=job.feature_set, record=job.path)
            for job in jobs
        ]
        records = runner.complete(jobs) if jobs else []
        for name, benchmark in self.benchmarks.items():
            proximity = measure_proximity(name, benchmark, next(iter(priors.values())), self.tables, self.seed, runner)
            manifest.benchmarks[name] = f"records/proximity/{safe_name(name)}-{key_of(proximity.model_dump())}.json"
            proximity.save(runner.store.folder / manifest.benchmarks[name])
        manifest.save(runner.store.folder / stored.MANIFEST)
        return records
