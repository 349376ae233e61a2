"""The compact denoiser: a small dual-axis network that weighs and corrects closed-form estimates.

Cells are laid out (columns, rows, ...), so that both axes mix by plain matrix products.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.context import COLUMN_FEATURES, MIXTURES, Context, read_context, squash
from tabfrontier.adapters.generators.difficl.mixtures import Posterior
from tabfrontier.adapters.generators.difficl.sample_attention import CellAttention, WholeRowAttention

CELL_FEATURES = 6 + 3 * MIXTURES
ROW_FEATURES = 6 + 4 * MIXTURES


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
        self.attention = CellAttention(width, neighbours) if sample_attention else None
        self.row_attention = WholeRowAttention(width) if sample_attention else None
        self.norm = nn.LayerNorm(width)
        self.first_gates = nn.Linear(width, 2 * MIXTURES + 4)
        self.gates = nn.Linear(width, 2 * MIXTURES + 4 + 8 * sample_attention)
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
        cells = [squash(3 * offset / scale) for offset in offsets[:-1]]
        cells += [(posterior.variance / scale**2 + 0.01).log() / 2 for posterior in posteriors]
        cells += [squash(offsets[-1] / scale), base, noisy * scale / sigma]
        mean, variance, moved = context.additive.posterior(noisy, sigma)
        cells += [squash(3 * (mean - base) / scale), (variance / scale**2 + 0.01).log() / 2, squash(3 * moved / scale)]
        offsets += [scale.expand_as(base) / 4, 2 * (mean - base), 2 * moved]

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
        if self.row_attention is not None:
            tokens, suggested = self.row_attention(tokens, noisy, estimate, sigma, scale, context)
            offsets += suggested
        for mixer in self.mixers[1:]:
            tokens = mixer(tokens, context.graph.mixing)
        estimate = estimate + (self.gates(self.norm(tokens)) * torch.stack(offsets, 2)).sum(2) / 4
        return estimate.T[..., None]
