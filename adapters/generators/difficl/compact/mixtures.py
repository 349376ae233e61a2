"""Closed-form denoisers read from the context: Gaussian mixtures whose columns keep their atoms.

`rows` are the context, as (episodes, rows, columns), and `weights` are (episodes, components, rows).
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from tabfrontier.adapters.generators.difficl.compact.ties import Slots

EM_STEPS = 6
# Without noise in the E-step, a component that is constant in one column can never gain a row.
EM_NOISE = 0.03
VARIANCE_FLOOR = 1e-4
DISSOLVED = -1e6
"""The log size of a component that only other episodes use."""
LARGEST_BATCHED_EIGH = 32
"""CUDA takes larger matrices one at a time, more slowly than the processor."""


def shuffles(rows: Tensor, generator: torch.Generator) -> Tensor:
    """(episodes, rows, 1): a random order of each episode's rows."""
    return torch.stack([torch.randperm(rows.shape[1], generator=generator) for _ in rows]).to(rows.device)[..., None]


def _softmax(logits: Tensor) -> Tensor:
    """Over components. The clamp keeps out denormal numbers, which are a hundred times slower."""
    weights = (logits - logits.amax(1, keepdim=True)).clamp_min_(-30).exp_()
    return weights.div_(weights.sum(1, keepdim=True))


