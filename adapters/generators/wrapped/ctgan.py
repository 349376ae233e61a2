"""CTGAN and TVAE (Xu et al. 2019), trained by the `ctgan` package's own loops.

A checkpoint keeps only the network and each column's modes. The package's own objects would also keep
every categorical training column, and could only be stored as pickles.
"""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import cycle
from typing import Any, ClassVar

import numpy as np

from tabfrontier.adapters.generators.modes import Column, decode, spans
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.progress import counting
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData


class _LastStep(Exception):
    """The only way out of the package's loop in mid-epoch."""


def _describe_columns(transformer: Any, data: TrainingData) -> list[Column]:
    columns = []
    for info, values in zip(transformer._column_transform_info_list, data.values.T, strict=True):
        if info.column_type == "discrete":
            codes = np.array(info.transform.dummies, int)
            columns.append({"codes": codes, "shares": np.bincount(values.astype(int))[codes] / len(values)})
        else:
            mixture, used = info.transform._bgm_transformer, info.transform.valid_component_indicator
            spreads = info.transform.STD_MULTIPLIER * np.sqrt(mixture.covariances_.ravel()[used])
            columns.append({"means": mixture.means_.ravel()[used], "spreads": spreads})
    return columns


class _PackageModel(Generator):
    steps = (500, 1000, 2000, 3000, 4000, 5000)
    default_step = 2000
    requires: ClassVar[dict[str, str]] = {"ctgan": "ctgan>=0.12.1,<0.13"}
    space = {
        "learning_rate": Parameter(5e-5, 5e-3, log=True),
        "batch_size": Parameter(choices=(100, 250, 500)),  # CTGAN's critic reads rows in tens.
        "embedding": Parameter(choices=(16, 32, 64, 128)),
        "hidden": Parameter(choices=([64, 64], [128, 128], [256, 256])),
    }

    def __init__(
        self,
        learning_rate: float = 2e-4,
        batch_size: int = 500,
        embedding: int = 128,
        hidden: Sequence[int] | None = None,
    ) -> None:
        self.learning_rate, self.batch_size, self.embedding, self.hidden = learning_rate, batch_size, embedding, hidden

    def prepare(self) -> None:
        import_module("ctgan")
        import_module("torch._dynamo")  # The first optimizer would import it, which takes a second.

    @abstractmethod
    def _model(self, epochs: int) -> Any: ...

    @abstractmethod
    def _parts(self, model: Any) -> tuple[Any, Any]:
        """The network that makes rows, and the fitted column transformer."""

    def _hasten(self, model: Any) -> None:
        """Skips work that the package throws away. The weights stay the same to the bit."""
        return

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        import joblib
        import pandas as pd
        from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

        frame = pd.DataFrame(data.values).add_prefix("c")
        discrete = list(frame.columns[data.categorical])
        model = self._model(epochs=steps[-1])
        self._hasten(model)

        def set_rate(optimizer: Any, *_: Any) -> None:
            # TVAE takes no learning rate of its own.
            optimizer.param_groups[0]["lr"] = self.learning_rate

        def count(optimizer: Any, *_: Any) -> None:
            network, transformer = self._parts(model)
            weight = next(network.parameters())
            if not any(parameter is weight for parameter in optimizer.param_groups[0]["params"]):
                return  # The critic's step.
            taken.done += 1
            if taken.done in steps:
                weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
                checkpoint(taken.done, {"weights": weights, "columns": _describe_columns(transformer, data)})
            if taken.done == steps[-1]:
                raise _LastStep

        with (
            seeded(seed),
            counting("Steps", steps[-1]) as taken,
            joblib.parallel_config("sequential"),  # Its preprocessing would take every core.
            register_optimizer_step_pre_hook(set_rate),
            register_optimizer_step_post_hook(count),
            suppress(_LastStep),
        ):
            model.fit(frame.astype(dict.fromkeys(discrete, int)), discrete)

    def _run(self, network: Any, state: Any, inputs: np.ndarray) -> np.ndarray:
        import torch

        network.load_state_dict({name: torch.tensor(value) for name, value in state["weights"].items()})
        with torch.no_grad():
            outputs = [network(batch) for batch in torch.tensor(inputs).float().split(self.batch_size)]
        return torch.cat([out[0] if isinstance(out, tuple) else out for out in outputs]).double().numpy()


class Ctgan(_PackageModel):
    """Conditional tabular GAN, from the ctgan package."""

    def _model(self, epochs: int) -> Any:
        from ctgan import CTGAN

        hidden = tuple(self.hidden or (256, 256))
        return CTGAN(self.embedding, hidden, hidden, batch_size=self.batch_size, epochs=epochs)

    def _parts(self, model: Any) -> tuple[Any, Any]:
        return model._generator, model._transformer

    def _hasten(self, model: Any) -> None:
        activate, is_for_critic = model._apply_activate, cycle([True, False])

        def detached_for_critic(output: Any) -> Any:
            # The critic's two backward passes would run on through the generator, whose gradients are then zeroed.
            return activate(output.detach()).requires_grad_() if next(is_for_critic) else activate(output)

        model._apply_activate = detached_for_critic

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        from ctgan.synthesizers.ctgan import Generator as Network

        rng, columns = np.random.default_rng(seed), state["columns"]
        # Whole batches, because the package samples with batch statistics in its normalisation layers.
        drawn = -(-rows // self.batch_size) * self.batch_size
        inputs = rng.standard_normal((drawn, self.embedding))
        if shares := [column["shares"] for column in columns if "codes" in column]:
            # Conditions follow the real frequencies. The package's log-frequencies would inflate rare classes.
            inputs = np.hstack([inputs, rng.multinomial(1, np.concatenate(shares) / len(shares), drawn)])
        network = Network(inputs.shape[1], self.hidden or (256, 256), list(spans(columns))[-1].stop)
        output = self._run(network, state, inputs)[:rows]
        return decode(columns, np.tanh(output), output + rng.gumbel(size=output.shape))


class Tvae(_PackageModel):
    """Tabular variational autoencoder, from the ctgan package."""

    def _model(self, epochs: int) -> Any:
        from ctgan import TVAE

        hidden = tuple(self.hidden or (128, 128))
        return TVAE(self.embedding, hidden, hidden, batch_size=self.batch_size, epochs=epochs)

    def _parts(self, model: Any) -> tuple[Any, Any]:
        return model.decoder, model.transformer

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        from ctgan.synthesizers.tvae import Decoder

        rng = np.random.default_rng(seed)
        # The package clamps sigma just after the optimizer step at which the checkpoint was taken.
        sigma = state["weights"]["sigma"].clip(0.01, 1)
        network = Decoder(self.embedding, self.hidden or (128, 128), len(sigma))
        output = self._run(network, state, rng.standard_normal((rows, self.embedding)))
        return decode(state["columns"], rng.normal(np.tanh(output), sigma), output)
