"""The one way to say what to run. A profile is a study in a TOML file, and a suite is a list of studies."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store, holding
from tabfrontier.bench.support.settings_files import Settings, find_settings, settings_in
from tabfrontier.bench.tables.corpora.sources import require_corpus_packages

Check = Callable[[], object]
Listed = tuple[str, bool | None]
"""A job, and whether it has a record. None where only running the study could tell."""


class Study(Settings, ABC):
    kind: ClassVar[str]
    """The folder of its built-in profiles."""

    timeout_seconds: float = Field(default=3_600, gt=0)
    memory_gib: float | None = Field(default=None, gt=0)

    @classmethod
    def profiles(cls) -> dict[str, Path]:
        return settings_in(Path(__file__).with_name("profiles") / cls.kind)

    @classmethod
    def load(cls, name: str, changes: Mapping[str, Any] = {}, corpora_dir: Path | None = None) -> Self:
        """A profile. Its plugins lie beside it, and so do the corpora of a user's own unless `corpora_dir` is given."""
        path = find_settings(name, cls.profiles(), "profile")
        study = cls.read(path)
        study.place_plugins(path.parent)
        study = study.changed(changes, f"The changes to {name}")
        study.place_corpora(corpora_dir or (Path() if name in cls.profiles() else path.parent))
        return study

    def changed(self, changes: Mapping[str, Any], what: str) -> Self:
        return self.parse(self.model_dump() | dict(changes), what)

    def place_plugins(self, folder: Path) -> None:
        pass

    def place_corpora(self, folder: Path) -> None:
        pass

    def corpora_read(self) -> Sequence[str]:
        return []

    def checks(self) -> Iterator[Check]:
        """Of its names, options and packages, so that a mistake shows before hours of other studies."""
        yield from (partial(require_corpus_packages, name) for name in self.corpora_read())

    @abstractmethod
    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]: ...

    @abstractmethod
    def compute(self, runner: Runner, data_dir: Path | None) -> Sequence[Outcome]:
        """Returns the records of the jobs whose failures the report shows."""

    def run(self, runner: Runner, data_dir: Path | None = None) -> Sequence[Outcome]:
        """Limits that the runner sets win over the study's own."""
        timeout, memory = runner.executor.timeout or self.timeout_seconds, runner.executor.memory_gib or self.memory_gib
        with (
            holding(runner.store.folder),
            replace(runner.executor, timeout=timeout, memory_gib=memory).opened() as workers,
        ):
            return self.compute(replace(runner, executor=workers), data_dir)
