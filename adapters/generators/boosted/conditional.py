"""One column given some others. A draw goes down the column's halvings, asking at each: is it the upper half?

The base gives the first odds. An offset for each halving and one set of trees for all of them correct those, which
teaches spikes, modes and categories by one mechanism.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from tabfrontier.adapters.generators.boosted import balance, base, columns, trees
from tabfrontier.adapters.generators.boosted.base import Guess
from tabfrontier.adapters.generators.boosted.columns import Cells, Column
from tabfrontier.adapters.generators.boosted.regression import Inputs, to_bins
from tabfrontier.adapters.generators.boosted.trees import Folds

Conditional = dict[str, Any]

MOST_FEATURES, MOST_TREE_INPUTS = 256, 40
MOST_QUESTIONS = 80_000
MOST_LOG_ODDS = 12
OFFSET_PENALTY = 3.0


def _is_one_hot(column: Column) -> bool:
    return columns.is_category(column) and len(column["counts"]) > 2


def _affordable(table: Sequence[Column], cells: Sequence[Cells], candidates: Sequence[int]) -> list[int]:
    widths = [len(table[i]["counts"]) if _is_one_hot(table[i]) else cells[i].scaled.shape[1] for i in candidates]
    most = np.clip(len(cells[0].pieces), 64, MOST_FEATURES)
    return [int(index) for index in candidates[: np.searchsorted(np.cumsum(widths), most) + 1]]


def _inputs(table: Sequence[Column], cells: Sequence[Cells], indexes: list[int], rows: np.ndarray) -> Inputs:
    # The constant keeps both matrices from being empty for the first column of the chain.
    features, bins = [np.zeros((len(rows), 1), np.float32)], [np.zeros(len(rows), np.uint8)]
    for index in indexes:
        if _is_one_hot(table[index]):
            features.append(2 * np.eye(len(table[index]["counts"]), dtype=np.float32)[cells[index].pieces[rows]])
        else:
            features.append(cells[index].scaled[rows])
    bins += [cells[index].bins[rows] for index in indexes[:MOST_TREE_INPUTS]]
    return Inputs(np.hstack(features), np.array(bins).T)


def _log_odds(column: Column, guess: Guess, rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    odds = guess.log_chance(rows, edges, column["high"][edges]) - guess.log_chance(rows, column["low"][edges], edges)
    return odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)


def _questions(column: Column, pieces: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows that reach each depth, and the edges that halve them there."""
    rows, edges = np.arange(len(pieces)), np.full(len(pieces), column["root"])
    while len(rows := rows[edges > 0]):
        edges = edges[edges > 0]
        yield rows, edges
        edges = column["next"][edges, (pieces[rows] >= edges).astype(int)]


def _offsets(column: Column, edges: np.ndarray, odds: np.ndarray, is_upper: np.ndarray) -> np.ndarray:
    """What brings each halving's share back to the real one. Between ranges, a small difference is luck."""
    is_atom = ~np.isnan(column["atoms"])
    penalty = np.where(is_atom | np.roll(is_atom, 1), 0.3, OFFSET_PENALTY)
    offsets = np.zeros(len(penalty))
    for _ in range(6):
        chances = expit(odds + offsets[edges])
        excess, curvature = (np.bincount(edges, x, len(offsets)) for x in (is_upper - chances, chances * (1 - chances)))
        offsets += ((excess - penalty * offsets) / (curvature + penalty)).clip(-1.5, 1.5)
    return offsets


def _worth_trees(column: Column, rows: int) -> np.ndarray:
    """The first few halvings, and deeper ones among atoms alone."""
    ranges = np.append(0, np.cumsum(np.isnan(column["atoms"])))
    among_atoms = (ranges[column["high"]] == ranges[column["low"]]) & (
        (column["depth"] < 7) | (len(column["depth"]) < 256)
    )
    return among_atoms | (column["depth"] < np.clip(np.log2(rows / 40), 3, 6))


def _skill(column: Column, guess: Guess, pieces: np.ndarray) -> float:
    """In nats a row: how much better the guess is at these pieces than their shares alone."""
    log_chances = guess.log_chance(np.arange(len(pieces)), pieces, pieces + 1).clip(-10)
    return float(np.mean(log_chances - np.log(column["counts"][pieces] / column["counts"].sum())))


