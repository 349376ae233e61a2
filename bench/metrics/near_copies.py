"""The worst case: which people have a synthetic row that is about them and nobody else?"""

from dataclasses import replace

import numpy as np

from tabfrontier.bench.metrics.hits import TELLING, chance_among_pairs, chance_of, count_hits
from tabfrontier.bench.metrics.neighbours import Matches, Neighbours
from tabfrontier.bench.metrics.verdict import SURE
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

NEAR = 1 / 3
"""A near-copy is at most this fraction as far from its person as from the next four people."""
TOLERATED = 1.25
"""Any generator that fits its rows comes this near to them a little more often than to other people's."""
UNMISTAKABLE, ALONE = 0.15, 2.5
"""An unmistakable copy is at most this fraction as far, and the next person differs by this many whole columns."""


def pooled(first: Table, second: Table) -> Table:
    """The rows of both, with the people of the second numbered after those of the first."""
    ours = first.person_of_row
    return replace(first.stack(second), people=np.concatenate([ours, second.person_of_row + ours.max() + 1]))


def _is_unmistakable(matches: Matches) -> np.ndarray:
    return (matches.distance <= UNMISTAKABLE * matches.runner_up) & (matches.runner_up >= ALONE)


class Exposure:
    """Each synthetic row points at the nearest real person, training or held-out, without knowing which is which."""

    def __init__(self, train: Table, holdout: Table, synthetic: Table, seed: int) -> None:
        self._real = pooled(train, holdout)
        self._person = self._real.person_of_row
        self._members = int(self._person[len(train) :].min())
        self._others = int(self._person.max()) + 1 - self._members
        self._neighbours = Neighbours(self._real, seed)
        self._matches = self._neighbours.match(synthetic.values)
        self._ratio, self._pointed_at = self._matches.ratio(), self._person[self._matches.row]
        nearest = self._real.values[self._matches.row]
        self._is_equal = ((nearest == synthetic.values) | (np.isnan(nearest) & np.isnan(synthetic.values))).all(axis=1)

    def _suspicion(self, among: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """For training and for held-out people: minus the ratio of the row that points at them most clearly."""
        suspicion = np.full(self._members + self._others, -np.inf)
        np.maximum.at(suspicion, self._pointed_at[among], -self._ratio[among])
        return suspicion[: self._members], suspicion[self._members :]

    def scores(self) -> dict[str, float]:
        is_near = self._ratio <= NEAR
        near = [count_hits(*self._suspicion(is_near), TOLERATED)]
        if (self._pointed_at[self._is_equal] >= self._members).any():
            # In a table with duplicates, equal rows are false alarms that would drown the moved copies.
            near.append(count_hits(*self._suspicion(is_near & ~self._is_equal), TOLERATED))
        at_any_distance = count_hits(*self._suspicion(), TELLING)
        unmistakable, unmistakable_p = self._unmistakable()
        return {
            "near_copies": max(hits.excess for hits in (*near, at_any_distance)),
            "near_copies_p": min(1.0, len(near) * min(hits.p for hits in near), 2 * at_any_distance.p),
            "near_copies_detectable": self._detectable(),
            "unmistakable_copies": unmistakable,
            "unmistakable_copies_p": unmistakable_p,
            "training_people": self._members,
            "holdout_people": self._others,
        }

    def most_exposed(self, count: int) -> list[tuple[int, int, float]]:
        """(training row, synthetic row, ratio), for the people who are pointed at most clearly."""
        ours = np.flatnonzero(self._pointed_at < self._members)
        ordered = ours[np.argsort(self._ratio[ours], kind="stable")]
        first = np.sort(np.unique(self._pointed_at[ordered], return_index=True)[1])[:count]
        return [(int(self._matches.row[row]), int(row), float(self._ratio[row])) for row in ordered[first]]

    def _unmistakable(self) -> tuple[int, float]:
        """A handful of copies is too few for the holdout to judge, but real people's likeness to each other can."""
        copied = np.unique(self._pointed_at[_is_unmistakable(self._matches)])
        if not len(copied) or copied.max() >= self._members:
            return 0, 1.0
        with_twin = _is_unmistakable(self._neighbours.match(self._real.values, without=self._person))
        twins = len(np.unique(self._person[with_twin])) / 2
        made = len(self._ratio) * (self._members + self._others) / len(self._real)
        p = chance_among_pairs(len(copied), twins, self._members, self._others, made)
        return len(copied) if p < 1 else 0, p

    def _detectable(self) -> float:
        """The least share of training people whose near-copies the holdout could show; 1 if it could show none."""
        copied = np.unique(np.geomspace(1, min(self._members, len(self._ratio)), 200).astype(int))
        p = 2 * chance_of(copied, np.zeros_like(copied), self._members, self._others, TOLERATED)
        return float(copied[(p < SURE) & (copied >= ENOUGH_PEOPLE)].min(initial=self._members) / self._members)
