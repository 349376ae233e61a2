"""A teaching study's records, read back."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tabfrontier.bench.runs.records.teaching import MANIFEST, ExamRecord, TeachingManifest


@dataclass(frozen=True, eq=False)
class Source:
    label: str
    role: str
    records: list[ExamRecord]
    """One for each seed that finished."""

    def scores(self, measure: str) -> np.ndarray:
        """(seeds, tables), of the tables that have this measure."""
        scores = np.array([getattr(record.scores, measure) for record in self.records], float)
        return scores[:, ~np.isnan(scores).any(axis=0)]


@dataclass(frozen=True)
class Teaching:
    manifest: TeachingManifest
    sources: dict[str, Source]
    failures: list[str]

    @property
    def first(self) -> Source:
        """The one that the others are set against."""
        return next(iter(self.sources.values()))

    def beside(self, published: "Teaching") -> "Teaching":
        """With the published sources too, if they had the same exam and preset."""
        ours, theirs = (each.first.records[0].configuration for each in (self, published))
        if any(ours.get(key) != theirs.get(key) for key in ("protocol", "exam", "preset")):
            return self
        added = [
            replace(each, label=f"{label} (published)")
            for label, each in published.sources.items()
            if each.role not in ("baseline", "setting")
        ]
        return replace(self, sources=self.sources | {each.label: each for each in added})


def holds_teaching(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_teaching(folder: Path) -> Teaching:
    manifest, sources, failures = TeachingManifest.load(folder / MANIFEST), {}, []
    for label, entry in manifest.sources.items():
        records = [ExamRecord.load(folder / path) for path in entry.records]
        failures += [f"{label}, seed {seed}: {each.failure}" for seed, each in enumerate(records) if each.failure]
        if finished := [each for each in records if not each.failure]:
            sources[label] = Source(label, entry.role, finished)
    return Teaching(manifest, sources, failures)
