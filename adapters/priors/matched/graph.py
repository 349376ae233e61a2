"""Random causal graphs, and how strongly a table's columns depend on each other."""

import numpy as np

from tabfrontier.adapters.priors.standardising import standard
from tabfrontier.bench.priors.features import STRONG_CORRELATION

NONLINEAR_SHARE = 0.12


def absolute_correlations(columns: np.ndarray) -> np.ndarray:
    """With 0 on the diagonal."""
    scaled = standard(columns)
    return np.abs(scaled @ scaled.T / columns.shape[1]) * (1 - np.eye(len(columns)))


def dependence(columns: np.ndarray, is_continuous: np.ndarray) -> np.ndarray:
    """The mean |r|, its spread and the share that is strong: among continuous columns, then among all."""
    matrix, found = absolute_correlations(columns), []
    for part in (matrix[is_continuous][:, is_continuous], matrix):
        pairs = part[np.triu_indices(len(part), 1)]
        found += [pairs.mean(), pairs.std(), (pairs > STRONG_CORRELATION).mean()] if len(pairs) else [0, 0, 0]
    return np.array(found)


def _bend(cause: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    match rng.integers(3):
        case 0:
            return np.abs(cause - rng.normal(0, 0.7))
        case 1:
            return np.sin(rng.uniform(0.8, 2) * cause + rng.uniform(0, 2 * np.pi))
        case _:
            return (cause > rng.normal(0, 0.6)).astype(float)


def draw_nodes(strengths: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """(columns, rows). Each node is a noisy function of one or two earlier ones, as closely as its strength says."""
    nodes, order = rng.normal(size=(len(strengths), rows)), np.argsort(-strengths + rng.normal(0, 0.1, len(strengths)))
    # How weak all links are, how many go to the first node, and how many are missing or negative.
    weakening, hub_share = np.exp(rng.normal(0, 0.5)), rng.random()
    orphan_share, negative_share = rng.random(2) ** 3 / 2
    for place, index in enumerate(order[1:], start=1):
        if rng.random() < orphan_share:
            continue
        effect = nodes[order[0 if rng.random() < hub_share else rng.integers(place)]]
        if rng.random() < 0.3:
            effect = effect + rng.uniform(0, 0.8) * nodes[order[rng.integers(place)]]
        if rng.random() < NONLINEAR_SHARE * (1 - strengths[index]):
            effect = _bend(effect, rng)
        link = min(strengths[index], 1) ** weakening * (-1 if rng.random() < negative_share else 1)
        nodes[index] = link * standard(effect) + np.sqrt(1 - link**2) * nodes[index]
    return nodes
