"""The two entry points."""

from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.adapters.priors.matched.fitting import SHIPPED, is_continuous, load
from tabfrontier.adapters.priors.matched.graph import dependence, draw_nodes
from tabfrontier.adapters.priors.matched.marginals import draw_sorted
from tabfrontier.bench.plugins.prior import prior
from tabfrontier.bench.support.digest import file_digest
from tabfrontier.bench.tables.training_data import TrainingData

NEAREST_TEMPLATES, GRAPHS = 12, 24
DEPENDENCE_WEIGHTS = np.array([1, 1, 0.5, 0.3, 0.3, 0.1])


def _pick(fitted: dict[str, Any], rows: int, columns: int, rng: np.random.Generator) -> tuple[int, np.ndarray]:
    """A template of about this shape, and which of its columns to use."""
    gaps = np.hypot(np.log(fitted["rows"] / rows), 2 * np.log(fitted["width"] / columns))
    template = rng.choice(np.argsort(gaps + rng.exponential(0.05, len(gaps)))[:NEAREST_TEMPLATES])
    return template, fitted["first"][template] + np.resize(rng.permutation(fitted["kept"][template]), columns)


def _revision(parameters: str | None = None) -> str:
    load(parameters)
    return "1-" + file_digest(Path(parameters or SHIPPED))


@prior(revision=_revision)
def matched(rows: int, columns: int, rng: np.random.Generator, parameters: str | None = None) -> TrainingData:
    """A causal graph, with column shapes, types, ties, gaps and strengths fitted to real tables."""
    fitted = load(parameters)
    template, chosen = _pick(fitted, rows, columns, rng)
    present, distinct, is_text = (fitted[name][chosen] for name in ("present", "distinct", "is_text"))
    kept = np.round(present / fitted["rows"][template] * rows).astype(int)
    shapes = [draw_sorted(*each, rng) for each in zip(fitted["knots"][chosen], present, distinct, kept, strict=True)]
    # Stretched over all rows, so that every row has a value until the gaps are made.
    stretched = np.array(
        [shape[np.arange(rows) * len(shape) // rows] if len(shape) else np.zeros(rows) for shape in shapes]
    )
    continuous = is_continuous(is_text, distinct, fitted["rows"][template])

    def cells(nodes: np.ndarray) -> np.ndarray:
        np.put_along_axis(values := np.empty_like(nodes), nodes.argsort(axis=1), stretched, axis=1)
        return values

    def misfit(nodes: np.ndarray) -> float:
        return DEPENDENCE_WEIGHTS @ (dependence(cells(nodes), continuous) - fitted["dependence"][template]) ** 2

    nodes = min((draw_nodes(fitted["strength"][chosen], rows, rng) for _ in range(GRAPHS)), key=misfit)
    values, levels, gap_order = np.full((rows, columns), np.nan), [], rng.permutation(rows)
    for index, shape in enumerate(shapes):
        # Real gaps come in blocks, so columns often lose the same rows.
        known = (gap_order if rng.random() < 0.5 else rng.permutation(rows))[: len(shape)]
        labels, codes = np.unique(shape, return_inverse=True)
        values[known[nodes[index, known].argsort()], index] = (
            rng.permutation(len(labels))[codes] if is_text[index] else shape
        )
        levels.append(max(len(labels), 1) if is_text[index] else 0)
    return TrainingData(values, tuple(levels))


@prior(revision=_revision)
def ablated(rows: int, columns: int, rng: np.random.Generator, parameters: str | None = None) -> TrainingData:
    """The control for `matched`: the same columns, with every causal link broken."""
    table = matched(rows, columns, rng, parameters)
    return TrainingData(rng.permuted(table.values, axis=0), table.levels)
