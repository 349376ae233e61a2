"""GReaT with a small language model that starts from random weights, which a CPU trains in a minute.

The `be-great` package trains it, on sentences whose clauses are shuffled. This is not the paper's GReaT: nothing is
pretrained, the vocabulary comes from the table, and sampling allows only tokens that keep the row valid.
"""

import random
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from tabfrontier.adapters.generators.wrapped import clauses
from tabfrontier.adapters.generators.wrapped.great import Great, fixed_training, quietly
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.progress import counting, track
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData

HEAD_WIDTH = 16
AVERAGED_STEPS = 50
"""A checkpoint is a running average of the weights, which stands in for a decaying rate."""
ROWS_A_PASS = 500


def tokenized_once(words: pd.DataFrame, tokenizer: Any) -> AbstractContextManager[Any]:
    """Gives the package the batches that it would make, which on a wide table take it longer than the training."""
    tokens = [
        tokenizer([f"{name} is {cell}" for cell in cells], add_special_tokens=False)["input_ids"]
        for name, cells in words.items()
    ]

    def sentence(row: int) -> dict[str, list[int]]:
        random.shuffle(shuffled := list(tokens))
        return {"input_ids": [0, *(token for column in shuffled for token in column[row])]}

    return patch("be_great.great_dataset.GReaTDataset.__getitems__", lambda _, rows: list(map(sentence, rows)))


class GreatFromScratch(Generator):
    """GReaT with a small language model trained from scratch, not the paper's pretrained one. It suits a CPU."""

    steps = (125, 250, 500, 1000, 2000)
    default_step = 500
    requires = Great.requires
    space = {
        "learning_rate": Parameter(1e-3, 3e-2, log=True),
        "batch_size": Parameter(choices=(16, 32, 64)),
        "width": Parameter(choices=(32, 64, 96)),
        "layers": Parameter(1, 4),
        "temperature": Parameter(0.6, 1.1),
    }

    def __init__(
        self,
        learning_rate: float = 1e-2,
        batch_size: int = 32,
        width: int = 32,
        layers: int = 2,
        temperature: float = 1.0,
    ) -> None:
        if not min(learning_rate, batch_size, width, layers, temperature) > 0 or width % HEAD_WIDTH:
            raise ValueError(f"Its options must be above 0, and width a multiple of {HEAD_WIDTH}.")
        self.learning_rate, self.batch_size, self.temperature = learning_rate, batch_size, temperature
        self.width, self.layers = width, layers

    def prepare(self) -> None:
        import_module("be_great")
        import_module("transformers.models.gpt2.modeling_gpt2")
        import_module("transformers").logging.set_verbosity_error()

    def _network(self, columns: list[clauses.Column]) -> Any:
        from transformers import GPT2Config, GPT2LMHeadModel

        size: dict[str, Any] = {"n_embd": self.width, "n_layer": self.layers, "n_head": self.width // HEAD_WIDTH}
        size |= {"vocab_size": len(clauses.vocabulary(columns)), "n_positions": clauses.most_tokens(columns)}
        size |= {"n_inner": 2 * self.width, "activation_function": "relu", "bos_token_id": 0, "eos_token_id": 0}
        size |= {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0, "initializer_range": 0.1}
        return GPT2LMHeadModel(GPT2Config(**size))

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        from be_great import GReaT
        from torch.optim.optimizer import register_optimizer_step_post_hook

        columns, words = clauses.spell(data)
        settings = fixed_training(steps[-1], seed) | {"learning_rate": self.learning_rate, "logging_strategy": "no"}
        with tempfile.TemporaryDirectory() as folder, quietly(), seeded(seed):
            self._network(columns).save_pretrained(folder)
            clauses.tokenizer(columns).save_pretrained(folder)
            great = GReaT(folder, folder, batch_size=self.batch_size, **settings)
            # With no mask, attention takes its fastest path. Padding comes last, so no real token reads it.
            great.tokenizer.padding_side, great.tokenizer.model_input_names = "right", ["input_ids"]
            average: dict[str, Any] = {}

            def count(*_: Any) -> None:
                taken.done += 1
                for name, weight in great.model.named_parameters():
                    share = 1 / min(1 + taken.done / 10, AVERAGED_STEPS)
                    average[name] = average.get(name, weight).detach().lerp(weight.detach(), share)
                if taken.done in steps:
                    weights = {name: weight.cpu().numpy() for name, weight in average.items()}
                    checkpoint(taken.done, {"columns": columns, "target": data.target, "weights": weights})

            with (
                tokenized_once(words, great.tokenizer),
                register_optimizer_step_post_hook(count),
                counting("Steps", steps[-1]) as taken,
            ):
                great.fit(words, random_conditional_col=False)

    def _write(self, network: Any, state: Any, rows: int, rng: np.random.Generator) -> np.ndarray:
        """As in the package, a sentence starts with the target. The other columns follow in a random order."""
        import torch
        from transformers import DynamicCache

        places = np.arange(len(state["columns"]))
        orders = np.argsort(rng.random((rows, len(places))) - (places == state["target"]), axis=1)
        writing, tokens, past = clauses.Writing(state["columns"], orders), np.zeros(rows, int), DynamicCache()
        while writing.unfinished.any():
            logits = network(torch.tensor(tokens[:, None]), past).logits[:, 0].numpy()
            first, end = writing.allowed()
            choices = first[:, None] + np.arange((end - first).max())
            logits = np.take_along_axis(logits, np.minimum(choices, end[:, None] - 1), axis=1)
            noisy = logits / self.temperature + rng.gumbel(size=logits.shape)
            tokens = first + np.where(choices < end[:, None], noisy, -np.inf).argmax(axis=1)
            writing.add(tokens)
        return writing.values()

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        import torch

        network, rng = self._network(state["columns"]).eval(), np.random.default_rng(seed)
        for name, parameter in network.named_parameters():
            parameter.data = torch.tensor(state["weights"][name])
        with torch.inference_mode():
            passes = track(range(rows, 0, -ROWS_A_PASS), "Sampling")
            return np.vstack([self._write(network, state, min(ROWS_A_PASS, left), rng) for left in passes])
