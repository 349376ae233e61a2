"""Finds generators and priors alike: by entry point, or in a user's file as `file.py:name`."""

import inspect
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from tabfrontier.bench.plugins.code import import_class
from tabfrontier.bench.support.errors import InputError

FILE_MARK = ".py:"


@dataclass(frozen=True)
class Registry:
    noun: str
    member: str
    """What follows `file.py:`."""

    def installed(self) -> dict[str, EntryPoint]:
        points = entry_points(group=f"tabfrontier.{self.noun}s")
        return {name: points[name] for name in sorted(points.names)}

    def find(self, name: str) -> "Plugin":
        if name.endswith(".py"):
            raise InputError(f"Name the {self.member.lower()} too, as in {name}:{self.member}.")
        if FILE_MARK in name:
            path, _, member = name.rpartition(":")
            if not Path(path).is_file():
                raise InputError(f"{self.noun.capitalize()} file {path} does not exist.")
            use = f"{Path(path).name}:{member}"
            return Plugin(self.noun, use, use, source=Path(path).read_text(encoding="utf-8-sig"))
        installed = self.installed()
        if (point := installed.get(name) or installed.get(name.lower())) is None:
            raise InputError(
                f"Unknown {self.noun} {name!r}. Choose from {', '.join(installed)}, or file.py:{self.member}."
            )
        assert point.dist
        return Plugin(self.noun, point.name, point.value, package=(point.dist.name, point.dist.version))


GENERATORS, PRIORS = Registry("generator", "Class"), Registry("prior", "function")


@dataclass(frozen=True)
class Plugin:
    """All that is needed to load it on a machine that shares no disk with this one."""

    noun: str
    use: str
    """Its name in records: the entry point's, or `file.py:name` less the folder."""
    location: str
    source: str | None = None
    """The text of a user's file."""
    package: tuple[str, str] | None = None
    """The name and version of the package that registers it."""

    @cache  # noqa: B019
    def load(self) -> Any:
        try:
            return import_class(self.location, self.source)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{self.noun.capitalize()} {self.use} cannot be loaded: {cause}") from error

    def watched_code(self) -> str | None:
        """Our adapters declare their changes. For anyone else's, any edit to this text counts as one."""
        if self.package and self.package[0] == "tabfrontier":
            return None
        return self.source or inspect.getsource(inspect.getmodule(self.load()) or self.load())


def beside(folder: Path, name: str) -> str:
    """A plugin's name as a settings file in `folder` means it."""
    return str(folder / name) if FILE_MARK in name else name
