"""TabularARGN (Tiwald et al., arXiv 2501.12012), from its makers' `mostlyai-engine`, in an environment of its own.

A state is the network's weights and each column's labels or bin edges. The edges are real values, and in a small table
most of a column's. Nothing joins them into rows.
"""

import os
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tabfrontier.adapters.generators.wrapped.frames import as_frame, as_values
from tabfrontier.bench.plugins.generator import Environment, Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.tables.training_data import TrainingData

ENVIRONMENT = Environment(
    ("mostlyai-engine==2.7.3", "torch==2.13.0"),
    python="3.11",
    # Tables need none of these. The first two do not import beside PyTorch's CPU build, and the last brings Triton.
    without=("torchaudio", "torchvision", "xgrammar"),
)
SIZES = ("small", "medium", "large")
MODEL_FILES = ("tgt-stats/stats.json", "model-data/model-configs.json", "model-data/model-weights.pt")
LEAST_PROTECTED_ROWS = 20
"""With fewer, the package would leave every number empty."""
ROWS_A_PASS = 10_000
"""The package would choose by the memory that is free, and the same seed would then give other rows."""


class Argn(Generator):
    """TabularARGN: a network that draws one binned column after another, from MOSTLY AI, in its own environment."""

    knob = "epochs at most"
    steps = (100,)
    separate_fits = True
    space = {
        "size": Parameter(choices=SIZES),
        "batch_size": Parameter(16, 512, log=True),
        "any_order": Parameter(choices=(True, False)),
        "value_protection": Parameter(choices=(True, False)),
    }
    trial_options: ClassVar[dict[str, Any]] = {"size": "small"}
    trial_steps = (1, 3)

    def __init__(
        self,
        size: str = "medium",
        batch_size: int | None = None,
        any_order: bool = True,
        value_protection: bool = True,
        interpreter: str | None = None,
    ) -> None:
        """The makers' defaults. `value_protection` clips extremes and drops rare labels, given 20 rows or more."""
        if size not in SIZES:
            raise ValueError(f"size must be one of {', '.join(SIZES)}.")
        if batch_size is not None and not (isinstance(batch_size, int) and batch_size > 0):
            raise ValueError("batch_size must be a whole number from 1.")
        self.settings = {
            "model": f"MOSTLY_AI/{size.title()}",
            "batch_size": batch_size,
            "enable_flexible_generation": any_order,
        }
        self.value_protection = value_protection
        self.environment = Environment(interpreter=interpreter) if interpreter else ENVIRONMENT

    def prepare(self) -> None:
        from threadpoolctl import threadpool_limits

        # Online, the `datasets` library reports each use of its Parquet reader.
        os.environ.update(HF_HUB_OFFLINE="1", LOKY_MAX_CPU_COUNT="1")
        for module in ("mostlyai.engine._tabular.training", "mostlyai.engine._tabular.generation", "torch._dynamo"):
            import_module(module)
        import_module("torch").set_num_threads(1)
        threadpool_limits(1)

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        """The package holds out a fifth of the rows, stops when their loss stalls, and keeps its best epoch."""
        import datasets
        from mostlyai.engine import TabularARGN

        frame = as_frame(data)
        kinds = {
            name: "TABULAR_CATEGORICAL" if levels else "TABULAR_NUMERIC_AUTO"
            for name, levels in zip(frame, data.levels, strict=True)
        }
        protects = self.value_protection and len(frame) >= LEAST_PROTECTED_ROWS
        settings = self.settings | {"tgt_encoding_types": kinds, "value_protection": protects, "random_state": seed}
        for step in steps:
            with tempfile.TemporaryDirectory() as workspace:
                # Or a copy of the training rows would stay in the user's Hugging Face cache.
                datasets.config.HF_DATASETS_CACHE = Path(workspace, "cache")
                TabularARGN(**settings, max_epochs=step, workspace_dir=workspace).fit(frame)
                state = {name: np.fromfile(Path(workspace, "ModelStore", name), np.uint8) for name in MODEL_FILES}
            checkpoint(step, state)

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        import pandas as pd
        from mostlyai import engine

        with tempfile.TemporaryDirectory() as workspace:
            for name in MODEL_FILES:
                (path := Path(workspace, "ModelStore", name)).parent.mkdir(parents=True, exist_ok=True)
                state[name].tofile(path)
            engine.set_random_state(seed)
            engine.generate(
                sample_size=rows,
                batch_size=ROWS_A_PASS,
                rare_category_replacement_method="SAMPLE",
                workspace_dir=workspace,
            )
            frame = pd.read_parquet(Path(workspace, "SyntheticData"))
        if (frame.isna() | frame.isin(["_RARE_"])).any(axis=None):
            raise ValueError("Every value of some column is rare, so value_protection hid them all. Set it to false.")
        return as_values(frame)
