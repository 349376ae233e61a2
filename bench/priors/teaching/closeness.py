"""How like the exam's tables a teacher's are, as `prior compare` measures it."""

from dataclasses import dataclass
from functools import cached_property

from tabfrontier.bench.priors.cache import map_cached
from tabfrontier.bench.priors.comparison import ComparisonJob
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS
from tabfrontier.bench.priors.features import Signature
from tabfrontier.bench.priors.samples import Sample, describe, sample_prior
from tabfrontier.bench.priors.teaching.exam import Exam
from tabfrontier.bench.priors.teaching.teachers import PriorTeacher, Teacher
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.tables.table import Table

RESAMPLES = 20


def _describe(table: Table) -> bytes:
    return describe(table, with_structure=True)


@dataclass(frozen=True)
class Closeness:
    exam: Exam
    executor: Executor

    def _sample(self, label: str, tables: list[Table]) -> Sample:
        found = map_cached(_describe, [(f"whole {each.digest()}", each) for each in tables], self.executor, label)
        return Sample(label, list(map(Signature.from_bytes, found)))

    @cached_property
    def _real(self) -> Sample:
        return self._sample(self.exam.name, list(self.exam.tables.values()))

    def jobs(self, label: str, teacher: Teacher) -> list[ComparisonJob]:
        if isinstance(teacher, PriorTeacher):
            draws = plan_draws(teacher.prior, len(self.exam.tables), 0, self._real.shapes)
            sample = sample_prior(label, draws, self.executor, with_structure=True)
        else:
            sample = self._sample(label, teacher.examples)
        return [ComparisonJob(sample, self._real, each, RESAMPLES, 0) for each in DEFAULT_SETS]
