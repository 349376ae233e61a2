"""The four methods as generators. PyTorch and each method's module load on first use.

Unlike the originals, all four keep the learning rate constant and pick no best epoch, so that a checkpoint does not
depend on the last one asked for. No layer of a denoiser is narrower than the encoded row, or noise could not pass.
"""

import tomllib
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tabfrontier.bench.plugins.code import text_hash
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.training_data import TrainingData

if TYPE_CHECKING:
    from tabfrontier.adapters.generators.neural.model import Model

ROWS_A_PASS = 1_250
"""Rows are drawn a few at a time, which bounds memory and keeps the work in the processor's cache."""
TRAINING_SPACE = {
    "learning_rate": Parameter(5e-5, 1e-3, log=True),
    "batch_size": Parameter(choices=(64, 128, 256, 500)),
}
"""The rate is multiplied by the size's `learning_rate_scale`."""


def _is_like(value: Any, example: Any) -> bool:
    if isinstance(example, list):
        return isinstance(value, list | tuple) and len(value) > 0 and all(_is_like(item, 1) for item in value)
    return type(value) is type(example) and (isinstance(value, bool) or value > 0)


class _Neural(Generator):
    steps = (500, 1000, 2000, 3000, 4000, 5000)
    default_step = 5000
    method: ClassVar[str]

    def __init__(
        self,
        size: str = "cpu",
        learning_rate: float = 2e-4,
        batch_size: int = 500,
        network: Mapping[str, Any] | None = None,
    ) -> None:
        sizes = tomllib.loads(Path(__file__).with_name("sizes.toml").read_text(encoding="utf-8"))[self.method]
        if size not in sizes:
            raise ValueError(f"size must be {' or '.join(sizes)}.")
        if not (learning_rate > 0 and isinstance(batch_size, int) and batch_size > 1):
            raise ValueError("learning_rate must be above 0, and batch_size a whole number from 2.")
        for key, value in dict(network or {}).items():
            if not _is_like(value, sizes[size].get(key, object())):
                raise ValueError(f"network.{key} = {value!r} does not fit. The {size} size is {sizes[size]}.")
        self.network, self.batch_size = sizes[size] | dict(network or {}), batch_size
        self.learning_rate = learning_rate * self.network.pop("learning_rate_scale")

    def revision(self) -> str:
        return f"1-{text_hash(str((self.learning_rate, sorted(self.network.items()))))}"

    @property
    def model_class(self) -> type["Model"]:
        return import_module(f"{__package__}.{self.method.replace('-', '_')}").MODEL

    def prepare(self) -> None:
        import_module("torch._dynamo")  # The first optimizer would import it, which takes a second.

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        from tabfrontier.bench.support.devices import default_device, repeatable

        with repeatable(seed):
            columns = self.model_class.describe(data)
            model = self.model_class(columns, **self.network).to(default_device())
            training = model.fit(data, self.learning_rate, self.batch_size)
            for step, _ in enumerate(track(islice(training, steps[-1]), "Training", steps[-1]), start=1):
                if step in steps:
                    weights = {name: value.cpu().numpy() for name, value in model.state_dict().items()}
                    checkpoint(step, {"columns": columns, "network": self.network, "weights": weights})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        import torch

        from tabfrontier.bench.support.devices import default_device, repeatable

        with repeatable(seed), torch.no_grad():
            model = self.model_class(state["columns"], **state["network"])
            model.load_state_dict({name: torch.tensor(value) for name, value in state["weights"].items()})
            model.to(default_device()).eval()
            passes = track(range(rows, 0, -ROWS_A_PASS), "Sampling")
            return np.vstack([model.draw(min(ROWS_A_PASS, left)) for left in passes])


class TabDdpm(_Neural):
    """TabDDPM: Gaussian diffusion for numbers and multinomial diffusion for categories.

    Here categories enter as 0 and 1, since their logarithms would swamp the numbers. The estimate of a clean number is
    clipped, or wide tables diverge. The original tunes its layers for each dataset.
    """

    method = "tabddpm"
    space = TRAINING_SPACE | {"network.hidden": Parameter(choices=([128, 128], [256, 256], [512, 512]))}
    steps = (1000, 2000, 3000, 4000, 5000, 8000, 10000)  # type: ignore[assignment]


class TabSyn(_Neural):
    """TabSyn: diffusion in the latent space of a transformer autoencoder.

    Here the autoencoder trains for a fixed number of steps, so that one serves every checkpoint. Its beta follows the
    training rows' loss, where the original's follows the test rows'. Latents are scaled to the spread that EDM assumes.
    """

    method = "tabsyn"
    space = TRAINING_SPACE | {"network.width": Parameter(choices=(96, 160, 256))}


class TabDiff(_Neural):
    """TabDiff: joint diffusion of numbers and masked categories, with a learned schedule for each column.

    Here the moving average and the loss weights go by step, not by epoch, or early checkpoints would be partly random.
    A masked cell's loss also passes its gradient to the schedule, whose gradient would otherwise be biased.
    """

    method = "tabdiff"
    space = TRAINING_SPACE | {"network.width": Parameter(choices=(64, 128, 256))}


class CtabGanPlus(_Neural):
    """CTAB-GAN+: a convolutional Wasserstein GAN with information and downstream losses.

    Here mixed and long-tailed columns are detected, not listed by the user. The critic follows WGAN-GP, which the paper
    names, and not the original code. The downstream loss predicts a numeric target's value, not its offset in a mode.
    """

    method = "ctabgan-plus"
    space = TRAINING_SPACE | {"network.channels": Parameter(choices=(4, 8, 16))}
    default_step = 2000
