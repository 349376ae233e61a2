"""Plans a prior study's comparisons and benchmarks, and stores their records."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, product
from pathlib import Path

from rich.console import Console

from tabfrontier.bench.runs import records
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.priors.comparison import LEAST_TABLES, ComparisonJob
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.priors.proximity import measure_proximity
from tabfrontier.bench.priors.records import MANIFEST, ComparisonEntry, SourceEntry, StudyManifest
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.samples import Sample, sample_corpus, sample_prior
from tabfrontier.bench.priors.settings import StudySettings
from tabfrontier.bench.runs.runner import execute
from tabfrontier.bench.support.wording import counted

Pairing = tuple[str, str, str]
"""Two sources, and a feature set."""


def every_pairing(study: StudySettings) -> list[Pairing]:
    """Each source against itself, each prior against each corpus, and the corpora against each other."""
    pairs = [*product(study.priors, study.corpora), *combinations(study.corpora, 2)]
    selves = [(label, label, study.feature_sets[0]) for label in (*study.corpora, *study.priors) if study.corpora]
    return selves + [(a, b, feature_set) for a, b in pairs for feature_set in study.feature_sets]


def run_study(
    study: StudySettings, pairings: Sequence[Pairing], out: Path, executor: Executor, console: Console
) -> None:
    with executor.opened() as workers:
        _run_study(study, pairings, out, workers, console)


def _run_study(
    study: StudySettings, pairings: Sequence[Pairing], out: Path, executor: Executor, console: Console
) -> None:
    if clashes := study.corpora.keys() & study.priors.keys():
        raise InputError(f"The name {min(clashes)!r} is used twice.")
    if study.benchmarks and not study.priors:
        raise InputError("A benchmark needs a prior to measure its distance to.")
    priors = {label: resolve_prior(each.use or label, each.options) for label, each in study.priors.items()}
    manifest, corpora = StudyManifest(title=study.title, scale=study.scale), {}
    for label, corpus in study.corpora.items():
        real = corpora[label] = sample_corpus(label, corpus.pooled, study.tables, study.seed, corpus.part)
        manifest.sources[label] = SourceEntry(tables=len(real.signatures), skipped=real.skipped)
        console.print(f"{label}: {counted(len(real.signatures), 'table')}, {len(real.skipped):,} skipped.")
        if len(real.signatures) < LEAST_TABLES:
            raise InputError(
                f"{label} has {counted(len(real.signatures), 'usable table')}; at least {LEAST_TABLES} are needed."
            )

    @cache
    def drawn(label: str, like: str | None) -> Sample:
        shapes = corpora[like].shapes if like else []
        console.print(f"Drawing {len(shapes) or study.tables:,} tables from {label}.")
        sample = sample_prior(
            label, plan_draws(priors[label], len(shapes) or study.tables, study.seed, shapes), executor
        )
        manifest.sources[label] = SourceEntry(prior=priors[label].configuration(), tables=len(sample.signatures))
        return sample

    def side(label: str, other: str) -> Sample:
        largest = max(corpora, key=lambda each: len(corpora[each].signatures), default=None)
        return corpora[label] if label in corpora else drawn(label, other if other in corpora else largest)

    jobs = [ComparisonJob(side(a, b), side(b, a), features, study.resamples, study.seed) for a, b, features in pairings]
    manifest.comparisons = [
        ComparisonEntry(a=job.a.label, b=job.b.label, feature_set=job.feature_set, record=job.path) for job in jobs
    ]
    if jobs:
        execute(jobs, out, executor, console)
    for name, benchmark in study.benchmarks.items():
        prior = next(iter(priors.values()))
        record = measure_proximity(name, benchmark, prior, study.tables, study.seed, out, executor, console)
        manifest.benchmarks[name] = f"records/proximity/{safe_name(name)}-{records.key_of(record.model_dump())}.json"
        records.save(record, out / manifest.benchmarks[name])
    records.save(manifest, out / MANIFEST)
