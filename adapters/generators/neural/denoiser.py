"""The MLP that predicts noise for TabDDPM, TabSyn and TabDiff."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from tabfrontier.bench.support.devices import has_fast_bfloat16


class Denoiser(nn.Module):
    """Projects a row, adds an embedding of the time, and applies hidden layers."""

    frequencies: Tensor

    def __init__(
        self, inputs: int, embedding: int, hidden: Sequence[int], activation: type[nn.Module], bfloat16: bool
    ) -> None:
        super().__init__()
        # A layer narrower than the row could not pass the row's noise on to the output.
        embedding, *hidden = widths = [max(width, inputs) for width in (embedding, *hidden)]
        half = embedding // 2
        self.register_buffer("frequencies", 10_000 ** -(torch.arange(half) / half), persistent=False)
        self.time = nn.Sequential(nn.Linear(2 * half, embedding), nn.SiLU(), nn.Linear(embedding, embedding))
        self.project, self.head = nn.Linear(inputs, embedding), nn.Linear(widths[-1], inputs)
        self.hidden = nn.Sequential(*(part for pair in pairwise(widths) for part in (nn.Linear(*pair), activation())))
        self.embedding, self.is_mixed = embedding, bfloat16

    def forward(self, rows: Tensor, time: Tensor, condition: Tensor | None = None) -> Tensor:
        """`time` is (rows,), or (1,) if all rows share it."""
        angles, projected = time[:, None] * self.frequencies, self.project(rows)
        if condition is not None:
            projected = projected + condition
        with torch.autocast("cpu", enabled=self.is_mixed and has_fast_bfloat16()):
            features = self.hidden(projected + self.time(torch.cat([angles.cos(), angles.sin()], dim=1)))
        return self.head(features.float())


def wide_denoiser(inputs: int, width: int, bfloat16: bool) -> Denoiser:
    """TabSyn's layout, which TabDiff keeps."""
    return Denoiser(inputs, width, (2 * width, 2 * width, width), nn.SiLU, bfloat16)
