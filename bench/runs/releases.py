"""Rows to deliver, drawn from the very checkpoint that a job scored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.jobs import Job, rounded, sample_digest, scorer_of
from tabfrontier.bench.runs.plan import Plan
from tabfrontier.bench.runs.records.generators import CheckpointScores, Record
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.synthesis.release.releaser import Release

RELEASED_SEED = 0
Candidate = tuple[str, int]
"""A generator's label, and a step."""


def release_scored_checkpoint(job: Job, scores: CheckpointScores, rows: int) -> tuple[Release, dict[str, float]]:
    """Repeat a job's training, prove that the checkpoint is the one that was scored, and sample it.

    Keeping every checkpoint until one is chosen would put real rows on disk: some states hold them.
    Also returns the test scores that the job left out.
    """
    from tabfrontier.bench.metrics.scorer import Scored

    scorer, spec = scorer_of(job), job.sampling.generator
    steps = spec.steps if spec.repeatable and not spec.build().separate_fits else (scores.step,)
    releaser = job.sampling.releasers(scorer.train, steps)[steps.index(scores.step)]
    if not spec.repeatable:
        return releaser.release(rows, job.seed), {}
    scored = Scored(job.sampling.scored_rows(releaser).table, dict(scores.validation))
    if sample_digest(scored.rows) != scores.sample_digest:
        raise GeneratorError(
            "The same seed gave other rows than those that were scored. If packages or hardware have changed, "
            "use a new output folder; otherwise run `tabfrontier check`."
        )
    if "shape" not in scores.test:
        scorer.add_details(scored)
    return releaser.release(rows, job.seed), rounded(scored.test)


@dataclass(frozen=True)
class Releases:
    """Draws on the runner's workers, beside whatever else they have to do."""

    plan: Plan
    rows: int
    runner: Runner
    _begun: dict[Candidate, Callable[[], Any]] = field(default_factory=dict)

    def _scored(self, candidate: Candidate) -> tuple[Job, Record, CheckpointScores]:
        label, step = candidate
        job = next(job for job in self.plan.jobs() if (job.label, job.seed) == (label, RELEASED_SEED))
        record = self.runner.store.record_of(job)
        return job, record, next(each for each in record.checkpoints if each.step == step)

    def begin(self, candidate: Candidate) -> None:
        if candidate not in self._begun:
            job, _, scores = self._scored(candidate)
            work = partial(release_scored_checkpoint, job, scores, self.rows)
            self._begun[candidate] = self.runner.executor.begin(work)

    def finish(self, candidate: Candidate, name: str) -> Release:
        """Also adds to the job's record the scores that it left out."""
        self.begin(candidate)
        with showing(self.runner.console), counting(f"Drawing rows from {name}"):
            outcome = self._begun[candidate]()
        if isinstance(outcome, Failure):
            raise GeneratorError(f"Could not draw rows from {name}. {outcome.reason}")
        (release, details), (job, record, scores) = outcome, self._scored(candidate)
        scores.test |= details
        record.save(self.runner.store.folder / job.path)
        return release
