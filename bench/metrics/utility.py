"""What a model trained on some rows is worth on real ones."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score

from tabfrontier.bench.metrics.auc import auc
from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.metrics.learners import Learner, light_xgboost
from tabfrontier.bench.tables.table import Table

MAX_CELLS = 8_000_000
"""A learner sees a random subset of rows whose features would be more than this, which bounds its memory."""
WHOLE_TABLE_COLUMNS = 16
WHOLE_TABLE_CLASSES = 10


def _with_known(table: Table, column: int) -> Table:
    return table.take(~np.isnan(table.values[:, column]))


class Predictor:
    """A learner fitted to predict one column. Rows with a gap in that column are left out."""

    def __init__(self, learner: Learner, rows: Table, column: int, seed: int) -> None:
        self._features = Features(rows := _with_known(rows, column), leave_out=column)
        rows = self._within_memory(rows, seed)
        known = rows.values[:, column]
        self._column, self._classify = column, rows.labels[column] is not None
        self._classes, codes = np.unique(known, return_inverse=True)
        self._mean, self._spread = (float(known.mean()), float(known.std())) if len(known) else (0.0, 0.0)
        self._model = None
        if len(self._classes) > 1 and self._features.width:
            self._model = learner(self._classify, len(known), seed)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._model.fit(self._features(rows), codes if self._classify else (known - self._mean) / self._spread)

    def _within_memory(self, rows: Table, seed: int) -> Table:
        most = MAX_CELLS // max(1, self._features.width)
        return rows if len(rows) <= most else rows.at_most(most, np.random.default_rng(seed))

    def score(self, test: Table) -> float:
        """Mean one-vs-rest AUC for a category, R2 for a number, and NaN if `test` has only one value.

        A class that was never seen scores 0.5.
        """
        test = self._within_memory(_with_known(test, self._column), seed=0)
        truth, inputs = test.values[:, self._column], self._features(test)
        present = np.unique(truth)
        if len(present) < 2:
            return np.nan
        if not self._classify:
            predicted = np.zeros(len(truth)) if self._model is None else self._model.predict(inputs).astype(float)
            return float(r2_score(truth, predicted * self._spread + self._mean))
        if self._model is None:
            return 0.5
        chances = dict(zip(self._classes, self._model.predict_proba(inputs).T, strict=True))
        return float(np.mean([auc(truth == c, chances[c]) if c in chances else 0.5 for c in present]))


def whole_table_skills(train: Table, fit_rows: Table, tests: Sequence[Table], seed: int) -> list[float]:
    """The summed skill at predicting other columns than the target, on each of `tests`.

    `train` only picks what to predict.
    """
    varying = [
        index
        for index, column in enumerate(train.values.T)
        if index != train.target and len(np.unique(column[~np.isnan(column)])) > 1
    ]
    totals = np.zeros(len(tests))
    for column in np.random.default_rng(seed).permutation(varying)[:WHOLE_TABLE_COLUMNS]:
        is_number, tables = train.labels[column] is None, (fit_rows, *tests)
        fitted, *scored = tables if is_number else [_pool_rare_classes(rows, train, column) for rows in tables]
        scores = np.array(list(map(Predictor(light_xgboost, fitted, column, seed).score, scored)))
        totals += np.fmax(0, scores if is_number else 2 * scores - 1)
    return totals.tolist()


def _pool_rare_classes(table: Table, train: Table, column: int) -> Table:
    seen = train.values[:, column]
    codes, counts = np.unique(seen[~np.isnan(seen)], return_counts=True)
    frequent = codes[np.argsort(-counts, kind="stable")[:WHOLE_TABLE_CLASSES]]
    values = table.values.copy()
    values[~np.isin(values[:, column], frequent) & ~np.isnan(values[:, column]), column] = -1
    return table.with_values(values)
