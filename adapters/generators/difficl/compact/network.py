"""The compact denoiser: a small dual-axis network that weighs and corrects closed-form estimates.

Cells are laid out (episodes, columns, rows, ...), so that both axes mix by plain matrix products.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.context import COLUMN_FEATURES, Context, read_context
from tabfrontier.adapters.generators.difficl.compact.dependence import DependenceReader
from tabfrontier.adapters.generators.difficl.compact.estimates import MIXTURES, Estimates, estimate, squash
from tabfrontier.adapters.generators.difficl.compact.layers import Linear
from tabfrontier.adapters.generators.difficl.compact.masked.predictor import MaskedPredictor
from tabfrontier.adapters.generators.difficl.compact.mixtures import Posterior
from tabfrontier.adapters.generators.difficl.compact.sample_attention import CellAttention, WholeRowAttention
from tabfrontier.adapters.generators.difficl.compact.shapes import ShapeReader
from tabfrontier.adapters.generators.difficl.preset import CompactNetwork


class ColumnMixer(nn.Module):
    """The feature-wise sublayer. Its attention weights are the context's dependences between columns."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.own = Linear(width, 3 * width // 2)
        self.sent = Linear(width, 3 * (width // 4), bias=False)
        self.received = Linear(3 * (width // 4), 3 * width // 2, bias=False)
        self.out = Linear(3 * width // 2, width)

    def forward(self, tokens: Tensor, mixing: Tensor) -> Tensor:
        normed = self.norm(tokens)
        messages = self.sent(normed).unflatten(3, (3, -1)).permute(0, 3, 1, 2, 4)
        mixed = (mixing.float() @ messages.flatten(3).float()).view(messages.shape).permute(0, 2, 3, 1, 4).flatten(3)
        return tokens + self.out(functional.silu(self.own(normed).add_(self.received(mixed))))


def _describe_rows(posteriors: list[Posterior], sigma: Tensor, columns: int) -> Tensor:
    level = sigma[:, 0].log().expand_as(posteriors[0].surprise)
    features = [level / 2, level.sin(), level.cos(), (2 * level).sin(), (2 * level).cos(), level.sigmoid()]
    for posterior in posteriors:
        features += [
            torch.asinh((posterior.log_density - posteriors[0].log_density) / columns**0.5),
            (posterior.surprise + 0.05).log(),
            (posterior.log_size - math.log(5 * columns)) / 2,
            posterior.confidence,
        ]
    return torch.stack(features, 2)


class CompactDenoiser(nn.Module):
    """Untrained, it returns the average of the mixtures' posterior means."""

    sigma_data = 1.0

    def __init__(self, settings: CompactNetwork) -> None:
        super().__init__()
        self.settings, width, attends = settings, settings.width, settings.sample_attention
        mixtures = MIXTURES + bool(settings.pair_width)
        self.embed_cell = Linear(6 + 3 * mixtures, width)
        self.embed_row = Linear(6 + 4 * mixtures, width, bias=False)
        self.embed_column = Linear(COLUMN_FEATURES, width, bias=False)
        self.mixers = nn.ModuleList(ColumnMixer(width) for _ in range(settings.layers))
        self.attention = CellAttention(width, settings.neighbours) if attends else None
        self.row_attention = WholeRowAttention(width) if attends else None
        self.norm = nn.LayerNorm(width)
        self.first_gates = Linear(width, 2 * mixtures + 4)
        self.gates = Linear(width, 2 * mixtures + 4 + 8 * attends)
        for gates in (self.first_gates, self.gates):
            nn.init.zeros_(gates.weight)
            nn.init.zeros_(gates.bias)
        self.dependence = DependenceReader(settings.pair_width, width, settings.layers) if settings.pair_width else None
        self.shapes = ShapeReader(settings.shape_width) if settings.shape_width else None
        self.masked = MaskedPredictor(settings.masked_width, settings.pair_width) if settings.masked_width else None

    def prepare(self, latents: Tensor, levels: Tensor, generator: torch.Generator) -> Estimates:
        """`latents` are the context rows, as (episodes, rows, columns, 1)."""
        return estimate(latents[..., 0], levels, self.settings.max_components, generator)

    def read(self, estimates: Estimates) -> Context:
        dependence = None if self.dependence is None else self.dependence(estimates)
        return read_context(estimates, dependence, self.settings.neighbours, self.settings.memory_rows)

    def start(self, noise: Tensor, sigma: float, context: Context) -> Tensor:
        """Under much noise any table is Gaussian, so sampling can skip the highest levels."""
        gaussian = context.mixtures[0]
        spread = (gaussian.spectrum[:, 0] + sigma**2).sqrt()
        return (gaussian.means[:, 0] + gaussian.axes[:, 0] @ (spread * noise[..., 0].mT)).mT[..., None]

    def _mix(self, layer: int, tokens: Tensor, context: Context) -> Tensor:
        plain = context.graph.mixing
        return self.mixers[layer](tokens, context.dependence.mixing(layer, plain) if context.dependence else plain)

    def forward(self, latents: Tensor, sigma: Tensor, context: Context) -> Tensor:
        """`sigma` is (episodes, rows), or (episodes, 1) if the rows share it."""
        noisy, sigma = latents[..., 0].mT.contiguous(), sigma[:, None]
        scale = sigma * (1 + sigma**2).rsqrt()
        posteriors = [mixture.posterior(noisy, sigma**2) for mixture in context.mixtures]
        base = torch.stack([posterior.mean for posterior in posteriors]).mean(0)
        offsets = [mean - base for each in posteriors for mean in (each.mean, each.smooth_mean)]
        offsets.append((noisy - base) * scale / sigma)
        cells = [*squash(3 * torch.stack(offsets[:-1]) / scale)]
        cells += [(posterior.variance / scale**2 + 0.01).log() / 2 for posterior in posteriors]
        cells += [squash(offsets[-1] / scale), base, noisy * scale / sigma]
        mean, variance, moved = context.additive.posterior(noisy, sigma)
        cells += [squash(3 * (mean - base) / scale), (variance / scale**2 + 0.01).log() / 2, squash(3 * moved / scale)]
        offsets += [scale.expand_as(base) / 4, 2 * (mean - base), 2 * moved]

        columns = self.embed_column(context.columns) + (context.dependence.columns if context.dependence else 0)
        rows = self.embed_row(_describe_rows(posteriors, sigma, noisy.shape[1]))
        tokens = self._mix(0, self.embed_cell(torch.stack(cells, 3)) + rows[:, None] + columns[:, :, None], context)
        estimate = base + (self.first_gates(self.norm(tokens)) * torch.stack(offsets, 3)).sum(3) / 4
        if self.attention is not None:
            tokens, (own, predicted, leftover) = self.attention(tokens, noisy, estimate, sigma, scale, context)
            offsets += [own, predicted, leftover * scale / sigma, context.graph.regression @ own]
        if self.row_attention is not None:
            tokens, suggested = self.row_attention(tokens, noisy, estimate, sigma, scale, context)
            offsets += suggested
        for layer in range(1, len(self.mixers)):
            tokens = self._mix(layer, tokens, context)
        estimate = estimate + (self.gates(self.norm(tokens)) * torch.stack(offsets, 3)).sum(3) / 4
        return estimate.mT[..., None]
