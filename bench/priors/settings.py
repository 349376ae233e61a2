"""What a prior study covers, as a validated TOML file."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from tabfrontier.bench.tables.corpora.reading import WHOLE
from tabfrontier.bench.tables.corpora.sources import place_corpus
from tabfrontier.bench.priors.comparison import LEAST_TABLES
from tabfrontier.bench.priors.feature_sets import FEATURE_SETS
from tabfrontier.bench.support.settings_files import find_settings, packaged_settings, read_settings, validate

MOST_TABLES = 100_000


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PriorSettings(_Strict):
    use: str | None = None
    options: dict[str, Any] = {}


class CorpusSettings(_Strict):
    pooled: list[str] = Field(min_length=1)
    part: tuple[float, float] = WHOLE
    """Each table has a place from 0 to 1, by a hash of its content."""

    @model_validator(mode="before")
    @classmethod
    def _from_one_name(cls, given: Any) -> Any:
        return {"pooled": [given]} if isinstance(given, str) else given


class BenchmarkSettings(_Strict):
    tables: list[str] = Field(min_length=1)
    """Corpora that hold its tables."""
    scores: list[str] = []
    """Files of published scores. With none, the models are run."""
    matches: str | None = None
    """A file that pairs each `dataset` of the scores with a `table`, where their names differ."""
    subject: str = "tabicl"
    rivals: list[str] = []
    """By default, appendix D's models, or every other model in the scores."""
    weights: str | None = None
    standing: str = ""
    seeds: int = Field(default=3, ge=1)
    most_tables: int = Field(default=1_000, ge=1)


class StudySettings(_Strict):
    title: str = "Priors against real tables"
    scale: str = ""
    corpora: dict[str, CorpusSettings] = {}
    priors: dict[str, PriorSettings] = {}
    """The first is the one whose proximity is measured."""
    benchmarks: dict[str, BenchmarkSettings] = {}
    feature_sets: list[str] = Field(default=list(FEATURE_SETS), min_length=1)
    tables: int = Field(default=1_000, ge=LEAST_TABLES, le=MOST_TABLES)
    resamples: int = Field(default=200, ge=2, le=100_000)
    seed: int = Field(default=0, ge=0)
    timeout_seconds: float = Field(default=3_600, gt=0)

    @field_validator("feature_sets")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in FEATURE_SETS]:
            raise ValueError(f"there is no feature set {unknown[0]!r}; choose from {', '.join(FEATURE_SETS)}")
        return list(dict.fromkeys(names))


def builtin_studies() -> dict[str, Path]:
    return packaged_settings("bench.priors", "profiles")


def load_study(name: str, data_dir: Path | None, changes: Mapping[str, Any] = {}) -> StudySettings:
    """Data paths are relative to `data_dir`, or else to a user's own file."""
    path = find_settings(name, builtin_studies(), "profile")
    study = read_settings(StudySettings, path)
    for prior in study.priors.values():
        if prior.use and ".py:" in prior.use:
            prior.use = str(path.parent / prior.use)
    study = validate(StudySettings, study.model_dump() | dict(changes), f"The changes to {name}")
    folder = data_dir or (Path() if name in builtin_studies() else path.parent)
    placed = partial(place_corpus, folder=folder)
    for corpus in study.corpora.values():
        corpus.pooled = list(map(placed, corpus.pooled))
    for benchmark in study.benchmarks.values():
        benchmark.tables, benchmark.scores = list(map(placed, benchmark.tables)), list(map(placed, benchmark.scores))
        benchmark.matches = benchmark.matches and placed(benchmark.matches)
    return study
