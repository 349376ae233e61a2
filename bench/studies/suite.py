"""Suites: TOML files that list every study of a report, each with the folder that it writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field

from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.studies.priors import PriorStudy
from tabfrontier.bench.studies.search import SearchStudy
from tabfrontier.bench.studies.sources import SourceStudy
from tabfrontier.bench.studies.study import Study
from tabfrontier.bench.studies.teaching import TeachingStudy
from tabfrontier.bench.studies.teaching_search import TeachingSearchStudy
from tabfrontier.bench.studies.tuning import TuningStudy
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.settings_files import Settings, find_settings, settings_in

MAIN, SOURCES, PRIORS = "main", "sources", "priors"
TUNED = "tuning"
"""Holds a folder for each tuned generator."""
Folder = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")]


class Part(NamedTuple):
    name: str
    folder: str
    study: Study

    def store(self, out: Path, reuse: Path | None) -> Store:
        roots = [out, *filter(None, [reuse])]
        found = {root: sorted([*root.glob("*/records"), *root.glob(f"{PRIORS}/*/records")]) for root in roots}
        others = [each for root in roots for each in (root, *(path.parent for path in found[root]))]
        return Store(out / self.folder, reuse and reuse / self.folder, others)


class Tunings(Settings):
    """Every generator gets the same tables and the same time. Its own entry has its `options` and `steps`."""

    model_config = ConfigDict(extra="allow")
    generators: dict[str, dict[Literal["options", "steps"], Any]]

    def parts(self) -> Iterator[Part]:
        shared = self.model_dump(exclude={"generators"})
        for name, own in self.generators.items():
            study = TuningStudy.parse({**shared, **own, "generator": name}, f"The tuning of {name}")
            yield Part(TUNED, f"{TUNED}/{safe_name(name)}", study)


class Suite(Settings):
    """A run or a prior study names its `profile`, and any other key changes that profile."""

    runs: dict[Folder, dict[str, Any]]
    priors: dict[Folder, dict[str, Any]] = {}
    searches: dict[str, dict[str, Any]] = {}
    teaching: dict[Folder, dict[str, Any]] = {}
    teaching_searches: dict[Folder, TeachingSearchStudy] = {}
    sources: SourceStudy | None = None
    tuning: Tunings | None = None

    def generator_study(self, name: str) -> GeneratorStudy:
        changes = dict(self.runs[name])
        base = GeneratorStudy.load(changes.pop("profile", ""))
        if isinstance(changes.get("generators"), list):  # These keep the profile's settings.
            base = base.narrowed(changes.pop("generators"))
        return base.changed(changes, f"Study {name}")

    def prior_study(self, name: str, corpora_dir: Path | None) -> PriorStudy:
        changes = dict(self.priors[name])
        return PriorStudy.load(changes.pop("profile", ""), changes, corpora_dir)

    def teaching_study(self, name: str, corpora_dir: Path | None) -> TeachingStudy:
        changes = dict(self.teaching[name])
        return TeachingStudy.load(changes.pop("profile", ""), changes, corpora_dir)

    def parts(self, corpora_dir: Path | None, **narrowing: Any) -> Iterator[Part]:
        for name in self.runs:
            yield Part(name, "." if name == MAIN else name, self.generator_study(name).narrowed(**narrowing))
        if self.tuning:
            yield from self.tuning.parts()
        for name in self.priors:
            yield Part(name, name, self.prior_study(name, corpora_dir))
        for name in self.teaching:
            yield Part(name, name, self.teaching_study(name, corpora_dir))
        others = [
            Part(method, PRIORS, SearchStudy.parse(settings | {"method": method}, f"Search {method}"))
            for method, settings in self.searches.items()
        ]
        others += [Part(name, name, study.model_copy()) for name, study in self.teaching_searches.items()]
        if self.sources:
            others.append(Part(SOURCES, SOURCES, self.sources.model_copy()))
        for part in others:
            part.study.place_corpora(corpora_dir or Path())
            yield part


def builtin_suites() -> dict[str, Path]:
    return settings_in(Path(__file__).with_name("suites"))


def load_suite(name: str) -> Suite:
    suite = Suite.read(find_settings(name, builtin_suites(), "suite"))
    if MAIN not in suite.runs:
        raise InputError(f"A suite needs [runs.{MAIN}].")
    return suite
