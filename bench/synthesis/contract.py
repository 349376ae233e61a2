"""The rules that every generator must keep, as checks that `tabfrontier check` runs."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec, load_class
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.synthesis.checkpoints import Checkpoint, train
from tabfrontier.bench.tables.table import Table

SHORT_STEPS = (2, 4)
LONGEST_OWN_STEP = 20


def _table(rows: int, columns: list[int], target: int | None) -> Table:
    rng = np.random.default_rng(0)
    size = rng.normal(size=rows)
    visits = np.where(rng.random(rows) < 0.2, np.nan, rng.poisson(3, rows))
    values = np.column_stack([size, np.exp(size + rng.normal(size=rows)), visits, np.arange(rows) % 3, size > 0])
    names = ("size", "spend", "visits", "plan", "left")
    labels = (None, None, None, ("basic", "plus", "pro"), ("no", "yes"))
    return replace(Table(values, names, labels).take_columns(columns), target=target)


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise GeneratorError(problem)


def _rows(checkpoint: Checkpoint, seed: int = 0) -> str:
    return checkpoint.sample(200, seed).digest()


def _arrays(state: Any) -> Iterator[np.ndarray]:
    if isinstance(state, dict | list | tuple):
        for part in state.values() if isinstance(state, dict) else state:
            yield from _arrays(part)
    elif hasattr(state, "__array__"):
        yield np.asarray(state)


class Trial:
    """One generator on small invented tables."""

    def __init__(self, spec: GeneratorSpec) -> None:
        self.spec, self.table = spec, _table(90, [0, 1, 2, 3, 4], target=4)
        is_long = spec.knob == "step" and max(spec.steps[:2]) > LONGEST_OWN_STEP
        self.steps = load_class(spec.plugin).trial_steps or (SHORT_STEPS if is_long else spec.steps[:2])

    def train(self, steps: tuple[int, ...] | None = None, table: Table | None = None) -> list[Checkpoint]:
        return train(self.spec.build(), table or self.table, steps or self.steps, seed=0)

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        return self.train()


def gives_valid_rows_at_every_step(trial: Trial) -> None:
    for checkpoint in trial.checkpoints:
        for rows in (1, 7, 603):
            checkpoint.sample(rows, seed=0)


def takes_only_numbers_only_categories_and_no_target(trial: Trial) -> None:
    for table in (_table(40, [0, 1], target=1), _table(40, [3, 4], target=0), _table(10, [1], target=None)):
        trial.train(trial.steps[:1], table)[0].sample(20, seed=0)


def same_seed_gives_same_rows(trial: Trial) -> None:
    last = trial.checkpoints[-1]
    _require(_rows(last) == _rows(last), "Two samples differ: sample ignores its seed, or changes the state.")
    if last.generator.repeatable:
        _require(_rows(last) == _rows(trial.train()[-1]), "Two training runs differ: train ignores its seed.")


def another_seed_gives_other_rows(trial: Trial) -> None:
    last = trial.checkpoints[-1]
    raw = [last.generator.sample(last.state, 200, seed) for seed in (0, 1)]
    _require(not np.array_equal(raw[0], raw[1]), "Seeds 0 and 1 give the same rows.")


def checkpoints_differ_and_do_not_disturb_each_other(trial: Trial) -> None:
    together = [_rows(checkpoint) for checkpoint in trial.checkpoints]
    _require(len(set(together)) == len(together), f"Steps {trial.steps} give the same rows: nothing was learned.")
    if trial.checkpoints[0].generator.repeatable:
        for step, rows in zip(trial.steps, together, strict=True):
            alone = _rows(trial.train((step,))[0])
            _require(alone == rows, f"The checkpoint at {step} depends on which other steps were asked for.")


def saved_checkpoint_gives_same_rows(trial: Trial) -> None:
    last, fresh = trial.checkpoints[-1], trial.spec.build()
    with tempfile.TemporaryDirectory() as folder:
        last.generator.save(last.state, Path(folder))
        loaded = replace(last, generator=fresh, state=fresh.load(Path(folder)))
        _require(_rows(loaded) == _rows(last), "A loaded checkpoint gives other rows: the state is incomplete.")


def says_whether_it_holds_rows(trial: Trial) -> None:
    last, column = trial.checkpoints[-1], trial.table.values[:, 0]
    for array in _arrays(last.state):
        if array.dtype.kind == "f" and array.ndim in (1, 2) and len(array) == len(column):
            is_held = np.isclose(array.reshape(len(column), -1), column[:, None], atol=1e-5).all(axis=0).any()
            _require(last.generator.holds_rows or not is_held, "The state holds training rows: set holds_rows = True.")


RULES: list[Callable[[Trial], None]] = [
    gives_valid_rows_at_every_step,
    takes_only_numbers_only_categories_and_no_target,
    same_seed_gives_same_rows,
    another_seed_gives_other_rows,
    checkpoints_differ_and_do_not_disturb_each_other,
    saved_checkpoint_gives_same_rows,
    says_whether_it_holds_rows,
]


def check_contract(spec: GeneratorSpec) -> dict[str, str | None]:
    """Each rule, with what went wrong, or None where it is kept."""
    trial, problems = Trial(spec), {}
    for rule in RULES:
        problem = None
        try:
            rule(trial)
        except GeneratorError as error:
            problem = str(error)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        problems[rule.__name__.replace("_", " ")] = problem
    return problems
