"""What a run's scores were measured under, which decides whether they may stand beside another run's."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.records.generators import REAL, load_run
from tabfrontier.bench.support.errors import InputError

FREE = ("generator", "seed", "all_metrics")
"""The parts of a job's configuration in which two comparable jobs may differ."""
SCORING_PACKAGES = ("xgboost", "xgboost-cpu", "scikit-learn")
OTHER_TABLE = (
    "{} is not the table behind the published records. Run `tabfrontier data fetch`, "
    "and use neither --data-dir nor TABFRONTIER_DATA_DIR."
)


@dataclass(frozen=True)
class Conditions:
    configurations: list[tuple[str, str, dict[str, Any]]]
    """Each job's dataset, generator and configuration."""
    scorers: set[str] = field(default_factory=set)
    """Packages with their versions."""

    @classmethod
    def of_jobs(cls, jobs: Iterable[Job]) -> Self:
        return cls([(job.dataset.name, job.label, job.configuration) for job in jobs])

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        manifest, records = load_run(folder)
        done = [(job, record) for job, record in zip(manifest.jobs, records, strict=True) if record]
        versions = {each for _, record in done for each in record.versions.items()}
        return cls(
            [(job.dataset, job.generator, record.configuration) for job, record in done],
            {f"{name.removesuffix('-cpu')} {version}" for name, version in versions if name in SCORING_PACKAGES},
        )

    @property
    def protocols(self) -> set[int]:
        return {each["protocol"] for *_, each in self.configurations if "protocol" in each}

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """For each dataset, what all generators of a run have in common."""
        return {
            dataset: {key: value for key, value in each.items() if key not in FREE}
            for dataset, generator, each in self.configurations
            if generator != REAL
        }


def require_one_protocol(*runs: Conditions) -> None:
    if len(protocols := sorted(set().union(*(run.protocols for run in runs)))) > 1:
        raise InputError(
            f"Scores of protocol {protocols[0]} and protocol {protocols[-1]} were measured differently, and cannot be "
            "compared. Use one release of tabfrontier for both."
        )


def require_like_published(own: Conditions, published: Conditions) -> None:
    require_one_protocol(own, published)
    ours, theirs = own.settings, published.settings
    if not (shared := [name for name in ours if name in theirs]):
        raise InputError(f"This run has none of the published study's datasets: {', '.join(theirs)}.")
    for name in shared:
        if ours[name].get("data") != theirs[name].get("data"):
            raise InputError(OTHER_TABLE.format(name))
        for key in ours[name] | theirs[name]:
            if (here := ours[name].get(key)) != (there := theirs[name].get(key)):
                here, there = ("unset" if each is None else each for each in (here, there))
                raise InputError(f"{key} is {here} here and {there} in the published study, so scores would differ.")
