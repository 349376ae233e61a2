"""Which columns depend on which, read from the context."""

from dataclasses import dataclass

import torch
from torch import Tensor

BINS = 6
RIDGE = 0.05
EDGE_FEATURES = 6


@dataclass(frozen=True)
class ColumnGraph:
    regression: Tensor  # (columns, columns): each column's linear prediction from the others
    mixing: Tensor  # (3, columns, columns): signed, by strength, and uniform
    neighbours: Tensor  # (columns, neighbours); the index `columns` pads a narrow table
    edges: Tensor  # (columns, neighbours, EDGE_FEATURES)


def _association(context: Tensor) -> Tensor:
    """The root of the mean square contingency of binned columns, less what chance gives."""
    rows, columns = context.shape
    cuts = torch.special.ndtri(torch.arange(1, BINS, device=context.device) / BINS)
    member = torch.nn.functional.one_hot(torch.bucketize(context.contiguous(), cuts), BINS).flatten(1).float()
    counts = member.sum(0)
    member = member / counts.clamp_min(1).sqrt()
    contingency = (member.T @ member).square().view(columns, BINS, columns, BINS).sum((1, 3)) - 1
    freedom = (counts.view(columns, BINS) > 0).sum(1) - 1
    return (contingency - freedom[:, None] * freedom / rows).clamp_min(0).sqrt()


def read_graph(context: Tensor, covariance: Tensor, tied_share: Tensor, neighbours: int) -> ColumnGraph:
    rows, columns = context.shape
    identity = torch.eye(columns, device=context.device)
    others = 1 - identity
    precision = torch.linalg.inv(covariance + (RIDGE + columns / rows / 4) * identity)
    diagonal = precision.diagonal()
    regression = -precision / diagonal[:, None] * others
    partial = (precision * (diagonal[:, None] * diagonal).rsqrt()).abs() * others
    association = _association(context) * others
    strength = partial + association / 2
    squared = strength.square()
    mixing = torch.stack(
        [regression, squared / (squared.sum(1, keepdim=True) + 0.01), torch.full_like(identity, 1 / columns)]
    )
    count = min(neighbours, columns - 1)
    nearest = (strength - identity).topk(count, dim=1).indices
    features = torch.stack(
        [
            covariance.abs(),
            partial * 2,
            association,
            (strength * rows**0.5 + 1).log() / 2,
            tied_share.sqrt().expand(columns, -1),
            torch.ones_like(identity),
        ],
        dim=2,
    )
    edges = features.gather(1, nearest[:, :, None].expand(-1, -1, EDGE_FEATURES))
    pad = torch.nn.functional.pad
    return ColumnGraph(
        regression,
        mixing,
        pad(nearest, (0, neighbours - count), value=columns),
        pad(edges, (0, 0, 0, neighbours - count)),
    )
