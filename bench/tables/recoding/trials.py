"""A rule can often be kept in several ways. Each is tried on the plainest generator, with the rule's columns alone."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from tabfrontier.bench.tables.recoding.step import Step
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.kinds import Comparison
from tabfrontier.bench.tables.rules.search.evidence import Evidence

TRIAL_ROWS = 2_000
LEAST_ROWS = 5


class Trial:
    def __init__(self, evidence: Evidence, rule: Comparison) -> None:
        rows = np.flatnonzero(~np.isnan([evidence.number(name) for name in rule.columns]).any(axis=0))
        rows = rows[:: 1 + len(rows) // TRIAL_ROWS]
        self.rule = rule
        self.real = evidence.cells.part(rule.columns, rows)
        self.is_possible = len(rows) >= LEAST_ROWS

    def run(self, step: Step | None) -> tuple[float, float]:
        """The share of drawn rows that must be drawn again, and how far the others are from the real rows."""
        inner = self.real.copy()
        if step:
            step.forward(inner)
        drawn = _copula(inner)
        if step:
            step.back(drawn, np.random.default_rng(0))
        again = self.rule.broken(drawn) | (step.strays(drawn, None) if step else False)
        views = [(self.real[name], drawn[name]) for name in self.rule.columns]
        if self.rule.relation != "=":
            views.append((self.rule.excess(self.real).value.round(9), self.rule.excess(drawn).value.round(9)))
        return float(again.mean()), sum(_distance(one, other[~again]) for one, other in views)

    def harm(self, step: Step | None) -> float:
        return sum(self.run(step))


def _copula(real: Cells) -> Cells:
    """Rows from a Gaussian copula."""
    if not real.values:
        return replace(real, rows=TRIAL_ROWS)
    values = np.array(list(real.values.values()))
    scores = ndtri((rankdata(values, axis=1) - 0.5) / real.rows)
    factor = np.linalg.cholesky(np.atleast_2d(np.cov(scores)) + 1e-9 * np.eye(len(values)))
    normals = factor @ np.random.default_rng(0).standard_normal((len(values), TRIAL_ROWS))
    drawn = np.take_along_axis(np.sort(values), normals.argsort().argsort() * real.rows // TRIAL_ROWS, axis=1)
    return replace(real, values=dict(zip(real.values, drawn, strict=True)), rows=TRIAL_ROWS)


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    """Kolmogorov and Smirnov's. SciPy's would spend most of its time on a p-value."""
    if not len(other):
        return 1.0
    one, other = np.sort(one), np.sort(other)
    at = np.concatenate([one, other])
    return float(np.abs(one.searchsorted(at, "right") / len(one) - other.searchsorted(at, "right") / len(other)).max())
