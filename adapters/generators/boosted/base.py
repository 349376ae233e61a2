"""The smooth first guess at a column's distribution, given other columns.

A number gets a logistic distribution round its predicted mean, with trees for the spread. A category's levels are
each predicted as a number, and those are turned into chances.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from tabfrontier.adapters.generators.boosted import columns, regression, trees
from tabfrontier.adapters.generators.boosted.columns import Cells, Column
from tabfrontier.adapters.generators.boosted.regression import Inputs
from tabfrontier.adapters.generators.boosted.trees import Folds

Base = dict[str, Any]

CALIBRATION_CELLS = 15_000
LEAST_SPREAD = 1e-5


def _log_mass(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Of the standard logistic distribution between two points, exact far into the tails."""
    return np.log(-np.expm1(np.minimum(low - high, -1e-12))) - _softplus(-high) - _softplus(low)


def _softplus(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0) + np.log1p(np.exp(-np.minimum(np.abs(values), 50)))


class NumberGuess(NamedTuple):
    column: Column
    scale: int
    edges: np.ndarray
    location: np.ndarray
    spread: np.ndarray

    @property
    def summary(self) -> np.ndarray:
        return self.location

    def _standard(self, rows: np.ndarray | slice, edges: np.ndarray) -> np.ndarray:
        return (self.edges[edges] - self.location[rows]) / self.spread[rows]

    def log_chance(self, rows: np.ndarray | slice, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Of the pieces from `low` up to `high`."""
        return _log_mass(self._standard(rows, low), self._standard(rows, high))

    def within(self, pieces: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """A value in each piece."""
        low, high = self._standard(slice(None), pieces), self._standard(slice(None), pieces + 1)
        # Mirrored into the lower tail, where small chances are exact, and moved in from where they would vanish.
        sign = np.where(low + high > 0, -1, 1)
        low, high = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
        shift = np.minimum(high + 30, 0)
        first, last = expit(low - shift), expit(high - shift)
        along = np.where(sign > 0, uniforms, 1 - uniforms).clip(1e-4, 1 - 1e-4)
        scaled = self.location + self.spread * sign * (logit(first + along * (last - first)) + shift)
        atoms = self.column["atoms"][pieces]
        return np.where(np.isnan(atoms), columns.from_scale(self.column, self.scale, scaled), atoms)


class CategoryGuess(NamedTuple):
    column: Column
    below: np.ndarray
    """(rows, pieces + 1): the chance of the pieces below each edge."""
    summary: np.ndarray

    def log_chance(self, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.log(self.below[rows, high] - self.below[rows, low] + 1e-12)

    def within(self, pieces: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        return self.column["atoms"][pieces]


Guess = NumberGuess | CategoryGuess


def _fit_spread(guess: NumberGuess, pieces: np.ndarray) -> tuple[float, float]:
    """The factor on the guess's spread that makes the real pieces likeliest, and their log-likelihood."""
    rows, pieces = slice(2_000), pieces[:2_000]
    factors = np.geomspace(0.35, 1.6, 17)
    low, high = (guess._standard(rows, edges) / factors[:, None] for edges in (pieces, pieces + 1))
    likelihoods = _log_mass(low, high).clip(-12).sum(axis=1)
    return float(factors[likelihoods.argmax()]), float(likelihoods.max())


def _fit_number(column: Column, cells: Cells, inputs: Inputs, folds: Folds) -> tuple[Base, Guess]:
    targets, rows = cells.scaled.astype(float), len(cells.scaled)
    linear, held_out = regression.ridge(inputs.features, targets, folds.parts, apart=True)
    spreads = np.abs(targets - held_out).mean(axis=0).clip(LEAST_SPREAD)
    guesses = [
        NumberGuess(column, scale, columns.scaled_edges(column, scale), held_out[:, scale], np.full(rows, spread))
        for scale, spread in enumerate(spreads)
    ]
    guess = max(guesses, key=lambda guess: _fit_spread(guess, cells.pieces)[1])
    chosen, unit = [guess.scale], spreads[guess.scale]
    linear = {name: array[..., chosen] for name, array in linear.items()}
    mean, held_out = regression.refine(linear, held_out[:, chosen], inputs, targets[:, chosen], folds)

    location = held_out[:, 0]
    errors = np.abs(targets[:, guess.scale] - location) / unit + 0.02
    start = np.full(rows, np.log(errors.mean()))
    spread_trees, log_spread = trees.fit(inputs.bins_with(location), errors, start, "gamma", folds)
    guess = guess._replace(location=location, spread=unit * np.exp(log_spread))
    factor, _ = _fit_spread(guess, cells.pieces)
    base = {"mean": mean, "scale": guess.scale, "spread": factor * unit * errors.mean(), "spread_trees": spread_trees}
    return base, guess._replace(spread=factor * guess.spread)


def _each_level(predicted: np.ndarray, levels: int) -> np.ndarray:
    """Two levels are predicted as one number, from -1 to 1."""
    return (1 + predicted * [-1, 1]) / 2 if levels == 2 else predicted


def _evidence(predicted: np.ndarray, shares: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """(rows, levels, 2): what a discriminant analysis makes of a level's predicted share, and its logarithm."""
    lift = (predicted.clip(0) + 0.05 * shares) / shares
    return np.stack([((predicted - shares) / (errors + 0.02)) / 4, np.log(lift)], axis=2)


def _category_guess(column: Column, base: Base, predicted: np.ndarray) -> CategoryGuess:
    evidence = _evidence(predicted, base["shares"], base["errors"])
    chances = softmax(evidence @ base["slopes"] + base["offsets"], axis=1)
    return CategoryGuess(column, np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0))), chances @ column["scores"])


