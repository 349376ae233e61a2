"""ForestDiffusion (Jolicoeur-Martineau et al., arXiv 2309.09968), from its makers' package.

It has an environment of its own, because it asks for the build of XGBoost that would overwrite ours.
"""

import pickle
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from tabfrontier.bench.plugins.generator import Environment, Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData

PACKAGE = "ForestDiffusion==1.0.6"
ENVIRONMENT = (
    Environment((PACKAGE, "xgboost==3.2.0"))
    if sys.platform == "darwin"
    else Environment((PACKAGE, "xgboost-cpu==3.2.0"), without=("xgboost",))
)
LEAST_CLASS_ROWS = 10
"""Each class has models of its own, and those of a smaller class would only copy its rows."""


def to_dummies(values: np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """The package's own coding, a column for each level but the first. Its decoder mixes up columns 1 and 11."""
    pairs = zip(values.T, levels, strict=True)
    return np.column_stack([np.eye(count)[column.astype(int), 1:] if count else column for column, count in pairs])


def from_dummies(dummies: np.ndarray, levels: Sequence[int]) -> np.ndarray:
    blocks = np.split(dummies, np.cumsum([count - 1 if count else 1 for count in levels])[:-1], axis=1)
    pairs = zip(blocks, levels, strict=True)
    columns = [np.insert(block, 0, 0.5, axis=1).argmax(axis=1) if count else block for block, count in pairs]
    return np.column_stack(columns).astype(float)


def _classes_column(data: TrainingData) -> int | None:
    if data.target is None or not data.levels[data.target] or len(data.levels) == 1:
        return None
    return data.target if np.bincount(data.values[:, data.target].astype(int)).min() >= LEAST_CLASS_ROWS else None


class ForestDiffusion(Generator):
    """Forest-Flow: flow matching with an XGBoost model for each level of noise, in its own environment."""

    knob = "trees"
    steps = (100,)
    separate_fits = True
    pickles = True
    space = {
        "noise_levels": Parameter(5, 50, log=True),
        "copies": Parameter(5, 100, log=True),
        "depth": Parameter(3, 7),
        "bins": Parameter(choices=(32, 64, 256)),
    }
    trial_options: ClassVar[dict[str, Any]] = {"noise_levels": 4, "copies": 3}
    trial_steps = (2, 4)

    def __init__(
        self,
        noise_levels: int = 50,
        copies: int = 100,
        most_cells: int = 2_000_000,
        depth: int = 7,
        bins: int = 256,
        interpreter: str | None = None,
    ) -> None:
        """The makers' defaults. Each row is copied with fresh noise `copies` times, or fewer to stay in `most_cells`.

        Training needs about 24 bytes for each of those cells at each level of noise.
        """
        sizes = (noise_levels - 1, copies, most_cells, depth, bins - 1)
        if not all(isinstance(size, int) and size > 0 for size in sizes):
            raise ValueError("Its sizes must be whole numbers from 1, and noise_levels and bins from 2.")
        self.copies, self.most_cells = copies, most_cells
        self.settings = {"n_t": noise_levels, "max_depth": depth, "max_bin": bins}
        self.environment = Environment(interpreter=interpreter) if interpreter else ENVIRONMENT

    def prepare(self) -> None:
        from threadpoolctl import threadpool_limits

        import_module("ForestDiffusion")
        threadpool_limits(1)

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        from ForestDiffusion import ForestDiffusionModel

        target = _classes_column(data)
        others = [index for index in range(len(data.levels)) if index != target]
        levels = [data.levels[index] for index in others]
        dummies = to_dummies(data.values[:, others], levels)
        classes = None if target is None else data.values[:, target]
        copies = int(np.clip(self.most_cells // dummies.size, 1, self.copies))
        settings = self.settings | {"label_y": classes, "duplicate_K": copies, "n_jobs": 1, "seed": seed}
        settings["p_in_one"] = dummies.shape[1] > 1  # One model for all columns fails if there is only one.
        for step in steps:
            # In batches, the package draws other noise each time that XGBoost reads them, and takes no `max_bin`.
            model = ForestDiffusionModel(dummies, n_estimators=step, n_batch=0, **settings)
            # It keeps the rows, their classes, and trees that split at their values. Sampling reads none of them.
            model.X1, model.mask_y, model.label_y = None, None, None if target is None else ()
            model.regr = [by_noise[:-1] for by_noise in model.regr]
            pickled = np.frombuffer(pickle.dumps(model), np.uint8)
            checkpoint(step, {"model": pickled, "levels": levels, "target": target})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        with seeded(seed):
            drawn = pickle.loads(state["model"].tobytes()).generate(rows)
        if state["target"] is None:
            return from_dummies(drawn, state["levels"])
        return np.insert(from_dummies(drawn[:, :-1], state["levels"]), state["target"], drawn[:, -1], axis=1)
