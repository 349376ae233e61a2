"""Suites: TOML files that list every study of a report, each with the folder that it writes."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.priors.settings import StudySettings, load_study
from tabfrontier.bench.studies.profile import Profile, load_profile
from tabfrontier.bench.priors.search.search import SearchSettings
from tabfrontier.bench.support.settings_files import find_settings, packaged_settings, read_settings, validate

MAIN, SOURCES, PRIORS = "main", "sources", "priors"
REAL_TABLES, UNTRAINED, SHIPPED = "real-tables", "untrained", "shipped"
"""In the study of sources, the labels besides the priors'."""
Folder = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")]


class SourceSettings(BaseModel):
    """DiffICL pretrained at one budget on each source of tables."""

    model_config = ConfigDict(extra="forbid")

    title: str = "DiffICL pretrained on each source"
    scale: str = ""
    datasets: list[str]
    seeds: PositiveInt
    """Each one seeds a pretraining run, and the split that it is scored on."""
    sample_rows: int = 2_500
    priors: list[str]
    real: list[str] = []
    preset: dict[str, Any] = {}
    """Changes to the compact preset, for pretraining only."""


class Suite(BaseModel):
    model_config = ConfigDict(extra="forbid")

    runs: dict[Folder, dict[str, Any]]
    priors: dict[Folder, dict[str, Any]] = {}
    searches: dict[str, dict[str, Any]] = {}
    sources: SourceSettings | None = None

    def profile(self, name: str) -> Profile:
        """The named profile with the study's changes. A list of generators keeps that profile's settings for them."""
        changes = dict(self.runs[name])
        base = load_profile(changes.pop("profile", ""))
        if isinstance(changes.get("generators"), list):
            base = base.narrowed(changes.pop("generators"))
        return validate(Profile, base.model_dump() | changes, f"Study {name}")

    def prior_study(self, name: str, corpora_dir: Path | None) -> StudySettings:
        changes = dict(self.priors[name])
        return load_study(changes.pop("profile", ""), corpora_dir, changes)

    def search(self, method: str) -> SearchSettings:
        return validate(SearchSettings, self.searches[method] | {"method": method}, f"Search {method}")


def builtin_suites() -> dict[str, Path]:
    return packaged_settings("bench", "suites")


def load_suite(name: str) -> Suite:
    suite = read_settings(Suite, find_settings(name, builtin_suites(), "suite"))
    if MAIN not in suite.runs:
        raise InputError(f"A suite needs [runs.{MAIN}].")
    return suite
