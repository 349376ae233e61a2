"""Predicts numbers from other columns: a ridge regression, and a kernel regression and trees for what it misses.

Every fit also gives its predictions for the training rows, each made with the row's own part of the table held out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from tabfrontier.adapters.generators.boosted import trees
from tabfrontier.adapters.generators.boosted.trees import Folds

Regression = dict[str, Any]

PENALTIES = np.logspace(-3, 4, 15)
CENTRES, THOROUGH_CENTRES = 120, 400
LEAST_GAIN, LEAST_ROWS_GAINED = 0.05, 30
"""The kernel must remove this share of the squared error, and this many rows' worth more: its many weights make it
easier to tell who was in a small table."""


class Inputs(NamedTuple):
    """Other columns of some rows, as the regressions and as the trees read them."""

    features: np.ndarray
    bins: np.ndarray

    def bins_with(self, scaled: np.ndarray) -> np.ndarray:
        return np.column_stack([self.bins, to_bins(scaled)])


def to_bins(scaled: np.ndarray) -> np.ndarray:
    """64 bins for numbers that are mostly between -2 and 2."""
    return (expit(1.4 * scaled) * 63.99).astype(np.uint8)


def ridge(features: np.ndarray, targets: np.ndarray, parts: np.ndarray, apart: bool) -> tuple[Regression, np.ndarray]:
    """With the penalty that is best on held-out parts: for all targets together, or for each `apart`."""
    centre, mean = features.mean(axis=0), targets.mean(axis=0)
    features, targets = (features - centre).astype(float), targets - mean
    gram, moments = features.T @ features, features.T @ targets
    errors, fits = np.zeros((len(PENALTIES), targets.shape[1])), []
    for part in np.unique(parts):
        held, truth = features[parts == part], targets[parts == part]
        held_gram, held_moments = held.T @ held, held.T @ truth
        spectrum, axes = np.linalg.eigh(gram - held_gram)
        spectrum, rotated = spectrum.clip(0)[:, None], axes.T @ (moments - held_moments)
        # Sharper than a ridge's usual 1 / (s + p), whose slight shrinking of strong directions adds up along a chain.
        weights = axes @ (rotated * spectrum / (spectrum**2 + PENALTIES[:, None, None] ** 2))
        errors += (weights * (held_gram @ weights - 2 * held_moments)).sum(axis=1)
        fits.append((part, held, weights))
    best = errors.argmin(axis=0) if apart else np.full(targets.shape[1], errors.sum(axis=1).argmin())
    held_out, chosen = np.zeros_like(targets), []
    for part, held, weights in fits:
        chosen.append(weights[best, :, np.arange(len(best))].T)
        held_out[parts == part] = held @ chosen[-1]
    average = np.mean(chosen, axis=0)
    return {"weights": average, "intercept": mean - centre @ average}, held_out + mean


def _bumps(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A Matérn kernel."""
    squared = (points**2).sum(axis=1, keepdims=True) - 2 * points @ centres.T + (centres**2).sum(axis=1)
    distance = np.sqrt(squared.clip(0, 2_500))
    return (1 + distance) * np.exp(-distance)


def _fit_kernel(
    features: np.ndarray, weights: np.ndarray, errors: np.ndarray, folds: Folds
) -> tuple[Regression, np.ndarray]:
    """By Nystroem's method. Its centres are random points with the features' covariance, and so nobody's row."""
    rng, centre = np.random.default_rng(folds.seed), features.mean(axis=0)
    spectrum, axes = np.linalg.eigh(np.cov(features.T))
    spectrum, importance = spectrum.clip(0), np.linalg.norm(weights, axis=1)
    # Halfway to white, and stretched where the ridge regression found something.
    metric = axes * (spectrum + 0.05) ** -0.25 @ axes.T * (importance / (importance.max() + 1e-9) + 0.25)
    metric /= np.sqrt(np.median((((features[:1_000] - centre) @ metric) ** 2).sum(axis=1)) + 1e-9)
    count = min(THOROUGH_CENTRES if folds.is_thorough else CENTRES, len(features) // 2)
    centres = (centre + 0.8 * rng.normal(size=(count, len(axes))) * np.sqrt(spectrum) @ axes.T) @ metric
    spectrum, axes = np.linalg.eigh(_bumps(centres, centres))
    whitener = 10 * axes[:, spectrum > 1e-5] / np.sqrt(spectrum[spectrum > 1e-5])
    basis = _bumps(features @ metric, centres) @ whitener
    # What is linear in the features has been tried already, and is taken out.
    features, mean = features - centre, basis.mean(axis=0)
    linear = np.linalg.solve(features.T.astype(float) @ features + 3 * np.eye(len(centre)), features.T @ (basis - mean))
    fitted, held_out = ridge(basis - features @ linear, errors, folds.parts, apart=False)
    slopes = -linear @ fitted["weights"]
    kernel = {"metric": metric.astype(np.float32), "centres": centres.astype(np.float32), "slopes": slopes}
    kernel |= {"weights": whitener @ fitted["weights"], "intercept": fitted["intercept"] - centre @ slopes}
    return kernel, held_out


def refine(
    linear: Regression, held_out: np.ndarray, inputs: Inputs, targets: np.ndarray, folds: Folds
) -> tuple[Regression, np.ndarray]:
    """Adds a kernel regression to a ridge regression, and trees if there is one target, as far as each helps."""
    errors = targets - held_out
    unit = float(np.sqrt(np.mean(errors**2)))
    model = linear | {"kernel": None, "trees": None}
    if inputs.bins.shape[1] == 1 or unit < 1e-6 or len(errors) < 20:
        return model, held_out
    bends, steps = np.zeros((2, errors.size))
    if not folds.is_large:
        kernel, moves = _fit_kernel(inputs.features, linear["weights"], errors / unit, folds)
        least = 0 if folds.is_thorough else LEAST_GAIN + LEAST_ROWS_GAINED / len(errors)
        if np.mean((errors / unit - moves) ** 2) < 1 - least:
            model["kernel"], bends = kernel, moves.ravel()
    if errors.shape[1] == 1:
        model["trees"], steps = trees.fit(inputs.bins_with(held_out[:, 0]), errors[:, 0] / unit, steps, "l2", folds)
    moves = np.column_stack([bends, steps])
    shares = nnls(np.vstack([moves, np.eye(2)]), np.append(errors / unit, [0.7, 0.7]))[0].clip(0, 1)
    return model | {"shares": unit * shares}, held_out + unit * (moves @ shares).reshape(errors.shape)


class Predictor:
    def __init__(self, model: Regression) -> None:
        self._model, self._trees = model, model["trees"] and trees.Reader(model["trees"])

    def __call__(self, inputs: Inputs) -> np.ndarray:
        model, features = self._model, inputs.features
        predicted = features @ model["weights"] + model["intercept"]
        if self._trees:
            predicted[:, 0] += model["shares"][1] * self._trees.predict(inputs.bins_with(predicted[:, 0]))
        if kernel := model["kernel"]:
            bends = _bumps(features @ kernel["metric"], kernel["centres"]) @ kernel["weights"]
            predicted += model["shares"][0] * (bends + features @ kernel["slopes"] + kernel["intercept"])
        return predicted
