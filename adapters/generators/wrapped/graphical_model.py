"""Fits a graphical model to noisy counts by mirror descent (McKenna et al., arXiv 1901.09136), in NumPy.

OpenDP's own estimator has JAX compile each new model, which takes far longer than the fit. An estimator sees
only noisy counts, so it plays no part in the guarantee.
"""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace

import numpy as np
from mbi import Domain, LinearMeasurement, MarkovRandomField
from mbi.estimation import minimum_variance_unbiased_total
from mbi.junction_tree import make_junction_tree

Scope = tuple[str, ...]
"""The columns along a table's axes, always in sorted order."""
Tables = dict[Scope, np.ndarray]
Conditionals = dict[str, tuple[Scope, np.ndarray]]
"""Each column's distribution, given columns that come after it."""

MOST_STEPS, PATIENCE = 2_000, 25
LEAST_GAIN = 0.1
"""The loss is a log-likelihood, in which a smaller gain means nothing."""


def _union(scopes: Iterable[Scope]) -> Scope:
    return tuple(sorted(set().union(*scopes)))


def _without(scope: Scope, name: str) -> Scope:
    return tuple(other for other in scope if other != name)


def _spread(table: np.ndarray, scope: Scope, wider: Scope) -> np.ndarray:
    return table[tuple(slice(None) if name in scope else None for name in wider)]


def _sum_to(table: np.ndarray, scope: Scope, narrower: Scope) -> np.ndarray:
    return table.sum(tuple(axis for axis, name in enumerate(scope) if name not in narrower))


class _Elimination:
    """Exact inference: sums the columns out one by one, each from a table of itself and its remaining neighbours."""

    def __init__(self, domain: Domain, cliques: list[Scope]) -> None:
        self.domain = domain
        self.scopes: dict[str, Scope] = {}
        pending = list(cliques)
        for name in make_junction_tree(domain, cliques)[1]:
            self.scopes[name] = _union(scope for scope in pending if name in scope)
            pending = [scope for scope in pending if name not in scope] + [_without(self.scopes[name], name)]
        self.shapes = {name: domain.project(scope).shape for name, scope in self.scopes.items()}
        self.parents = {name: _without(scope, name) for name, scope in self.scopes.items()}
        # The first of a scope's columns to go has a table that holds them all.
        wanted = filter(None, [*cliques, *self.parents.values()])
        self.home = {scope: next(name for name in self.scopes if name in scope) for scope in wanted}

    def conditionals(self, potentials: Tables) -> Conditionals:
        logs = {name: np.zeros(shape) for name, shape in self.shapes.items()}

        def add(table: np.ndarray, scope: Scope) -> None:
            logs[self.home[scope]] += _spread(table, scope, self.scopes[self.home[scope]])

        for clique, table in potentials.items():
            add(table, clique)
        conditionals = {}
        for name, scope in self.scopes.items():
            axis = scope.index(name)
            top = logs[name].max(axis, keepdims=True)
            weights = np.exp(logs[name] - top)
            total = weights.sum(axis, keepdims=True)
            conditionals[name] = scope, weights / total
            if self.parents[name]:
                add((np.log(total) + top).squeeze(axis), self.parents[name])
        return conditionals

    def shares(self, potentials: Tables) -> Tables:
        joints: dict[str, np.ndarray] = {}

        def marginal(scope: Scope) -> np.ndarray:
            return _sum_to(joints[self.home[scope]], self.scopes[self.home[scope]], scope)

        for name, (scope, table) in reversed(self.conditionals(potentials).items()):
            parents = self.parents[name]
            joints[name] = table * _spread(marginal(parents), parents, scope) if parents else table
        return {clique: marginal(clique) for clique in potentials}


class Model(MarkovRandomField):
    """As much of mbi's model as OpenDP uses."""

    def __init__(self, domain: Domain, potentials: Tables, conditionals: Conditionals, total: float) -> None:
        # The base class is frozen.
        self.__dict__.update(_domain=domain, potentials=potentials, conditionals=conditionals, total=total)

    @property
    def domain(self) -> Domain:
        return self._domain

    @property
    def cliques(self) -> list[Scope]:
        return list(self.potentials)

    def project(self, attrs: Scope) -> SimpleNamespace:
        """The expected counts. A column plays a part only if it is asked for, or one that does depends on it."""
        factors: list[tuple[Scope, np.ndarray]] = []
        for name, conditional in self.conditionals.items():
            touching = [factor for factor in factors if name in factor[0]]
            if touching or name in attrs:
                wider = _union(scope for scope, _ in [conditional, *touching])
                kept = wider if name in attrs else _without(wider, name)
                factors = [factor for factor in factors if name not in factor[0]]
                factors.append((kept, _sum_product([conditional, *touching], kept)))
        return SimpleNamespace(values=self.total * _sum_product(factors, attrs))


def _sum_product(factors: list[tuple[Scope, np.ndarray]], kept: Scope) -> np.ndarray:
    axes = _union(scope for scope, _ in factors)
    operands = [part for scope, table in factors for part in (table, list(map(axes.index, scope)))]
    return np.einsum(*operands, list(map(axes.index, kept)), optimize=len(axes) > 3)


def fit(domain: Domain, measurements: Sequence[LinearMeasurement], *, potentials: Tables | None = None) -> Model:
    """The model whose counts are closest to the noisy ones, starting from `potentials`."""
    total = float(minimum_variance_unbiased_total(measurements))
    precision: dict[Scope, float] = {}
    weighted: Tables = {}
    for measured in measurements:
        clique, counts = measured.clique, np.asarray(measured.noisy_measurement, float)
        precision[clique] = precision.get(clique, 0) + measured.stddev**-2
        weighted[clique] = weighted.get(clique, 0) + counts.reshape(domain.project(clique).shape) / measured.stddev**2
    targets = {clique: weighted[clique] / precision[clique] for clique in weighted}
    elimination = _Elimination(domain, list(targets))

    def loss_and_slopes(potentials: Tables) -> tuple[float, Tables]:
        errors = {clique: total * share - targets[clique] for clique, share in elimination.shares(potentials).items()}
        slopes = {clique: precision[clique] * error for clique, error in errors.items()}
        return sum(float(np.vdot(errors[clique], slopes[clique])) for clique in errors) / 2, slopes

    best = {clique: (potentials or {}).get(clique, np.zeros(target.shape)) for clique, target in targets.items()}
    (loss, slopes), rate = loss_and_slopes(best), 1 / (total * max(precision.values()))
    velocity, losses = dict.fromkeys(best, np.zeros(())), [np.inf] * PATIENCE
    while len(losses) < MOST_STEPS and losses[-PATIENCE] - loss > LEAST_GAIN:
        losses.append(loss)
        velocity = {clique: 0.9 * velocity[clique] - rate * slopes[clique] for clique in best}
        trial = {clique: best[clique] + velocity[clique] for clique in best}
        trial_loss, trial_slopes = loss_and_slopes(trial)
        if trial_loss < loss:
            best, loss, slopes, rate = trial, trial_loss, trial_slopes, 1.05 * rate
        else:
            velocity, rate = dict.fromkeys(best, np.zeros(())), rate / 2
    return Model(domain, best, elimination.conditionals(best), total)
