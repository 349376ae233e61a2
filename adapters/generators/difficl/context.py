"""What the compact denoiser reads from the context rows."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.additive import AdditiveModel
from tabfrontier.adapters.generators.difficl.column_graph import ColumnGraph, read_graph
from tabfrontier.adapters.generators.difficl.mixtures import Mixture, find_slots

MIXTURES = 3
COLUMN_FEATURES = 7 + 2 * MIXTURES
PROBE_ROWS = 192
PROBE_SIGMAS = (0.2, 0.7)


@dataclass(frozen=True)
class Context:
    """All that the denoiser needs from the context rows, computed once for every step of sampling."""

    mixtures: list[Mixture]
    additive: AdditiveModel
    graph: ColumnGraph
    columns: Tensor  # (columns, COLUMN_FEATURES)
    memory: Tensor  # (columns, remembered rows + 1, 2 * coordinates + 2): both keys and values
    whole_rows: Tensor  # (remembered rows, 2 * columns): along the principal axes, and squared


def coordinates(cells: Tensor, graph: ColumnGraph) -> Tensor:
    """For each cell: itself, its linear prediction, and its neighbours. (columns, rows, neighbours + 2)."""
    padded = functional.pad(cells, (0, 0, 0, 1))
    return torch.cat([cells[:, None], (graph.regression @ cells)[:, None], padded[graph.neighbours]], 1).mT


def squash(values: Tensor) -> Tensor:
    return values * (1 + values.square() / 9).rsqrt()


def read_context(
    rows: Tensor, neighbours: int, max_components: int, memory_rows: int, generator: torch.Generator
) -> Context:
    count, width = rows.shape
    slots = find_slots(rows)
    fine = max(1, min(max_components, round(count**0.75 / 8)))
    sizes = (1, max(1, round(fine**0.5)), fine)
    mixtures = [Mixture(rows, slots, components, generator) for components in sizes]
    graph = read_graph(rows, mixtures[0].covariances[0], slots.tied_share, neighbours)

    additive = AdditiveModel(rows, generator)

    # How much each estimate gains on the Gaussian, column by column, tells the network which to trust.
    order = torch.randperm(count, generator=generator)
    probe, gains = rows[order[:PROBE_ROWS]].T, []
    for sigma in PROBE_SIGMAS:
        noisy = probe + sigma * torch.randn(probe.shape, generator=generator).to(rows.device)
        means = [mixture.posterior(noisy, rows.new_tensor([sigma**2])).mean for mixture in mixtures]
        means.append(additive.posterior(noisy, rows.new_tensor([sigma]))[0])
        errors = [((mean - probe).square().mean(1) + 0.02 * sigma**2).log() for mean in means]
        gains += [2 * (errors[0] - error) for error in errors[1:]]
    residual = (rows - rows @ graph.regression.T).square().mean(0)
    ones = torch.ones_like(residual)
    columns = [
        slots.tied_share.sqrt() * 2,
        (slots.tied_share + 1e-3).log() / 3 + 1,
        (residual + 1e-3).log() / 2,
        squash(rows.pow(3).mean(0)),
        ones * math.log(count / 300),
        ones * math.log(width / 10),
        ones * math.log(min(count, memory_rows) / 300),
    ]

    remembered = rows[order[:memory_rows]]
    cells = coordinates(remembered.T, graph)
    memory = functional.pad(torch.cat([cells, cells.square()], 2), (0, 2, 0, 1))
    memory[:, :-1, -2] = 1
    # The last entry is no row. Attention rests on it when few rows are near.
    memory[:, -1, -1] = 1
    along = (remembered - mixtures[0].means[0].T) @ mixtures[0].axes[0]
    return Context(
        mixtures,
        additive,
        graph,
        torch.stack(columns + gains, 1),
        memory,
        torch.cat([along, along.square()], 1),
    )
