"""The chances of a masked column's levels: two kernel regressions and the Gaussian, believed as far as was learned."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.context import Context
from tabfrontier.adapters.generators.difficl.compact.dependence import LARGEST
from tabfrontier.adapters.generators.difficl.compact.estimates import squash
from tabfrontier.adapters.generators.difficl.compact.masked.levels import ABSENT, Levels, nearest, with_levels
from tabfrontier.adapters.generators.difficl.compact.masked.regression import (
    USEFULNESS_FEATURES,
    Answer,
    KernelRegression,
    Task,
)

MEMORY_ROWS = 512
"""The regressions read this many context rows, since their cost grows with the cube."""
REGRESSIONS, LIKELIHOODS_EACH, DOUBTS_EACH, SIZES = 2, 4, 7, 4


def _as_if_ordered(predicted: Tensor, variance: Tensor, scores: Tensor) -> Tensor:
    """The levels' log-likelihoods, from a prediction of the score and the variance that it leaves."""
    variance = variance.clamp(0.02, 1)
    return (scores * predicted - scores.square() * (1 - variance) / 2) / variance


def _evidence(answer: Answer, member: Tensor, targets: Tensor, scores: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """The levels' log-likelihoods, and what says how far to believe them. Each fits (tasks, queries, levels)."""
    counts, predicted = member.sum(1, keepdim=True), answer.predicted[..., 1:]
    shares, errors = counts / member.shape[1], (targets - answer.left_out).square().mean(1, keepdim=True)
    spread, score_error, level_errors = shares * (1 - shares) + 1e-3, errors[..., :1], errors[..., 1:]
    likelihoods = [
        *(
            ((each + shares).clamp_min(0) + 0.02).log() - (shares + 0.02).log()
            for each in (predicted, answer.votes[..., 1:])
        ),
        4 * squash(predicted / (level_errors + 0.01) / 4),
        _as_if_ordered(answer.predicted[..., :1], score_error, scores),
    ]
    overall = level_errors.sum(2, keepdim=True) / spread.sum(2, keepdim=True)
    for_own_rows = (answer.left_out[..., 1:] * member).sum(1, keepdim=True) / counts.clamp_min(1)
    doubts = [(each + 0.02).log() for each in (level_errors / spread, score_error, overall, answer.distance)]
    return likelihoods, [*doubts, 2 * for_own_rows, 2 * predicted, 2 * (predicted + shares)]


def _describe_columns(task: Task, member: Tensor, level_counts: Tensor) -> Tensor:
    """How far each column's score and levels differ between the masked column's levels, as in analysis of variance."""
    counts, rows = member.sum(1)[..., None], member.shape[1]
    between = ((member.mT @ task.context.flatten(2)).square() / counts.clamp_min(1)).sum(1).view_as(task.context[:, 0])
    by_levels = (between / (task.context.square().mean(1) + 0.01))[..., 1:].sum(2) / (level_counts > 0).sum(2)
    both, freedom = torch.stack([between[..., 0], by_levels], 2), ((counts > 0).sum(1, keepdim=True) - 1).clamp_min(1)
    return torch.cat([(both / freedom + 0.3).log(), 3 * both / rows], 2)


class MaskedPredictor(nn.Module):
    """Untrained, it weighs every column alike and takes the regressions at their word."""

    def __init__(self, width: int, pair_width: int) -> None:
        super().__init__()
        features, likelihoods = 2 * pair_width + 4 + SIZES, LIKELIHOODS_EACH * REGRESSIONS + 1
        self.regressions = nn.ModuleList(
            KernelRegression(width, features + earlier * USEFULNESS_FEATURES) for earlier in range(REGRESSIONS)
        )
        self.embed = nn.Linear(likelihoods + DOUBTS_EACH * REGRESSIONS + 2 + SIZES, width)
        self.hidden, self.gates = nn.Linear(2 * width, width), nn.Linear(width, likelihoods + 1)
        nn.init.zeros_(self.gates.weight)
        self.gates.bias.data = torch.tensor([0.0] + [2 / REGRESSIONS, 0, 0, 0] * REGRESSIONS + [0])

    def forward(self, context: Context, levels: Levels, episode: Tensor, column: Tensor, queries: Tensor) -> Tensor:
        """Log-chances as (tasks, queries, levels). Task i masks `column[i]` of `queries[i]`, and reads `episode[i]`."""
        assert context.dependence is not None
        rows, (_, count, width) = context.rows[episode, :MEMORY_ROWS], context.rows.shape
        cells, counts = rows.take_along_dim(column[:, None, None], 2), levels.counts[episode, column][:, None]
        member = functional.one_hot(nearest(cells[..., 0], levels.scores[episode, column]), counts.shape[2]).float()
        scores, targets = levels.scores[episode, column][:, None] * (counts > 0), torch.cat([cells, member], 2)
        known, asked = (with_levels(each, levels.scores[episode]) for each in (rows, queries))
        middle, is_shown = known.mean(1, keepdim=True), 1.0 - functional.one_hot(column, width)[..., None]
        task = Task(known - middle, asked - middle, targets - targets.mean(1, keepdim=True), is_shown)

        freedom = ((counts > 0).sum(2, keepdim=True) - 1.0).log()
        sizes = [math.log(each) for each in (rows.shape[1] / 100, count / rows.shape[1], min(width, LARGEST[1]) / 10)]
        size = torch.cat([freedom, freedom.new_tensor(sizes).expand(len(freedom), 1, -1)], 2)
        pairs, slopes = context.dependence.pairs, context.graph.regression[episode, column][..., None]
        columns = [pairs[episode, column], pairs[episode, :, column], size.expand(-1, width, -1)]
        columns.append(_describe_columns(task, member, levels.counts[episode]))
        variance = (cells - rows @ slopes).square().mean(1, keepdim=True)
        likelihoods = [_as_if_ordered(queries @ slopes, variance, scores)]
        doubts = [(variance + 0.02).log(), (counts + 0.5).log() / 2, *size.split(1, 2)]
        for regression in self.regressions:
            answer = regression(task, torch.cat(columns, 2))
            columns.append(answer.usefulness)
            more_likelihoods, more_doubts = _evidence(answer, member, task.targets, scores)
            likelihoods, doubts = likelihoods + more_likelihoods, doubts + more_doubts
        return self._weigh(torch.where(counts > 0, (counts / count).log(), -ABSENT), likelihoods, doubts)

    def _weigh(self, prior: Tensor, likelihoods: list[Tensor], doubts: list[Tensor]) -> Tensor:
        """With one token for each level of each query."""
        evidence = torch.stack(likelihoods, 3)
        evidence = (evidence - (evidence + prior[..., None]).logsumexp(2, keepdim=True)).clamp(-10, 10)
        described = torch.stack([each.expand(evidence.shape[:3]) for each in doubts], 3)
        tokens = functional.silu(self.embed(torch.cat([squash(evidence), described], 3)))
        pooled = ((prior + evidence.detach().mean(3)).softmax(2)[..., None] * tokens).sum(2, keepdim=True)
        gates = self.gates(tokens + functional.silu(self.hidden(torch.cat([tokens, pooled.expand_as(tokens)], 3))))
        return (prior + (gates * functional.pad(evidence, (0, 1), value=2.0)).sum(3) / 2).log_softmax(2)
