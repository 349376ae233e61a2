"""Profiles: TOML files that say which datasets, generators and seeds a run covers."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from bench.datasets import load_dataset
from bench.errors import InputError
from bench.limits import MAX_ROWS, MIN_ROWS_TO_TRAIN
from bench.registry import GeneratorSpec, resolve
from bench.runner import Plan
from bench.settings_files import find_settings, read_settings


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
        """Named generators and datasets replace the profile's lists. Generators that it knows keep its settings."""
        specs = {name: self._resolve(name) for name in generators or self.generators}
        own_seeds = {specs[name].label: each.seeds for name, each in self.generators.items() if name in specs}
        return Plan(
            title=self.title,
            scale=self.scale,
            generators=[specs[name] for name in generators or self.generators],
            datasets=[load_dataset(name, data_dir) for name in datasets or self.datasets],
            seeds=self.seeds if seeds is None else seeds,
            fewer_seeds={label: count for label, count in own_seeds.items() if count and seeds is None},
            sample_rows=self.sample_rows,
            train_rows=self.train_rows,
            all_metrics=self.all_metrics,
        )

    def _resolve(self, name: str) -> GeneratorSpec:
        settings = self.generators.get(name, GeneratorSettings())
        spec = resolve(settings.use or name, settings.options, settings.steps, name if settings.use else None)
        if strays := set(settings.all_metrics_at) - set(spec.steps):
            raise InputError(f"{name}: all_metrics_at names {min(strays)}, which is not among its steps.")
        return replace(spec, all_metrics_at=tuple(sorted(settings.all_metrics_at)))


def builtin_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("bench") / "profiles")).glob("*.toml"))}


def load_profile(name: str) -> Profile:
    path = find_settings(name, builtin_profiles(), "profile")
    profile = read_settings(Profile, path)
    for settings in profile.generators.values():
        if settings.use and ".py:" in settings.use:
            settings.use = str(path.parent / settings.use)
    return profile
