"""The spaces in which tables are compared."""

from collections.abc import Sequence

import numpy as np

from tabfrontier.bench.priors.features import CATEGORIES, FINE_BINS, HISTOGRAMS, NAMES, SCALARS, Signature
from tabfrontier.bench.priors.structure.catalogue import STRUCTURE

FEATURE_SETS = {
    "full": (*SCALARS, *HISTOGRAMS),
    "structure": STRUCTURE,
    "histograms": HISTOGRAMS,
    "scalars": SCALARS,
    "columns": tuple(f"column_{bin}" for bin in range(1, FINE_BINS + 1)),
    "correlations": tuple(f"pairs_{bin}" for bin in range(1, FINE_BINS + 1)),
    "extended": (*SCALARS, *HISTOGRAMS, *CATEGORIES),
    "numeric": (*SCALARS, *HISTOGRAMS),
}
DEFAULT_SETS = ("full", "structure")
"""The paper's set, and the one that a prior cannot match by its columns' shapes."""


def points_of(signature: Signature, feature_set: str) -> np.ndarray:
    """One row, or one for each numeric column. There are none if the table lacks the columns for this set."""
    if feature_set in ("structure", "columns", "correlations"):
        return getattr(signature, feature_set)
    # With no numeric column a table's features are nearly all 0, and any such table would cover every other.
    if len(signature.columns) < (2 if feature_set == "numeric" else 1):
        return np.empty((0, len(FEATURE_SETS[feature_set])))
    first = NAMES.index(FEATURE_SETS[feature_set][0])
    return signature.vector[None, first : first + len(FEATURE_SETS[feature_set])]


class Cloud:
    """The tables that have points in one feature set."""

    def __init__(self, signatures: Sequence[Signature], feature_set: str) -> None:
        each = [points for signature in signatures if len(points := points_of(signature, feature_set))]
        self.left_out = len(signatures) - len(each)
        self._counts = np.array([len(points) for points in each], int)
        self._points = np.vstack([np.empty((0, len(FEATURE_SETS[feature_set]))), *each])

    def __len__(self) -> int:
        return len(self._counts)

    def draw(self, tables: int, rng: np.random.Generator) -> np.ndarray:
        """One point from each of that many tables, in random order. Columns of one table are too alike to be two."""
        chosen = rng.permutation(len(self))[:tables]
        return self._points[(self._counts.cumsum() - self._counts)[chosen] + rng.integers(self._counts[chosen])]
