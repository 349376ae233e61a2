"""The units of work: one predictor trained and examined, or one baseline examined."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tabfrontier.bench.priors.teaching import baselines
from tabfrontier.bench.priors.teaching.episodes import Lessons, Material
from tabfrontier.bench.priors.teaching.exam import Exam
from tabfrontier.bench.priors.teaching.memory import remembered
from tabfrontier.bench.priors.teaching.presets import CHECKPOINTS, PROTOCOL, Preset
from tabfrontier.bench.priors.teaching.teachers import Teacher
from tabfrontier.bench.runs.records.teaching import CurvePoint, ExamRecord, Scores
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of

if TYPE_CHECKING:
    from tabfrontier.bench.priors.teaching.training import Training

BASELINE_RECORDS = "records/baselines"


@dataclass(frozen=True)
class Checkpoint:
    training: "Training"
    tables: int
    core_seconds: float
    """Of training so far, without the drawing of tables."""


@dataclass(frozen=True)
class Pupil:
    """A predictor, as all that decides its weights."""

    teacher: Teacher
    preset: Preset
    seed: int
    own_targets: bool = True

    def configuration(self) -> dict[str, Any]:
        own = {"preset": self.preset.model_dump(), "seed": self.seed, "own_targets": self.own_targets}
        return {"protocol": PROTOCOL} | self.teacher.configuration() | own

    @cached_property
    def _lessons(self) -> Lessons:
        return Lessons(list(map(Material, self.teacher.tables(self.preset.tables, self.seed))), self.own_targets)

    def _train(self, number: int) -> Checkpoint:
        from tabfrontier.bench.priors.teaching.training import Training

        last = self.checkpoint(number - 1) if number else Checkpoint(Training(self.preset, self.seed), 0, 0.0)
        lessons, started = self._lessons, time.process_time()
        last.training.advance(lessons, self.preset.checkpoints[number])
        return Checkpoint(last.training, len(lessons), last.core_seconds + time.process_time() - started)

    def checkpoint(self, number: int = CHECKPOINTS - 1) -> Checkpoint:
        """Training goes on from the last one that the cache holds."""
        from tabfrontier.bench.support.devices import default_device

        key = self.configuration() | {"checkpoint": number, "device": default_device().type}
        return remembered(key, lambda: self._train(number))


@dataclass(frozen=True)
class TeachingJob(Work[ExamRecord]):
    label: str
    pupil: Pupil
    exam: Exam
    record_type = ExamRecord

    @cached_property
    def configuration(self) -> dict[str, Any]:
        return self.pupil.configuration() | self.exam.configuration

    @property
    def title(self) -> str:
        return f"A predictor taught by {self.label}, seed {self.pupil.seed}"

    @property
    def path(self) -> str:
        name = safe_name(self.pupil.teacher.name)
        return f"records/predictors/{name}-seed{self.pupil.seed}-{key_of(self.configuration)}.json"

    def examine(self, number: int) -> tuple[CurvePoint, Scores]:
        """At one checkpoint."""
        training = self.pupil.checkpoint(number).training
        scores = self.exam.mark(training.network.predict(self.exam.questions))
        return CurvePoint(step=training.step, loss=round(training.loss, 4), **scores.means()), scores

    def measure(self) -> dict[str, Any]:
        curve, scores = zip(*map(self.examine, range(CHECKPOINTS)), strict=True)
        last = self.pupil.checkpoint()
        return {
            "scores": scores[-1],
            "curve": curve,
            "tables": last.tables,
            "core_seconds": round(last.core_seconds, 1),
        }


@dataclass(frozen=True)
class BaselineJob(Work[ExamRecord]):
    label: str
    exam: Exam
    record_type = ExamRecord

    @cached_property
    def configuration(self) -> dict[str, Any]:
        return {"protocol": PROTOCOL, "baseline": self.label} | self.exam.configuration

    @property
    def title(self) -> str:
        return f"The {self.label} baseline"

    @property
    def path(self) -> str:
        return f"{BASELINE_RECORDS}/{self.label}-{key_of(self.configuration)}.json"

    def measure(self) -> dict[str, Any]:
        def sit() -> Scores:
            return self.exam.mark([baselines.predict(self.label, episode) for episode in self.exam.questions])

        return {"scores": remembered(self.configuration, sit)}