def _question_bins(column: Column, edges: np.ndarray, odds: np.ndarray) -> np.ndarray:
    return np.array([column["bins"][edges], column["depth"][edges], to_bins(odds / 3)], np.uint8).T


def fit(
    table: Sequence[Column], cells: Sequence[Cells], index: int, candidates: Sequence[int], folds: Folds
) -> Conditional:
    """Column `index`, given the first of `candidates` or all of them."""
    column, pieces, given = table[index], cells[index].pieces, _affordable(table, cells, candidates)
    inputs = _inputs(table, cells, given, np.arange(len(folds.parts)))
    fitted, guess = base.fit(column, cells[index], inputs, folds)
    model: Conditional = {
        "column": index,
        "inputs": given,
        "base": fitted,
        "trees": None,
        "skill": _skill(column, guess, pieces),
    }
    if not column["root"]:
        return model
    rows, edges = map(np.concatenate, zip(*_questions(column, pieces), strict=True))
    odds, is_upper = _log_odds(column, guess, rows, edges), (pieces[rows] >= edges).astype(float)
    model["offsets"] = _offsets(column, edges, odds, is_upper)
    odds += model["offsets"][edges]
    model["with_trees"] = _worth_trees(column, len(folds.parts))
    asked = np.flatnonzero(model["with_trees"][edges])
    if len(asked) > MOST_QUESTIONS:
        asked = np.sort(np.random.default_rng(folds.seed).choice(asked, MOST_QUESTIONS, replace=False))
    rows, edges, odds = rows[asked], edges[asked], odds[asked]
    bins = np.column_stack([inputs.bins_with(guess.summary)[rows], _question_bins(column, edges, odds)])
    if given:
        model["trees"], _ = trees.fit(bins, is_upper[asked], odds, "binary", folds, rows)
    return model


class Drawer:
    """A conditional, made ready to draw from."""

    def __init__(self, table: Sequence[Column], model: Conditional) -> None:
        self._table, self._model, self._column = table, model, table[model["column"]]
        self._width = 1 + min(len(model["inputs"]), MOST_TREE_INPUTS)
        self._guess = base.Guesser(self._column, model["base"])
        self._trees = model["trees"] and trees.Reader(model["trees"])

    def skill(self, cells: Sequence[Cells], rows: np.ndarray) -> float:
        """On these rows, to compare with the conditional's own on held-out training rows."""
        guess = self._guess(_inputs(self._table, cells, self._model["inputs"], rows))
        return _skill(self._column, guess, cells[self._model["column"]].pieces[rows])

    def draw(self, cells: Sequence[Cells], rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        column, model, count = self._column, self._model, len(rows)
        inputs = _inputs(self._table, cells, model["inputs"], rows)
        guess = self._guess(inputs)
        if self._trees:
            leaves = self._trees.narrow(inputs.bins_with(guess.summary))
        uniforms, pieces = balance.uniforms(guess.summary, inputs.bins[:, 1:], rng), np.zeros(count, int)
        going, edges = np.arange(count), np.full(count, column["root"])
        while len(going := going[edges > 0]):
            edges = edges[edges > 0]
            odds = _log_odds(column, guess, going, edges) + model["offsets"][edges]
            if self._trees and len(asked := np.flatnonzero(model["with_trees"][edges])):
                bins = _question_bins(column, edges[asked], odds[asked])
                odds[asked] += self._trees.total(self._trees.narrow(bins, self._width + 1, leaves[going[asked]]))
            # One uniform number serves every halving: what a choice leaves of it is stretched back to 0 to 1.
            lower, left = expit(-odds).clip(1e-9, 1 - 1e-9), uniforms[going]
            is_upper = left >= lower
            uniforms[going] = np.where(is_upper, (left - lower) / (1 - lower), left / lower)
            pieces[going] = edges - 1 + is_upper
            edges = column["next"][edges, is_upper.astype(int)]
        return guess.within(pieces, uniforms)
