"""Closed-form denoisers read from the context: Gaussian mixtures whose columns keep their atoms."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

MAX_SLOTS = 8
ATOM_SHARE = 0.04
EM_STEPS = 6
# Without noise in the E-step, a component that is constant in one column can never gain a row.
EM_NOISE = 0.03
VARIANCE_FLOOR = 1e-4


@dataclass(frozen=True)
class Slots:
    """The columns that have atoms, each cut into its atoms and the runs of other values between them."""

    columns: Tensor  # (tied,)
    member: Tensor  # (slots, tied, rows), one-hot over slots
    tied_share: Tensor  # (columns,) the chance that two rows agree


def find_slots(context: Tensor) -> Slots:
    rows = len(context)
    columns, slots, tied_share = [], [], []
    for index, column in enumerate(context.T.cpu().numpy()):
        _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        tied_share.append(float(counts @ (counts - 1)) / max(rows * (rows - 1), 1))
        if len(counts) <= MAX_SLOTS and tied_share[-1] > 0:
            slot = np.arange(len(counts))
        else:
            heaviest = np.argsort(-counts, kind="stable")[:MAX_SLOTS]
            atom, slot = np.zeros(len(counts), bool), None
            for value in heaviest[counts[heaviest] >= max(ATOM_SHARE * rows, 4)]:
                atom[value] = True
                cut = np.concatenate([[0], np.cumsum(atom[1:] | atom[:-1])])
                if cut[-1] >= MAX_SLOTS:
                    break
                slot = cut
        if slot is not None:
            columns.append(index)
            slots.append(slot[position])
    index_of = torch.as_tensor(np.array(slots, np.int64).reshape(len(slots), rows), device=context.device)
    count = int(index_of.max()) + 1 if slots else 1
    member = index_of == torch.arange(count, device=context.device)[:, None, None]
    return Slots(
        torch.tensor(columns, dtype=torch.long, device=context.device),
        member.float(),
        context.new_tensor(tied_share),
    )


def _moments(context: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Sizes, means and covariances. Small components borrow the pooled correlations."""
    columns = context.shape[1]
    sizes = weights.sum(1) + 1e-6
    means = weights @ context / sizes[:, None]
    centred = (context - means[:, None]) * weights.sqrt()[:, :, None]
    scatter = centred.mT @ centred
    pooled = scatter.sum(0) / max(len(context) - len(sizes), 1)
    pooled_variance = pooled.diagonal() + VARIANCE_FLOOR
    variance = (scatter.diagonal(dim1=1, dim2=2) + 2 * pooled_variance) / (sizes[:, None] + 1)
    ratio = (variance / pooled_variance).sqrt()
    prior_rows = 4.0 + columns
    prior = pooled * ratio[:, :, None] * ratio[:, None]
    covariances = (scatter + prior_rows * prior) / (sizes + prior_rows - 1)[:, None, None]
    # A table with about as many columns as rows has directions that only look empty.
    ridge = min((columns / len(context)) ** 2 / 4, 0.5)
    return sizes, means, (1 - ridge) * covariances + torch.diag_embed(ridge * variance + VARIANCE_FLOOR)


def _responsibilities(context: Tensor, components: int, generator: torch.Generator) -> Tensor:
    """(components, rows), by k-means and then EM. Components too small to hide a row are dissolved."""
    rows, columns = context.shape
    if components == 1:
        return context.new_ones(1, rows)
    centres = context[torch.randperm(rows, generator=generator)[:components]]
    for _ in range(4):
        nearest = torch.cdist(centres, context).argmin(0)
        weights = (nearest == torch.arange(components, device=context.device)[:, None]).float()
        centres = weights @ context / weights.sum(1, keepdim=True).clamp_min(1)
    identity = torch.eye(columns, device=context.device)
    for _ in range(EM_STEPS):
        sizes = weights.sum(1)
        sizes, means, covariances = _moments(context, weights[sizes >= sizes.max().clamp_max(8)])
        factor = torch.linalg.cholesky(covariances + EM_NOISE * identity)
        whitener = torch.linalg.solve_triangular(factor, identity, upper=False)
        distance = ((context - means[:, None]) @ whitener.mT).square().sum(2)
        log_scale = sizes.log() - factor.diagonal(dim1=1, dim2=2).log().sum(1)
        weights = _softmax(log_scale[:, None] - distance / 2)
    sizes = weights.sum(1)
    return weights[sizes >= sizes.max().clamp_max(5)]


