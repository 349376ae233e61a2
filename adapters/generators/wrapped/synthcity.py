"""synthcity's plugins, as `synthcity:NAME`. They run in an environment of their own."""

import pickle
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.adapters.generators.wrapped.frames import as_frame, as_values
from tabfrontier.bench.plugins.generator import Environment, Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.tables.training_data import TrainingData

# synthcity holds PyTorch at 2.2, but lets in releases of the other three that have left it behind.
REQUIREMENTS = ("synthcity==0.2.12", "opacus==1.5.2", "transformers<4.50", "setuptools<80")
NETWORKS = ("adsgan", "ctgan", "ddpm", "dpgan", "nflow", "pategan", "rtvae", "tvae")
NETWORK_SPACE = {"lr": Parameter(1e-4, 5e-3, log=True), "batch_size": Parameter(choices=(100, 200, 500, 1000))}
SPACES = dict.fromkeys(NETWORKS, NETWORK_SPACE) | {
    "arf": {"num_trees": Parameter(10, 100, log=True), "min_node_size": Parameter(2, 50, log=True)}
}


class Synthcity(Generator):
    """Any synthcity plugin, such as synthcity:ddpm, in its own environment. Options go to the plugin."""

    knob = "iterations"
    pickles = True
    # Every plugin's schema keeps each column, and some cannot sample without their copy of the rows.
    holds_rows = True
    separate_fits = True

    def __init__(self, name: str, interpreter: str | None = None, **settings: Any) -> None:
        self.name, self.settings = name.lower(), settings
        self.space = SPACES.get(self.name, {})
        self.environment = Environment(interpreter=interpreter) if interpreter else Environment(REQUIREMENTS, "3.11")

    def prepare(self) -> None:
        import_module("synthcity.plugins")

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        """A step is the plugin's `n_iter`, and 0 is its default."""
        import cloudpickle
        from synthcity.plugins import Plugins
        from synthcity.plugins.core.dataloader import GenericDataLoader

        plugins, frame = Plugins(categories=["generic", "privacy", "debug"]), as_frame(data)
        if self.name not in (known := plugins.list()):
            raise ValueError(f"synthcity has no {self.name!r}. Choose from {', '.join(sorted(known))}.")
        target = frame.columns[-1 if data.target is None else data.target]
        for step in steps:
            # Some plugins cache the training rows in their workspace.
            with tempfile.TemporaryDirectory() as workspace:
                settings = self.settings | ({"n_iter": step} if step else {})
                plugin = plugins.get(self.name, **settings, random_state=seed, workspace=Path(workspace))
                plugin.fit(GenericDataLoader(frame.copy(), target_column=target))
            checkpoint(step, np.frombuffer(cloudpickle.dumps(plugin), np.uint8))

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        return as_values(pickle.loads(state.tobytes()).generate(rows, random_state=seed).dataframe())
