"""What a run of generators stores: one record a job, and one manifest that says which records belong to it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.stored import Stored, is_stored

MANIFEST = "run.json"
REAL = "real"
"""The label of the jobs that score the real training rows."""


class CheckpointScores(BaseModel):
    step: int
    train_seconds: float
    sample_seconds: float
    score_seconds: float
    sample_digest: str
    validation: dict[str, float]
    test: dict[str, float]


class Record(Outcome):
    format: int = 3
    """The second adds `core_share` and leaves out undefined metrics. The third adds `real_on_validation`."""
    core_share: float | None = None
    """Processor time over clock time while it trained and sampled. It is under 1 on a machine that was busy."""
    checkpoints: list[CheckpointScores] = []
    real: dict[str, float] = {}
    real_on_validation: dict[str, float] = {}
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
    released_rows: int | None = None
    equal_rows: int | None = None
    """How many of the released rows equal a row of the user's table."""


class Manifest(Stored):
    format: int = 2
    """In the second, a comparison's selection may have no weight, and a generator several jobs for one seed."""
    title: str
    scale: str = ""
    sample_rows: int
    datasets: dict[str, DatasetEntry]
    generators: dict[str, GeneratorEntry]
    jobs: list[JobEntry]
    comparison: Comparison | None = None


def load_run(folder: Path) -> tuple[Manifest, list[Record | None]]:
    """The manifest, and the record of each of its jobs: None where the job has not run yet."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {MANIFEST}: it is not the output of `run` or `compare`.")
    manifest = Manifest.load(folder / MANIFEST)
    paths = (folder / job.record for job in manifest.jobs)
    return manifest, [Record.load(path) if is_stored(path) else None for path in paths]
