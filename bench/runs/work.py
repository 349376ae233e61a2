"""What every kind of job shares: a configuration that keys it, and one record that it leaves."""

import time
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from tabfrontier.bench.runs.executors import Stages, one_stage
from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.support.packages import package_versions

RecordType = TypeVar("RecordType", bound=Outcome)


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
    def measure(self) -> dict[str, Any]:
        """The fields of its record."""

    def run(self) -> RecordType:
        started, fields = time.perf_counter(), self.measure()
        return self._record(time.perf_counter() - started, **fields)

    def stages(self) -> Stages:
        """How a runner gets its record."""
        return one_stage(self.run)

    def _record(self, seconds: float, **fields: Any) -> RecordType:
        versions = package_versions(self.packages)
        return self.record_type(
            configuration=self.configuration, seconds=round(seconds, 3), versions=versions, **fields
        )

    def failed(self, failure: Failure) -> RecordType:
        return self._record(failure.seconds, failure=failure.reason, traceback=failure.traceback)
