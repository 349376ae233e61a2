"""What the compact denoiser reads at every step of sampling. Every tensor has episodes first."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.additive import AdditiveModel
from tabfrontier.adapters.generators.difficl.compact.column_graph import ColumnGraph, read_graph
from tabfrontier.adapters.generators.difficl.compact.dependence import Dependence
from tabfrontier.adapters.generators.difficl.compact.estimates import MIXTURES, Estimates, squash
from tabfrontier.adapters.generators.difficl.compact.mixtures import Mixture

COLUMN_FEATURES = 7 + 2 * MIXTURES


@dataclass(frozen=True)
class Context:
    rows: Tensor  # (rows, columns), shuffled
    mixtures: list[Mixture]  # the first is the best single Gaussian
    additive: AdditiveModel
    graph: ColumnGraph
    dependence: Dependence | None
    columns: Tensor  # (columns, COLUMN_FEATURES)
    memory: Tensor  # (columns, remembered rows + 1, 2 * coordinates + 2): both keys and values
    whole_rows: Tensor  # (remembered rows, 2 * columns): along the principal axes, and squared


@torch.no_grad()
def read_context(estimates: Estimates, dependence: Dependence | None, neighbours: int, memory_rows: int) -> Context:
    rows, tied_share, mixtures = estimates.rows, estimates.tied_share, estimates.mixtures
    _, count, width = rows.shape
    if dependence is not None:
        mixtures = [Mixture(rows, estimates.slots, 1, torch.Generator(), dependence.covariance.detach()), *mixtures]
    gaussian = mixtures[0]
    graph = read_graph(estimates, gaussian.covariances[:, 0], neighbours)
    residual = (rows - rows @ graph.regression.mT).square().mean(1)
    ones = torch.ones_like(residual)
    columns = [
        tied_share.sqrt() * 2,
        (tied_share + 1e-3).log() / 3 + 1,
        (residual + 1e-3).log() / 2,
        squash(rows.pow(3).mean(1)),
        ones * math.log(count / 300),
        ones * math.log(width / 10),
        ones * math.log(min(count, memory_rows) / 300),
    ]

    remembered = rows[:, :memory_rows]
    cells = graph.coordinates(remembered.mT)
    memory = functional.pad(torch.cat([cells, cells.square()], 3), (0, 2, 0, 1))
    memory[:, :, :-1, -2] = 1
    # The last entry is no row. Attention rests on it when few rows are near.
    memory[:, :, -1, -1] = 1
    along = (remembered - gaussian.means[:, 0].mT) @ gaussian.axes[:, 0]
    described = torch.cat([torch.stack(columns, 2), estimates.gains], 2)
    whole_rows = torch.cat([along, along.square()], 2)
    return Context(rows, mixtures, estimates.additive, graph, dependence, described, memory, whole_rows)
