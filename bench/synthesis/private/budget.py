"""A privacy budget, and the two noisy counts that it pays for. OpenDP draws the noise and states each cost."""

import math
from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from tabfrontier.bench.support.errors import GeneratorError, InputError

DEFAULT_DELTA = 1e-7
EPSILON_RANGE = (0.001, 100)
DELTA_RANGE = (1e-12, 1e-3)
SURE = 4
"""Noise lifts a count of nobody this many standard deviations three times in 100,000."""


def opendp() -> ModuleType:
    import opendp.prelude as dp

    dp.enable_features("contrib")
    return dp


class Noisy(NamedTuple):
    counts: np.ndarray
    deviation: float
    """The standard deviation of the noise on each count."""

    @property
    def are_sure(self) -> np.ndarray:
        return self.exceed(SURE)

    def exceed(self, deviations: float) -> np.ndarray:
        # Two more, so that even the faint noise of a large epsilon shows no single row.
        return self.counts > deviations * self.deviation + 2


class Budget:
    """Counts in zero-concentrated privacy, where costs (rho) add up. Neighbouring tables differ by one row.

    Half of delta pays for turning rho into epsilon. The other half is shared among `searches` calls of `common`.
    """

    def __init__(self, epsilon: float, delta: float = DEFAULT_DELTA, searches: int = 0) -> None:
        for name, value, (least, most) in (("Epsilon", epsilon, EPSILON_RANGE), ("Delta", delta, DELTA_RANGE)):
            if not least <= value <= most:
                raise InputError(f"{name} must be from {least:g} to {most:g}, not {value:g}.")
        dp = opendp()

        def is_enough(deviation: float) -> bool:
            return dp.c.make_zCDP_to_approxDP(_gaussian(deviation)).map(1).delta(float(epsilon)) <= delta / 2

        deviation = dp.binary_search(is_enough, bounds=(1 / math.sqrt(2 * epsilon), 100 / epsilon))
        # The margin covers rounding in the sums of costs.
        self.rho: float = _gaussian(deviation).map(1) * (1 - 1e-9)
        self.left = self.rho
        self._searches, self._search_delta = searches, delta / 2 / max(searches, 1)

    def pay(self, rho: float) -> None:
        if rho > self.left:
            raise GeneratorError("The privacy budget is spent.")
        self.left -= rho

    def histogram(self, codes: np.ndarray, levels: int, share: float) -> Noisy:
        """How many rows have each code, for this share of the whole budget. There is at most one code a row."""
        deviation = self.deviation(share)
        measurement = _gaussian(deviation)
        self.pay(measurement.map(1))
        return Noisy(np.array(measurement(np.bincount(codes, minlength=levels).tolist()), float), deviation)

    def common(self, counts: Mapping[str, int], share: float) -> dict[str, int]:
        """Noisy counts of the keys that are common enough to be told, largest first. A row has one key at most."""
        if not self._searches:
            raise GeneratorError("The privacy budget is spent.")
        self._searches -= 1
        dp, one_row = opendp(), (1, 1, 1)
        domain = dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T="i32"))
        metric = dp.l02inf_distance(dp.absolute_distance(T="i32"))

        def search(threshold: int) -> Any:
            return dp.m.make_gaussian_threshold(domain, metric, self.deviation(share), threshold)

        threshold = dp.binary_search(lambda t: search(t).map(one_row)[1] <= self._search_delta, bounds=(1, 10**9))
        self.pay(search(threshold).map(one_row)[0])
        # OpenDP takes C strings, and a cell may hold any character.
        keys = {key.encode(errors="surrogatepass").hex(): key for key in counts}
        told = search(threshold)({spelled: int(counts[key]) for spelled, key in keys.items()})
        ranked = sorted(told, key=lambda spelled: (-told[spelled], spelled))
        return {keys[spelled]: told[spelled] for spelled in ranked if told[spelled] > threshold}

    def deviation(self, share: float) -> float:
        return 1 / math.sqrt(2 * share * self.rho)


def _gaussian(deviation: float) -> Any:
    dp = opendp()
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i32")), dp.l2_distance(T="i32"), deviation)
