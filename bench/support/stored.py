"""What users keep: JSON files that carry the version of their format."""

import hashlib
import json
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.support.errors import DamagedFile, InputError


def key_of(configuration: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(configuration, sort_keys=True).encode()).hexdigest()[:16]


def check_format(found: object, path: Path, newest: int = 1) -> None:
    if not isinstance(found, int):
        raise DamagedFile(path)
    if found > newest:
        raise InputError(f"{path} has format {found}, from a later tabfrontier. Upgrade to open it.")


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
            content = json.loads(path.read_bytes())
            check_format(isinstance(content, dict) and content.get("format"), path, cls.model_fields["format"].default)
            return cls.model_validate(content)
        except (json.JSONDecodeError, UnicodeError, ValidationError) as error:
            raise DamagedFile(path) from error
