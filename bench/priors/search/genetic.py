"""The genetic algorithm of "Mind the Gap?", appendix C.1.1, as an Optuna sampler."""

import zlib
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

POPULATION, ELITE, TOURNAMENT, MUTATION = 16, 4, 3, 0.5


def _anew(distribution: BaseDistribution, rng: np.random.Generator) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[rng.integers(len(distribution.choices))]
    if isinstance(distribution, IntDistribution):
        return int(rng.integers(distribution.low, distribution.high + 1))
    assert isinstance(distribution, FloatDistribution)
    return rng.uniform(distribution.low, distribution.high)


def mutate(value: Any, distribution: BaseDistribution, rng: np.random.Generator) -> Any:
    if not isinstance(distribution, IntDistribution | FloatDistribution):
        return _anew(distribution, rng)
    low, high, is_whole = distribution.low, distribution.high, isinstance(distribution, IntDistribution)
    moved = float(np.clip(rng.normal(value, (high - low) / (6 if is_whole else 10)), low, high))
    return round(moved) if is_whole else moved


class GeneticSampler(BaseSampler):
    """Minimises. It keeps no state: a trial follows from the seed, its number and the generation before it."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return {}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Any) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        generation, place = divmod(trial.number, POPULATION)
        done = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        ranked = sorted(
            (each for each in done if each.number // POPULATION == generation - 1), key=lambda each: each.values
        )
        if place < min(ELITE, len(ranked)):
            return ranked[place].params[param_name]
        contests = np.random.default_rng([self._seed, trial.number])
        winners = [contests.permutation(len(ranked))[:TOURNAMENT].min() for _ in range(2)] if ranked else []
        # A conditional parameter may be in one parent only, or in neither.
        inherited = [ranked[winner].params[param_name] for winner in winners if param_name in ranked[winner].params]
        rng = np.random.default_rng([self._seed, trial.number, zlib.crc32(param_name.encode())])
        if not inherited:
            return _anew(param_distribution, rng)
        value = inherited[rng.integers(len(inherited))]
        return mutate(value, param_distribution, rng) if rng.random() < MUTATION else value
