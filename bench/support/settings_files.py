"""Profiles, suites and presets: TOML files, built in or the user's own, validated on load."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from tabfrontier.bench.support.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @classmethod
    def parse(cls, content: Any, what: str) -> Self:
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
            raise InputError(f"{what}: {'; '.join(problems)}") from error

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.parse(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.name)
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            raise InputError(f"{path.name} is not valid TOML: {error}") from error


def settings_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_settings(name: str, builtin: Mapping[str, Path], what: str) -> Path:
    path = builtin.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"No {what} {name!r}. Give a TOML file, or one of {', '.join(builtin)}.")
    return path
