"""Optuna as every search uses it. Only this process talks to the storage; workers just evaluate."""

import json
import math
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseSampler
from optuna.trial import TrialState
from sqlalchemy.exc import SQLAlchemyError

from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.errors import InputError, first_line

STORAGE = "studies.db"


def open_storage(url: str | None, out: Path) -> optuna.storages.BaseStorage:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.storages.RDBStorage(url or f"sqlite:///{(out / STORAGE).absolute()}")
    except (SQLAlchemyError, ImportError) as error:
        # The URL may hold a password, so it is not repeated.
        cause = "its URL cannot be read" if url and url in str(error) else first_line(error.__cause__ or error)
        raise InputError(f"The Optuna storage cannot be opened: {cause}") from None


def suggest(trial: optuna.Trial, name: str, parameter: Parameter) -> Any:
    if any(isinstance(choice, list | tuple | dict) for choice in parameter.choices):  # Optuna stores only scalars.
        return json.loads(trial.suggest_categorical(name, [json.dumps(choice) for choice in parameter.choices]))
    if parameter.choices:
        return trial.suggest_categorical(name, parameter.choices)
    if parameter.is_whole:
        return trial.suggest_int(name, int(parameter.low), int(parameter.high), log=parameter.log)
    return trial.suggest_float(name, parameter.low, parameter.high, log=parameter.log)


def tpe(seed: int) -> optuna.samplers.TPESampler:
    # The paper's gamma has no successor, and goes in Optuna 6. Hence the pin.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return optuna.samplers.TPESampler(gamma=lambda count: math.ceil(count / 4), constant_liar=False, seed=seed)


def next_round(
    study: optuna.Study, sampler: Callable[[int], BaseSampler], seed: list[int], size: int, trials: int
) -> Iterator[optuna.Trial]:
    """Trials that a killed run left unfinished, then new ones to fill their round."""
    known = study.get_trials(deepcopy=False)
    unfinished = [trial for trial in known if trial.state == TrialState.RUNNING]
    first = unfinished[0].number if unfinished else len(known)
    for number in range(first, min(trials, (first // size + 1) * size)):
        # A sampler seeded for each trial makes a resumed search equal to an unbroken one.
        own_seed = int(np.random.default_rng([*seed, number]).integers(2**31))
        study.sampler = sampler(own_seed)
        if number >= len(known):
            yield study.ask()
        elif known[number].state == TrialState.RUNNING:
            yield optuna.Trial(study, known[number]._trial_id)
