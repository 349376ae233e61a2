"""A prior study's records, read back."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tabfrontier.analyses.load.searches import Search, read_searches
from tabfrontier.bench.priors.coverage import NEIGHBOURS, PERCENTILE
from tabfrontier.bench.priors.features import BINS
from tabfrontier.bench.runs.records.priors import MANIFEST, ComparisonRecord, ProximityRecord, Side, StudyManifest
from tabfrontier.bench.runs.records.searches import SUMMARY

OF_NUMERIC_COLUMNS = ("histogram", "skewness", "kurtosis")


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    feature_set: str
    record: ComparisonRecord

    @property
    def title(self) -> str:
        return f"two halves of {self.a}" if self.a == self.b else f"{self.a} against {self.b}"

    @property
    def revision(self) -> int:
        """Of the features that it was measured in."""
        return self.record.configuration["features"]

    @property
    def sides(self) -> list[tuple[str, Side]]:
        assert self.record.a and self.record.b
        names = ("one half", "the other") if self.a == self.b else (self.a, self.b)
        return list(zip(names, (self.record.a, self.record.b), strict=True))

    def means(self, side: Side) -> dict[str, float]:
        """Those of columns' shapes are over the tables that have a numeric column: in revision 1 the others hold 0."""
        means = dict(zip(self.record.features, side.means, strict=True))
        have_one = means.get(f"histogram_mean_{BINS}") or 1
        return {name: mean / have_one if name.startswith(OF_NUMERIC_COLUMNS) else mean for name, mean in means.items()}

    def summary(self) -> dict[str, float]:
        (_, a), (_, b) = self.sides
        return {
            "auc": float(np.mean(self.record.aucs)),
            "auc_std": float(np.std(self.record.aucs, ddof=1)),
            "a_covered_by_b": a.covered[NEIGHBOURS][PERCENTILE],
            "b_covered_by_a": b.covered[NEIGHBOURS][PERCENTILE],
            "tables": self.record.tables,
            "a_left_out": a.left_out,
            "b_left_out": b.left_out,
        }


@dataclass(frozen=True, eq=False)
class Study:
    manifest: StudyManifest
    comparisons: list[Comparison]
    failures: list[Comparison]
    benchmarks: dict[str, ProximityRecord]
    searches: list[Search]

    @property
    def headline(self) -> list[Comparison]:
        """Those in the first feature set."""
        return [each for each in self.comparisons if each.feature_set == self.comparisons[0].feature_set]

    def of_priors(self, feature_sets: Collection[str]) -> list[Comparison]:
        """Those of a prior with a corpus."""
        sources, found = self.manifest.sources, (each for each in self.comparisons if each.feature_set in feature_sets)
        return [each for each in found if sources[each.a].prior and not sources[each.b].prior]

    def pairs(self, feature_set: str) -> list[Comparison]:
        """Sources against themselves are shown only if there is nothing else."""
        found = [each for each in self.comparisons if each.feature_set == feature_set]
        return [each for each in found if each.a != each.b] or found


def holds_study(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or any(folder.glob(SUMMARY.format("*")))


def read_study(folder: Path) -> Study:
    is_only_searches = not (folder / MANIFEST).is_file()
    manifest = StudyManifest(title="Prior search") if is_only_searches else StudyManifest.load(folder / MANIFEST)
    found = [
        Comparison(entry.a, entry.b, entry.feature_set, ComparisonRecord.load(folder / entry.record))
        for entry in manifest.comparisons
    ]
    finished = [each for each in found if not each.record.failure]
    failures = [each for each in found if each.record.failure]
    benchmarks = {name: ProximityRecord.load(folder / path) for name, path in manifest.benchmarks.items()}
    return Study(manifest, finished, failures, benchmarks, read_searches(folder))
