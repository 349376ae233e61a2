"""The worst case: which people have a synthetic row that is about them and nobody else?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.metrics.hits import TELLING, Hits, chance_among_pairs, chance_of, count_hits
from tabfrontier.bench.metrics.neighbours import HALFWAY, Matches, Neighbours
from tabfrontier.bench.metrics.verdict import SURE
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

NEAR = 1 / 3
"""A near-copy is at most this fraction as far from its person as from the next four people."""
STRICT_HALFWAY, STRICT_NEAR = 0.01, 1 / 2
"""A second search counts only numbers that almost agree. It finds copies of which several columns were redrawn."""
TOLERATED = 1.25
"""Any generator that fits its rows comes this near to them a little more often than to other people's."""
UNMISTAKABLE, ALONE = 0.15, 2.5
"""An unmistakable copy is at most this fraction as far, and the next person differs by this many whole columns."""


class Exposed(NamedTuple):
    training_row: int
    synthetic_row: int
    ratio: float


def pooled(first: Table, second: Table) -> Table:
    """The rows of both, with the people of the second numbered after those of the first."""
    ours = first.person_of_row
    return replace(first.stack(second), people=np.concatenate([ours, second.person_of_row + ours.max() + 1]))


def _is_unmistakable(matches: Matches) -> np.ndarray:
    return (matches.distance <= UNMISTAKABLE * matches.runner_up) & (matches.runner_up >= ALONE)


class Exposure:
    """Each synthetic row points at the nearest real person, training or held-out, without knowing which is which."""

    def __init__(self, train: Table, holdout: Table, synthetic: Table, seed: int) -> None:
        self._real, self._made = pooled(train, holdout), synthetic.values
        self._person = self._real.person_of_row
        self._members = int(self._person[len(train) :].min())
        self._others = int(self._person.max()) + 1 - self._members
        self._neighbours = Neighbours(self._real, seed)
        searches = [(HALFWAY, NEAR)] + [(STRICT_HALFWAY, STRICT_NEAR)] * (not train.categorical.all())
        self._searches = [(self._neighbours.match(self._made, halfway=halfway), near) for halfway, near in searches]
        self._matches = self._searches[0][0]

    def scores(self) -> dict[str, float]:
        # The first search is the main one. The others pay double for being further tries.
        main, *further = (self._near_hits(matches, near) for matches, near in self._searches)
        further.append(self._hits(self._matches, slice(None), TELLING))
        return {
            "near_copies": max(hits.excess for hits in (main, *further)),
            "near_copies_p": min(main.p, *(2 * hits.p for hits in further)),
            "near_copies_detectable": self._detectable(),
            **self._unmistakable(),
            "training_people": self._members,
            "holdout_people": self._others,
        }

    def most_exposed(self, count: int) -> list[Exposed]:
        """One entry for each of the training people who are pointed at most clearly, the clearest first."""
        row = np.concatenate([matches.row for matches, _ in self._searches])
        ratio = np.concatenate([matches.ratio() for matches, _ in self._searches])
        is_member = self._person[row] < self._members
        ordered = np.flatnonzero(is_member)[np.argsort(ratio[is_member], kind="stable")]
        first = ordered[np.sort(np.unique(self._person[row[ordered]], return_index=True)[1])[:count]]
        return [Exposed(int(row[at]), int(at % len(self._made)), float(ratio[at])) for at in first]

    def _hits(self, matches: Matches, among: np.ndarray | slice, tolerated: float) -> Hits:
        suspicion = np.full(self._members + self._others, -np.inf)
        np.maximum.at(suspicion, self._person[matches.row[among]], -matches.ratio()[among])
        return count_hits(suspicion[: self._members], suspicion[self._members :], tolerated)

    def _near_hits(self, matches: Matches, near: float) -> Hits:
        is_near, nearest = matches.ratio() <= near, self._real.values[matches.row]
        is_equal = ((nearest == self._made) | (np.isnan(nearest) & np.isnan(self._made))).all(axis=1)
        tries = [self._hits(matches, is_near, TOLERATED)]
        if (self._person[matches.row[is_equal]] >= self._members).any():
            # In a table with duplicates, equal rows are false alarms that would drown the moved copies.
            tries.append(self._hits(matches, is_near & ~is_equal, TOLERATED))
        return Hits(max(hits.excess for hits in tries), min(1.0, len(tries) * min(hits.p for hits in tries)))

    def _unmistakable(self) -> dict[str, float]:
        """A handful of copies is too few for the holdout to judge, but real people's likeness to each other can."""
        copied = np.unique(self._person[self._matches.row[_is_unmistakable(self._matches)]])
        held_out, p = int(np.sum(copied >= self._members)), 1.0
        if len(copied):
            with_twin = _is_unmistakable(self._neighbours.match(self._real.values, without=self._person))
            twins, people = len(np.unique(self._person[with_twin])) / 2, self._members + self._others
            sides = (people, 0) if held_out else (self._members, self._others)
            p = chance_among_pairs(len(copied), twins, *sides, len(self._made) * people / len(self._real))
        if p >= (SURE if held_out else 1):
            copied, held_out, p = copied[:0], 0, 1.0
        return {
            "unmistakable_copies": len(copied) - held_out,
            "unmistakable_copies_holdout": held_out,
            # Copies of held-out people too are a fault of the holdout, or rows that the table's rules dictate.
            "unmistakable_copies_p": 1.0 if held_out else p,
        }

    def _detectable(self) -> float:
        """The least share of training people whose near-copies the holdout could show; 1 if it could show none."""
        copied = np.unique(np.geomspace(1, min(self._members, len(self._made)), 200).astype(int))
        p = 2 * chance_of(copied, np.zeros_like(copied), self._members, self._others, TOLERATED)
        return float(copied[(p < SURE) & (copied >= ENOUGH_PEOPLE)].min(initial=self._members) / self._members)
