"""The levels of each column: its values if it has few, and otherwise the means of some bins."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.ties import Ties

MOST_LEVELS, ROWS_A_LEVEL = 16, 4
ABSENT = 1e4
"""Levels that only pad a column have scores from here up, which no cell comes near."""


@dataclass(frozen=True)
class Levels:
    scores: Tensor  # (episodes, columns, levels), rising
    counts: Tensor  # the same shape
    are_few: Tensor  # (episodes, columns)


def find_levels(rows: Tensor) -> Levels:
    cells = rows.mT.contiguous()
    ties = Ties(cells)
    bins = ties.bins(MOST_LEVELS)
    padding = ABSENT * torch.arange(1, int(bins.max()) + 2, device=rows.device)
    empty = cells.new_zeros(*cells.shape[:2], len(padding))
    counts, totals = (empty.scatter_add(2, bins, each) for each in (torch.ones_like(cells), cells))
    scores, order = torch.where(counts > 0, totals / counts, padding).sort(2)
    distinct = ties.distinct[..., 0]
    are_few = (distinct > 1) & (distinct <= min(MOST_LEVELS, rows.shape[1] / ROWS_A_LEVEL))
    return Levels(scores, counts.gather(2, order), are_few)


def nearest(cells: Tensor, scores: Tensor) -> Tensor:
    """The level of each of (..., rows), among (..., levels)."""
    return (cells[..., None] - scores[..., None, :]).abs().argmin(-1)


def with_levels(rows: Tensor, scores: Tensor) -> Tensor:
    """(episodes, rows, columns, 1 + levels): each cell's score, and the cell shared between the levels around it."""
    passed = ((rows[..., None] - scores[:, None, :, :-1]) / scores.diff()[:, None]).clamp(0, 1)
    shared = -functional.pad(functional.pad(passed, (1, 0), value=1.0), (0, 1)).diff()
    return torch.cat([rows[..., None], shared], 3)
