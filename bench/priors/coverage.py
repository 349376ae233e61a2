"""The share of one set of points that lies as close to another as that set's own points do."""

from dataclasses import dataclass

import numpy as np

NEIGHBOURS, PERCENTILE = 5, 95
TIE = 1e-6


def scale_together(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature to [0, 1] over both sets, so that both directions use one distance."""
    low, span = np.minimum(a.min(axis=0), b.min(axis=0)), np.ptp(np.vstack([a, b]), axis=0)
    return (a - low) / np.where(span > 0, span, 1), (b - low) / np.where(span > 0, span, 1)


@dataclass(frozen=True)
class Distances:
    """(points, neighbours): the mean distance to the nearest 1, 2, ... points of the covering set."""

    queries: np.ndarray
    own: np.ndarray
    """Of the covering set's points, each left out in turn."""

    @classmethod
    def between(cls, queries: np.ndarray, covering: np.ndarray, neighbours: int = NEIGHBOURS) -> "Distances":
        from sklearn.neighbors import NearestNeighbors

        search = NearestNeighbors(n_neighbors=neighbours, algorithm="brute").fit(covering)
        nearest = (search.kneighbors(queries)[0], search.kneighbors()[0])
        return cls(*(each.cumsum(axis=1) / np.arange(1, neighbours + 1) for each in nearest))

    def threshold(self, neighbours: int = NEIGHBOURS, percentile: float = PERCENTILE) -> float:
        return float(np.percentile(self.own[:, neighbours - 1], percentile))

    def covered(self, neighbours: int = NEIGHBOURS, percentile: float = PERCENTILE) -> float:
        return float(np.mean(self.queries[:, neighbours - 1] <= self.threshold(neighbours, percentile) + TIE))


def both_ways(a: np.ndarray, b: np.ndarray, neighbours: int = NEIGHBOURS) -> tuple[Distances, Distances]:
    """A covered by B, and B covered by A."""
    a, b = scale_together(a, b)
    return Distances.between(a, b, neighbours), Distances.between(b, a, neighbours)
