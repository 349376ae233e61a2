"""An estimate from an additive model: each column's bins, regressed on what the noisy other columns suggest.

Unlike a Gaussian's, its effects need not be monotone, so categories need no good order.
"""

import math

import torch
from torch import Tensor

from tabfrontier.adapters.generators.difficl.compact.ties import Ties

BINS_IN_ALL = 320
NOISE_GRID = (0.1, 0.3, 0.9)
"""One regression is fitted at each of these noise levels, a factor of three apart."""
RIDGE_ROWS = 3.0


class AdditiveModel:
    """Its tensors are laid out (episodes, columns, bins, rows)."""

    def __init__(self, rows: Tensor, ties: Ties, generator: torch.Generator) -> None:
        cells, (_, count, columns) = rows.mT[:, :, None], rows.shape
        bins = ties.bins(min(max(min(BINS_IN_ALL // columns, count // 20), 3), 16))
        member = (bins[:, :, None] == torch.arange(int(bins.max()) + 1, device=rows.device)[:, None]).float()
        counts = member.sum(3, keepdim=True)
        self.shares, self.absent = counts / count, -1e4 * (counts == 0)
        self.means = (member * cells).sum(3, keepdim=True) / counts.clamp_min(1)
        self.variances = (member * (cells - self.means) ** 2).sum(3, keepdim=True) / counts.clamp_min(1)
        noise = torch.randn(cells.shape, generator=generator).to(rows.device)
        ridge = RIDGE_ROWS + (counts > 0).sum((1, 2))[..., None] / 12
        self.regressions = torch.stack(
            [
                self._regress(self._evidence(self._likelihood(cells + sigma * noise, sigma**2)), member, ridge)
                for sigma in NOISE_GRID
            ]
        )

    def _likelihood(self, noisy: Tensor, noise_variance: Tensor | float) -> Tensor:
        variance = self.variances + noise_variance
        logits = self.absent - ((noisy - self.means).square() / variance + variance.log()) / 2
        return (logits - logits.amax(2, keepdim=True)).clamp_min(-20).exp()

    def _evidence(self, likelihood: Tensor) -> Tensor:
        """(episodes, columns * bins, rows): how far each cell's own noisy value moves its bins' chances."""
        chances = likelihood * self.shares
        return (chances / chances.sum(2, keepdim=True) - self.shares).flatten(1, 2)

    def _regress(self, evidence: Tensor, member: Tensor, ridge: Tensor) -> Tensor:
        """Ridge regressions of all bins at once. Each column's own evidence is then taken out again, exactly."""
        blocks, identity = member.shape[1:3], torch.eye(evidence.shape[1], device=evidence.device)
        factor = torch.linalg.cholesky_ex(evidence @ evidence.mT + ridge * identity).L
        whitener = torch.linalg.solve_triangular(factor, identity, upper=False)
        precision = whitener.mT @ whitener
        weights = (member - self.shares).flatten(1, 2) @ evidence.mT @ precision

        def own(matrix: Tensor) -> Tensor:
            return matrix.reshape(-1, *blocks, *blocks).diagonal(dim1=1, dim2=3).permute(0, 3, 1, 2)

        removed = own(weights) @ torch.linalg.inv_ex(own(precision)).inverse @ precision.unflatten(1, blocks)
        return weights - removed.flatten(1, 2)

    def posterior(self, noisy: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each cell's mean, its variance, and how far the other columns moved that mean."""
        noisy, noise_variance = noisy[:, :, None], sigma[:, None] ** 2
        likelihood = self._likelihood(noisy, noise_variance)
        evidence = self._evidence(likelihood)
        place = ((sigma / NOISE_GRID[0]).log() / math.log(3)).clamp(0, len(NOISE_GRID) - 1)
        grid = torch.arange(len(NOISE_GRID), device=place.device)[:, None, None, None]
        blend = (1 - (place - grid).abs()).clamp_min(0)
        if sigma.shape[2] == 1:
            moved = (self.regressions * blend).sum(0) @ evidence
        else:
            moved = (self.regressions @ evidence * blend).sum(0)
        chances = likelihood * ((self.shares + moved.view(likelihood.shape)).clamp_min(0) + 0.05 * self.shares)
        chances = chances / chances.sum(2, keepdim=True)
        gain = self.variances / (self.variances + noise_variance)
        means = self.means + gain * (noisy - self.means)
        mean = (chances * means).sum(2)
        variance = (chances * ((means - mean[:, :, None]).square() + gain * noise_variance)).sum(2)
        return mean, variance, mean - ((evidence.view(means.shape) + self.shares) * means).sum(2)
