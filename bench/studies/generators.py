"""Profiles: TOML files that say which datasets, generators and seeds a run covers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.limits import MAX_ROWS, MIN_ROWS_TO_TRAIN
from tabfrontier.bench.plugins.registry import GeneratorSpec, resolve
from tabfrontier.bench.runs.runner import Plan, require_distinct, schedule
from tabfrontier.bench.support.settings_files import find_settings, packaged_settings, read_settings


class GeneratorSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    use: str | None = None
    steps: list[int] | None = None
    options: dict[str, Any] = {}
    all_metrics_at: list[int] = []
    seeds: int | None = Field(default=None, ge=1)
    """Fewer than the profile's, for a generator that is slow."""


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = "tabfrontier run"
    scale: str = ""
    """Shown at the top of the report: how this run is smaller than the paper's, if it is."""
    datasets: list[str]
    generators: dict[str, GeneratorSettings]
    seeds: int = Field(5, ge=1)
    sample_rows: int = Field(2_500, ge=MIN_ROWS_TO_TRAIN, le=MAX_ROWS)
    train_rows: int | None = Field(None, ge=MIN_ROWS_TO_TRAIN)
    all_metrics: bool = False
    timeout_seconds: float = Field(3_600, gt=0)
    memory_gib: float | None = Field(None, gt=0)

    def plan(
        self,
        data_dir: Path | None = None,
        generators: Sequence[str] = (),
        datasets: Sequence[str] = (),
        seeds: int | None = None,
    ) -> Plan:
        return self.narrowed(generators, datasets, seeds)._plan(data_dir)

    def narrowed(
        self, generators: Sequence[str] = (), datasets: Sequence[str] = (), seeds: int | None = None
    ) -> "Profile":
        """Named generators and datasets replace the profile's lists. Generators that it knows keep its settings."""
        require_distinct(generators)
        chosen = {name: self.generators.get(name, GeneratorSettings()) for name in generators or self.generators}
        changes: dict[str, Any] = {"generators": chosen, "datasets": list(datasets or self.datasets)}
        if seeds is not None:
            alike = {name: each.model_copy(update={"seeds": None}) for name, each in chosen.items()}
            changes |= {"seeds": seeds, "generators": alike}
        return self.model_copy(update=changes)

    def schedule(self) -> Iterator[tuple[str, GeneratorSpec | None, int]]:
        """Its jobs, with no need of the data."""
        specs, fewer_seeds = self._specs()
        return schedule(self.datasets, specs, self.seeds, fewer_seeds)

    def _specs(self) -> tuple[list[GeneratorSpec], dict[str, int]]:
        specs = list(map(self.resolved, self.generators))
        own_seeds = zip(specs, (each.seeds for each in self.generators.values()), strict=True)
        return specs, {spec.label: count for spec, count in own_seeds if count}

    def _plan(self, data_dir: Path | None) -> Plan:
        specs, fewer_seeds = self._specs()
        return Plan(
            title=self.title,
            scale=self.scale,
            generators=specs,
            datasets=[load_dataset(name, data_dir) for name in self.datasets],
            seeds=self.seeds,
            fewer_seeds=fewer_seeds,
            sample_rows=self.sample_rows,
            train_rows=self.train_rows,
            all_metrics=self.all_metrics,
        )

    def resolved(self, name: str) -> GeneratorSpec:
        settings = self.generators[name]
        spec = resolve(settings.use or name, settings.options, settings.steps, name if settings.use else None)
        if strays := set(settings.all_metrics_at) - set(spec.steps):
            raise InputError(f"{name}: all_metrics_at names {min(strays)}, which is not among its steps.")
        return replace(spec, all_metrics_at=tuple(sorted(settings.all_metrics_at)))


def builtin_profiles() -> dict[str, Path]:
    return packaged_settings("bench", "profiles")


def load_profile(name: str) -> Profile:
    path = find_settings(name, builtin_profiles(), "profile")
    profile = read_settings(Profile, path)
    for settings in profile.generators.values():
        if settings.use and ".py:" in settings.use:
            settings.use = str(path.parent / settings.use)
    return profile
