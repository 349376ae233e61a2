"""The search that tries every configuration, and evaluates each distinct distribution once."""

from itertools import islice

from tabfrontier.bench.plugins.space import grid
from tabfrontier.bench.priors.search.evaluation import EvaluationJob, Trials, Yardstick, evaluate_all
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.stored import key_of

EVALUATIONS_A_JOB, MOST_CONFIGURATIONS = 40, 2_000_000


def search_grid(yardstick: Yardstick, resolution: dict[str, int], runner: Runner) -> Trials:
    space = yardstick.declared.space
    if unknown := [name for name in resolution if name not in space or space[name].choices]:
        ranges = ", ".join(name for name, parameter in space.items() if not parameter.choices)
        raise InputError(f"{unknown[0]!r} has no resolution. The ranges are {ranges}.")
    is_huge = any(points > MOST_CONFIGURATIONS for points in resolution.values())
    if (
        is_huge
        or len(configurations := list(islice(grid(space, resolution), MOST_CONFIGURATIONS + 1))) > MOST_CONFIGURATIONS
    ):
        raise InputError(f"The grid is over the limit of {MOST_CONFIGURATIONS:,} configurations.")
    essences = [yardstick.essence(options) for options in configurations]
    keys = list(map(key_of, essences))
    distinct = dict(zip(keys, essences, strict=True))
    runner.console.print(f"{len(configurations):,} configurations, with {len(distinct):,} distinct distributions.")
    todo = list(distinct.values())
    jobs = [
        EvaluationJob(yardstick, todo[start : start + EVALUATIONS_A_JOB], f"Evaluations from {start + 1:,}")
        for start in range(0, len(todo), EVALUATIONS_A_JOB)
    ]
    found = dict(zip(distinct, evaluate_all(jobs, runner), strict=True))
    return [(options, found[key]) for options, key in zip(configurations, keys, strict=True)]
