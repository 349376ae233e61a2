"""The smooth first guess at a column's distribution, given other columns.

A number gets a logistic distribution round a ridge regression, with trees for what that misses of its mean and its
spread. A category gets a ridge regression for each level, turned into chances.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from tabfrontier.adapters.generators.boosted import columns, trees
from tabfrontier.adapters.generators.boosted.columns import Cells, Column

Base = dict[str, Any]

PENALTIES = np.logspace(-3, 4, 15)
CALIBRATION_CELLS = 60_000
LEAST_SPREAD = 1e-5


class Inputs(NamedTuple):
    """Other columns of some rows, as the ridge regression and as the trees read them."""

    features: np.ndarray
    bins: np.ndarray


def to_bins(scaled: np.ndarray) -> np.ndarray:
    """64 bins for numbers that are mostly between -2 and 2."""
    return (expit(1.4 * scaled) * 63.99).astype(np.uint8)


def _ridge(features: np.ndarray, targets: np.ndarray, parts: np.ndarray, together: bool) -> tuple[Base, np.ndarray]:
    """With the penalty that is best on held-out parts, for each target or all `together`. Also those predictions."""
    centre, mean = features.mean(axis=0), targets.mean(axis=0)
    features, targets = (features - centre).astype(float), targets - mean
    gram, moments = features.T @ features, features.T @ targets
    errors, fits = np.zeros((len(PENALTIES), targets.shape[1])), []
    for part in np.unique(parts):
        held, truth = features[parts == part], targets[parts == part]
        held_gram, held_moments = held.T @ held, held.T @ truth
        spectrum, axes = np.linalg.eigh(gram - held_gram)
        spectrum, rotated = spectrum.clip(0)[:, None], axes.T @ (moments - held_moments)
        weights = axes @ (rotated / (spectrum + PENALTIES[:, None, None]))
        errors += (weights * (held_gram @ weights - 2 * held_moments)).sum(axis=1)
        fits.append((part, held, weights))
    best = np.full(targets.shape[1], errors.sum(axis=1).argmin()) if together else errors.argmin(axis=0)
    held_out, chosen = np.zeros_like(targets), []
    for part, held, weights in fits:
        chosen.append(weights[best, :, np.arange(len(best))].T)
        held_out[parts == part] = held @ chosen[-1]
    average = np.mean(chosen, axis=0)
    return {"weights": average, "intercept": mean - centre @ average}, held_out + mean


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


def _fit_number(column: Column, cells: Cells, inputs: Inputs, parts: np.ndarray, seed: int) -> tuple[Base, Guess]:
    targets, rows = cells.scaled.astype(float), len(parts)
    ridge, held_out = _ridge(inputs.features, targets, parts, together=False)
    spreads = np.abs(targets - held_out).mean(axis=0).clip(LEAST_SPREAD)
    guesses = [
        NumberGuess(column, scale, columns.scaled_edges(column, scale), held_out[:, scale], np.full(rows, spread))
        for scale, spread in enumerate(spreads)
    ]
    guess = max(guesses, key=lambda guess: _fit_spread(guess, cells.pieces)[1])
    target, unit = targets[:, guess.scale], spreads[guess.scale]

    bins = np.column_stack([inputs.bins, to_bins(guess.location)])
    mean_trees, moves = trees.fit(bins, (target - guess.location) / unit, np.zeros(rows), parts, "l2", rows, seed)
    location = guess.location + unit * moves
    errors = np.abs(target - location) / unit + 0.02
    bins[:, -1] = to_bins(location)
    start = np.full(rows, np.log(errors.mean()))
    spread_trees, log_spread = trees.fit(bins, errors, start, parts, "gamma", rows, seed)
    guess = guess._replace(location=location, spread=unit * np.exp(log_spread))
    factor, _ = _fit_spread(guess, cells.pieces)
    base = {name: array[..., guess.scale].copy() for name, array in ridge.items()}
    base |= {"scale": guess.scale, "unit": unit, "spread": factor * unit * errors.mean()}
    base |= {"mean_trees": mean_trees, "spread_trees": spread_trees}
    return base, guess._replace(spread=factor * guess.spread)


def _evidence(predicted: np.ndarray, shares: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """(rows, levels, 2): what a discriminant analysis makes of a level's predicted share, and its logarithm."""
    lift = (predicted.clip(0) + 0.05 * shares) / shares
    return np.stack([((predicted - shares) / (errors + 0.02)) / 4, np.log(lift)], axis=2)


def _category_guess(column: Column, base: Base, predicted: np.ndarray) -> CategoryGuess:
    evidence = _evidence(predicted, base["shares"], base["errors"])
    chances = softmax(evidence @ base["slopes"] + base["offsets"], axis=1)
    return CategoryGuess(column, np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0))), chances @ column["scores"])


def _fit_category(column: Column, cells: Cells, inputs: Inputs, parts: np.ndarray) -> tuple[Base, Guess]:
    truth, shares = np.eye(len(column["counts"]))[cells.pieces], column["counts"] / column["counts"].sum()
    base, held_out = _ridge(inputs.features, truth, parts, together=True)
    base |= {"shares": shares, "errors": ((truth - held_out) ** 2).mean(axis=0)}
    rows = slice(max(1_000, CALIBRATION_CELLS // len(shares) // 4))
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


def fit(column: Column, cells: Cells, inputs: Inputs, parts: np.ndarray, seed: int) -> tuple[Base, Guess]:
    """Also returns its guess at each training row, made with that row's part held out."""
    if columns.is_category(column) or (len(column["atoms"]) <= 3 and not np.isnan(column["atoms"]).any()):
        return _fit_category(column, cells, inputs, parts)
    return _fit_number(column, cells, inputs, parts, seed)


class Guesser:
    def __init__(self, column: Column, base: Base, inputs: int) -> None:
        self._column, self._base = column, base
        self._mean, self._spread = (
            base.get(name) and trees.Reader(base[name], inputs + 1) for name in ("mean_trees", "spread_trees")
        )

    def __call__(self, inputs: Inputs) -> Guess:
        column, base = self._column, self._base
        predicted = inputs.features @ base["weights"] + base["intercept"]
        if "scale" not in base:
            return _category_guess(column, base, predicted)
        spread = np.full(len(predicted), base["spread"])
        if self._mean:
            predicted += base["unit"] * self._mean.predict(np.column_stack([inputs.bins, to_bins(predicted)]))
        if self._spread:
            spread *= np.exp(self._spread.predict(np.column_stack([inputs.bins, to_bins(predicted)])))
        return NumberGuess(column, base["scale"], columns.scaled_edges(column, base["scale"]), predicted, spread)
