"""TabICL and its rivals, with the settings of "Mind the Gap?", appendix D. All get the same encoded columns."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError, first_line

TREES, PATIENCE, STOPPING_SHARE = 2_000, 50, 0.2
AUTOGLUON_SECONDS = 600
TABICL_REPOSITORY, TABICL_WEIGHTS = "jingang/TabICL", "tabicl-classifier-v1-20250208.ckpt"
"""The weights that were pretrained on the prior that the paper studied. Those of v1.1 had a later prior."""

RIVALS = ("xgboost", "lightgbm", "catboost", "random_forest", "logistic", "svm", "knn")
MODELS = ("tabicl", *RIVALS, "autogluon")
REQUIRES = {
    "tabicl": {"tabicl": "tabicl>=2.2,<3"},
    "lightgbm": {"lightgbm": "lightgbm>=4.7"},
    "autogluon": {"autogluon": "autogluon.tabular[lightgbm,catboost,xgboost]"},
}

Predict = Callable[[np.ndarray], np.ndarray]
"""Rows to a score for each class."""


def weights_file(weights: str) -> Path:
    """A local checkpoint, or one from TabICL's repository on the Hugging Face hub."""
    if Path(weights).is_file():
        return Path(weights)
    if not weights.startswith("tabicl-classifier-"):
        raise InputError(
            f"The weights {weights} do not exist. Give a checkpoint file, or a name like {TABICL_WEIGHTS}."
        )
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(TABICL_REPOSITORY, weights))
    except OSError as error:
        raise InputError(
            f"Could not get {weights} from {TABICL_REPOSITORY}: {first_line(error)}\n"
            "Pass a checkpoint file as --weights, or published scores as --scores."
        ) from error


def tabicl(weights: str, seed: int, **settings: Any) -> Any:
    from tabicl import TabICLClassifier

    return TabICLClassifier(model_path=weights_file(weights), allow_auto_download=False, random_state=seed, **settings)


def _boosted(model: str, inputs: np.ndarray, classes: np.ndarray, seed: int) -> Predict:
    stops = np.random.default_rng(seed).permutation(len(classes)) < max(2, STOPPING_SHARE * len(classes))
    stops[np.unique(classes, return_index=True)[1]] = False  # Every class keeps a row to learn from.
    rows, stopping = (inputs[~stops], classes[~stops]), [(inputs[stops], classes[stops])]
    settings: dict[str, Any] = {"n_estimators": TREES, "random_state": seed, "early_stopping_rounds": PATIENCE}
    if model == "xgboost":
        from xgboost import XGBClassifier

        return XGBClassifier(**settings, n_jobs=1).fit(*rows, eval_set=stopping, verbose=False).predict_proba
    if model == "lightgbm":
        from lightgbm import LGBMClassifier

        trees: Any = LGBMClassifier(**settings, n_jobs=1, verbose=-1)
        return trees.fit(*rows, eval_X=inputs[stops], eval_y=classes[stops]).predict_proba
    from catboost import CatBoostClassifier

    quiet = {"logging_level": "Silent", "allow_writing_files": False}
    return CatBoostClassifier(**settings, **quiet, thread_count=1).fit(*rows, eval_set=stopping).predict_proba


def _svm(inputs: np.ndarray, classes: np.ndarray) -> Predict:
    from sklearn.svm import SVC

    margins = SVC().fit(inputs, classes).decision_function
    # An AUC needs only an order, so the margins are not calibrated.
    return margins if classes.max() > 1 else lambda rows: np.outer(margins(rows), [-1, 1])


def _autogluon(inputs: np.ndarray, classes: np.ndarray) -> Predict:
    from autogluon.tabular import TabularPredictor

    folder = tempfile.TemporaryDirectory()
    kind = "multiclass" if classes.max() > 1 else "binary"
    predictor = TabularPredictor("target", problem_type=kind, path=folder.name, verbosity=0)
    predictor.fit(pd.DataFrame(inputs).add_prefix("c").assign(target=classes), time_limit=AUTOGLUON_SECONDS, num_cpus=1)

    def predict(rows: np.ndarray) -> np.ndarray:
        with folder:
            return predictor.predict_proba(pd.DataFrame(rows).add_prefix("c"))[range(classes.max() + 1)].to_numpy()

    return predict


class Classifier:
    """Any of `MODELS`, as an estimator of classes that are coded from 0."""

    predict_proba: Predict

    def __init__(self, model: str, seed: int, weights: str | None) -> None:
        self._model, self._seed, self._weights = model, seed, weights

    def fit(self, inputs: np.ndarray, classes: np.ndarray) -> None:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.neighbors import KNeighborsClassifier

        plain = {
            "tabicl": lambda: tabicl(self._weights or TABICL_WEIGHTS, self._seed),
            "random_forest": lambda: RandomForestClassifier(TREES, max_depth=12, random_state=self._seed),
            "logistic": lambda: LogisticRegression(max_iter=1_000),
            "knn": lambda: KNeighborsClassifier(5, weights="distance"),
        }
        if self._model in plain:
            self.predict_proba = plain[self._model]().fit(inputs, classes).predict_proba
        elif self._model in ("svm", "autogluon"):
            self.predict_proba = (_svm if self._model == "svm" else _autogluon)(inputs, classes)
        else:
            self.predict_proba = _boosted(self._model, inputs, classes, self._seed)
