"""AIM and MST from OpenDP: noisy counts over a few columns at a time, joined by a graphical model."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.synthesis.private.bins import Bins
from tabfrontier.bench.synthesis.private.budget import Budget, opendp
from tabfrontier.bench.synthesis.private.generator import Coded, PrivateGenerator

REQUIREMENT = "opendp[mbi]>=0.16,<0.17"
SINGLE_COLUMNS_SHARE = 0.2
"""Of what is left of the budget, for counts of each column by itself."""


def _name(index: int) -> str:
    return f"c{index:04}"


class _Marginals(PrivateGenerator):
    requires: ClassVar[dict[str, str]] = {"opendp": REQUIREMENT, "mbi": REQUIREMENT}
    trial_steps = (3_000, 10_000)
    singles_share = SINGLE_COLUMNS_SHARE

    @abstractmethod
    def _algorithm(self, estimator: Any, levels: Sequence[int]) -> Any: ...

    def _usable(self, rho: float, columns: int) -> float:
        return rho

    def prepare(self) -> None:
        import tabfrontier.adapters.generators.wrapped.graphical_model  # noqa: F401

    def measure(self, columns: Sequence[Coded], budget: Budget) -> Any:
        from mbi import Domain, LinearMeasurement

        from tabfrontier.adapters.generators.wrapped.graphical_model import fit

        named = {_name(index): column for index, column in enumerate(columns) if column.levels > 1}
        share = budget.left / budget.rho * (self.singles_share if len(named) > 1 else 0.999)
        singles = []
        for name, column in named.items():
            counts, deviation = budget.histogram(column.codes, column.levels, share / len(named))
            singles.append(LinearMeasurement(counts, (name,), deviation))
        model = fit(Domain.fromdict({name: column.levels for name, column in named.items()}), singles)
        if len(named) > 1:
            model = self._join(named, singles, model, budget)
        return {
            "conditionals": model.conditionals,
            "columns": [(column.levels, column.bins and column.bins.to_plain()) for column in columns],
        }

    def _join(self, columns: dict[str, Coded], singles: list[Any], model: Any, budget: Budget) -> Any:
        import polars as pl

        from tabfrontier.adapters.generators.wrapped.graphical_model import fit

        dp = opendp()
        bounded = {name: dp.atom_domain(bounds=(0, column.levels - 1), T="u32") for name, column in columns.items()}
        one_row = [dp.polars.Bound(per_group=1)]
        measurement = self._algorithm(fit, model.domain.shape).make_marginals(
            dp.lazyframe_domain([dp.series_domain(name, domain) for name, domain in bounded.items()]),
            dp.frame_distance(dp.symmetric_distance()),
            dp.zero_concentrated_divergence(),
            one_row,
            self._usable(budget.left * (1 - 1e-6), len(columns)),
            marginals=dp.mbi.Marginals().add(*singles),
            model=model,
        )
        budget.pay(measurement.map(one_row))
        return measurement(pl.LazyFrame({name: column.codes.astype(np.uint32) for name, column in columns.items()}))[1]

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        codes = {_name(index): np.zeros(rows, int) for index in range(len(state["columns"]))}
        for name, (scope, table) in reversed(state["conditionals"].items()):
            below = np.moveaxis(table, scope.index(name), 0).cumsum(axis=0)
            parents, chance = tuple(codes[parent] for parent in scope if parent != name), rng.random(rows)
            for level in below[:-1]:
                codes[name] += level[parents] <= chance
        values = []
        for drawn, (levels, plain) in zip(codes.values(), state["columns"], strict=True):
            if plain is None:
                values.append(drawn)
            else:
                bins = Bins.from_plain(plain)
                is_gap = drawn == len(bins)
                values.append(bins.draw(np.where(is_gap, rng.integers(len(bins), size=rows), drawn), rng))
                values += [is_gap] * (levels > len(bins))
        return np.column_stack(values).astype(float)


class Mst(_Marginals):
    """Differentially private counts along a tree of column pairs (MST), from OpenDP."""

    space = {"singles_share": Parameter(0.05, 0.6, log=True)}

    def __init__(self, singles_share: float = SINGLE_COLUMNS_SHARE) -> None:
        if not 0 < singles_share < 1:
            raise ValueError("singles_share must be between 0 and 1.")
        self.singles_share = singles_share

    def _algorithm(self, estimator: Any, levels: Sequence[int]) -> Any:
        # As in the paper, choosing the pairs gets as much as counting them.
        return opendp().mbi.MST(estimator=estimator, measure_split=0.5)

    def _usable(self, rho: float, columns: int) -> float:
        """OpenDP divides half of rho, less two last digits, among the pairs, and fails if their sum rounds up past it.

        With a short number for each pair, it cannot.
        """
        for_pairs = (columns - 1) * float(np.float32(rho / 2 / (columns - 1)))
        return 2 * (for_pairs + 2 * math.ulp(for_pairs))


class Aim(_Marginals):
    """Differentially private counts wherever the model is most wrong (AIM), from OpenDP."""

    space = {
        "degree": Parameter(choices=(2, 3)),
        "megabytes": Parameter(0.25, 8.0, log=True),
        "rounds_per_column": Parameter(1, 16, log=True),
    }

    def __init__(self, degree: int = 2, megabytes: float = 1.0, rounds_per_column: int = 4) -> None:
        if min(degree, rounds_per_column) < 1 or megabytes <= 0:
            raise ValueError("degree, megabytes and rounds_per_column must be above 0.")
        self.degree, self.megabytes, self.rounds_per_column = degree, megabytes, rounds_per_column

    def _algorithm(self, estimator: Any, levels: Sequence[int]) -> Any:
        rounds = self.rounds_per_column * len(levels)
        # The first round may use 1 / rounds of the size, and AIM stops if the single columns alone are larger.
        megabytes = max(self.megabytes, 2 * rounds * sum(levels) * 8 / 2**20)
        return opendp().mbi.AIM(estimator=estimator, queries=self.degree, max_size=megabytes, rounds=rounds)
