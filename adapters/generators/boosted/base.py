"""The smooth first guess at a column's distribution, given other columns.

A number gets normal or logistic noise round its predicted mean, with trees for the spread. A category's levels are
each predicted as a number, and those are turned into chances.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_expit, log_ndtr, log_softmax, ndtri_exp, softmax

from tabfrontier.adapters.generators.boosted import columns, regression, trees
from tabfrontier.adapters.generators.boosted.columns import Cells, Column
from tabfrontier.adapters.generators.boosted.regression import Inputs
from tabfrontier.adapters.generators.boosted.trees import Folds

Base = dict[str, Any]

CALIBRATION_CELLS = 15_000
LIKELIHOOD_ROWS = 4_000
LEAST_SPREAD = 1e-5
NOISES = {
    "normal": (log_ndtr, ndtri_exp),
    "logistic": (log_expit, lambda log_share: log_share - np.log(-np.expm1(log_share))),
}
"""The logarithm of each one's distribution function, and its inverse."""


class NumberGuess(NamedTuple):
    column: Column
    scale: int
    noise: str
    location: np.ndarray
    spread: np.ndarray

    @property
    def summary(self) -> np.ndarray:
        return self.location

    def _log_shares(self, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
        """Of the noise below two edges, mirrored by a sign into the lower tail, where small shares are exact."""
        edges, log_cdf = columns.scaled_edges(self.column, self.scale), NOISES[self.noise][0]
        low, high = ((edges[each] - self.location[rows]) / self.spread[rows] for each in (low, high))
        sign = np.where(low + high > 0, -1, 1)
        return sign, log_cdf(np.minimum(sign * low, sign * high)), log_cdf(np.maximum(sign * low, sign * high))

    def log_chance(self, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Of the pieces from `low` up to `high`."""
        _, first, last = self._log_shares(rows, low, high)
        return last + np.log(-np.expm1(np.minimum(first - last, -1e-12)))

    def within(self, pieces: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """A value in each piece."""
        sign, first, last = self._log_shares(np.arange(len(pieces)), pieces, pieces + 1)
        along = np.where(sign > 0, uniforms, 1 - uniforms).clip(1e-4, 1 - 1e-4)
        noise = sign * NOISES[self.noise][1](np.logaddexp(first + np.log1p(-along), last + np.log(along)))
        values = columns.from_scale(self.column, self.scale, self.location + self.spread * noise)
        atoms = self.column["atoms"][pieces]
        return np.where(np.isnan(atoms), values, atoms)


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
    """The factor on the guess's spread that makes the real pieces likeliest, and their negative log-likelihood."""
    rows = np.arange(min(len(pieces), LIKELIHOOD_ROWS))

    def loss(factor: float) -> float:
        log_chances = guess._replace(spread=factor * guess.spread).log_chance(rows, pieces[rows], pieces[rows] + 1)
        return -log_chances.clip(-14).sum()

    found = minimize_scalar(loss, bounds=(0.3, 2.0), options={"xatol": 0.01})
    return float(found.x), float(found.fun)


def _fit_number(column: Column, cells: Cells, inputs: Inputs, folds: Folds) -> tuple[Base, Guess]:
    targets, rows = cells.scaled.astype(float), len(cells.scaled)
    linear, held_out = regression.ridge(inputs.features, targets, folds.parts, apart=True)
    spreads = np.abs(targets - held_out).mean(axis=0).clip(LEAST_SPREAD)
    guesses = [
        NumberGuess(column, scale, "logistic", held_out[:, scale], np.full(rows, spread))
        for scale, spread in enumerate(spreads)
    ]
    guess = min(guesses, key=lambda guess: _fit_spread(guess, cells.pieces)[1])
    chosen, unit = [guess.scale], spreads[guess.scale]
    linear = {name: array[..., chosen] for name, array in linear.items()}
    mean, held_out = regression.refine(linear, held_out[:, chosen], inputs, targets[:, chosen], folds)

    location = held_out[:, 0]
    errors = np.abs(targets[:, guess.scale] - location) / unit + 0.02
    start = np.full(rows, np.log(errors.mean()))
    spread_trees, log_spread = trees.fit(inputs.bins_with(location), errors, start, "gamma", folds)
    guess = guess._replace(location=location, spread=unit * np.exp(log_spread))
    fits = {noise: _fit_spread(guess._replace(noise=noise), cells.pieces) for noise in NOISES}
    noise = min(fits, key=lambda noise: fits[noise][1])
    factor = fits[noise][0]
    base = {"mean": mean, "scale": guess.scale, "noise": noise, "spread": factor * unit * errors.mean()}
    return base | {"spread_trees": spread_trees}, guess._replace(noise=noise, spread=factor * guess.spread)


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
        return NumberGuess(column, base["scale"], base["noise"], location, spread)
