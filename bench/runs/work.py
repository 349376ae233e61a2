"""What every kind of job shares: a configuration that keys it, and one record that it leaves."""

import platform
from abc import ABC, abstractmethod
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Generic, TypeVar

from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.records import Outcome

PACKAGES = ("tabfrontier", "numpy", "pandas", "scipy", "scikit-learn", "xgboost-cpu", "xgboost", "catboost", "torch")
RecordType = TypeVar("RecordType", bound=Outcome)


@cache
def package_versions(extra: tuple[str, ...] = ()) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES + extra:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions


class Work(ABC, Generic[RecordType]):
    record_type: type[RecordType]

    @property
    @abstractmethod
    def configuration(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def path(self) -> str:
        """Of its record, within the output folder."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def packages(self) -> tuple[str, ...]:
        """Whose versions its record holds, besides the harness's own."""
        return ()

    @abstractmethod
    def run(self) -> RecordType: ...

    def record(self, seconds: float, **fields: Any) -> RecordType:
        versions = package_versions(self.packages)
        return self.record_type(
            configuration=self.configuration, seconds=round(seconds, 3), versions=versions, **fields
        )

    def failed(self, failure: Failure) -> RecordType:
        return self.record(failure.seconds, failure=failure.reason, traceback=failure.traceback)
