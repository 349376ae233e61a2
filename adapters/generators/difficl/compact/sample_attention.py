"""The compact denoiser's sample-wise sublayers.

Their logits are Gaussian kernels whose widths the network sets, so they work from the first training step.
Those logits are differences of large squares, so they need single precision.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.column_graph import EDGE_FEATURES
from tabfrontier.adapters.generators.difficl.compact.context import COLUMN_FEATURES, Context
from tabfrontier.adapters.generators.difficl.compact.estimates import squash
from tabfrontier.adapters.generators.difficl.compact.layers import Linear
from tabfrontier.bench.support.devices import precise_attention

# No kernel is narrower than this, however little noise is left.
MIN_BANDWIDTH = 0.05


class CellAttention(nn.Module):
    """Each cell attends to the context rows that resemble its row in related columns."""

    def __init__(self, width: int, neighbours: int) -> None:
        super().__init__()
        self.size = neighbours + 2
        self.norm = nn.LayerNorm(width)
        self.query = Linear(width, self.size + 4)
        self.edge = nn.Sequential(Linear(EDGE_FEATURES + COLUMN_FEATURES, 32), nn.SiLU(), Linear(32, 2))
        self.out = nn.Sequential(Linear(8, width // 2), nn.SiLU(), Linear(width // 2, width))
        nn.init.zeros_(self.query.weight)
        nn.init.zeros_(self.query.bias)

    def forward(
        self, tokens: Tensor, noisy: Tensor, estimate: Tensor, sigma: Tensor, scale: Tensor, context: Context
    ) -> tuple[Tensor, list[Tensor]]:
        """The new tokens, and three offsets from `estimate` that the attended rows suggest."""
        graph, size = context.graph, self.size
        described = context.columns[:, :, None].expand(-1, -1, size - 2, -1)
        edge = self.edge(torch.cat([graph.edges, described], 3))
        if context.dependence:
            learned = functional.pad(context.dependence.edges, (0, 0, 0, 1))
            edge = edge + learned.gather(2, graph.neighbours[..., None].expand_as(edge))
        edge = functional.pad(edge, (0, 0, 2, 0))[:, :, None]
        present = functional.pad(graph.edges[..., -1], (2, 0), value=1.0)[:, :, None]
        relevance, widths, rest = self.query(self.norm(tokens)).float().split([size, 3, 1], dim=3)
        log_width = torch.cat([widths[..., :2], widths[..., 2:].expand(-1, -1, -1, size - 2)], 3) + edge[..., 1]
        variance = sigma[..., None] ** 2 + MIN_BANDWIDTH**2 + (2 * log_width - 2).clamp(-12, 6).exp()
        precision = present * torch.sigmoid(2 * (relevance + edge[..., 0]) + 1) * 1.2 / variance

        position = graph.coordinates(noisy)
        pull = precision * position
        offset = -(pull * position).sum(3, keepdim=True) / 2
        read = precise_attention(torch.cat([pull, -precision / 2, offset, 3 * rest - 3], 3), context.memory)

        found = read[..., -2]
        mean = read[..., :size] / (found[..., None] + 1e-6)
        spread = (read[..., size] / (found + 1e-6) - mean[..., 0] ** 2).clamp_min(0)
        shift = (mean - graph.coordinates(estimate)) * found[..., None]
        own, predicted = shift[..., 0], shift[..., 1]
        features = [
            squash(own / scale),
            squash(predicted / scale),
            squash((own - predicted) / scale),
            (spread / scale**2 + 0.01).log() / 2,
            found,
            ((found + 1e-4).log() - (read[..., -1] + 1e-4).log()) / 4,
            ((shift.square() * precision).sum(3) + 0.01).log() / 2,
            ((1 / precision[..., 0].clamp_min(1e-3)) / scale**2).log() / 4,
        ]
        # Where the kernel is wider than the noise, part of the noisy value's own offset is signal.
        leftover = (noisy - estimate - own) * found
        return tokens + self.out(torch.stack(features, 3)), [own, predicted, leftover]


class WholeRowAttention(nn.Module):
    """Each row attends to the context rows that resemble it in every column, with a narrow and a wide kernel."""

    heads = 2

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = Linear(width, 2 * self.heads)
        self.row_out = nn.Sequential(Linear(4 * self.heads, width), nn.SiLU(), Linear(width, width))
        self.cell_out = Linear(2 * self.heads, width, bias=False)
        nn.init.zeros_(self.query.weight)
        self.query.bias.data = torch.tensor([-3.0, -3.0, -1.0, -2.0])

    def forward(
        self, tokens: Tensor, noisy: Tensor, estimate: Tensor, sigma: Tensor, scale: Tensor, context: Context
    ) -> tuple[Tensor, list[Tensor]]:
        """The new tokens, and two offsets a head: its posterior mean's, and its pull towards the attended rows."""
        gaussian, columns, whole_rows = context.mixtures[0], noisy.shape[1], context.whole_rows[:, None]
        log_widths = self.query(self.norm(tokens.mean(1))).float()
        widths = log_widths.clamp(-9, 3).exp().unflatten(2, (self.heads, 2)).transpose(1, 2)
        # From here on, tensors are (episodes, heads, rows, columns).
        spectrum, noise_variance = gaussian.spectrum.mT, sigma[..., None] ** 2
        kernel = widths[..., :1] * spectrum + widths[..., 1:] + MIN_BANDWIDTH**2
        precision = (kernel + noise_variance).reciprocal()
        position = (noisy[:, None] - gaussian.means).mT @ gaussian.axes

        logits = torch.cat([precision * position, -precision / 2], 3) @ whole_rows.mT
        top = logits.detach().amax(3, keepdim=True)
        weights = (logits - top).clamp_min(-30).exp()
        total = weights.sum(3, keepdim=True)
        attended = weights @ whole_rows[..., :columns] / total
        pull = (attended - position) * precision * noise_variance

        total_variance = spectrum + noise_variance
        log_ratio = (top + total.log())[..., 0] - math.log(whole_rows.shape[2])
        log_ratio += ((precision * total_variance).log() + position**2 * (1 / total_variance - precision)).sum(3) / 2
        features = [
            torch.asinh(log_ratio / columns**0.5),
            total[..., 0].detach().log() / 2,
            total[..., 0].detach().reciprocal(),
            (((attended - position) ** 2 * precision).mean(3) + 0.02).log(),
        ]
        pulls = gaussian.axes @ pull.mT
        towards_rows = pulls * (scale / sigma)[:, None] / total.mT.detach()
        offsets = torch.cat([(noisy - estimate)[:, None] + pulls, towards_rows], 1)
        cells = self.cell_out(squash(offsets / scale[:, None]).permute(0, 2, 3, 1))
        return tokens + cells + self.row_out(torch.cat(features, 1).mT)[:, None], list(offsets.unbind(1))
