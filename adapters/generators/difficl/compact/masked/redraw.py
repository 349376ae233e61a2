"""Draws each column of few values once more, in a random order, given the rest of its row."""

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.compact.context import Context
from tabfrontier.adapters.generators.difficl.compact.dependence import LARGEST
from tabfrontier.adapters.generators.difficl.compact.masked.levels import find_levels, nearest
from tabfrontier.adapters.generators.difficl.compact.masked.predictor import MaskedPredictor

ROWS_A_PASS = 2_500
TILTS, CUSHION_ROWS = 8, 5


def tilted(log_chances: Tensor, counts: Tensor) -> Tensor:
    """Chances whose totals follow the context's counts. The cushion keeps a few rows from being forced to."""
    chances, wanted, tilt = log_chances.exp(), counts / counts.sum() * len(log_chances), torch.ones_like(counts)
    for _ in range(TILTS):
        tilt = (wanted + CUSHION_ROWS) / ((chances / (chances @ tilt)[:, None]).sum(0) + CUSHION_ROWS)
    return functional.normalize(chances * tilt, 1)


def _anywhere_within(level: Tensor, scores: Tensor, generator: torch.Generator) -> Tensor:
    """The decoder expects latents with no ties."""
    halves = functional.pad(scores.diff()[None] / 2, (1, 1), mode="replicate")[0]
    along = torch.rand(len(level), generator=generator).to(scores.device)
    return scores[level] + 0.98 * torch.lerp(-halves[level], halves[level + 1], along)


def redraw(
    predictor: MaskedPredictor, context: Context, drawn: Tensor, given: Tensor | None, generator: torch.Generator
) -> Tensor:
    """`drawn` and `given` are (rows, columns), for one episode. `given` has NaN for the cells that are free."""
    # Pretraining sees no larger context, and the predictor would read too little of one.
    if context.rows.shape[1] > LARGEST[0]:
        return drawn
    levels = find_levels(context.rows)
    columns = levels.are_few[0].nonzero()
    is_free = torch.ones_like(drawn, dtype=torch.bool) if given is None else given.isnan()
    redrawn = drawn.clone() if given is None else drawn.where(is_free, given)
    snapped = levels.scores[0].gather(1, nearest(redrawn.T, levels.scores[0])).T
    rows = snapped.where(levels.are_few, redrawn)
    for column in columns[torch.randperm(len(columns), generator=generator)]:
        index = int(column)
        scores, counts = levels.scores[0, index], levels.counts[0, index]
        for part in filter(len, is_free[:, index].nonzero()[:, 0].split(ROWS_A_PASS)):
            log_chances = predictor(context, levels, torch.zeros_like(column), column, rows[None, part])[0]
            chances = tilted(log_chances, counts) if given is None else log_chances.exp()
            level = torch.multinomial(chances.cpu(), 1, generator=generator)[:, 0].to(rows.device)
            rows[part, index] = scores[level]
            redrawn[part, index] = _anywhere_within(level, scores[counts > 0], generator)
    return redrawn
