"""The search of one generator's options on one split, which never sees that split's test rows."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import optuna
from optuna.samplers import RandomSampler
from optuna.trial import TrialState

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.plugins.space import Options, Space, choose
from tabfrontier.bench.runs.executors import Stages
from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.jobs import Job, rounded
from tabfrontier.bench.runs.records.tuning import Search, Trial, TrialCheckpoint
from tabfrontier.bench.runs.sample_cache import Samples
from tabfrontier.bench.runs.trials import next_round, suggest, tpe
from tabfrontier.bench.support.clock import Stopwatch
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.tables.split import split

MOST_REPEATS = 100
"""When this many trials in a row repeat earlier ones, a small space is taken to be exhausted."""
LEAST_FAILURE_SECONDS = 1.0
"""A failure also costs a new worker process."""


def validate(job: Job, samples: Samples) -> Trial:
    # The learners take seconds to import, and only workers need them.
    from tabfrontier.bench.metrics.scorer import Scorer

    watch, checkpoints = Stopwatch(), []
    train, validation, _ = split(job.dataset.table, job.seed, job.train_rows)
    scorer = Scorer(train, validation, None, job.seed)
    for each in samples.checkpoints:
        scores = rounded(scorer.for_choosing(train.with_values(each.values)).validation)
        checkpoints.append(TrialCheckpoint(step=each.step, validation=scores, leaks=bool(scores["leak_signs"])))
    return Trial(core_seconds=round(samples.core_seconds + watch.core_seconds, 3), checkpoints=checkpoints)


def describe_space(space: Space) -> dict[str, dict[str, Any]]:
    return {name: asdict(parameter) for name, parameter in space.items()}


@dataclass(frozen=True)
class Tuner:
    default: Job
    space: Space
    spec_with: Callable[[Options], GeneratorSpec]
    selection: Selection
    core_seconds: float
    most_trials: int

    def _study(self, storage: optuna.storages.BaseStorage) -> optuna.Study:
        """The budget is no part of its name, so that a larger one goes on from a smaller."""
        asked = {"space": describe_space(self.space), "selection": self.selection.model_dump()}
        name = f"tune-{self.default.dataset.name}-seed{self.default.seed}-{key_of(self.default.configuration | asked)}"
        return optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)

    def _is_over(self, tried: list[Trial]) -> bool:
        is_exhausted = len(tried) > MOST_REPEATS and all(trial.is_repeat for trial in tried[-MOST_REPEATS:])
        is_spent = sum(trial.core_seconds for trial in tried) >= self.core_seconds
        return is_exhausted or is_spent or len(tried) >= self.most_trials

    def _try(self, chosen: Options, tried: list[Trial]) -> Stages:
        if same := next((trial for trial in tried if trial.chosen == chosen), None):
            return same.model_copy(update={"core_seconds": 0.0})
        try:
            job = replace(self.default, generator=self.spec_with(chosen))
        except InputError as error:
            outcome: Trial | Failure = Failure(str(error))
        else:
            if job.sampling.generator.plugin != self.default.sampling.generator.plugin:
                raise InputError("The generator's file was edited during the search. Run it again to start afresh.")
            outcome = yield from job.sampling.then(partial(validate, job))
        if isinstance(outcome, Failure):
            outcome = Trial(core_seconds=round(max(outcome.seconds, LEAST_FAILURE_SECONDS), 3), failure=outcome.reason)
        return outcome.model_copy(update={"chosen": chosen})

    def stages(self, storage: optuna.storages.BaseStorage, on_trial: Callable[[Job, list[Trial]], None]) -> Stages:
        """One trial at a time, so that the choice does not depend on how many workers there are."""
        study = self._study(storage)
        finished = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        tried = [Trial(**each.user_attrs["trial"]) for each in finished]
        while not self._is_over(tried):
            # TPE goes back to what it likes, and would end a search with time and untried settings left.
            sampler = RandomSampler if tried and tried[-1].is_repeat else tpe
            (asked,) = next_round(study, sampler, [self.default.seed], 1, self.most_trials)
            trial = yield from self._try(choose(self.space, partial(suggest, asked)) if tried else {}, tried)
            on_trial(self.default, tried := [*tried, trial])
            if tried[0].failure:  # The cause may be the machine, so it stays unfinished for the next run.
                break
            asked.set_user_attr("trial", trial.model_dump())
            study.tell(asked, trial.merit(self.selection))
        return self._conclude(tried[: self.most_trials])

    def _conclude(self, tried: list[Trial]) -> Search:
        """A trial that overran does not count, or a slow generator would get more time than a fast one."""
        in_time = sum(spent <= self.core_seconds for spent in accumulate(trial.core_seconds for trial in tried))
        trials = tried[: max(in_time, 1)]
        admitted = [position for position, trial in enumerate(trials) if trial.best(self.selection)]
        winner = max(admitted, key=lambda position: trials[position].merit(self.selection), default=None)
        return Search(dataset=self.default.dataset.name, seed=self.default.seed, trials=trials, winner=winner)
