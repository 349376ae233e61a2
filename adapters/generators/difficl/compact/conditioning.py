"""Sampling with some cells given.

The network can only be shown noisy cells. So it sees the given ones as if they were noisy, and a Gaussian
mixture, for which both cases have a closed form, says how its answer changes when they are exact.
"""

import torch
from torch import Tensor

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.difficl.compact.context import Context
from tabfrontier.adapters.generators.difficl.compact.mixtures import Mixture

GIVEN_VARIANCE = 0.003
SOLVES_A_ROW = 4
"""For rows of up to 30 columns. Where the given cells differ from row to row, a coarser mixture keeps to this."""


def _posterior_mean(mixture: Mixture, rows: Tensor, noise_variances: Tensor, pattern: Tensor) -> Tensor:
    """Of (rows, columns), where each row's `pattern` says which of the `noise_variances` its cells have."""
    covariances, means = mixture.covariances[0], mixture.means[0]
    factor = torch.linalg.cholesky(covariances + torch.diag_embed(noise_variances)[:, None])
    offsets = rows[:, None, :, None] - means
    solved = torch.cholesky_inverse(factor)[pattern] @ offsets  # (rows, components, columns, 1)
    log_scale = mixture.log_sizes[0, :, 0] - factor.diagonal(dim1=2, dim2=3).log().sum(2)
    weights = (log_scale[pattern] - (offsets * solved).sum((2, 3)) / 2).softmax(1)
    return rows - noise_variances[pattern] * (weights[..., None] * solved[..., 0]).sum(1)


class Condition:
    def __init__(self, context: Context, given: Tensor, denoise: edm.Denoise) -> None:
        """`given` is (rows, columns), with NaN for the cells to draw."""
        self.given, self.is_given, self.free_denoise = given, ~given.isnan(), denoise
        self.patterns, self.pattern = self.is_given.unique(dim=0, return_inverse=True)
        affordable = SOLVES_A_ROW * len(given) / len(self.patterns) / max(1, given.shape[1] / 30) ** 2
        mixtures = [each for each in context.mixtures if 1 < each.means.shape[1] <= affordable]
        self.mixture = mixtures[-1] if mixtures else context.mixtures[0]

    def _exact_mean(self, rows: Tensor, sigma: float) -> Tensor:
        return _posterior_mean(self.mixture, rows, torch.where(self.patterns, GIVEN_VARIANCE, sigma**2), self.pattern)

    def _denoise(self, noisy: Tensor, sigma: Tensor) -> Tensor:
        rows = self.given.where(self.is_given, noisy[..., 0])
        if_noisy = self.mixture.posterior(rows.T[None], sigma[None, None, :1] ** 2).smooth_mean[0].T
        return (
            self.free_denoise(rows[..., None], sigma) + (self._exact_mean(rows, float(sigma[0])) - if_noisy)[..., None]
        )

    def solve(self, noisy: Tensor, levels: list[float], generator: torch.Generator) -> Tensor:
        """From rows that were drawn freely at the first noise level."""
        moved = self._exact_mean(self.given.nan_to_num(), 100.0)[..., None]
        return edm.multistep(self._denoise, noisy + moved, levels, 1.0, generator)
