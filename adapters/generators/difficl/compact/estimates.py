"""All that is computed from the context rows without any weights, so that pretraining can prepare it once."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.additive import AdditiveModel
from tabfrontier.adapters.generators.difficl.compact.mixtures import Mixture, shuffles
from tabfrontier.adapters.generators.difficl.compact.ties import Slots, Ties, find_slots

MIXTURES = 3
PROBE_ROWS = 192
PROBE_SIGMAS = (0.2, 0.7)
ASSOCIATION_BINS = 6


@dataclass(frozen=True)
class Estimates:
    rows: Tensor  # (episodes, rows, columns), shuffled
    levels: Tensor  # (episodes, columns): a category's number of levels, or 0
    tied_share: Tensor  # (episodes, columns)
    slots: Slots
    mixtures: list[Mixture]  # one Gaussian, then a coarse and a fine mixture
    additive: AdditiveModel
    association: Tensor  # (episodes, columns, columns)
    gains: Tensor  # (episodes, columns, 2 * MIXTURES)


def squash(values: Tensor) -> Tensor:
    return values * (1 + values.square() / 9).rsqrt()


def _association(rows: Tensor) -> Tensor:
    """The root of the mean square contingency of binned columns, less what chance gives."""
    (_, count, columns), bins = rows.shape, ASSOCIATION_BINS
    cuts = torch.special.ndtri(torch.arange(1, bins) / bins).to(rows.device)
    member = functional.one_hot(torch.bucketize(rows.contiguous(), cuts), bins).flatten(2).float()
    counts = member.sum(1, keepdim=True)
    member = member / counts.clamp_min(1).sqrt()
    contingency = (member.mT @ member).square().view(-1, columns, bins, columns, bins).sum((2, 4)) - 1
    freedom = (counts.view(-1, columns, bins) > 0).sum(2, keepdim=True) - 1
    return (contingency - freedom * freedom.mT / count).clamp_min(0).sqrt()


def _gains(probe: Tensor, mixtures: list[Mixture], additive: AdditiveModel, generator: torch.Generator) -> Tensor:
    """How much each estimate gains on the Gaussian, column by column. It tells the network which to trust."""
    gains = []
    for level in PROBE_SIGMAS:
        sigma = probe.new_full((1, 1, 1), level)
        noisy = probe + sigma * torch.randn(probe.shape, generator=generator).to(probe.device)
        means = [mixture.posterior(noisy, sigma**2).mean for mixture in mixtures]
        means.append(additive.posterior(noisy, sigma)[0])
        errors = [((mean - probe).square().mean(2) + 0.02 * level**2).log() for mean in means]
        gains += [2 * (errors[0] - error) for error in errors[1:]]
    return torch.stack(gains, 2)


def estimate(rows: Tensor, levels: Tensor, max_components: int, generator: torch.Generator) -> Estimates:
    ties = Ties(rows.mT.contiguous())
    slots = find_slots(ties)
    fine = max(1, min(max_components, round(rows.shape[1] ** 0.75 / 8)))
    mixtures = [Mixture(rows, slots, components, generator) for components in (1, max(1, round(fine**0.5)), fine)]
    additive = AdditiveModel(rows, ties, generator)
    shuffled = rows.take_along_dim(shuffles(rows, generator), 1)
    gains = _gains(shuffled[:, :PROBE_ROWS].mT, mixtures, additive, generator)
    return Estimates(shuffled, levels, ties.share, slots, mixtures, additive, _association(rows), gains)
