"""An ensemble that draws the target given the rest of a generated row."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, ndtri, softmax

from tabfrontier.bench.synthesis.head import balanced_draws, predictors
from tabfrontier.bench.tables.training_data import TrainingData

Ensemble = dict[str, Any]

MIN_ROWS, MAX_ROWS = 20, 12_000
MAX_ROWS_A_PERSON = 200
MAX_CLASSES = 32
MAX_ONE_HOT = 48
BLOCK_ROWS = 2_500
ATOM_SHARE = 0.02


def applies_to(data: TrainingData) -> bool:
    """Otherwise the generator's own draw of the target stands."""
    rows, columns = len(data.values if data.people is None else np.unique(data.people)), len(data.levels)
    return data.target is not None and columns > 1 and rows >= MIN_ROWS and data.levels[data.target] <= MAX_CLASSES


def _fit_inputs(values: np.ndarray, levels: list[int]) -> list[dict[str, np.ndarray]]:
    inputs = []
    for column, count in zip(values.T, levels, strict=True):
        distinct, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        if count > 2:
            inputs.append({"codes": distinct[np.argsort(-counts, kind="stable")[:MAX_ONE_HOT]]})
            continue
        scores = ndtri((np.cumsum(counts) - counts / 2) / len(column))
        spread = max(column.std(), 1e-300)
        linear = np.clip((distinct - column.mean()) / spread, -6, 6)
        # Raw units keep sums and ratios simple; normal scores tame a long tail.
        skew = min(abs(float(np.mean(linear[position] ** 3))) / 3, 1.0) if len(distinct) > 2 else 0.0
        inputs.append({"values": distinct, "scores": skew * scores + (1 - skew) * linear})
    return inputs


def _features(inputs: list[dict[str, np.ndarray]], values: np.ndarray) -> np.ndarray:
    blocks = [
        1.5 * (column[:, None] == each["codes"])
        if "codes" in each
        else np.interp(column, each["values"], each["scores"])
        for each, column in zip(inputs, values.T, strict=True)
    ]
    return np.nan_to_num(np.column_stack(blocks).astype(np.float32))  # A gap counts as the centre.


