"""A teaching study's records, read back."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.analyses.load.published import published_folder
from tabfrontier.bench.runs.records.priors import ComparisonRecord
from tabfrontier.bench.runs.records.teaching import MANIFEST, ExamRecord, SearchRecord, TeachingManifest
from tabfrontier.bench.studies.suite import PRIORS
from tabfrontier.bench.support.errors import GeneratorError

TEACHING, TEACHING_SEARCH = f"{PRIORS}/teaching", f"{PRIORS}/teaching-search"
PUBLISHED_PREFIX = "published "


@dataclass(frozen=True, eq=False)
class Source:
    label: str
    role: str
    records: list[ExamRecord]
    """One for each seed that finished."""
    closeness: dict[str, float]
    """For each feature set, the AUC of telling its tables from the exam's."""

    @property
    def configurations(self) -> list[dict[str, Any]]:
        return [record.configuration for record in self.records]

    def scores(self, measure: str) -> np.ndarray:
        """(seeds, tables), of the tables that have this measure."""
        scores = np.array([getattr(record.scores, measure) for record in self.records], float)
        return scores[:, ~np.isnan(scores).any(axis=0)]


@dataclass(frozen=True)
class Teaching:
    manifest: TeachingManifest
    sources: dict[str, Source]
    failures: list[str]
    search: SearchRecord | None

    @property
    def first(self) -> Source:
        """The one that the others are set against."""
        return next(iter(self.sources.values()))


def teaching_folders(folder: Path) -> list[str]:
    return [name for name in (".", TEACHING, TEACHING_SEARCH) if (folder / name / MANIFEST).is_file()]


def read_teaching(folder: Path) -> Teaching:
    manifest, sources, failures = TeachingManifest.load(folder / MANIFEST), {}, []
    for label, entry in manifest.sources.items():
        records = [ExamRecord.load(folder / path) for path in entry.records]
        failures += [f"{label}, seed {seed}: {each.failure}" for seed, each in enumerate(records) if each.failure]
        if finished := [each for each in records if not each.failure]:
            compared = {name: ComparisonRecord.load(folder / path).aucs for name, path in entry.closeness.items()}
            closeness = {name: float(np.mean(aucs)) for name, aucs in compared.items() if aucs}
            sources[label] = Source(label, entry.role, finished, closeness)
    if next(iter(manifest.sources)) not in sources:
        raise GeneratorError(f"No predictor was trained for {failures[0]}")
    search = SearchRecord.load(folder / manifest.search) if manifest.search else None
    return Teaching(manifest, sources, failures, search)


def beside_published(study: Teaching) -> Teaching:
    """With the published sources too, if they had the same exam and preset."""
    with published_folder() as folder:
        if TEACHING not in teaching_folders(folder):
            return study
        published = read_teaching(folder / TEACHING)
    ours, theirs = (each.first.configurations[0] for each in (study, published))
    if study.search or any(ours.get(key) != theirs.get(key) for key in ("protocol", "exam", "preset")):
        return study
    own = [each.configurations for each in study.sources.values()]
    added = [
        replace(each, label=PUBLISHED_PREFIX + label, closeness={})
        for label, each in published.sources.items()
        if each.role != "setting" and each.configurations not in own
    ]
    return replace(study, sources=study.sources | {each.label: each for each in added})
