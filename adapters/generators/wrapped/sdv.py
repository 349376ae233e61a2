"""SDV's single-table synthesizers, as `sdv:NAME`."""

import inspect
import pickle
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from tabfrontier.adapters.generators.wrapped.frames import as_frame, as_values
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData

TABLE = "table"
SPACE = {
    "default_distribution": Parameter(choices=("beta", "norm", "truncnorm", "gamma")),
    "batch_size": Parameter(choices=(100, 250, 500)),  # CTGAN's critic reads rows in tens.
    "embedding_dim": Parameter(choices=(16, 32, 64, 128)),
    "generator_lr": Parameter(5e-5, 2e-3, log=True),
    "discriminator_lr": Parameter(5e-5, 2e-3, log=True),
    "loss_factor": Parameter(1, 5),
}
"""A synthesizer's space is those of these that it takes."""


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").removesuffix("synthesizer")


class Sdv(Generator):
    """Any of SDV's single-table synthesizers, such as sdv:GaussianCopula. Options go to the synthesizer."""

    requires: ClassVar[dict[str, str]] = {"sdv": "sdv>=2,<3"}
    pickles = True
    separate_fits = True

    def __init__(self, name: str, **settings: Any) -> None:
        from sdv import single_table

        # DayZ makes rows from a schema alone: it has nothing to train.
        known = {n: c for n in single_table.__all__ if hasattr(c := getattr(single_table, n), "fit")}
        matches = [found for known_name, found in known.items() if _plain(known_name) == _plain(name)]
        if not matches:
            raise ValueError(
                f"SDV has no {name!r}. Choose from {', '.join(n.removesuffix('Synthesizer') for n in known)}."
            )
        self.synthesizer, self.settings = matches[0], settings
        signature = inspect.signature(self.synthesizer)
        signature.bind(None, **settings)
        self.space = {option: each for option, each in SPACE.items() if option in signature.parameters}
        if "epochs" in signature.parameters:
            self.knob, self.steps = "epochs", (self.settings.pop("epochs"),) if "epochs" in settings else (75, 150, 300)
        # A kernel density is its column's values.
        self.holds_rows = "gaussian_kde" in str(settings)

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        import cloudpickle
        import joblib
        from sdv.metadata import Metadata

        frame = as_frame(data)
        kinds = {
            name: {"sdtype": "categorical" if n else "numerical"} for name, n in zip(frame, data.levels, strict=True)
        }
        for step in steps:
            with seeded(seed), joblib.parallel_config("sequential"), warnings.catch_warnings(action="ignore"):
                metadata = Metadata.load_from_dict({"tables": {TABLE: {"columns": kinds}}})
                model = self.synthesizer(
                    metadata, **self.settings, **({"epochs": step} if self.knob == "epochs" else {})
                )
                model.fit({TABLE: frame.copy()})
            if sampler := getattr(model._model, "_data_sampler", None):
                del sampler._rid_by_cat_cols  # Every categorical training column, which only training reads.
            checkpoint(step, np.frombuffer(cloudpickle.dumps(model), np.uint8))

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        model = pickle.loads(state.tobytes())
        model._set_random_state(seed)  # Or SDV would use one fixed seed.
        with warnings.catch_warnings(action="ignore"):
            return as_values(model.sample(rows)[TABLE])
