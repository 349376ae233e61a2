"""A kernel regression of one column on the others, solved in closed form. Its kernel is what is learned."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

USEFULNESS_FEATURES = 4
VOTE_SHARPNESS = 8


class Task(NamedTuple):
    """A masked column of an episode. Each tensor holds several, and cells are centred on the context's means."""

    context: Tensor  # (tasks, rows, columns, 1 + levels)
    queries: Tensor  # the same for the rows to predict
    targets: Tensor  # (tasks, rows, 1 + levels): the context's cells in the masked column
    is_shown: Tensor  # (tasks, columns, 1): 0 for the masked column


class Answer(NamedTuple):
    predicted: Tensor  # (tasks, queries, 1 + levels)
    left_out: Tensor  # the same for each context row, as if it were not in the context
    votes: Tensor  # (tasks, queries, 1 + levels): the targets of the nearest context rows
    distance: Tensor  # (tasks, queries, 1): to the nearest of all
    usefulness: Tensor  # (tasks, columns, USEFULNESS_FEATURES)


@torch.no_grad()
def _usefulness(task: Task, inverse: Tensor, solved: Tensor, slopes: Tensor) -> Tensor:
    """What each column's score and levels explain, against what chance would. It guides the next regression."""
    context, shape = task.context.flatten(2), task.context[:, 0].shape
    misfit = (solved * task.targets)[..., 1:].mean(1).sum(1)[:, None, None] + 1e-4
    found, by_chance = (
        torch.stack([each[..., 0], each[..., 1:].sum(2)], 2)
        for each in (
            slopes[..., 1:].square().sum(2).view(shape) / misfit,
            (inverse @ context * context).sum(1).view(shape),
        )
    )
    by_chance = by_chance.clamp_min(0)
    ratio = (found / (by_chance + 1e-3)).clamp_min(0)
    return torch.cat([(ratio + 0.2).log(), (by_chance / context.shape[1] + 1e-3).log() / 2], 2)


class KernelRegression(nn.Module):
    """The kernel is a linear one plus Laplace's. In each, a column's score and its levels have their own weights."""

    def __init__(self, width: int, features: int) -> None:
        super().__init__()
        self.embed, self.hidden = nn.Linear(features, width), nn.Linear(2 * width, width)
        self.weights, self.sizes = nn.Linear(width, 4), nn.Linear(width, 2)
        for parameter in (*self.weights.parameters(), *self.sizes.parameters()):
            nn.init.zeros_(parameter)

    def _kernel(self, task: Task, columns: Tensor) -> tuple[Tensor, ...]:
        """The inputs' weights in both parts, the height of Laplace's, and the noise."""

        def pooled(tokens: Tensor) -> Tensor:
            return (tokens * task.is_shown).sum(1, keepdim=True) / max(1, tokens.shape[1] - 1)

        tokens = functional.silu(self.embed(columns))
        tokens = tokens + functional.silu(self.hidden(torch.cat([tokens, pooled(tokens).expand_as(tokens)], 2)))
        weights = task.is_shown * self.weights(tokens).clamp(-6, 3).exp() / (2 * columns.shape[1]) ** 0.5
        is_level = torch.arange(task.context.shape[3], device=columns.device).clamp_max(1)
        by_input = (part[:, :, is_level].flatten(1)[:, None] for part in weights.chunk(2, 2))
        return *by_input, *self.sizes(pooled(tokens)).clamp(-5, 3).exp().chunk(2, 2)

    def forward(self, task: Task, columns: Tensor) -> Answer:
        """`columns` describes how each bears on the masked one, as (tasks, columns, features)."""
        linear, laplace, height, noise = self._kernel(task, columns)
        context, queries = task.context.flatten(2), task.queries.flatten(2)
        points, rows = torch.cat([context, queries], 1) * laplace, context.shape[1]
        lengths = points.square().sum(2, keepdim=True)
        squared = torch.baddbmm(lengths + lengths[:, :rows].mT, points, points[:, :rows].mT, alpha=-2)
        within, to_queries = (squared.clamp_min(0) + 0.01).sqrt().split([rows, queries.shape[1]], 1)

        # The constant 1 stands for an intercept.
        kernel = height * (-within).exp() + context * linear**2 @ context.mT + 1
        inverse = torch.linalg.inv_ex(kernel + (noise + 0.01) * torch.eye(rows, device=kernel.device)).inverse
        solved = inverse @ task.targets
        slopes = context.mT @ solved
        least = to_queries.amin(2, keepdim=True)
        return Answer(
            height * ((-to_queries).exp() @ solved) + queries * linear**2 @ slopes + solved.sum(1, keepdim=True),
            task.targets - solved / inverse.diagonal(dim1=1, dim2=2)[..., None],
            (VOTE_SHARPNESS * (least - to_queries)).clamp_min(-30).softmax(2) @ task.targets,
            least,
            _usefulness(task, inverse, solved, slopes),
        )
