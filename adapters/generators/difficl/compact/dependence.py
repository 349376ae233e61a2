"""Learns from other tables which of a context's dependences to believe, and how far to shrink them.

It has a token for each pair of columns, laid out (episodes, columns, columns, width).
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.estimates import MIXTURES, Estimates, squash
from tabfrontier.adapters.generators.difficl.compact.layers import Linear

FILTERS, TRIANGLES, BLOCKS = 5, 12, 3
EDGE_GATES = 2
RIDGES = (0.03, 0.3)
LARGEST = (2_000, 48)
"""Rows and columns. Pretraining sees no larger context, so a larger one is described as one of this size."""
SORTED_ROWS = 256
NOISE_VARIANCE = 0.02
"""Added in the likelihood, which would otherwise care only for exact relations."""


@dataclass(frozen=True)
class Dependence:
    covariance: Tensor  # (episodes, columns, columns)
    columns: Tensor  # (episodes, columns, the denoiser's width)
    edges: Tensor  # (episodes, columns, columns, EDGE_GATES): for the attention to context rows
    gates: Tensor  # (layers, 4, episodes, columns, columns)
    pairs: Tensor  # the tokens themselves

    def mixing(self, layer: int, plain: Tensor) -> Tensor:
        """The graph's three ways to mix columns, as this layer has learned to weigh them."""
        signed, correlated, strong, free = self.gates[layer]
        covariance = self.covariance.detach()
        by_correlation = covariance / covariance.abs().sum(2, keepdim=True)
        by_strength = (strong + (plain[:, 1] + 1e-3 / plain.shape[2]).log()).softmax(2)
        return torch.stack([plain[:, 0] * (1 + signed) + by_correlation * correlated, by_strength, free.softmax(2)], 1)

    def loss(self, unseen: Tensor) -> Tensor:
        """The negative log-likelihood of (episodes, rows, columns), in nats a cell and up to a constant."""
        identity = torch.eye(unseen.shape[2], device=unseen.device)
        factor = torch.linalg.cholesky_ex(self.covariance + NOISE_VARIANCE * identity).L
        whitener = torch.linalg.solve_triangular(factor, identity, upper=False)
        moments = unseen.mT @ unseen / unseen.shape[1] + NOISE_VARIANCE * identity
        return ((whitener @ moments * whitener).sum(2) / 2 + factor.diagonal(dim1=1, dim2=2).log()).mean()


