"""The searches that Optuna steers. Only this process talks to the storage; workers just evaluate."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState
from sqlalchemy.exc import SQLAlchemyError

from tabfrontier.bench.plugins.space import Parameter, choose
from tabfrontier.bench.priors.search.evaluation import Trials, Yardstick, joint_loss
from tabfrontier.bench.priors.search.genetic import POPULATION, GeneticSampler
from tabfrontier.bench.runs.records.searches import Evaluation
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.support.errors import InputError, first_line
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.support.stored import key_of

STORAGE = "studies.db"


def open_storage(url: str | None, out: Path) -> optuna.storages.BaseStorage:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.storages.RDBStorage(url or f"sqlite:///{(out / STORAGE).absolute()}")
    except (SQLAlchemyError, ImportError) as error:
        # The URL may hold a password, so it is not repeated.
        cause = "its URL cannot be read" if url and url in str(error) else first_line(error.__cause__ or error)
        raise InputError(f"The Optuna storage cannot be opened: {cause}") from None


def _suggest(trial: optuna.Trial, name: str, parameter: Parameter) -> Any:
    if parameter.choices:
        return trial.suggest_categorical(name, parameter.choices)
    if parameter.is_whole:
        return trial.suggest_int(name, int(parameter.low), int(parameter.high))
    return trial.suggest_float(name, parameter.low, parameter.high)


def _tpe(seed: int) -> optuna.samplers.TPESampler:
    # The paper's gamma has no successor, and goes in Optuna 6. Hence the pin.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return optuna.samplers.TPESampler(gamma=lambda count: math.ceil(count / 4), constant_liar=False, seed=seed)


def _next_round(study: optuna.Study, method: str, seed: list[int], size: int, trials: int) -> Iterator[optuna.Trial]:
    """Trials that a killed run left unfinished, then new ones to fill their round."""
    known = study.get_trials(deepcopy=False)
    unfinished = [trial for trial in known if trial.state == TrialState.RUNNING]
    first = unfinished[0].number if unfinished else len(known)
    for number in range(first, min(trials, (first // size + 1) * size)):
        # A sampler seeded for each trial makes a resumed search equal to an unbroken one.
        own_seed = int(np.random.default_rng([*seed, number]).integers(2**31))
        study.sampler = GeneticSampler(seed[0]) if method == "genetic" else _tpe(own_seed)
        if number >= len(known):
            yield study.ask()
        elif known[number].state == TrialState.RUNNING:
            yield optuna.Trial(study, known[number]._trial_id)


def optimise(method: str, yardstick: Yardstick, sizes: tuple[int, int, int], url: str | None, runner: Runner) -> Trials:
    """`sizes` are the studies, the trials of each, and how many of its trials run at once."""
    count, trials, at_once = sizes
    storage = open_storage(url, runner.store.folder)
    at_once = {"genetic": POPULATION, "joint": 1}.get(method, at_once)
    names = [f"{method}-{key_of(yardstick.configuration())}-{index}" for index in range(count)]
    studies = [
        optuna.create_study(storage=storage, study_name=name, direction="minimize", load_if_exists=True)
        for name in names
    ]
    finished = sum(len(study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])[:trials]) for study in studies)
    with showing(console := runner.console), counting("Trials", count * trials - finished) as progress:
        while asked := [
            (trial, choose(yardstick.declared.space, partial(_suggest, trial)))
            for index, study in enumerate(studies)
            for trial in _next_round(study, method, [yardstick.seed, index], at_once, trials)
        ]:
            chosen = [options for _, options in asked]
            found = runner.executor.map_or_raise(yardstick.evaluate, chosen, "A trial", batch=1)
            for (trial, _), evaluation in zip(asked, found, strict=True):
                trial.set_user_attr("evaluation", evaluation.model_dump(exclude_none=True))
                trial.study.tell(trial, joint_loss(evaluation) if method == "joint" else evaluation.auc)
                progress.done += 1
            best = min(study.best_value for study in studies)
            console.print(f"Trial {asked[-1][0].number + 1:,} of {trials:,}, {progress.timing}: best {best:.4f}.")
    return [
        ({"study": index, "trial": trial.number} | trial.params, Evaluation(**trial.user_attrs["evaluation"]))
        for index, study in enumerate(studies)
        for trial in study.get_trials(states=[TrialState.COMPLETE])
        if trial.number < trials
    ]
