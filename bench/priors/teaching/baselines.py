"""Models that are fitted to an episode's context, to show what its rows allow."""

from typing import Any

import numpy as np

from tabfrontier.bench.priors.teaching.episodes import Episode

BASELINES = {"forest": "a random forest", "linear": "a linear model"}
RIVALS = (*BASELINES, "svm", "knn")
"""The proximity study ranks the predictor among these, at classification."""
TREES, NEIGHBOURS = 100, 10


def _design(episode: Episode) -> np.ndarray:
    """A column for each category of the context. Numbers are scaled as for the network, and gaps are flagged."""
    columns = []
    for column, is_category in zip(episode.inputs.T.astype(float), episode.is_category, strict=True):
        known = column[: episode.context][~np.isnan(column[: episode.context])]
        if is_category:
            columns += [column == code for code in np.unique(known)]
        elif len(known):
            columns.append(np.arcsinh(np.nan_to_num((column - known.mean()) / (known.std() + 1e-12)).clip(-10, 10)))
        if len(known) < episode.context:
            columns.append(np.isnan(column))
    return np.column_stack(columns).astype(float)


def _model(baseline: str, is_regression: bool) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    if baseline in ("svm", "knn"):
        return SVC() if baseline == "svm" else KNeighborsClassifier(NEIGHBOURS, weights="distance")
    if baseline == "linear":
        return RidgeCV(np.logspace(-2, 3, 11)) if is_regression else LogisticRegression(max_iter=1_000)
    if is_regression:
        return RandomForestRegressor(TREES, max_features=0.5, random_state=0)
    return RandomForestClassifier(TREES, random_state=0)


def predict(baseline: str, episode: Episode) -> np.ndarray:
    context, queries = np.split(_design(episode), [episode.context])
    model = _model(baseline, episode.is_regression).fit(context, episode.labels[: episode.context])
    if baseline == "svm":
        return model.decision_function(queries)
    return model.predict(queries) if episode.is_regression else model.predict_proba(queries)[:, 1]
