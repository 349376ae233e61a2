"""What a prior study stores: one record a comparison, model run and benchmark, and a manifest of them."""

from typing import Any

from pydantic import BaseModel

from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.support.stored import Stored

MANIFEST = "priors.json"


class Side(BaseModel):
    left_out: int
    """Tables that lack the numeric columns for this feature set."""
    covered: dict[int, dict[int, float]]
    """By the other side, for each number of neighbours and each percentile."""
    distances: list[float]
    own_distances: list[float]
    """Even quantiles of the distance to the other side, and of the other side's to itself."""
    means: list[float]
    projection: list[tuple[float, float]]
    examples: list[list[float]]


class ComparisonRecord(Outcome):
    tables: int = 0
    """A side."""
    features: list[str] = []
    aucs: list[float] = []
    importances: list[float] = []
    explained: list[float] = []
    """The share of the variance along each axis of the projection."""
    a: Side | None = None
    b: Side | None = None


class ModelRecord(Outcome):
    auc: float | None = None


class BenchmarkTable(BaseModel):
    name: str
    metric: str
    performance: dict[str, float]
    covariates: dict[str, float]
    distances: dict[str, float]
    """To the prior, in each representation that the table has."""


class Representation(BaseModel):
    covered_by_prior: float
    prior_covered: float | None
    own_distances: list[float]


class ProximityRecord(Stored):
    prior: dict[str, Any]
    draws: int
    subject: str
    rivals: list[str]
    standing: str
    """Where the scores come from, and how far they can be trusted."""
    weights: str | None
    tables: list[BenchmarkTable]
    left_out: dict[str, str]
    representations: dict[str, Representation]


class SourceEntry(BaseModel):
    prior: dict[str, Any] | None = None
    tables: int
    digest: str | None = None
    """Of the features of a corpus's sample. Studies of revision 1 have none."""
    skipped: dict[str, str] = {}


class ComparisonEntry(BaseModel):
    a: str
    b: str
    feature_set: str
    record: str


class StudyManifest(Stored):
    title: str
    scale: str = ""
    sources: dict[str, SourceEntry] = {}
    comparisons: list[ComparisonEntry] = []
    benchmarks: dict[str, str] = {}
    """The record of each."""
