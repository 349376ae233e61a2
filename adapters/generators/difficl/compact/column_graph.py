"""Which columns depend on which. Every tensor has episodes first."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.estimates import Estimates

RIDGE = 0.05
EDGE_FEATURES = 6


@dataclass(frozen=True)
class ColumnGraph:
    regression: Tensor  # (columns, columns): each column's linear prediction from the others
    mixing: Tensor  # (3, columns, columns): signed, by strength, and uniform
    neighbours: Tensor  # (columns, neighbours); the index `columns` pads a narrow table
    edges: Tensor  # (columns, neighbours, EDGE_FEATURES)

    def coordinates(self, cells: Tensor) -> Tensor:
        """For each cell: itself, its linear prediction, and its neighbours. (columns, rows, neighbours + 2)."""
        episode = torch.arange(len(cells), device=cells.device)[:, None, None]
        nearest = functional.pad(cells, (0, 0, 0, 1))[episode, self.neighbours]
        return torch.cat([cells[:, :, None], (self.regression @ cells)[:, :, None], nearest], 2).mT


def read_graph(estimates: Estimates, covariance: Tensor, neighbours: int) -> ColumnGraph:
    _, rows, columns = estimates.rows.shape
    identity = torch.eye(columns, device=covariance.device)
    others = 1 - identity
    precision = torch.linalg.inv_ex(covariance + (RIDGE + columns / rows / 4) * identity).inverse
    diagonal = precision.diagonal(dim1=1, dim2=2)[..., None]
    regression = -precision / diagonal * others
    partial = (precision * (diagonal * diagonal.mT).rsqrt()).abs() * others
    association = estimates.association * others
    strength = partial + association / 2
    squared = strength.square()
    by_strength = squared / (squared.sum(2, keepdim=True) + 0.01)
    count = min(neighbours, columns - 1)
    nearest = (strength - identity).topk(count, dim=2).indices
    features = [
        covariance.abs(),
        partial * 2,
        association,
        (strength * rows**0.5 + 1).log() / 2,
        estimates.tied_share.sqrt()[:, None].expand_as(covariance),
        torch.ones_like(covariance),
    ]
    edges = torch.stack(features, 3).take_along_dim(nearest[..., None], 2)
    return ColumnGraph(
        regression,
        torch.stack([regression, by_strength, torch.full_like(covariance, 1 / columns)], 1),
        functional.pad(nearest, (0, neighbours - count), value=columns),
        functional.pad(edges, (0, 0, 0, neighbours - count)),
    )
