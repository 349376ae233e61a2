"""What a run stores: one record a job, and one manifest that says which records belong to it."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.metrics.selection import Selection

MANIFEST = "run.json"
REAL = "real"
"""The label of the jobs that score the real training rows."""


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1


class CheckpointScores(BaseModel):
    step: int
    train_seconds: float
    sample_seconds: float
    score_seconds: float
    sample_digest: str
    validation: dict[str, float]
    test: dict[str, float]


class Outcome(Stored):
    """What any job leaves behind."""

    configuration: dict[str, Any]
    """All that the record's key is a hash of."""
    failure: str | None = None
    traceback: str | None = None
    seconds: float
    versions: dict[str, str]


class Record(Outcome):
    checkpoints: list[CheckpointScores] = []
    real: dict[str, float] = {}
    split_rows: tuple[int, int, int] | None = None


class DatasetEntry(BaseModel):
    rows: int
    columns: int
    task: Literal["classification", "regression"]
    target: str
    credit: str = ""
    cut_from: str | None = None
    """For a dataset that is another with fewer training rows."""
    train_rows: int | None = None

    @property
    def training_rows(self) -> int:
        return min(self.train_rows or self.rows, -(-self.rows // 2))


class GeneratorEntry(BaseModel):
    knob: str
    control: bool


class JobEntry(BaseModel):
    dataset: str
    generator: str
    seed: int
    record: str
    """Relative to the run's folder."""


class ColumnSummary(BaseModel):
    """Shares of real and synthetic rows in each bin, never the rows themselves."""

    name: str
    kind: str
    bins: list[str]
    real: list[float]
    synthetic: list[float]


class Comparison(BaseModel):
    """What `compare` adds to a run."""

    selection: Selection
    kinds: dict[str, str]
    notes: list[str]
    columns: list[ColumnSummary] = []


class Manifest(Stored):
    title: str
    scale: str = ""
    sample_rows: int
    datasets: dict[str, DatasetEntry]
    generators: dict[str, GeneratorEntry]
    jobs: list[JobEntry]
    comparison: Comparison | None = None


StoredType = TypeVar("StoredType", bound=Stored)


class DamagedFile(InputError):
    pass


def key_of(configuration: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(configuration, sort_keys=True).encode()).hexdigest()[:16]


def save(stored: Stored, path: Path) -> None:
    write_text(path, stored.model_dump_json(indent=None if isinstance(stored, Outcome) else 1) + "\n")


def check_format(found: object, path: Path) -> None:
    if found != 1:
        raise InputError(f"{path} has format {found}, from a later tabfrontier. Upgrade to open it.")


def load(kind: type[StoredType], path: Path) -> StoredType:
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict):
            check_format(content.get("format", 1), path)
        return kind.model_validate(content)
    except (json.JSONDecodeError, UnicodeError, ValidationError) as error:
        raise DamagedFile(f"{path} is damaged, or was not written by tabfrontier.") from error


def load_run(folder: Path) -> tuple[Manifest, list[Record | None]]:
    """The manifest, and the record of each of its jobs: None where the job has not run yet."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {MANIFEST}: it is not the output of `run` or `compare`.")
    manifest = load(Manifest, folder / MANIFEST)
    paths = (folder / job.record for job in manifest.jobs)
    return manifest, [load(Record, path) if path.exists() else None for path in paths]
