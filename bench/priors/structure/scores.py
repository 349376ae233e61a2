"""Measures on the normal scores of ordered columns. Labels take part as groups of rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from tabfrontier.bench.priors.structure.ranks import Ranks
from tabfrontier.bench.priors.structure.summaries import beyond_chance, mean, most, off_diagonal, ratio

LEAST_GROUP, MOST_TIED = 4, 0.25
"""A column's spread is measured only if no value fills more than that share of it: ties tie it to the mean."""
RIDGE = 1e-3
FAINT = 0.2
"""Added to a table's whole dependence, so that one pair that is curved by chance is no large share of it."""


def _correlations(scores: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of columns that are centred and 0 in their gaps, over the rows that have both. Also how many those are."""
    squares = scores**2 @ present.T
    return ratio(scores @ scores.T, np.sqrt(squares * squares.T)).clip(-1, 1), present @ present.T


def _standard(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    counts = present.sum(axis=1, keepdims=True)
    centred = (values - ratio((values * present).sum(axis=1, keepdims=True), counts)) * present
    return ratio(centred, np.sqrt(ratio((centred**2).sum(axis=1, keepdims=True), counts)))


@dataclass(frozen=True)
class Scores:
    """A row for each column. Labels are all gaps here."""

    values: np.ndarray
    present: np.ndarray
    correlations: np.ndarray
    sure: np.ndarray
    """The squared correlations beyond chance, with 0 on the diagonal."""

    @classmethod
    def of(cls, ranks: Ranks) -> "Scores":
        present = (ranks.present & ranks.is_ordered[:, None]).astype(float)
        shares = np.nan_to_num(ranks.centred) / (2 * ranks.present.sum(axis=1, keepdims=True))
        values = _standard(ndtri(0.5 + shares), present)
        correlations, rows = _correlations(values, present)
        return cls(values, present, correlations, beyond_chance(correlations**2, 1, rows) * (1 - np.eye(len(rows))))

    def planes(self) -> np.ndarray:
        """The share of each column's variance that a plane through the others explains."""
        unit = ratio(self.values, np.sqrt((self.values**2).sum(axis=1, keepdims=True)))
        inverse = np.linalg.inv(unit @ unit.T + RIDGE * np.eye(len(unit)))
        is_ordered = self.present.any(axis=1)
        explained = 1 + RIDGE - 1 / inverse.diagonal()
        return beyond_chance(explained, is_ordered.sum() - 1, self.present.sum(axis=1)) * is_ordered


def lines(scores: Scores, planes: np.ndarray) -> dict[str, float]:
    """Monotone dependence, alone and together."""
    is_ordered, best = scores.present.any(axis=1), scores.sure.max(axis=1)
    signs, links = np.sign(scores.correlations) * (scores.sure > 0), (scores.sure > 0).astype(float)
    triangles, balance = (np.trace(each @ each @ each) for each in (links, signs))
    return {
        "monotone_mean": mean(off_diagonal(np.sqrt(scores.sure)[np.ix_(is_ordered, is_ordered)])),
        "monotone_most": np.sqrt(most(best)),
        "plane_mean": mean(planes[is_ordered]),
        "plane_beyond_line": mean((planes - best).clip(0)[is_ordered]),
        "combined_columns": mean(((planes > 0.9) & (1 - planes < (1 - best) / 3))[is_ordered]),
        "opposed_triangles": float(ratio(triangles - balance, 2 * triangles)),
    }


class Groups:
    """The rows by one column: by its labels or few values, or else by equal parts of its ranks."""

    def __init__(self, centred: np.ndarray, is_ordered: bool) -> None:
        known = ~np.isnan(centred)
        # An odd number of parts, so that reversing the column leaves them the same.
        parts = 3 if known.sum() < 50 else 5 if known.sum() < 150 else 7
        if is_ordered and len(np.unique(centred[known])) > parts:
            centred = np.rint(centred * parts / (2 * known.sum()))
        values, sizes = np.unique(centred[known], return_counts=True)
        self.members = (centred[:, None] == values[sizes >= LEAST_GROUP]).astype(float)
        self.rows = self.members.sum(axis=1)

    def explain(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """The share of the variance of each row of `values` that lies between the groups, beyond chance."""
        known = values * present
        sums, sizes, squares = known @ self.members, present @ self.members, (known * known) @ self.rows
        rows = sizes.sum(axis=1)
        level = ratio(sums.sum(axis=1) ** 2, rows)
        between = ratio(ratio(sums**2, sizes).sum(axis=1) - level, squares - level)
        return beyond_chance(between, (sizes > 0).sum(axis=1) - 1, rows)

    def within(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """What is left of `values` after each group's mean."""
        return (values - ratio((values * present) @ self.members, present @ self.members) @ self.members.T) * present


def _given(column: int, groups: Groups, scores: Scores) -> tuple[np.ndarray, ...]:
    """With one column held fixed: the others' curves and spreads, and their pairs' interactions and correlations."""
    present = scores.present * groups.rows
    present[column] = 0
    own, others = (_standard(each, present) for each in (scores.values[column], scores.values))
    slopes = ratio((own * others).sum(axis=1), present.sum(axis=1))
    off_line = others - slopes[:, None] * own
    curves = groups.explain(off_line, present) * (1 - slopes**2).clip(0)
    left = _standard(groups.within(off_line, present), present)
    # Bounded, so that a few rows cannot pass for an effect.
    soft, (first, second) = np.tanh(left), np.triu_indices(len(left), 1)
    interactions = groups.explain(soft[first] * soft[second], present[first] * present[second])
    partial, rows = _correlations(left, present)
    partial = beyond_chance(partial**2, 1, rows - groups.members.shape[1])
    return curves, groups.explain(np.abs(soft), present), interactions, partial[first, second]


def conditionals(ranks: Ranks, scores: Scores, groupings: list[Groups]) -> dict[str, float]:
    """How a column, or a pair of them, changes with another column."""
    found = (_given(column, groups, scores) for column, groups in enumerate(groupings))
    curves, spreads, interactions, partials = map(np.array, zip(*found, strict=True))
    ordered, (first, second) = ranks.is_ordered, np.triu_indices(len(curves), 1)
    bends, straight = (each[np.ix_(ordered, ordered)] for each in (curves, scores.sure))
    spreads, is_pair = spreads[:, ordered & (ranks.commonest <= MOST_TIED)], ordered[first] & ordered[second]
    interactions, whole = interactions[:, is_pair], bends.sum() + straight.sum() + FAINT
    revealed = (partials.max(axis=0) - scores.correlations[first, second] ** 2).clip(0)[is_pair]
    return {
        "curve_mean": mean(np.sqrt(off_diagonal(bends))),
        "curve_most": np.sqrt(most(bends)),
        "curve_share": bends.sum() / whole,
        "curve_one_way": np.abs(bends - bends.T).sum() / 2 / whole,
        "turning_pairs": mean(off_diagonal(bends > straight)),
        "group_effect": mean(np.sqrt(curves[np.ix_(~ordered, ordered)].max(axis=0, initial=0))),
        "spread_mean": mean(np.sqrt(spreads)),
        "spread_most": np.sqrt(most(spreads)),
        "interaction_mean": mean(np.sqrt(interactions)),
        "interaction_most": np.sqrt(most(interactions)),
        "revealed_mean": mean(revealed),
        "revealed_most": most(revealed),
    }


def gaps(ranks: Ranks, groupings: list[Groups]) -> dict[str, float]:
    """Whether gaps come together, and whether other columns' values foretell them."""
    marks = (~ranks.present[(~ranks.present).sum(axis=1) > 1]).astype(float)
    everywhere = np.ones_like(marks)
    correlations, rows = _correlations(_standard(marks, everywhere), everywhere)
    together = np.sqrt(beyond_chance(correlations**2, 1, rows))
    foretold = np.sqrt([groups.explain(marks, everywhere) for groups in groupings]).max(axis=0)
    return {"gaps_together": mean(off_diagonal(together)), "gaps_foretold": mean(foretold)}
