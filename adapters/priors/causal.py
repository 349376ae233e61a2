"""Tables drawn from random causal graphs, which stretch a corpus of real ones."""

import numpy as np

from tabfrontier.bench.tables.training_data import TrainingData


def _standardise(column: np.ndarray) -> np.ndarray:
    return (column - column.mean()) / (column.std() + 1e-9)


def _effect(parents: np.ndarray, nonlinear_share: float, rng: np.random.Generator) -> np.ndarray:
    count = parents.shape[1]
    if rng.random() > nonlinear_share:
        return parents @ rng.normal(size=count)
    match rng.integers(5):
        case 0:
            hidden = np.tanh(parents @ rng.normal(size=(count, 4)) + rng.normal(size=4))
            return hidden @ rng.normal(size=4)
        case 1:
            return parents @ rng.normal(size=count) + 1.5 * parents[:, 0] * parents[:, -1]
        case 2:
            return np.exp(parents.clip(-4, 4) * rng.uniform(0.2, 0.8, count)).sum(1)
        case 3:
            return np.sin(parents[:, 0] * rng.uniform(0.8, 2.5) + rng.uniform(0, 2 * np.pi))
        case _:
            above = parents > rng.normal(size=count) * 0.6
            return rng.normal(size=2**count)[above @ 2 ** np.arange(count)]


def _coarsen(column: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Grades, categories or a floor, and the number of categories (0 for a number)."""
    kind = rng.choice(["flag", "category", "grade", "floor"], p=[0.45, 0.2, 0.2, 0.15])
    if kind == "floor":
        return np.maximum(column, np.quantile(column, rng.uniform(0.1, 0.85))), 0
    count = 2 if kind == "flag" else rng.integers(3, 8 if kind == "category" else 20)
    cuts = np.quantile(column, np.sort(rng.uniform(0.03, 0.97, count - 1)))
    present, codes = np.unique(np.searchsorted(cuts, column), return_inverse=True)
    if kind == "grade":
        return codes.astype(float), 0
    return rng.permutation(len(present))[codes].astype(float), len(present)


def _choose(earlier: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Categories with no natural order: each has its own odds given a few earlier nodes."""
    count = rng.integers(3, 15)
    logits = rng.gumbel(size=(len(earlier), count)) + rng.normal(size=count)
    for parent in earlier[:, rng.choice(earlier.shape[1], min(3, earlier.shape[1]), replace=False)].T:
        distinct, position = np.unique(parent, return_inverse=True)
        if len(distinct) < 20:
            logits += rng.uniform(0.5, 3) * rng.normal(size=(len(distinct), count))[position]
        else:
            logits += rng.uniform(0.3, 2) * parent[:, None] * rng.normal(size=count)
    present, codes = np.unique(logits.argmax(1), return_inverse=True)
    return codes.astype(float), len(present)


def draw_table(rows: int, columns: int, rng: np.random.Generator) -> TrainingData:
    """Nodes are noisy functions of earlier ones. The first few stay hidden, and one of those is a cluster."""
    hidden = rng.integers(1, 5)
    cluster = rng.choice(8, rows, p=rng.dirichlet(np.full(8, rng.choice([0.2, 2.0]))))
    separation, nonlinear_share = rng.choice([0, 0.4, 1.0]), rng.random()
    coarse_share = rng.choice([0, 0.2, 0.6, 1.0], p=[0.35, 0.25, 0.2, 0.2])
    typical_noise = np.exp(rng.uniform(np.log(0.08), 0))
    noise_scale = np.exp(rng.normal(size=rows) * rng.choice([0, 0.3, 0.5]))
    nodes, levels = np.zeros((rows, hidden + columns)), []
    for index in range(hidden + columns):
        node = rng.normal(size=rows) * noise_scale
        if index >= hidden and rng.random() < 0.9:
            parents = rng.choice(index, min(index, int(rng.integers(1, 6))), replace=False)
            effect = _standardise(_effect(nodes[:, parents], nonlinear_share, rng))
            node = effect + node * typical_noise * np.exp(rng.normal() * 0.8)
        if index < hidden or rng.random() < 0.3:
            node = node + separation * rng.normal(size=8)[cluster] * 1.5
        count = 0
        if index >= hidden and rng.random() < coarse_share:
            is_nominal = rng.random() < 0.35
            node, count = _choose(nodes[:, :index], rng) if is_nominal else _coarsen(node, rng)
        nodes[:, index] = _standardise(node)
        levels.append(count)
    values = nodes[:, hidden:]
    for column in np.flatnonzero(levels[hidden:]):
        values[:, column] = np.unique(values[:, column], return_inverse=True)[1]
    varies = np.flatnonzero(np.ptp(values, axis=0) > 0)
    return TrainingData(values[:, varies], tuple(levels[hidden + column] for column in varies))
