"""Profiles and presets: TOML files, built in or the user's own, validated on load."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tabfrontier.bench.support.errors import InputError, explain

Settings = TypeVar("Settings", bound=BaseModel)


def packaged_settings(package: str, folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files(package) / folder)).glob("*.toml"))}


def find_settings(name: str, builtin: Mapping[str, Path], what: str) -> Path:
    path = builtin.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"No {what} {name!r}. Give a TOML file, or one of {', '.join(builtin)}.")
    return path


def validate(kind: type[Settings], content: Any, what: str) -> Settings:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{what}: {explain(error)}") from error


def read_settings(kind: type[Settings], path: Path) -> Settings:
    try:
        return validate(kind, tomllib.loads(path.read_text(encoding="utf-8-sig")), path.name)
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from error
