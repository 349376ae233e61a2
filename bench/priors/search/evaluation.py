"""Scores one configuration of a prior against real tables."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tabfrontier.bench.plugins.prior import Declaration, declaration_of
from tabfrontier.bench.plugins.prior_spec import PriorSpec
from tabfrontier.bench.plugins.space import Options, Space
from tabfrontier.bench.priors.comparison import PROTOCOL
from tabfrontier.bench.priors.coverage import NEIGHBOURS, both_ways
from tabfrontier.bench.priors.discriminator import discriminate
from tabfrontier.bench.priors.draws import Shape, plan_draws
from tabfrontier.bench.priors.feature_sets import points_of
from tabfrontier.bench.priors.features import REVISION, Signature, signature
from tabfrontier.bench.priors.samples import Sample
from tabfrontier.bench.runs.records.searches import Evaluation, EvaluationsRecord
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.support.wording import counted

Trials = list[tuple[Options, Evaluation]]
NOTHING_ALIKE = Evaluation(auc=1, auc_std=0, auc_at_search_size=1, real_covered=0, prior_covered=0, seconds=0)
"""The score of a configuration with too few numeric draws to judge: a discriminator would do badly on so few."""


def joint_loss(found: Evaluation) -> float:
    """The paper's Equation 6, corrected: as printed, it is least when nothing is covered."""
    return math.hypot(1 - found.real_covered, 1 - found.prior_covered, 2 * (found.auc - 0.5)) / math.sqrt(3)


def searched_space(prior: PriorSpec) -> Space:
    if not (space := declaration_of(prior.plugin.load()).space):
        raise InputError(f"Prior {prior.plugin.use} declares no space to search.")
    if searched := prior.options.keys() & space.keys():
        raise InputError(f"{min(searched)} is searched, so it cannot be set.")
    return space


def _points(signatures: list[Signature]) -> np.ndarray:
    return np.vstack([points_of(each, "full") for each in signatures])


@dataclass(frozen=True)
class Yardstick:
    """A prior, and the real tables that its configurations are measured against."""

    prior: PriorSpec
    real: np.ndarray
    shapes: list[Shape]
    digest: str
    seed: int
    is_naive: bool = False
    """Whether to draw every table afresh, even if the prior can share draws."""

    @classmethod
    def of(cls, prior: PriorSpec, real: Sample, seed: int) -> "Yardstick":
        return cls(prior, _points(real.signatures), real.shapes, real.digest, seed)

    @property
    def declared(self) -> Declaration:
        return declaration_of(self.prior.plugin.load())

    def configuration(self) -> dict[str, Any]:
        sources = {"prior": self.prior.configuration(), "real": self.digest, "seed": self.seed, "naive": self.is_naive}
        return {"protocol": PROTOCOL, "features": REVISION, **sources}

    def essence(self, options: Options) -> Options:
        """The same for any two configurations that have the same distribution."""
        return self.declared.essence(self.prior.options | options)

    def _drawn(self, options: Options) -> np.ndarray:
        draws = plan_draws(replace(self.prior, options=self.essence(options)), len(self.real), self.seed, self.shapes)
        if self.is_naive or self.declared.shared_draws is None:
            # The naive path gets the options as they are, so that it also tests `essence`.
            spec = replace(self.prior, options=self.prior.options | options)
            return _points([signature(replace(draw, prior=spec).table()) for draw in draws])
        return _points(self.declared.shared_draws(draws))

    def _rng(self, options: Options) -> np.random.Generator:
        return np.random.default_rng([self.seed, int(key_of(self.essence(options)), 16)])

    def _are_too_few(self, drawn: np.ndarray) -> bool:
        return len(drawn) <= max(NEIGHBOURS, len(self.real) // 4)

    def evaluate(self, options: Options) -> Evaluation:
        """One split, as in the paper's searches."""
        started, drawn = time.process_time(), self._drawn(options)
        if self._are_too_few(drawn):
            return NOTHING_ALIKE
        real_covered, prior_covered = (each.covered() for each in both_ways(self.real, drawn))
        auc = discriminate(self.real, drawn, self._rng(options))[0]
        seconds = round(time.process_time() - started, 4)
        return Evaluation(auc=round(auc, 6), real_covered=real_covered, prior_covered=prior_covered, seconds=seconds)

    def examine(self, options: Options, search_size: int, resamples: int) -> Evaluation:
        """The bootstrap AUC, and the mean of many evaluations of the search's own size."""
        started, drawn, rng = time.process_time(), self._drawn(options), self._rng(options)
        if self._are_too_few(drawn):
            return NOTHING_ALIKE
        real_covered, prior_covered = (each.covered() for each in both_ways(self.real, drawn))
        aucs = [discriminate(self.real, drawn, rng, bootstrap=True)[0] for _ in range(resamples)]
        parts = ([rng.permutation(side)[:search_size] for side in (self.real, drawn)] for _ in range(resamples))
        return Evaluation(
            auc=round(float(np.mean(aucs)), 6),
            auc_std=round(float(np.std(aucs, ddof=1)), 6),
            auc_at_search_size=round(float(np.mean([discriminate(a, b, rng)[0] for a, b in parts])), 6),
            real_covered=real_covered,
            prior_covered=prior_covered,
            seconds=round(time.process_time() - started, 4),
        )


@dataclass(frozen=True)
class EvaluationJob(Work[EvaluationsRecord]):
    yardstick: Yardstick
    configurations: list[Options]
    name: str
    examination: tuple[int, int] | None = None
    """For a winner: the size of its search, and the resamples."""
    record_type = EvaluationsRecord

    @cached_property
    def configuration(self) -> dict[str, Any]:
        return self.yardstick.configuration() | {"options": self.configurations, "examination": self.examination}

    @property
    def path(self) -> str:
        return f"records/{'evaluations' if self.examination is None else 'winners'}/{key_of(self.configuration)}.json"

    @property
    def title(self) -> str:
        return self.name

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(self.yardstick.declared.requires)

    def measure(self) -> dict[str, Any]:
        if self.examination is None:
            return {"evaluations": list(map(self.yardstick.evaluate, self.configurations))}
        return {"evaluations": [self.yardstick.examine(each, *self.examination) for each in self.configurations]}


def evaluate_all(jobs: Sequence[EvaluationJob], runner: Runner) -> list[Evaluation]:
    done = runner.complete(jobs)
    if failures := [record.failure for record in done if record.failure]:
        raise GeneratorError(
            f"{counted(len(failures), 'job')} failed; the same command tries them again. {failures[0]}"
        )
    return [evaluation for record in done for evaluation in record.evaluations]
