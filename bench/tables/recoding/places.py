"""Two coordinates that cluster in places, where no column names the place."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.recoding.step import PartialRows, Step
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.precision import roughly
from tabfrontier.bench.tables.rules.search.evidence import Evidence

LEAST_PLACES = 3
APART = 3
"""Places lie this many times further from each other than rows lie from their place."""
GRID = 24
MOST_CLUMPED = 8


class Place(Step, frozen=True):
    """Adds the nearest centre as the category `column`. Each coordinate is then rescaled by it."""

    kind: Literal["place"] = "place"
    pair: tuple[str, str]
    centres: tuple[tuple[float, float], ...]

    @property
    def reads(self) -> tuple[str, ...]:
        return self.pair

    def forward(self, cells: Cells) -> None:
        points = np.column_stack([cells[name] for name in self.pair])
        nearest = KDTree(self.centres).query(np.nan_to_num(points))[1]
        cells[self.column] = np.where(np.isnan(points).any(axis=1), np.nan, nearest)
        cells.labels[self.column] = tuple(f"place {index + 1}" for index in range(len(self.centres)))

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        nowhere = np.isnan(cells.values.pop(self.column))
        for name in self.pair:
            cells[name] = np.where(nowhere, np.nan, cells[name])

    def inner_known(self, given: PartialRows) -> np.ndarray:
        return given.all_known(*self.pair)


def find_places(evidence: Evidence, numbers: list[str]) -> Iterator[Place]:
    """Among columns that stand side by side, or that each come in clumps."""
    rows = evidence.voters[: len(evidence.sample)]
    sample = {name: evidence.cells[name][rows] for name in numbers}
    fine = [name for name, values in sample.items() if len(np.unique(values)) > max(30, len(values) / 4)]
    emptiness = {name: _emptiness(sample[name]) for name in fine}
    clumped = sorted((name for name in fine if emptiness[name] > 0.6), key=emptiness.__getitem__)[-MOST_CLUMPED:]
    taken: set[str] = set()
    for pair in dict.fromkeys([*pairwise(fine), *combinations([name for name in fine if name in clumped], 2)]):
        gaps = [np.isnan(evidence.cells[name]) for name in pair]
        if taken.isdisjoint(pair) and np.array_equal(*gaps):
            points = np.column_stack([sample[name] for name in pair])[~gaps[0][rows]]
            if centres := _centres(points):
                taken.update(pair)
                yield Place(column=evidence.cells.unused(f"place of {pair[0]}"), pair=pair, centres=centres)


def _emptiness(values: np.ndarray) -> float:
    """The share of the middle of the range that the widest twentieth of the spaces between values take up."""
    ordered = np.sort(values[~np.isnan(values)])
    spaces = np.sort(np.diff(ordered[len(ordered) // 10 : -(len(ordered) // 10)]))
    return float(spaces[-len(spaces) // 20 :].sum() / (spaces.sum() or 1))


def _centres(points: np.ndarray) -> tuple[tuple[float, float], ...]:
    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    # Coordinates share a unit, so neither range dwarfs the other.
    if min(high - low) * 20 <= max(high - low):
        return ()
    squares = ((points - low) / (high - low) * GRID).astype(int).clip(-1, GRID) @ [GRID + 2, 1]
    if len(np.unique(squares)) > min(len(points) / 4, GRID**2 / 3):
        return ()
    tree = KDTree(points)
    reach = tree.query(points, ENOUGH_PEOPLE)[0][:, -1]
    radius = 2 * np.quantile(reach, 0.8)
    dense = np.flatnonzero(reach <= radius)
    links = KDTree(points[dense]).query_pairs(radius, output_type="ndarray")
    cluster = connected_components(coo_array((np.ones(len(links)), links.T), (len(dense), len(dense))))[1]
    sizes = np.bincount(cluster)
    members = [points[dense[cluster == each]] for each in np.flatnonzero(sizes >= ENOUGH_PEOPLE)]
    if len(members) < LEAST_PLACES or sizes.max() > 0.85 * len(points):
        return ()
    centres = np.array([np.median(its, axis=0) for its in members])
    distances, nearest = KDTree(centres).query(points, 2)
    own, next_one = np.quantile(distances, 0.8, axis=0)[0], np.quantile(distances, 0.3, axis=0)[1]
    # A place is about as wide as it is long, and small beside the whole map in both directions.
    extent = np.quantile(np.abs(points - centres[nearest[:, 0]]), [0.3, 0.9], axis=0)
    if (
        next_one < APART * own
        or (extent.max(axis=1) >= 4 * extent.min(axis=1)).any()
        or (10 * extent[1] > high - low).any()
    ):
        return ()
    within = np.median(distances[:, 0]) / 4
    return tuple((roughly(x, within), roughly(y, within)) for x, y in centres)