def _moments(rows: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Log sizes, means and covariances. Small components borrow the pooled correlations."""
    _, count, columns = rows.shape
    is_used = weights.any(2, keepdim=True)
    sizes = weights.sum(2, keepdim=True) + 1e-6
    means = weights @ rows / sizes
    centred = (rows[:, None] - means[:, :, None]) * weights.sqrt()[..., None]
    scatter = centred.mT @ centred
    pooled = scatter.sum(1, keepdim=True) / (count - is_used.sum(1)).clamp_min(1)[..., None, None]
    pooled_variance = pooled.diagonal(dim1=2, dim2=3) + VARIANCE_FLOOR
    variance = (scatter.diagonal(dim1=2, dim2=3) + 2 * pooled_variance) / (sizes + 1)
    ratio = (variance / pooled_variance).sqrt()
    prior_rows = 4.0 + columns
    prior = pooled * ratio[..., None] * ratio[:, :, None]
    covariances = (scatter + prior_rows * prior) / (sizes + prior_rows - 1)[..., None]
    # A table with about as many columns as rows has directions that only look empty.
    ridge = min((columns / count) ** 2 / 4, 0.5)
    covariances = (1 - ridge) * covariances + torch.diag_embed(ridge * variance + VARIANCE_FLOOR)
    return torch.where(is_used, sizes.log(), DISSOLVED), means, covariances


def _dissolve(weights: Tensor, least_rows: int) -> Tensor:
    sizes = weights.sum(2, keepdim=True)
    return weights * (sizes >= sizes.amax(1, keepdim=True).clamp_max(least_rows))


def _responsibilities(rows: Tensor, components: int, generator: torch.Generator) -> Tensor:
    """By k-means and then EM. Components too small to hide a row are dissolved."""
    if components == 1:
        return torch.ones_like(rows[:, None, :, 0])
    centres = rows.take_along_dim(shuffles(rows, generator)[:, :components], 1)
    for _ in range(4):
        nearest = torch.cdist(centres, rows).argmin(1, keepdim=True)
        weights = (nearest == torch.arange(components, device=rows.device)[:, None]).float()
        centres = weights @ rows / weights.sum(2, keepdim=True).clamp_min(1)
    identity = torch.eye(rows.shape[2], device=rows.device)
    for _ in range(EM_STEPS):
        log_sizes, means, covariances = _moments(rows, _dissolve(weights, 8))
        factor = torch.linalg.cholesky_ex(covariances + EM_NOISE * identity).L
        whitener = torch.linalg.solve_triangular(factor, identity, upper=False)
        distance = ((rows[:, None] - means[:, :, None]) @ whitener.mT).square().sum(3)
        weights = _softmax(log_sizes - factor.diagonal(dim1=2, dim2=3).log().sum(2, keepdim=True) - distance / 2)
    weights = _dissolve(weights, 5)
    return weights[:, weights.any(2).any(0)]


@dataclass(frozen=True)
class Posterior:
    """What one mixture believes about the clean rows. Cells are laid out (episodes, columns, rows)."""

    mean: Tensor
    variance: Tensor
    smooth_mean: Tensor
    """The mean if no column had atoms."""
    log_density: Tensor  # (episodes, rows), like those below
    surprise: Tensor  # the squared Mahalanobis distance a column
    log_size: Tensor  # of the components that explain the row
    confidence: Tensor  # the largest responsibility


class Mixture:
    def __init__(
        self, rows: Tensor, slots: Slots, components: int, generator: torch.Generator, covariance: Tensor | None = None
    ) -> None:
        """A `covariance` takes the place of the rows' own, in a mixture of one component."""
        weights = _responsibilities(rows, components, generator)
        self.log_sizes, means, covariances = _moments(rows, weights)  # (episodes, components, ...)
        self.covariances = covariances if covariance is None else covariance[:, None]
        is_batched = rows.is_cuda and rows.shape[2] <= LARGEST_BATCHED_EIGH
        spectrum, axes = torch.linalg.eigh(self.covariances.to(rows.device if is_batched else "cpu").double())
        self.means = means[..., None]
        self.spectrum = spectrum.float().to(rows.device).clamp_min(VARIANCE_FLOOR)[..., None]
        self.axes = axes.float().to(rows.device)
        self.axes_squared = self.axes.square().clamp_min(1e-12)

        self.tied, self.has_atoms = slots.columns, slots.has_atoms
        self.tied_variance = self.covariances.diagonal(dim1=2, dim2=3)[:, :, self.tied, None]
        cells = rows.mT[:, self.tied]
        powers = torch.stack([slots.member, slots.member * cells, slots.member * cells**2])
        # Every component gets half a row of the whole column, so that no slot is impossible.
        sums = torch.einsum("psetr,ekr->psekt", powers, weights + 0.5 / rows.shape[1])
        count, total, squares = sums.contiguous()[..., None]  # (slots, episodes, components, tied, 1)
        self.slot_log_share = (count / count.sum(0)).clamp_min(1e-20).log()
        self.slot_mean = total / count.clamp_min(1e-9)
        self.slot_variance = (squares / count.clamp_min(1e-9) - self.slot_mean**2).clamp_min(0)

    def posterior(self, noisy: Tensor, noise_variance: Tensor) -> Posterior:
        """`noisy` is (episodes, columns, rows). `noise_variance` is (episodes, 1, rows), with 1 where it is shared."""
        noisy, noise_variance = noisy[:, None], noise_variance[:, None]
        inverse = (self.spectrum + noise_variance).reciprocal()  # (episodes, components, columns, rows)
        along = self.axes.mT @ (noisy - self.means)
        scaled = along * inverse
        distance = (along * scaled).sum(2)
        logits = self.log_sizes + (inverse.log().sum(2) - distance) / 2
        mean = noisy - noise_variance * (self.axes @ scaled)
        variance = self.axes_squared @ (self.spectrum * inverse * noise_variance)
        smooth_mean = (_softmax(logits)[:, :, None] * mean).sum(1)
        log_density = logits.logsumexp(1) - self.log_sizes.logsumexp(1)
        if len(self.tied):
            tied_mean, tied_variance, evidence = self._with_atoms(mean[:, :, self.tied], variance[:, :, self.tied])
            variance = variance.expand_as(mean).index_copy(2, self.tied, tied_variance)
            mean.index_copy_(2, self.tied, tied_mean)
            logits = logits + evidence
        weights = _softmax(logits)
        overall = (weights[:, :, None] * mean).sum(1)
        return Posterior(
            mean=overall,
            variance=(weights[:, :, None] * (mean - overall[:, None]).square_().add_(variance)).sum(1),
            smooth_mean=smooth_mean,
            log_density=log_density,
            surprise=(weights * distance).sum(1) / noisy.shape[2],
            log_size=(weights * self.log_sizes).sum(1),
            confidence=weights.amax(1),
        )

    def _with_atoms(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One step of expectation propagation: swap each Gaussian marginal for the column's slots."""
        prior_mean, prior_variance = self.means[:, :, self.tied], self.tied_variance
        # All that the noisy row says about a cell amounts to one reading with Gaussian error.
        error = (1 / variance - 1 / prior_variance).clamp_min(1e-3).reciprocal()
        reading = prior_mean + (mean - prior_mean) * (1 + error / prior_variance)
        inverse = (self.slot_variance + error).reciprocal()
        gap = reading - self.slot_mean
        logits = torch.addcmul(self.slot_log_share + inverse.log() / 2, gap.square(), inverse, value=-0.5)
        top = logits.amax(0)
        weights = logits.sub_(top).clamp_min_(-30).exp_()
        total = weights.sum(0)
        gain = self.slot_variance * inverse
        slot_mean = torch.addcmul(self.slot_mean, gain, gap)
        new_mean = (weights * slot_mean).sum(0) / total
        new_variance = slot_mean.sub_(new_mean).square_().add_(gain * error).mul_(weights).sum(0) / total
        spread = prior_variance + error
        gaussian = -((reading - prior_mean).square() / spread + spread.log()) / 2
        evidence = ((top + total.log() - gaussian).clamp(-6, 6) * self.has_atoms).sum(2)
        return new_mean.where(self.has_atoms, mean), new_variance.where(self.has_atoms, variance), evidence
