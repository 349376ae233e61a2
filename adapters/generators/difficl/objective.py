"""What pretraining minimises: the paper's denoising loss, and a penalty on favouring the context's own rows."""

from typing import NamedTuple

import torch
from torch import Tensor

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.difficl.model import Model

NOISE_BANDS = 3


class Losses(NamedTuple):
    unseen: Tensor
    """The paper's loss, on rows that the context does not hold."""
    member_gap: Tensor
    """How much a row's loss changes when it joins the context. Membership attacks live on this."""


def query_loss(model: Model, context: Tensor, query: Tensor, generator: torch.Generator) -> Tensor:
    sigma, noise = edm.draw_noise(query, model.preset.training.log_sigma, generator)
    return model.row_losses(context, query, sigma, noise, generator).mean()


def twin_losses(model: Model, context: Tensor, query: Tensor, generator: torch.Generator) -> Losses:
    """Two sets of rows take turns in the context, so that each row is denoised as a member and as a stranger."""
    count = min(len(context), len(query))
    context = context[torch.randperm(len(context), generator=generator)]
    rows = torch.cat([context[:count], query[:count]])
    sigma, noise = edm.draw_noise(rows, model.preset.training.log_sigma, generator)
    first, second = (
        model.row_losses(torch.cat([members, context[count:]]), rows, sigma, noise, generator)
        for members in rows.split(count)
    )
    unseen, seen = torch.cat([second[:count], first[count:]]), torch.cat([first[:count], second[count:]])
    # Bands keep a gap at one noise level from hiding behind its opposite at another. Either sign leaks.
    bands = (unseen - seen)[sigma.argsort()].chunk(NOISE_BANDS)
    return Losses(unseen.mean(), torch.stack([band.mean().abs() for band in bands]).mean())


def objective(model: Model, context: Tensor, query: Tensor, generator: torch.Generator) -> Tensor:
    context, query = context.to(model.device), query.to(model.device)
    if not (penalty := model.preset.training.member_penalty):
        return query_loss(model, context, query, generator)
    losses = twin_losses(model, context, query, generator)
    return losses.unseen + penalty * losses.member_gap
