"""What every encoder gives."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from tabfrontier.bench.tables.training_data import TrainingData


class Latents(NamedTuple):
    context: Tensor  # (rows, tokens, width)
    query: Tensor
    tokens: list[int]
    """For each column, the token that it is decoded from."""


Encoder = Callable[[TrainingData, int, int], Latents]
"""(a table whose first rows are the context, how many those are, seed) to latents."""
