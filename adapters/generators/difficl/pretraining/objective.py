"""What pretraining minimises: the paper's denoising loss, a penalty on favouring the context's own rows, and the
likelihood of unseen rows under the compact network's covariance, column shapes and masked column.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.difficl.compact import shapes
from tabfrontier.adapters.generators.difficl.compact.context import Context
from tabfrontier.adapters.generators.difficl.compact.masked.levels import find_levels, nearest
from tabfrontier.adapters.generators.difficl.compact.masked.predictor import MaskedPredictor
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Batch

NOISE_BANDS = 3
MASKED_WEIGHT = 0.3
MASKED_ROWS = 150
"""A batch masks as many columns as it has tables, and fewer where its contexts are longer than this."""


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
    masked: Tensor
    masked_gap: Tensor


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


def _masked_losses(
    predictor: MaskedPredictor, context: Context, batch: Prepared, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """The log loss of strangers' masked cells, and how far members' differs from it. Twins mask the same column."""
    levels, copies = find_levels(context.rows), 1 + batch.twins
    tables = len(batch.query) // copies
    choices = levels.are_few.view(copies, tables, -1).all(0).nonzero()
    if not len(choices):
        return batch.query.new_zeros(()), batch.query.new_zeros(())
    count = max(1, round(tables * min(1, MASKED_ROWS / batch.context_rows)))
    table, column = choices[torch.randperm(len(choices), generator=generator)[:count]].T
    episode, column = torch.cat([table + copy * tables for copy in range(copies)]), column.repeat(copies)
    queries = batch.query[episode, ..., 0]
    truth = nearest(batch.query[episode, :, column, 0], levels.scores[episode, column])
    by_row = -predictor(context, levels, episode, column, queries).gather(2, truth[..., None])[..., 0]
    unseen = (_strangers(by_row) if batch.twins else by_row).mean()
    return unseen, 2 * (unseen - by_row.mean()).abs()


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
        *(_masked_losses(model.masked, context, batch, generator) if model.masked else (nothing, nothing)),  # type: ignore[arg-type]
    )


def objective(model: Model, batch: Prepared, generator: torch.Generator) -> Tensor:
    parts, training = losses(model, batch, generator), model.preset.training
    denoising = parts.unseen + training.penalty_at(batch.context_rows) * parts.member_gap
    masked = parts.masked + training.masked_penalty * parts.masked_gap
    return denoising + parts.dependence + parts.shapes + MASKED_WEIGHT * masked
