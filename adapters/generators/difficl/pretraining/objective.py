"""What pretraining minimises: the paper's denoising loss, a penalty on favouring the context's own rows, and the
likelihood of unseen rows under the compact network's covariance and column shapes.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.difficl.compact import shapes
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Batch

NOISE_BANDS = 3


class Prepared(NamedTuple):
    """A batch on the device, with all that no weight affects already computed."""

    context: Any
    context_rows: int
    query: Tensor
    twins: bool
    lessons: list[Tensor]


class Losses(NamedTuple):
    unseen: Tensor
    """The paper's loss, on rows that the context does not hold."""
    member_gap: Tensor
    """How much a row's loss changes when it joins the context. Membership attacks live on this."""
    dependence: Tensor
    shapes: Tensor


def prepare(model: Model, batch: Batch, generator: torch.Generator) -> Prepared:
    context, query, levels = (torch.from_numpy(part).to(model.device) for part in batch[:3])
    lessons = [
        pad_sequence([torch.from_numpy(each) for each in part], True, padding).to(model.device)
        for part, padding in zip(zip(*batch.lessons, strict=True), (0, shapes.IMPOSSIBLE, 0), strict=False)
    ]
    return Prepared(model.network.prepare(context, levels, generator), context.shape[1], query, batch.twins, lessons)


def _strangers(values: Tensor) -> Tensor:
    """Of twin episodes' queries, those that their context does not hold."""
    (first, second), count = values.chunk(2), values.shape[1] // 2
    return torch.cat([first[:, count:], second[:, :count]])


def _member_gap(losses: Tensor, sigma: Tensor) -> Tensor:
    """Twins denoise each row once as a member and once as a stranger, under the same noise."""
    (first, second), count = losses.chunk(2), losses.shape[1] // 2
    gaps = torch.cat([(second - first)[:, :count], (first - second)[:, count:]], 1)
    # Bands keep a gap at one noise level from hiding behind its opposite at another. Either sign leaks.
    bands = gaps.gather(1, sigma[: len(gaps)].argsort(1)).chunk(NOISE_BANDS, 1)
    return torch.stack([band.mean(1).abs() for band in bands]).mean()


def losses(model: Model, batch: Prepared, generator: torch.Generator) -> Losses:
    network, query, copies = model.network, batch.query, 1 + batch.twins
    drawn = edm.draw_noise(query[: len(query) // copies].flatten(0, 1), model.preset.training.log_sigma, generator)
    sigma, noise = (torch.cat([each] * copies) for each in drawn)
    with model.precision():
        context = network.read(batch.context)

        def denoise(noisy: Tensor, sigma: Tensor) -> Tensor:
            return network(noisy.view(query.shape), sigma.view(query.shape[:2]), context).flatten(0, 1)

        by_row = edm.row_losses(denoise, query.flatten(0, 1), sigma, noise, network.sigma_data).view(query.shape[:2])
    nothing, dependence = query.new_zeros(()), getattr(context, "dependence", None)
    return Losses(
        (_strangers(by_row) if batch.twins else by_row).mean(),
        _member_gap(by_row, sigma.view(by_row.shape)) if batch.twins else nothing,
        dependence.loss((_strangers(query) if batch.twins else query)[..., 0]) if dependence else nothing,
        model.shapes.loss(*batch.lessons) if model.shapes and batch.lessons else nothing,
    )


def objective(model: Model, batch: Prepared, generator: torch.Generator) -> Tensor:
    parts, penalty = losses(model, batch, generator), model.preset.training.penalty_at(batch.context_rows)
    return parts.unseen + penalty * parts.member_gap + parts.dependence + parts.shapes
