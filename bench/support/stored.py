"""What users keep: JSON files that carry the version of their format."""

import gzip
import hashlib
import json
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.support.errors import DamagedFile, InputError, decoding


def key_of(configuration: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(configuration, sort_keys=True).encode()).hexdigest()[:16]


def check_format(found: object, path: Path, newest: int = 1) -> None:
    if not isinstance(found, int):
        raise DamagedFile(path)
    if found > newest:
        raise InputError(f"{path} has format {found}, from a later tabfrontier. Upgrade to open it.")


def _gzipped(path: Path) -> Path:
    return path.with_name(f"{path.name}.gz")


def is_stored(path: Path) -> bool:
    return path.is_file() or _gzipped(path).is_file()


def read_stored(path: Path) -> bytes:
    """A file may have been gzipped to save room. One that was saved again since then is the newer."""
    if path.is_file() or not _gzipped(path).is_file():
        return path.read_bytes()
    with decoding(_gzipped(path)):
        return gzip.decompress(_gzipped(path).read_bytes())


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")
    indent: ClassVar[int | None] = 1

    format: int = 1
    """A subclass raises this default when its format changes, and goes on reading the earlier ones."""

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=self.indent) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            content = json.loads(read_stored(path))
            check_format(isinstance(content, dict) and content.get("format"), path, cls.model_fields["format"].default)
            return cls.model_validate(content)
        except (json.JSONDecodeError, UnicodeError, ValidationError) as error:
            raise DamagedFile(path) from error