class PairBlock(nn.Module):
    """Each pair hears of its two columns' other pairs, of the whole table, and of paths through a third column."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.own, self.pooled = Linear(width, 2 * width + 2 * TRIANGLES), Linear(3 * width, 4 * width)
        self.paths = nn.Sequential(nn.LayerNorm(TRIANGLES), Linear(TRIANGLES, 2 * width, bias=False))
        self.out = Linear(2 * width, width)

    def forward(self, pairs: Tensor) -> Tensor:
        normed = self.norm(pairs)
        own, left, right = self.own(normed).split([2 * pairs.shape[3], TRIANGLES, TRIANGLES], 3)
        mean = normed.mean(2)
        pooled = torch.cat([mean, normed.amax(2), mean.mean(1, keepdim=True).expand_as(mean)], 2)
        first, second = self.pooled(pooled).chunk(2, 2)
        paths = self.paths(torch.einsum("eikt,ejkt->eijt", left.float(), right.float()) / pairs.shape[1])
        return pairs + self.out(functional.silu(own + paths + first[:, :, None] + second[:, None]))


def _roughness(rows: Tensor) -> Tensor:
    """How much each column jumps between neighbours in another's order. It is low for any function, as Chatterjee's."""
    episode = torch.arange(len(rows), device=rows.device)[:, None, None]
    jumps = rows[episode, rows.mT.argsort(dim=2, stable=True)].diff(dim=2).square_().mean(2)
    return ((jumps / 2 + 0.01) / (rows.var(1, correction=0, keepdim=True) + 0.01)).log()


def _describe_pairs(estimates: Estimates, spectrum: Tensor, axes: Tensor) -> list[Tensor]:
    rows, covariance = estimates.rows, estimates.mixtures[0].covariances[:, 0]
    count, squares = rows.shape[1], rows.square() - 1
    signed = [covariance]
    for ridge in RIDGES:
        precision = axes / (spectrum.mT + ridge) @ axes.mT
        scale = precision.diagonal(dim1=1, dim2=2).rsqrt()[..., None]
        signed.append(precision * scale * scale.mT)
    curved = squash(2 * squares.mT @ rows / count)
    roughness = _roughness(rows[:, :SORTED_ROWS])
    unexplained = (1.001 - covariance.square()).clamp_min(1e-3).log()
    return [
        *signed,
        *((1 + count * each.square()).log() / 3 for each in [*signed, estimates.association]),
        *(squash(each * count**0.5) / 2 for each in signed),
        unexplained / 2,
        *(each for turned in (roughness, roughness.mT) for each in (turned, squash(3 * (turned - unexplained)))),
        estimates.association,
        squash(squares.mT @ squares / count),
        curved,
        curved.mT,
        torch.eye(rows.shape[2], device=rows.device).expand_as(covariance),
    ]


def _describe_columns(estimates: Estimates, size: Tensor) -> Tensor:
    tied, levels = estimates.tied_share, estimates.levels
    # A category of more than two levels was ordered to suit the context, which flatters its dependences.
    own = [2 * tied.sqrt(), (tied + 1e-3).log() / 3 + 1, squash(estimates.rows.pow(3).mean(1))]
    own += [levels.clamp_max(1), (levels - 1).clamp(1, 30).log()]
    return torch.cat([torch.stack(own, 2), estimates.gains, size], 2)


class DependenceReader(nn.Module):
    """Untrained, it believes the context's own covariance."""

    def __init__(self, width: int, denoiser_width: int, denoiser_layers: int) -> None:
        super().__init__()
        self.filters = nn.Sequential(
            Linear(9, width), nn.SiLU(), Linear(width, width), nn.SiLU(), Linear(width, FILTERS)
        )
        self.embed_pair = Linear(20 + FILTERS, width)
        self.embed_column = Linear(7 + 2 * MIXTURES, 2 * width, bias=False)
        self.blocks = nn.Sequential(*(PairBlock(width) for _ in range(BLOCKS)), nn.LayerNorm(width))
        self.gates = Linear(width, FILTERS + 2 + 4 * denoiser_layers)
        self.column_out = Linear(2 * width, denoiser_width, bias=False)
        self.edge_out = Linear(width, EDGE_GATES, bias=False)
        for parameter in (self.gates.weight, self.gates.bias, self.edge_out.weight):
            nn.init.zeros_(parameter)

    def forward(self, estimates: Estimates) -> Dependence:
        (episodes, count, columns), gaussian = estimates.rows.shape, estimates.mixtures[0]
        spectrum, axes = gaussian.spectrum[:, 0], gaussian.axes[:, 0]
        seen_rows, seen_columns = min(count, LARGEST[0]), min(columns, LARGEST[1])
        size = [math.log(seen_rows / 200), math.log(seen_columns / 10)]
        sizes = torch.stack([torch.full_like(spectrum[..., 0], each) for each in size], 2)

        # The covariance's root, and other matrices with its axes and with learned functions of its spectrum.
        level, noise = (spectrum + 0.01).log(), min(columns / count, 1) ** 0.5
        rank = torch.linspace(-1, 1, columns, device=axes.device)[:, None].expand_as(level)
        described = [level, squash(level / noise), rank, level.mean(1, keepdim=True).expand_as(level), sizes]
        described += [level.std(1, correction=0, keepdim=True).expand_as(level), level.sin(), rank * 0 + noise]
        responses = self.filters(torch.cat(described, 2)) * (spectrum + noise / 4).sqrt()
        filtered = axes[:, None] * torch.cat([spectrum.sqrt(), responses], 2).mT[:, :, None] @ axes[:, None].mT

        features = [*_describe_pairs(estimates, spectrum, axes), *squash(5 * filtered[:, 1:]).unbind(1)]
        first, second = self.embed_column(_describe_columns(estimates, sizes)).chunk(2, 2)
        pairs = self.blocks(self.embed_pair(torch.stack(features, 3)) + first[:, :, None] + second[:, None])
        gates = self.gates(pairs).float().permute(0, 3, 1, 2)

        # Each entry of the root moves on its own, and less far the more rows there are.
        leeway = min(1.0, (50 / count) ** 0.5)
        root = filtered[:, 0] + leeway * (gates[:, : FILTERS + 1] * filtered).sum(1) / 2
        own_noise = leeway**2 * torch.sigmoid(2 * gates[:, FILTERS + 1].diagonal(dim1=1, dim2=2) - 5)
        return Dependence(
            root @ root.mT + torch.diag_embed(own_noise + 1e-4),
            self.column_out(torch.cat([pairs.diagonal(dim1=1, dim2=2).mT, pairs.mean(2)], 2)),
            self.edge_out(pairs),
            gates[:, FILTERS + 2 :].reshape(episodes, -1, 4, columns, columns).permute(1, 2, 0, 3, 4),
            pairs,
        )
