"""What a method provides, and the parts of training that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tabfrontier.bench.tables.training_data import TrainingData


class Model(nn.Module, ABC):
    """Built from `describe`'s result and a size. Its `state_dict` is all that sampling needs, and no more."""

    @staticmethod
    @abstractmethod
    def describe(data: TrainingData) -> Any:
        """The columns, as plain data."""

    @abstractmethod
    def fit(self, data: TrainingData, learning_rate: float, batch_size: int) -> Iterator[None]:
        """Trains without end, and yields after each step."""

    @abstractmethod
    def draw(self, rows: int) -> np.ndarray: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def batches(size: int, *columns: Tensor) -> Iterator[list[Tensor]]:
    """Shuffled epochs without end. All batches are equally long: the whole table, if that is shorter."""
    rows = len(columns[0])
    size = min(size, rows)
    while True:
        for chosen in torch.randperm(rows, device=columns[0].device)[: rows // size * size].split(size):
            yield [column[chosen] for column in columns]


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    """One step, with gradients for this optimizer's parameters alone."""
    optimizer.zero_grad()
    loss.backward(inputs=optimizer.param_groups[0]["params"])
    optimizer.step()


def mean_or_zero(losses: Tensor) -> Tensor:
    """A table may have no numbers, or no categories."""
    return losses.sum() / max(losses.numel(), 1)
