"""The target head's members. Each is fitted to plain arrays and comes with its out-of-fold predictions."""

from typing import Any

import numpy as np
import xgboost
from scipy.linalg import eigh
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics.pairwise import euclidean_distances

Member = dict[str, Any]

FOREST_FOLDS, TREES_A_FOLD = 5, 14
BOOSTING_FOLDS, BOOSTING_TREES = 3, 300
KERNEL_CENTRES = 500
RIDGES = np.logspace(-3.5, 1.5, 11)


def _folds(people: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. `people` are numbers from 0, and a person's rows stay together."""
    return rng.permutation(people.max() + 1)[people] % count


def fit_forest(
    features: np.ndarray, targets: np.ndarray, people: np.ndarray, rng: np.random.Generator
) -> tuple[Member, np.ndarray, np.ndarray]:
    """Extremely randomised trees. Also returns each feature's importance."""
    fold = _folds(people, FOREST_FOLDS, rng)
    held_out, importance, trees = np.zeros_like(targets), np.zeros(features.shape[1]), []
    for index in np.unique(fold):
        inside = fold != index
        forest = ExtraTreesRegressor(
            TREES_A_FOLD,
            max_features=max(0.3, min(0.7, 8 / features.shape[1])),
            min_samples_split=max(4, len(features) // 500),
            random_state=int(rng.integers(2**31)),
        )
        forest.fit(features[inside], targets[inside] if targets.shape[1] > 1 else targets[inside, 0])
        held_out[~inside] = forest.predict(features[~inside]).reshape(-1, targets.shape[1])
        importance += forest.feature_importances_
        trees += [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [
        np.where(tree.children_left < 0, -1, np.stack([tree.children_left, tree.children_right]) + root)
        for tree, root in zip(trees, roots, strict=True)
    ]
    member = {
        "kind": "forest",
        "roots": roots,
        "children": np.concatenate(children, axis=1).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate([tree.value[:, :, 0] for tree in trees]).astype(np.float32),
    }
    return member, held_out, importance


def _predict_forest(member: Member, features: np.ndarray) -> np.ndarray:
    trees = len(member["roots"])
    node, row = np.repeat(member["roots"], len(features)), np.tile(np.arange(len(features)), trees)
    moving = np.arange(len(node))
    while len(moving := moving[member["children"][0, node[moving]] >= 0]):
        at = node[moving]
        right = features[row[moving], member["feature"][at]] > member["threshold"][at]
        node[moving] = member["children"][right.astype(np.intp), at]
    return member["value"][node].reshape(trees, len(features), -1).mean(axis=0)


def fit_boosting(
    features: np.ndarray, targets: np.ndarray, people: np.ndarray, classify: bool, rng: np.random.Generator
) -> tuple[Member, np.ndarray]:
    rounds = max(BOOSTING_TREES // targets.shape[1] ** 2, 20)
    settings = {
        "objective": "binary:logistic" if classify else "reg:squarederror",
        "max_depth": 5,
        "eta": max(0.08, 7 / rounds),
        "subsample": 0.8,
        "colsample_bynode": 0.6,
        "min_child_weight": 0.5 if classify else 3,
        "max_bin": 128 if len(features) > 1000 else 48,
        "nthread": 1,
        "seed": int(rng.integers(2**31)),
    }
    fold = _folds(people, BOOSTING_FOLDS, rng)
    held_out, boosters = np.zeros_like(targets), []
    for index in np.unique(fold):
        inside = fold != index
        train, check = (xgboost.DMatrix(features[part], targets[part], nthread=1) for part in (inside, ~inside))
        booster = xgboost.train(
            settings, train, rounds, evals=[(check, "check")], early_stopping_rounds=15, verbose_eval=False
        )
        booster = booster[: booster.best_iteration + 1]
        held_out[~inside] = booster.predict(check).reshape(-1, targets.shape[1])
        boosters.append(np.frombuffer(booster.save_raw("ubj"), np.uint8))
    return {"kind": "boosting", "boosters": boosters}, held_out


def _predict_boosting(member: Member, features: np.ndarray) -> np.ndarray:
    boosters = (xgboost.Booster({"nthread": 1}, model_file=bytearray(raw)) for raw in member["boosters"])
    return np.mean([booster.inplace_predict(features) for booster in boosters], axis=0).reshape(len(features), -1)


def _kernel(points: np.ndarray, centres: np.ndarray, rough: bool) -> np.ndarray:
    squared = euclidean_distances(points, centres, squared=True)
    if rough:
        distance = np.sqrt(squared)
        return (1 + distance) * np.exp(-distance)
    return np.exp(-squared / 2) + points @ centres.T


def fit_kernel_ridge(
    features: np.ndarray,
    targets: np.ndarray,
    people: np.ndarray,
    scale: np.ndarray,
    rough: bool,
    rng: np.random.Generator,
) -> tuple[Member, np.ndarray]:
    """On `features * scale`, by Nystroem's method, with the ridge that is best when leaving one person out."""
    points = features * scale
    centres = points[rng.permutation(len(points))[:KERNEL_CENTRES]]
    spectrum, axes = eigh(_kernel(centres, centres, rough), driver="evd")
    kept = spectrum > 1e-9 * spectrum[-1]
    whitener = axes[:, kept] / np.sqrt(spectrum[kept])
    basis = _kernel(points, centres, rough) @ whitener
    if len(points) > len(centres):
        axes = eigh(basis.T @ basis, driver="evd")[1]
        basis, whitener = basis @ axes, whitener @ axes
    squared, mean = basis**2, targets.mean(axis=0)
    shrinkage = 1 / (squared.sum(axis=0) + RIDGES[:, None])
    weights = shrinkage[:, :, None] * (basis.T @ (targets - mean))
    residuals = targets - mean - basis @ weights
    errors = residuals / (1 - shrinkage @ squared.T).clip(1e-6)[:, :, None]
    for person in np.flatnonzero(np.bincount(people) > 1):
        own = people == person
        leverage = basis[own] * shrinkage[:, None] @ basis[own].T
        errors[:, own] = np.linalg.solve((1 + 1e-6) * np.eye(own.sum()) - leverage, residuals[:, own])
    best = np.argmin((errors**2).sum(axis=(1, 2)))
    member = {"kind": "kernel", "scale": scale, "centres": centres, "rough": rough, "mean": mean}
    return member | {"weights": whitener @ weights[best]}, targets - errors[best]


def predict(member: Member, features: np.ndarray) -> np.ndarray:
    if member["kind"] == "forest":
        return _predict_forest(member, features)
    if member["kind"] == "boosting":
        return _predict_boosting(member, features)
    kernel = _kernel(features * member["scale"], member["centres"], member["rough"])
    return kernel @ member["weights"] + member["mean"]
