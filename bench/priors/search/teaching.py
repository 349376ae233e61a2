"""The search for options that teach well, or that both teach well and look real. Poor trials are stopped early."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import optuna
from optuna.trial import TrialState

from tabfrontier.bench.plugins.prior import Declaration, declaration_of
from tabfrontier.bench.plugins.prior_spec import PriorSpec
from tabfrontier.bench.plugins.space import Options, choose
from tabfrontier.bench.priors.search.evaluation import Yardstick
from tabfrontier.bench.priors.teaching.exam import Exam
from tabfrontier.bench.priors.teaching.jobs import Pupil, TeachingJob
from tabfrontier.bench.priors.teaching.memory import forget_oldest
from tabfrontier.bench.priors.teaching.presets import CHECKPOINTS, Preset
from tabfrontier.bench.priors.teaching.teachers import PriorTeacher
from tabfrontier.bench.runs.records.teaching import CurvePoint, Trial
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.trials import next_round, open_storage, suggest, tpe
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.support.stored import key_of

FIRST_JUDGED, UNPRUNED_TRIALS = 1, 4
"""Checkpoint 0 comes too early to tell, and the first trials only set the standard."""


def should_prune(trial: Trial, earlier: Sequence[Trial]) -> bool:
    """By Optuna's median rule. The trial that looks most real so far is spared, since no other can dominate it."""
    finished = [each for each in earlier if not each.is_pruned]
    if trial.closeness and all(trial.closeness.auc < each.closeness.auc for each in finished if each.closeness):
        return False
    # A study of two objectives cannot prune, so one that sees only the teaching score does it.
    judge = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner(UNPRUNED_TRIALS))
    for each in finished:
        scores = {point.step: point.score for point in each.curve}
        judge.add_trial(optuna.trial.create_trial(value=each.score, intermediate_values=scores))
    (asked := judge.ask()).report(trial.score, trial.curve[-1].step)
    return bool(asked.should_prune())  # Optuna gives NumPy's kind, which its own storage refuses.


@dataclass(frozen=True)
class TeachingSearch:
    prior: PriorSpec
    preset: Preset
    exam: Exam
    seed: int
    """Every trial's predictor has the same one, so that trials differ less by luck."""
    yardstick: Yardstick | None = None
    """With one, its AUC is a second objective."""

    @property
    def declared(self) -> Declaration:
        return declaration_of(self.prior.plugin.load())

    def _job(self, options: Options) -> TeachingJob:
        teacher = PriorTeacher(replace(self.prior, options=self.declared.essence(self.prior.options | options)))
        return TeachingJob("a trial", Pupil(teacher, self.preset, self.seed), self.exam)

    def configuration(self) -> dict[str, Any]:
        return self._job({}).configuration | {"closeness": self.yardstick and self.yardstick.configuration()}

    def _examine(self, number: int, options: Options) -> CurvePoint:
        return self._job(options).examine(number)[0]

    def _run_round(self, trials: list[Trial], earlier: Sequence[Trial], runner: Runner) -> None:
        """They go from checkpoint to checkpoint in step, so the result does not depend on which worker is faster."""
        each_of = partial(runner.executor.map_or_raise, what="A trial", batch=1)
        if self.yardstick:
            found = each_of(self.yardstick.evaluate, [trial.options for trial in trials])
            for trial, evaluation in zip(trials, found, strict=True):
                trial.closeness = evaluation
        for number in range(FIRST_JUDGED, CHECKPOINTS):
            going = [trial for trial in trials if not trial.is_pruned]
            points = each_of(partial(self._examine, number), [trial.options for trial in going])
            for trial, point in zip(going, points, strict=True):
                trial.curve.append(point)
                trial.is_pruned = number < CHECKPOINTS - 1 and should_prune(trial, earlier)

    def _tell(self, asked: optuna.Trial, trial: Trial) -> None:
        asked.set_user_attr("trial", trial.model_dump(exclude_none=True))
        for point in () if trial.closeness else trial.curve:
            asked.report(point.score, point.step)
        if trial.is_pruned:
            asked.study.tell(asked, state=TrialState.PRUNED)
        else:
            asked.study.tell(asked, [trial.score, trial.closeness.auc] if trial.closeness else trial.score)

    def run(self, count: int, at_once: int, url: str | None, runner: Runner) -> list[Trial]:
        study = optuna.create_study(
            storage=open_storage(url, runner.store.folder),
            study_name=f"teaching-{key_of(self.configuration())}",
            directions=["maximize", "minimize"] if self.yardstick else ["maximize"],
            load_if_exists=True,
        )

        def ended(before: int) -> list[Trial]:
            found = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE, TrialState.PRUNED])
            return [Trial(**each.user_attrs["trial"]) for each in found if each.number < before]

        with showing(console := runner.console), counting("Trials", count - len(ended(count))) as progress:
            while asked := {
                each: Trial(number=each.number, options=choose(self.declared.space, partial(suggest, each)))
                for each in next_round(study, tpe, [self.seed], at_once, count)
            }:
                trials = list(asked.values())
                self._run_round(trials, ended(trials[0].number // at_once * at_once), runner)
                for each, trial in asked.items():
                    self._tell(each, trial)
                progress.done += len(trials)
                best = max(trial.score for trial in ended(count) if not trial.is_pruned)
                console.print(f"Trial {trials[-1].number + 1:,} of {count:,}, {progress.timing}: best {best:.4f}.")
                forget_oldest()
        return ended(count)
