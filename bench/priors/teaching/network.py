"""A small predictor of the TabPFN kind: it reads labelled rows as context, and predicts others in one pass.

Each cell is a token. All columns share one attention between rows, as in the MSA Transformer (Rao et al. 2021),
and a cell hears its row and its column through their means. Both save most of what attention costs on a processor.
Shapes are written with B episodes, a width of W, C columns and R rows. Rows come last, so that loops are long.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.bench.priors.teaching.episodes import Episode

CELL_FEATURES, AT_ONCE = 10, 8
LOGIT_STEP = 0.2
"""Predictions are rounded to it. An AUC would rank differences however faint, so that a predictor that has learnt
nothing, and says nearly the same of every row, would score anything from 0.3 to 0.7 by the luck of its seed."""


class Batch(NamedTuple):
    cells: Tensor
    """(B, CELL_FEATURES, C, R), computed from the context's labels and never from the queries'."""
    answers: Tensor
    """(B, queries)"""
    is_regression: Tensor
    centre: Tensor
    scale: Tensor
    """(B, 1): the mean and spread of the context's labels."""

    @property
    def base_rate(self) -> Tensor:
        """As a logit."""
        return self.centre.logit(1e-3)


def encode(episodes: Sequence[Episode], device: torch.device) -> Batch:
    """The episodes have one shape."""
    inputs, is_category, labels, is_regression = (
        torch.as_tensor(np.stack([getattr(each, name) for each in episodes]), device=device)
        for name in ("inputs", "is_category", "labels", "is_regression")
    )
    context, inputs = episodes[0].context, inputs.transpose(1, 2).contiguous()  # (B, C, R)
    scale, centre = torch.std_mean(labels[:, :context], dim=1, keepdim=True)
    in_context = torch.arange(labels.shape[1], device=device) < context
    shown = ((labels - centre) / scale * in_context)[:, None].expand_as(inputs)

    is_gap = inputs.isnan()
    centred = (inputs - inputs[..., :context].nanmean(2, keepdim=True)).nan_to_num()
    standard = torch.asinh((centred / (centred[..., :context].std(2, keepdim=True) + 1e-12)).clamp(-10, 10))
    values = inputs.nan_to_num(nan=torch.inf)
    ordered, order = values[..., :context].sort(stable=True)
    first, last = (torch.searchsorted(ordered, values, right=right) for right in (False, True))
    rank = ((first + last) / (~is_gap[..., :context]).sum(2, keepdim=True).clamp(min=1) - 1) * 3**0.5 * ~is_gap
    # Codes have no order, so a cell is told how many other rows of the context share its value, and their mean label.
    sums = functional.pad(shown.gather(2, order).cumsum(2), (1, 0))
    twins = (last - first - in_context.int()).float()
    twins_label = (sums.gather(2, last) - sums.gather(2, first) - shown) / (twins + 3)

    flags = (is_gap, is_category[..., None], is_regression[:, None, None], in_context)
    numbers = (standard, rank, shown, rank * shown, 2 * twins_label, twins.log1p() / 2)
    cells = torch.stack([*numbers, *(flag.expand_as(inputs).float() for flag in flags)], dim=1)
    return Batch(cells, labels[:, context:], is_regression[:, None], centre, scale)


class PerCell(nn.Linear):
    """(B, W, C, R) -> (B, another W, C, R)"""

    def forward(self, cells: Tensor) -> Tensor:
        weight, flat = self.weight.expand(len(cells), -1, -1), cells.flatten(2)
        mapped = torch.bmm(weight, flat) if self.bias is None else torch.baddbmm(self.bias[:, None], weight, flat)
        return mapped.unflatten(2, cells.shape[2:])


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.gate, self.signal, self.of_row = (PerCell(width, hidden, bias=False) for _ in range(3))
        self.of_column, self.mixed = PerCell(width, 2 * hidden), PerCell(hidden, width, bias=False)
        self.query, self.heard = PerCell(width, heads * width, bias=False), PerCell(heads * width, width, bias=False)
        with torch.no_grad():  # At first, a row attends to rows like itself.
            self.query.weight[:width] += torch.eye(width) / 2

    def _mix(self, cells: Tensor, context: int) -> Tensor:
        """A gated MLP on each cell, with the means of its row and of its column."""
        to_gate, to_signal = self.of_column(cells[..., :context].mean(3, keepdim=True)).chunk(2, dim=1)
        gate = self.gate(cells) + to_gate + self.of_row(cells.sum(2, keepdim=True) / cells.shape[2])
        cells = cells + self.mixed(functional.silu(gate) * (self.signal(cells) + to_signal))
        return cells * ((cells * cells).sum(1, keepdim=True) / cells.shape[1] + 1e-3).rsqrt()

    def forward(self, cells: Tensor, context: int, first_row: int = 0) -> Tensor:
        """Returns the rows from `first_row` on. Only the context is heard, so no query affects another."""
        cells = self._mix(cells, context)
        memory = cells[..., :context].flatten(1, 2)[:, None]  # (B, 1, W * C, context): both keys and values.
        cells, size = cells[..., first_row:].contiguous(), memory.shape[2]
        query = self.query(cells).view(len(cells), -1, size, cells.shape[3])  # (B, heads, W * C, R)
        attention = (query.mT @ (memory * size**-0.5)).softmax(3)  # (B, heads, R, context)
        return cells + self.heard((memory @ attention.mT).view(len(cells), -1, *cells.shape[2:]))


class Network(nn.Module):
    def __init__(self, layers: int, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.embed = PerCell(CELL_FEATURES, width)
        self.layers = nn.ModuleList(Layer(width, heads, hidden) for _ in range(layers))
        self.read = PerCell(width, 2 * width)
        self.answer = nn.Sequential(nn.Linear(2 * width, 2 * width), nn.GELU(), nn.Linear(2 * width, 2))

    def states(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The cells after the first layer, as (B, W, C, R), and the queries after the last, as (B, queries, 2 W)."""
        context = batch.cells.shape[3] - batch.answers.shape[1]
        first = cells = self.layers[0](self.embed(batch.cells), context)
        for layer in self.layers[1:-1]:
            cells = layer(cells, context)
        return first, functional.silu(self.read(self.layers[-1](cells, context, context))).mean(2).mT

    def forward(self, batch: Batch) -> Tensor:
        """(B, queries): a logit, or a number."""
        logit, number = self.answer(self.states(batch)[1]).unbind(2)
        return torch.where(batch.is_regression, batch.centre + batch.scale * number, batch.base_rate + 2 * logit)

    def loss(self, batch: Batch) -> Tensor:
        said = self(batch)
        of_classes = functional.binary_cross_entropy_with_logits(said, batch.answers, reduction="none")
        return torch.where(batch.is_regression, (said - batch.answers) ** 2 / 2, of_classes).mean()

    @torch.inference_mode()
    def predict(self, episodes: Sequence[Episode]) -> list[np.ndarray]:
        by_shape = defaultdict(list)
        said: dict[int, np.ndarray] = {}
        for position, episode in enumerate(episodes):
            by_shape[episode.context, episode.inputs.shape].append(position)
        for positions in by_shape.values():
            for some in np.array_split(positions, -(-len(positions) // AT_ONCE)):
                batch = encode([episodes[position] for position in some], self.embed.weight.device)
                exact = self(batch)
                rounded = ((exact - batch.base_rate) / LOGIT_STEP).round() * LOGIT_STEP + batch.base_rate
                said |= dict(zip(some, torch.where(batch.is_regression, exact, rounded).cpu().numpy(), strict=True))
        return [said[position] for position in range(len(episodes))]