def _stack(held_out: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Non-negative weights that sum to one, pulled towards equal ones as if by a few more rows."""
    errors = (held_out - targets).reshape(len(held_out), -1).T
    errors = errors / (np.sqrt((errors**2).mean(axis=0).min() * targets.shape[1]) + 1e-12)
    members = errors.shape[1]
    design = np.vstack([errors, 3 * np.eye(members), np.full(members, 1e4)])
    weights = nnls(design, np.append(np.zeros(len(design) - 1), 1e4))[0]
    return weights / weights.sum()


def _class_evidence(predicted: np.ndarray) -> np.ndarray:
    """(rows, classes, 2): each class's stacked score, and its logarithm."""
    if predicted.shape[1] == 1:
        predicted = np.hstack([1 - predicted, predicted])
    return np.stack([predicted, np.log(predicted.clip(0) + 0.02)], axis=2)


def _calibrate(evidence: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Two slopes and an intercept a class, which turn scores into honest chances."""
    truth = np.eye(evidence.shape[1])[classes]
    start = np.append([0.0, 1.0], np.zeros(evidence.shape[1]))

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(evidence @ parameters[:2] + parameters[2:], axis=1)
        excess, moved = np.exp(log_chances) - truth, parameters - start
        gradient = np.append(np.einsum("rc,rck->k", excess, evidence), excess.sum(axis=0))
        return -(truth * log_chances).sum() + moved @ moved / 4, gradient + moved / 2

    bounds = [(0, None)] * 2 + [(None, None)] * evidence.shape[1]
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def fit(data: TrainingData, rng: np.random.Generator) -> Ensemble:
    assert data.target is not None
    kept = rng.permutation(len(data.values))[:MAX_ROWS]
    values, people = data.values[kept], np.arange(len(kept))
    if data.people is not None:
        kept = kept[pd.Series(kept).groupby(data.people[kept]).cumcount() < MAX_ROWS_A_PERSON]
        values, people = data.values[kept], np.unique(data.people[kept], return_inverse=True)[1]
    column, classes = values[:, data.target], data.levels[data.target]
    if classes:
        targets = np.eye(classes)[column.astype(int)][:, int(classes == 2) :]
    else:
        centre, spread = column.mean(), max(column.std(), 1e-300)
        targets = (column[:, None] - centre) / spread
    others = np.delete(values, data.target, axis=1)
    inputs = _fit_inputs(others, np.delete(data.levels, data.target).tolist())
    features = _features(inputs, others)

    forest, forest_held_out, importance = predictors.fit_forest(features, targets, people, rng)
    variance = features.var(axis=0, dtype=float)
    even = np.full(len(variance), 1 / np.sqrt(variance.sum() + 1e-9))
    relevant = np.sqrt((importance + 1e-9) / (importance.sum() + 1e-9) / variance.clip(0.25))
    fitted = [
        (forest, forest_held_out),
        predictors.fit_boosting(features, targets, people, classes > 0, rng),
        predictors.fit_kernel_ridge(features, targets, people, even / 2, False, rng),
        predictors.fit_kernel_ridge(features, targets, people, relevant, True, rng),
    ]
    held_out = np.stack([predicted for _, predicted in fitted])
    weights = _stack(held_out, targets)
    predicted = np.tensordot(weights, held_out, 1)
    head = {"inputs": inputs, "members": [member for member, _ in fitted], "weights": weights, "scale": relevant}
    if classes:
        return head | {"calibration": _calibrate(_class_evidence(predicted), column.astype(int))}
    order = np.argsort(predicted[:, 0], kind="stable")
    _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
    return head | {
        "centre": centre,
        "spread": spread,
        "predicted": predicted[order, 0] * spread + centre,
        "observed": column[order],
        "atom": (counts >= max(ATOM_SHARE * len(column), 5))[position][order],
    }


def _number_distribution(head: Ensemble, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted values and their chances, from the training rows whose out-of-fold prediction is similar."""
    known, observed = head["predicted"], head["observed"]
    window = min(len(known), round(1.5 * len(known) ** 0.6))
    first = (np.searchsorted(known, predicted) - window // 2).clip(0, len(known) - window)
    similar = first[:, None] + np.arange(window)
    moved = observed[similar] + predicted[:, None] - known[similar]
    values = np.where(head["atom"][similar], observed[similar], moved.clip(observed.min(), observed.max()))
    values.sort(axis=1)
    # A window's mean is off by chance. Tilting the chances puts it back on the prediction.
    standard = (values - predicted[:, None]) / (values.std(axis=1, keepdims=True) + 1e-9 * head["spread"])
    tilt = np.zeros((len(values), 1))
    for _ in range(4):
        chances = softmax(tilt * standard, axis=1)
        tilt = (tilt - 0.8 * (chances * standard).sum(axis=1, keepdims=True)).clip(-2, 2)
    return values, softmax(tilt * standard, axis=1)


def _draw_block(head: Ensemble, others: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    features = _features(head["inputs"], others)
    predictions = [predictors.predict(member, features) for member in head["members"]]
    predicted = np.tensordot(head["weights"], predictions, 1)
    if "calibration" in head:
        chances = softmax(_class_evidence(predicted) @ head["calibration"][:2] + head["calibration"][2:], axis=1)
        values = np.broadcast_to(np.arange(chances.shape[1]), chances.shape)
    else:
        values, chances = _number_distribution(head, predicted[:, 0] * head["spread"] + head["centre"])
    uniforms = balanced_draws.stratified_uniforms(len(others), rng)
    picks = (chances.cumsum(axis=1)[:, None, :-1] <= uniforms[:, :, None]).sum(axis=2)
    candidates = np.take_along_axis(values, picks, axis=1)
    if "calibration" in head:
        kept = balanced_draws.choose(np.eye(chances.shape[1])[candidates], features * head["scale"], rng)
    else:
        kept = balanced_draws.choose(candidates[:, :, None] / head["spread"], features * head["scale"], rng)
    return candidates[np.arange(len(others)), kept]


def draw(head: Ensemble, others: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One target for each row of `others`, the generated rows without their target column."""
    blocks = np.array_split(others, -(-len(others) // BLOCK_ROWS))
    return np.concatenate([_draw_block(head, block, rng) for block in blocks])
