"""What a teaching study stores: one record for each predictor and baseline, and a manifest of them."""

from statistics import fmean
from typing import Any

from pydantic import BaseModel

from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.runs.records.searches import Evaluation
from tabfrontier.bench.support.stored import Stored

MANIFEST, SEARCH = "teaching.json", "teaching-search.json"


class Scores(BaseModel):
    """For each of the exam's tables, the mean over its episodes. A table may have none of regression."""

    auc: list[float | None]
    r2: list[float | None]

    def means(self) -> dict[str, Any]:
        known = {name: [each for each in values if each is not None] for name, values in self}
        return {name: round(fmean(values), 5) if values else None for name, values in known.items()}


class CurvePoint(BaseModel):
    step: int
    loss: float
    """On the teacher's own tables, since the last point."""
    auc: float
    r2: float | None = None

    @property
    def score(self) -> float:
        """What a search raises: the mean of the two."""
        return self.auc if self.r2 is None else (self.auc + self.r2) / 2


class ExamRecord(Outcome):
    scores: Scores | None = None
    curve: list[CurvePoint] = []
    tables: int = 0
    """How many it learnt from."""
    core_seconds: float = 0
    """Of training."""


class SourceEntry(BaseModel):
    role: str
    """prior, setting (of a prior, from a search), corpus, control or baseline."""
    records: list[str]
    """One a seed."""
    closeness: dict[str, str] = {}
    """For each feature set, the record of its comparison with the exam's tables."""
    skipped: int = 0
    """A corpus's tables that overlap the exam, or cannot be read."""


class TeachingManifest(Stored):
    title: str
    scale: str = ""
    preset: dict[str, Any]
    exam: str
    tables: list[str]
    """The exam's, in the order of every record's scores."""
    left_out: dict[str, str] = {}
    sources: dict[str, SourceEntry]
    search: str | None = None
    """The file of the search whose finalists these are."""


class Trial(BaseModel):
    number: int
    options: dict[str, Any]
    curve: list[CurvePoint] = []
    is_pruned: bool = False
    closeness: Evaluation | None = None

    @property
    def label(self) -> str:
        return f"trial {self.number + 1}"

    @property
    def score(self) -> float:
        return self.curve[-1].score


class SearchRecord(Stored):
    configuration: dict[str, Any]
    exam: str
    tables: int
    trials: list[Trial]
    finalists: list[int]
