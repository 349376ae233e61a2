"""The unit of work for questions 1 and 2: two samples of tables in one feature set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabfrontier.bench.priors import coverage
from tabfrontier.bench.priors.discriminator import discriminate
from tabfrontier.bench.priors.feature_sets import FEATURE_SETS, Cloud
from tabfrontier.bench.priors.features import REVISION, Signature
from tabfrontier.bench.priors.samples import Sample
from tabfrontier.bench.runs.records.priors import ComparisonRecord, Side
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of

PROTOCOL = 1
"""Part of every key. Raise it with any change to the discriminator or to coverage."""
LEAST_TABLES = 10
ABLATION_NEIGHBOURS, ABLATION_PERCENTILES = (1, 3, 5, 10, 20), (80, 90, 95, 99)
COVERAGE_DRAWS = 5
"""Coverage is a mean over this many choices of equally many tables, and of a column from each."""
QUANTILES = np.linspace(0, 1, 41)
PROJECTED_TABLES, EXAMPLES = 300, 12


def disjoint(a: Sample, b: Sample, rng: np.random.Generator) -> tuple[list[Signature], list[Signature]]:
    """Tables that both hold are dealt to one side each. So a sample against itself is its two halves."""
    ours, theirs = ({each.to_bytes(): each for each in sample.signatures} for sample in (a, b))
    shared = [key for key in ours if key in theirs]
    for turn, position in enumerate(rng.permutation(len(shared))):
        del (ours, theirs)[turn % 2][shared[position]]
    return list(ours.values()), list(theirs.values())


def _rounded(values: Any, digits: int = 5) -> Any:
    return (np.round(values, digits) + 0.0).tolist()


def _side(cloud: Cloud, points: np.ndarray, draws: list[coverage.Distances], projection: np.ndarray) -> Side:
    return Side(
        left_out=cloud.left_out,
        covered={
            k: {p: _rounded(np.mean([each.covered(k, p) for each in draws])) for p in ABLATION_PERCENTILES}
            for k in ABLATION_NEIGHBOURS
            if k < len(points)
        },
        distances=_rounded(np.quantile([each.queries[:, coverage.NEIGHBOURS - 1] for each in draws], QUANTILES)),
        own_distances=_rounded(np.quantile([each.own[:, coverage.NEIGHBOURS - 1] for each in draws], QUANTILES)),
        means=_rounded(points.mean(axis=0)),
        projection=_rounded(projection[:PROJECTED_TABLES], 3),
        examples=[],
    )


@dataclass(frozen=True)
class ComparisonJob(Work[ComparisonRecord]):
    a: Sample
    b: Sample
    feature_set: str
    resamples: int
    seed: int
    record_type = ComparisonRecord

    @cached_property
    def configuration(self) -> dict[str, Any]:
        sides = {"a": self.a.digest, "b": self.b.digest, "feature_set": self.feature_set}
        return {"protocol": PROTOCOL, "features": REVISION, **sides, "resamples": self.resamples, "seed": self.seed}

    @property
    def title(self) -> str:
        return f"{self.a.label} against {self.b.label}, {self.feature_set}"

    @property
    def path(self) -> str:
        pair = f"{safe_name(self.a.label)}-{safe_name(self.b.label)}"
        return f"records/{pair}/{self.feature_set}-{key_of(self.configuration)}.json"

    def measure(self) -> dict[str, Any]:
        from sklearn.decomposition import PCA

        rng = np.random.default_rng(self.seed)
        clouds = [Cloud(signatures, self.feature_set) for signatures in disjoint(self.a, self.b, rng)]
        tables = min(map(len, clouds))
        if tables < LEAST_TABLES:
            return {"failure": f"One side has {tables} tables with these features; {LEAST_TABLES} are needed."}

        def draw() -> tuple[np.ndarray, np.ndarray]:
            return clouds[0].draw(tables, rng), clouds[1].draw(tables, rng)

        neighbours = min(max(ABLATION_NEIGHBOURS), tables - 1)
        distances = zip(*(coverage.both_ways(*draw(), neighbours) for _ in range(COVERAGE_DRAWS)), strict=True)
        points, pca = draw(), PCA(2, svd_solver="full")
        projections = np.split(pca.fit_transform(np.vstack(coverage.scale_together(*points))), 2)
        a, b = map(_side, clouds, points, map(list, distances), projections)
        if self.feature_set == "columns":
            a.examples, b.examples = (_rounded(each[:EXAMPLES], 3) for each in points)
        aucs, gains = zip(*(discriminate(*draw(), rng, bootstrap=True) for _ in range(self.resamples)), strict=True)
        return {
            "tables": tables,
            "features": list(FEATURE_SETS[self.feature_set]),
            "aucs": _rounded(aucs),
            "importances": _rounded(np.mean(gains, axis=0)),
            "explained": _rounded(np.nan_to_num(pca.explained_variance_ratio_)),
            "a": a,
            "b": b,
        }
