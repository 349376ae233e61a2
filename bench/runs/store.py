"""An output folder, which keeps the records of every kind of job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from tabfrontier.bench.runs.work import RecordType, Work
from tabfrontier.bench.support.atomic import copy_file, replacing, write_text
from tabfrontier.bench.support.errors import DamagedFile, InputError, decoding
from tabfrontier.bench.support.outputs import check_writable, guarding_inputs, real_path
from tabfrontier.bench.support.stored import check_format, read_stored

LOCK = ".lock"


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """One command writes to a folder at a time. The system frees the lock when its holder dies."""
    check_writable(folder)
    place = real_path(folder)
    made = [each for each in (place, *place.parents) if not each.exists()]
    lock = FileLock(place / LOCK, blocking=False, is_singleton=True)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another tabfrontier command is using {folder}. Wait until it ends, or choose another folder."
        ) from None
    try:
        with guarding_inputs():
            yield
    finally:
        with suppress(OSError):  # A command that was refused leaves no folder behind.
            if made and {path.name for path in folder.iterdir()} == {LOCK}:
                (folder / LOCK).unlink()
                for each in made:
                    each.rmdir()
        lock.release()


@dataclass(frozen=True)
class Store:
    folder: Path
    earlier: Path | None = None
    """The same study's folder from another time."""
    others: Sequence[Path] = ()
    """Other studies' folders. Two studies that need the same job share its record."""

    @property
    def searched(self) -> list[Path]:
        return [self.folder, *filter(None, [self.earlier]), *self.others]

    def find(self, job: Work) -> Path | None:
        """Failures do not count, since their cause may have been the machine."""
        for path in (folder / job.path for folder in self.searched):
            with suppress(FileNotFoundError, DamagedFile):
                if job.record_type.load(path).failure is None:
                    return path
        return None

    def adopt(self, job: Work) -> bool:
        """Whether the job is done. If another folder has its record, this one gets a copy."""
        if (found := self.find(job)) and found != self.folder / job.path:
            write_text(self.folder / job.path, read_stored(found).decode())
        return found is not None

    def inherit(self, pattern: str) -> None:
        """Copies files from the earlier folder, and overwrites none."""
        if self.earlier:
            for path in self.earlier.glob(pattern):
                if not (target := self.folder / path.relative_to(self.earlier)).exists():
                    copy_file(path, target)

    def record_of(self, job: Work[RecordType]) -> RecordType:
        return job.record_type.load(self.folder / job.path)

    def save_table(self, table: pd.DataFrame, name: str) -> None:
        table.attrs["format"] = 1
        with replacing(self.folder / name) as scratch:
            table.to_parquet(scratch, index=False, compression="zstd", write_page_checksum=True)

    def load_table(self, name: str) -> pd.DataFrame:
        with decoding(self.folder / name):
            table = pd.read_parquet(self.folder / name, page_checksum_verification=True)
        check_format(table.attrs.get("format"), self.folder / name)
        return table