def _softmax(logits: Tensor) -> Tensor:
    """Over the first axis. The clamp keeps out denormal numbers, which are a hundred times slower."""
    weights = (logits - logits.amax(0)).clamp_min_(-30).exp_()
    return weights.div_(weights.sum(0))


@dataclass(frozen=True)
class Posterior:
    """What one mixture believes about the clean rows. Cells are laid out (columns, rows)."""

    mean: Tensor
    variance: Tensor
    smooth_mean: Tensor
    """The mean if no column had atoms."""
    log_density: Tensor  # (rows,)
    surprise: Tensor  # (rows,) the squared Mahalanobis distance a column
    log_size: Tensor  # (rows,) of the components that explain the row
    confidence: Tensor  # (rows,) the largest responsibility


class Mixture:
    def __init__(self, context: Tensor, slots: Slots, components: int, generator: torch.Generator) -> None:
        weights = _responsibilities(context, components, generator)
        sizes, means, self.covariances = _moments(context, weights)
        spectrum, axes = torch.linalg.eigh(self.covariances.double())
        self.log_sizes = sizes.log()[:, None]  # (components, 1)
        self.means = means[:, :, None]  # (components, columns, 1)
        self.spectrum = spectrum.float().clamp_min(VARIANCE_FLOOR)[:, :, None]
        self.axes = axes.float()
        self.axes_squared = self.axes.square().clamp_min(1e-12)

        self.tied = slots.columns
        self.tied_variance = self.covariances.diagonal(dim1=1, dim2=2)[:, self.tied, None]
        cells = context.T[self.tied]
        powers = torch.stack([slots.member, slots.member * cells, slots.member * cells**2])
        # Every component gets half a row of the whole column, so that no slot is impossible.
        count, total, squares = (powers @ (weights.T + 0.5 / len(context))).mT[..., None]
        self.slot_log_share = (count / count.sum(0)).clamp_min(1e-20).log()  # (slots, components, tied, 1)
        self.slot_mean = total / count.clamp_min(1e-9)
        self.slot_variance = (squares / count.clamp_min(1e-9) - self.slot_mean**2).clamp_min(0)

    def posterior(self, noisy: Tensor, noise_variance: Tensor) -> Posterior:
        """`noisy` is (columns, rows). `noise_variance` is (rows,), or (1,) if all rows share it."""
        inverse = (self.spectrum + noise_variance).reciprocal()  # (components, columns, rows)
        along = self.axes.mT @ (noisy - self.means)
        scaled = along * inverse
        distance = (along * scaled).sum(1)
        logits = self.log_sizes + (inverse.log().sum(1) - distance) / 2
        mean = noisy - noise_variance * (self.axes @ scaled)
        variance = self.axes_squared @ (self.spectrum * inverse * noise_variance)
        smooth_mean = (_softmax(logits)[:, None] * mean).sum(0)
        log_density = logits.logsumexp(0) - self.log_sizes.logsumexp(0)
        if len(self.tied):
            tied_mean, tied_variance, evidence = self._with_atoms(mean[:, self.tied], variance[:, self.tied])
            variance = variance.expand_as(mean).index_copy(1, self.tied, tied_variance)
            mean.index_copy_(1, self.tied, tied_mean)
            logits = logits + evidence
        weights = _softmax(logits)
        overall = (weights[:, None] * mean).sum(0)
        return Posterior(
            mean=overall,
            variance=(weights[:, None] * (mean - overall).square_().add_(variance)).sum(0),
            smooth_mean=smooth_mean,
            log_density=log_density,
            surprise=(weights * distance).sum(0) / len(noisy),
            log_size=(weights * self.log_sizes).sum(0),
            confidence=weights.amax(0),
        )

    def _with_atoms(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One step of expectation propagation: swap each Gaussian marginal for the column's slots."""
        prior_mean, prior_variance = self.means[:, self.tied], self.tied_variance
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
        return new_mean, new_variance, (top + total.log() - gaussian).clamp(-6, 6).sum(1)
