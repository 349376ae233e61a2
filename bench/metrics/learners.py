"""The learners, with the fixed settings that every table gets. Each uses one thread."""

from collections.abc import Callable
from typing import Any

from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from xgboost import DMatrix, XGBClassifier, XGBModel, XGBRegressor

Learner = Callable[[bool, int, int], Any]
"""(is a classifier, training rows, seed) -> an unfitted scikit-learn estimator."""

MLP_BATCH, MLP_UPDATES = 200, 500


class _FromPlainMatrix(XGBModel):
    """The same trees. The wrappers' own matrix saves memory, but takes as long to build as a small model to train."""

    def _create_dmatrix(self, ref: DMatrix | None, **data: Any) -> DMatrix:
        return DMatrix(**data, nthread=1)


class _Classifier(XGBClassifier, _FromPlainMatrix): ...


class _Regressor(XGBRegressor, _FromPlainMatrix): ...


def xgboost(classify: bool, rows: int, seed: int) -> Any:
    model = _Classifier if classify else _Regressor
    return model(n_estimators=200, max_depth=4, learning_rate=0.05, subsample=0.8, n_jobs=1, random_state=seed)


def light_xgboost(classify: bool, rows: int, seed: int) -> Any:
    """For the metrics that fit many models: whole table and detection."""
    model = _Classifier if classify else _Regressor
    return model(n_estimators=50, max_depth=4, learning_rate=0.15, max_bin=64, n_jobs=1, random_state=seed)


def default_xgboost(classify: bool, rows: int, seed: int) -> Any:
    model = _Classifier if classify else _Regressor
    return model(n_jobs=1, random_state=seed)


def catboost(classify: bool, rows: int, seed: int) -> Any:
    model = CatBoostClassifier if classify else CatBoostRegressor
    return model(
        iterations=200,
        depth=4,
        learning_rate=0.08,
        border_count=64,
        thread_count=1,
        random_seed=seed,
        logging_level="Silent",
        allow_writing_files=False,
    )


def random_forest(classify: bool, rows: int, seed: int) -> Any:
    model, features = (RandomForestClassifier, "sqrt") if classify else (RandomForestRegressor, 1 / 3)
    return model(100, max_features=features, max_samples=min(rows, 4_000), random_state=seed)


def mlp(classify: bool, rows: int, seed: int) -> Any:
    # The same number of updates on any table, so that more rows do not also mean more training.
    epochs = max(1, min(50, round(MLP_UPDATES * MLP_BATCH / rows)))
    model = MLPClassifier if classify else MLPRegressor
    return model(
        hidden_layer_sizes=(100,),
        alpha=0.05,
        batch_size=min(MLP_BATCH, rows),
        learning_rate_init=0.005,
        max_iter=epochs,
        random_state=seed,
    )


LEARNERS: dict[str, Learner] = {
    "xgboost": xgboost,
    "catboost": catboost,
    "random_forest": random_forest,
    "mlp": mlp,
}
