"""The compact denoiser: a small dual-axis network that weighs and corrects closed-form estimates.

Cells are laid out (columns, rows, ...), so that both axes mix by plain matrix products.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from adapters.difficl.column_graph import EDGE_FEATURES, ColumnGraph, read_graph
from adapters.difficl.mixtures import Mixture, Posterior, find_slots

MIXTURES = 3
CELL_FEATURES = 3 + 3 * MIXTURES
ROW_FEATURES = 6 + 4 * MIXTURES
COLUMN_FEATURES = 7 + 2 * (MIXTURES - 1)
PROBE_ROWS = 96
PROBE_SIGMAS = (0.2, 0.7)
# No kernel is narrower than this, however little noise is left.
MIN_BANDWIDTH = 0.05


@dataclass(frozen=True)
class Context:
    """All that the denoiser needs from the context rows, computed once for every step of sampling."""

    mixtures: list[Mixture]
    graph: ColumnGraph
    columns: Tensor  # (columns, COLUMN_FEATURES)
    memory: Tensor  # (columns, remembered rows + 1, 2 * coordinates + 2): both keys and values


def _coordinates(cells: Tensor, graph: ColumnGraph) -> Tensor:
    """For each cell: itself, its linear prediction, and its neighbours. (columns, rows, neighbours + 2)."""
    padded = functional.pad(cells, (0, 0, 0, 1))
    return torch.cat([cells[:, None], (graph.regression @ cells)[:, None], padded[graph.neighbours]], 1).mT


def _squash(values: Tensor) -> Tensor:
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

    order = torch.randperm(count, generator=generator)
    probe, gains = rows[order[:PROBE_ROWS]].T, []
    for sigma in PROBE_SIGMAS:
        noisy = probe + sigma * torch.randn(probe.shape, generator=generator).to(rows.device)
        means = [mixture.posterior(noisy, rows.new_tensor([sigma**2])).mean for mixture in mixtures]
        errors = [((mean - probe).square().mean(1) + 0.02 * sigma**2).log() for mean in means]
        gains += [2 * (errors[0] - error) for error in errors[1:]]
    residual = (rows - rows @ graph.regression.T).square().mean(0)
    ones = torch.ones_like(residual)
    columns = [
        slots.tied_share.sqrt() * 2,
        (slots.tied_share + 1e-3).log() / 3 + 1,
        (residual + 1e-3).log() / 2,
        _squash(rows.pow(3).mean(0)),
        ones * math.log(count / 300),
        ones * math.log(width / 10),
        ones * math.log(min(count, memory_rows) / 300),
    ]

    coordinates = _coordinates(rows[order[:memory_rows]].T, graph)
    memory = functional.pad(torch.cat([coordinates, coordinates.square()], 2), (0, 2, 0, 1))
    memory[:, :-1, -2] = 1
    # The last entry is no row. Attention rests on it when few rows are near.
    memory[:, -1, -1] = 1
    return Context(mixtures, graph, torch.stack(columns + gains, 1), memory)


class ColumnMixer(nn.Module):
    """The feature-wise sublayer. Its attention weights are the context's dependences between columns."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.own = nn.Linear(width, 3 * width // 2)
        self.sent = nn.Linear(width, 3 * (width // 4), bias=False)
        self.received = nn.Linear(3 * (width // 4), 3 * width // 2, bias=False)
        self.out = nn.Linear(3 * width // 2, width)

    def forward(self, tokens: Tensor, mixing: Tensor) -> Tensor:
        normed = self.norm(tokens)
        messages = self.sent(normed).chunk(3, dim=2)
        mixed = [
            (weights @ message.flatten(1)).view(message.shape)
            for weights, message in zip(mixing, messages, strict=True)
        ]
        return tokens + self.out(functional.silu(self.own(normed) + self.received(torch.cat(mixed, 2))))


class RowAttention(nn.Module):
    """The sample-wise sublayer: a cell attends to context rows that resemble its row in related columns.

    The logits are a Gaussian kernel whose widths the network sets, so it works from the first step.
    """

    def __init__(self, width: int, neighbours: int) -> None:
        super().__init__()
        self.size = neighbours + 2
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, self.size + 4)
        self.edge = nn.Sequential(nn.Linear(EDGE_FEATURES + COLUMN_FEATURES, 32), nn.SiLU(), nn.Linear(32, 2))
        self.out = nn.Sequential(nn.Linear(8, width // 2), nn.SiLU(), nn.Linear(width // 2, width))
        nn.init.zeros_(self.query.weight)
        nn.init.zeros_(self.query.bias)

    def forward(
        self, tokens: Tensor, noisy: Tensor, estimate: Tensor, sigma: Tensor, scale: Tensor, context: Context
    ) -> tuple[Tensor, list[Tensor]]:
        """The new tokens, and three offsets from `estimate` that the attended rows suggest."""
        graph, size = context.graph, self.size
        described = context.columns[:, None].expand(-1, size - 2, -1)
        edge = functional.pad(self.edge(torch.cat([graph.edges, described], 2)), (0, 0, 2, 0))[:, None]
        present = functional.pad(graph.edges[:, :, -1], (2, 0), value=1.0)[:, None]
        relevance, widths, rest = self.query(self.norm(tokens)).split([size, 3, 1], dim=2)
        log_width = torch.cat([widths[..., :2], widths[..., 2:].expand(-1, -1, size - 2)], 2) + edge[..., 1]
        variance = sigma[:, None] ** 2 + MIN_BANDWIDTH**2 + (2 * log_width - 2).clamp(-12, 6).exp()
        precision = present * torch.sigmoid(2 * (relevance + edge[..., 0]) + 1) * 1.2 / variance

        position = _coordinates(noisy, graph)
        pull = precision * position
        offset = -(pull * position).sum(2, keepdim=True) / 2
        query = torch.cat([pull, -precision / 2, offset, 3 * rest - 3], 2)
        memory = context.memory[None]
        read = functional.scaled_dot_product_attention(query[None], memory, memory, scale=1.0)[0]

        found = read[..., -2]
        mean = read[..., :size] / (found[..., None] + 1e-6)
        spread = (read[..., size] / (found + 1e-6) - mean[..., 0] ** 2).clamp_min(0)
        shift = (mean - _coordinates(estimate, graph)) * found[..., None]
        own, predicted = shift[..., 0], shift[..., 1]
        features = [
            _squash(own / scale),
            _squash(predicted / scale),
            _squash((own - predicted) / scale),
            (spread / scale**2 + 0.01).log() / 2,
            found,
            ((found + 1e-4).log() - (read[..., -1] + 1e-4).log()) / 4,
            ((shift.square() * precision).sum(2) + 0.01).log() / 2,
            ((1 / precision[..., 0].clamp_min(1e-3)) / scale**2).log() / 4,
        ]
        # Where the kernel is wider than the noise, part of the noisy value's own offset is signal.
        leftover = (noisy - estimate - own) * found
        return tokens + self.out(torch.stack(features, 2)), [own, predicted, leftover]


def _describe_rows(posteriors: list[Posterior], sigma: Tensor, columns: int) -> Tensor:
    level = sigma.log().expand(len(posteriors[0].surprise))
    features = [level / 2, level.sin(), level.cos(), (2 * level).sin(), (2 * level).cos(), level.sigmoid()]
    for posterior in posteriors:
        features += [
            torch.asinh((posterior.log_density - posteriors[0].log_density) / columns**0.5),
            (posterior.surprise + 0.05).log(),
            (posterior.log_size - math.log(5 * columns)) / 2,
            posterior.confidence,
        ]
    return torch.stack(features, 1)


class CompactDenoiser(nn.Module):
    """Untrained, it returns the average of the mixtures' posterior means."""

    sigma_data = 1.0

    def __init__(
        self,
        width: int,
        layers: int,
        neighbours: int,
        max_components: int,
        memory_rows: int,
        sample_attention: bool,
    ) -> None:
        super().__init__()
        self.neighbours, self.max_components, self.memory_rows = neighbours, max_components, memory_rows
        self.embed_cell = nn.Linear(CELL_FEATURES, width)
        self.embed_row = nn.Linear(ROW_FEATURES, width, bias=False)
        self.embed_column = nn.Linear(COLUMN_FEATURES, width, bias=False)
        self.mixers = nn.ModuleList(ColumnMixer(width) for _ in range(layers))
        self.attention = RowAttention(width, neighbours) if sample_attention else None
        self.norm = nn.LayerNorm(width)
        self.first_gates = nn.Linear(width, 2 * MIXTURES + 2)
        self.gates = nn.Linear(width, 2 * MIXTURES + 2 + 4 * sample_attention)
        for gates in (self.first_gates, self.gates):
            nn.init.zeros_(gates.weight)
            nn.init.zeros_(gates.bias)

    @torch.no_grad()
    def read(self, latents: Tensor, generator: torch.Generator) -> Context:
        """`latents` are the context rows, as (rows, columns, 1)."""
        return read_context(latents[..., 0], self.neighbours, self.max_components, self.memory_rows, generator)

    def start(self, noise: Tensor, sigma: float, context: Context) -> Tensor:
        """Under much noise any table is Gaussian, so sampling can skip the highest levels."""
        gaussian = context.mixtures[0]
        spread = (gaussian.spectrum[0] + sigma**2).sqrt()
        return (gaussian.means[0] + gaussian.axes[0] @ (spread * noise[..., 0].T)).T[..., None]

    def forward(self, latents: Tensor, sigma: Tensor, context: Context) -> Tensor:
        noisy = latents[..., 0].T.contiguous()
        if bool((sigma == sigma[0]).all()):
            sigma = sigma[:1]
        scale = sigma * (1 + sigma**2).rsqrt()
        posteriors = [mixture.posterior(noisy, sigma**2) for mixture in context.mixtures]
        base = torch.stack([posterior.mean for posterior in posteriors]).mean(0)
        offsets = [mean - base for each in posteriors for mean in (each.mean, each.smooth_mean)]
        offsets.append((noisy - base) * scale / sigma)
        cells = [_squash(3 * offset / scale) for offset in offsets[:-1]]
        cells += [(posterior.variance / scale**2 + 0.01).log() / 2 for posterior in posteriors]
        cells += [_squash(offsets[-1] / scale), base, noisy * scale / sigma]
        offsets.append(scale.expand_as(base) / 4)

        tokens = (
            self.embed_cell(torch.stack(cells, 2))
            + self.embed_row(_describe_rows(posteriors, sigma, len(noisy)))
            + self.embed_column(context.columns)[:, None]
        )
        tokens = self.mixers[0](tokens, context.graph.mixing)
        estimate = base + (self.first_gates(self.norm(tokens)) * torch.stack(offsets, 2)).sum(2) / 4
        if self.attention is not None:
            tokens, (own, predicted, leftover) = self.attention(tokens, noisy, estimate, sigma, scale, context)
            offsets += [own, predicted, leftover * scale / sigma, context.graph.regression @ own]
        for mixer in self.mixers[1:]:
            tokens = mixer(tokens, context.graph.mixing)
        estimate = estimate + (self.gates(self.norm(tokens)) * torch.stack(offsets, 2)).sum(2) / 4
        return estimate.T[..., None]