def _fit_category(column: Column, cells: Cells, inputs: Inputs, folds: Folds) -> tuple[Base, Guess]:
    truth, shares = np.eye(len(column["counts"]))[cells.pieces], column["counts"] / column["counts"].sum()
    targets = 2 * truth[:, 1:] - 1 if len(shares) == 2 else truth
    linear, held_out = regression.ridge(inputs.features, targets, folds.parts, apart=False)
    mean, held_out = regression.refine(linear, held_out, inputs, targets, folds)
    held_out = _each_level(held_out, len(shares))
    base = {"mean": mean, "shares": shares, "errors": ((truth - held_out) ** 2).mean(axis=0)}
    rows = slice(max(1_000, CALIBRATION_CELLS // len(shares)))
    evidence, truth = _evidence(held_out[rows], shares, base["errors"]), truth[rows]
    start = np.append([0.0, 1.0], np.log(shares))

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(evidence @ parameters[:2] + parameters[2:], axis=1)
        excess, moved = np.exp(log_chances) - truth, parameters - start
        gradient = np.append(excess.ravel() @ evidence.reshape(-1, 2), excess.sum(axis=0))
        return moved @ moved / 4 - (truth * log_chances).sum(), gradient + moved / 2

    bounds = [(0, None)] * 2 + [(None, None)] * len(shares)
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 20}).x
    base |= {"slopes": found[:2], "offsets": found[2:]}
    return base, _category_guess(column, base, held_out)


def fit(column: Column, cells: Cells, inputs: Inputs, folds: Folds) -> tuple[Base, Guess]:
    """Also returns its guess at each training row, made with that row's part held out."""
    if columns.is_category(column) or (len(column["atoms"]) <= 3 and not np.isnan(column["atoms"]).any()):
        return _fit_category(column, cells, inputs, folds)
    return _fit_number(column, cells, inputs, folds)


class Guesser:
    def __init__(self, column: Column, base: Base) -> None:
        self._column, self._base, self._mean = column, base, regression.Predictor(base["mean"])
        self._spread = base.get("spread_trees") and trees.Reader(base["spread_trees"])

    def __call__(self, inputs: Inputs) -> Guess:
        column, base, predicted = self._column, self._base, self._mean(inputs)
        if "scale" not in base:
            return _category_guess(column, base, _each_level(predicted, len(base["shares"])))
        location, spread = predicted[:, 0], np.full(len(predicted), base["spread"])
        if self._spread:
            spread *= np.exp(self._spread.predict(inputs.bins_with(location)))
        return NumberGuess(column, base["scale"], columns.scaled_edges(column, base["scale"]), location, spread)
