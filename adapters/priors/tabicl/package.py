"""One table from the package's own `PriorDataset`."""

from typing import Any

import numpy as np

from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData

ATTEMPTS = 20


def dataset(rows: int, columns: int, **settings: Any) -> Any:
    from tabicl.prior import PriorDataset

    shape = {"min_features": max(columns - 1, 1), "max_features": max(columns - 1, 1), "max_seq_len": rows}
    return PriorDataset(batch_size=1, batch_size_per_gp=1, n_jobs=1, **shape, **settings)


def as_data(features: np.ndarray, labels: np.ndarray) -> TrainingData:
    """The package standardises its categorical features, so only the target is declared a category."""
    classes, codes = np.unique(labels, return_inverse=True)
    values = np.column_stack([features, codes]).astype(float)
    return TrainingData(values, (*[0] * features.shape[1], len(classes)), features.shape[1])


def draw(rows: int, columns: int, rng: np.random.Generator, **settings: Any) -> TrainingData:
    import joblib

    source = dataset(rows, columns, **settings)
    with seeded(int(rng.integers(2**31))), joblib.parallel_config("sequential"):
        for _ in range(ATTEMPTS):
            (features,), (labels,), (width,), *_ = source.get_batch()
            # After 100 invalid tries, the package returns the last as it is.
            if width and features.isfinite().all():
                return as_data(features[:, :width].numpy(), labels.numpy())
    raise GeneratorError(f"The tabicl package gave no valid {rows} x {columns} table in {ATTEMPTS} attempts.")
