"""The optimisation that pretraining and the single-table ablation share, and the held-out scores."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, distributed

from tabfrontier.adapters.generators.difficl.encoders import Encoder, Latents
from tabfrontier.adapters.generators.difficl.episodes import Episodes
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.objective import objective, twin_losses
from tabfrontier.adapters.generators.difficl.preset import Training

MAX_GRADIENT_NORM = 1.0


def torch_generator(rng: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(rng.integers(2**62)))


def learning_rate(settings: Training, step: int) -> float:
    """A linear warm-up, then half a cosine down to zero. Steps count from 0."""
    warmup = max(1, round(settings.warmup_share * settings.steps))
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    return settings.learning_rate * (1 + math.cos(math.pi * (step - warmup) / (settings.steps - warmup))) / 2


def draw_latents(episodes: Episodes, encoder: Encoder, rng: np.random.Generator) -> Latents:
    return encoder(*episodes.draw(rng), int(rng.integers(2**31)))


class Trainer:
    """An episode depends only on the seed, the step and its place in the step.

    So a resumed run repeats an unbroken one, and any number of ranks take the same steps.
    """

    def __init__(self, model: Model, encoder: Encoder, episodes: Episodes, seed: int, rank: int = 0, ranks: int = 1):
        self.model, self.encoder, self.episodes, self.seed = model, encoder, episodes, seed
        self.rank, self.ranks = rank, ranks
        self.parameters = list(model.network.parameters())
        self.optimizer = torch.optim.Adam(self.parameters, betas=(0.9, 0.99))

    def step(self, step: int) -> float:
        """Returns the step's mean loss."""
        settings, total = self.model.preset.training, torch.zeros(1, device=self.model.device)
        for parameter in self.parameters:
            parameter.grad = torch.zeros_like(parameter)
        for place in range(self.rank, settings.episodes_a_step, self.ranks):
            rng = np.random.default_rng([self.seed, step, place])
            context, query, _ = draw_latents(self.episodes, self.encoder, rng)
            loss = objective(self.model, context, query, torch_generator(rng)) / settings.episodes_a_step
            loss.backward()
            total += loss.detach()
        if self.ranks > 1:
            _sum_over_ranks([total, *(parameter.grad for parameter in self.parameters)])  # type: ignore[list-item]
        self.optimizer.param_groups[0]["lr"] = learning_rate(settings, step)
        if torch.nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM).isfinite():
            self.optimizer.step()
        return float(total)


def _sum_over_ranks(tensors: list[Tensor]) -> None:
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    distributed.all_reduce(flat)
    for tensor, summed in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(summed.view_as(tensor))


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """Between Gaussians fitted to two sets of rows, divided by the rows' length so that tables compare."""
    sets = [rows.flatten(1).double() for rows in (first, second)]
    a, b = ((rows - rows.mean(0)) / math.sqrt(max(len(rows) - 1, 1)) for rows in sets)
    # The trace of the covariances' matrix root, from a (rows, rows) matrix: rows are few, and may be long.
    shared = torch.linalg.svdvals(a @ b.T).sum()
    means = (sets[0].mean(0) - sets[1].mean(0)).square().sum()
    return float(means + a.square().sum() + b.square().sum() - 2 * shared) / a.shape[1]


@torch.no_grad()
def held_out_scores(model: Model, episodes: Sequence[Latents]) -> dict[str, float]:
    """The same noise is used at every step, so that differences are the model's."""
    scores = []
    for index, (context, query, _) in enumerate(episodes):
        generator = torch.Generator().manual_seed(index)
        losses = twin_losses(model, context.to(model.device), query.to(model.device), generator)
        drawn = torch.cat([*model.sample_blocks(context, len(query), generator)])
        scores.append([*map(float, losses), frechet_distance(drawn, query)])
    return dict(zip(("loss", "member_gap", "fid"), np.mean(scores, axis=0).tolist(), strict=True))
