"""An estimate from an additive model: each column's bins, regressed on what the noisy other columns suggest.

Unlike a Gaussian's, its effects need not be monotone, so categories need no good order.
"""

import numpy as np
import torch
from torch import Tensor

BINS_IN_ALL = 320
NOISE_GRID = (0.1, 0.3, 0.9)
"""One regression is fitted at each of these noise levels, a factor of three apart."""
RIDGE_ROWS = 3.0


def _bins(column: np.ndarray, most: int) -> np.ndarray:
    """Each distinct value if there are few, else runs of about equal share that never cut a tie."""
    _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(counts) <= most:
        return position
    middles = (np.cumsum(counts) - counts / 2) / len(column)
    return (middles * np.clip(round(len(column) ** 0.5 / 3), 3, most)).astype(int)[position]


class AdditiveModel:
    """Its tensors are laid out (columns, bins, rows)."""

    def __init__(self, context: Tensor, generator: torch.Generator) -> None:
        cells, (rows, columns) = context.T[:, None], context.shape
        most = int(np.clip(min(BINS_IN_ALL // columns, rows // 20), 3, 16))
        bins = torch.as_tensor(np.stack([_bins(column, most) for column in context.T.cpu().numpy()]))
        member = (bins[:, None] == torch.arange(int(bins.max()) + 1)[:, None]).float().to(context.device)
        counts = member.sum(2, keepdim=True)
        self.shares, self.absent = counts / rows, -1e4 * (counts == 0)
        self.means = (member * cells).sum(2, keepdim=True) / counts.clamp_min(1)
        self.variances = (member * (cells - self.means) ** 2).sum(2, keepdim=True) / counts.clamp_min(1)
        noise = torch.randn(cells.shape, generator=generator).to(context.device)
        ridge = RIDGE_ROWS + float((counts > 0).sum()) / 12
        self.regressions = torch.stack(
            [
                self._regress(self._evidence(self._likelihood(cells + sigma * noise, sigma**2)), member, ridge)
                for sigma in NOISE_GRID
            ]
        )

    def _likelihood(self, noisy: Tensor, noise_variance: Tensor | float) -> Tensor:
        variance = self.variances + noise_variance
        logits = self.absent - ((noisy - self.means).square() / variance + variance.log()) / 2
        return (logits - logits.amax(1, keepdim=True)).clamp_min(-20).exp()

    def _evidence(self, likelihood: Tensor) -> Tensor:
        """(columns * bins, rows): how far each cell's own noisy value moves its bins' chances."""
        chances = likelihood * self.shares
        return (chances / chances.sum(1, keepdim=True) - self.shares).flatten(0, 1)

    def _regress(self, evidence: Tensor, member: Tensor, ridge: float) -> Tensor:
        """Ridge regressions of all bins at once. Each column's own evidence is then taken out again, exactly."""
        columns, bins, _ = member.shape
        identity = torch.eye(len(evidence), device=evidence.device)
        precision = torch.cholesky_inverse(torch.linalg.cholesky(evidence @ evidence.T + ridge * identity))
        weights = (member - self.shares).flatten(0, 1) @ evidence.T @ precision

        def own(matrix: Tensor) -> Tensor:
            return matrix.reshape(columns, bins, columns, bins).diagonal(dim1=0, dim2=2).permute(2, 0, 1)

        removed = own(weights) @ torch.linalg.solve(own(precision), precision.reshape(columns, bins, -1))
        return weights - removed.flatten(0, 1)

    def posterior(self, noisy: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each cell's mean, its variance, and how far the other columns moved that mean."""
        noisy, noise_variance = noisy[:, None], sigma**2
        likelihood = self._likelihood(noisy, noise_variance)
        evidence = self._evidence(likelihood)
        place = ((sigma / NOISE_GRID[0]).log() / np.log(3)).clamp(0, len(NOISE_GRID) - 1)
        blend = (1 - (place - torch.arange(len(NOISE_GRID), device=place.device)[:, None]).abs()).clamp_min(0)
        if len(sigma) == 1:
            moved = (self.regressions * blend[:, None]).sum(0) @ evidence
        else:
            moved = (self.regressions @ evidence * blend[:, None]).sum(0)
        chances = likelihood * ((self.shares + moved.view(likelihood.shape)).clamp_min(0) + 0.05 * self.shares)
        chances = chances / chances.sum(1, keepdim=True)
        gain = self.variances / (self.variances + noise_variance)
        means = self.means + gain * (noisy - self.means)
        mean = (chances * means).sum(1)
        variance = (chances * ((means - mean[:, None]).square() + gain * noise_variance)).sum(1)
        return mean, variance, mean - ((evidence.view(means.shape) + self.shares) * means).sum(1)
