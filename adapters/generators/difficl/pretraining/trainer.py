"""The optimisation that pretraining and the single-table ablation share, and the held-out scores."""

import math
import sys
from collections.abc import Iterator, Sequence

import joblib
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, distributed
from torch.utils.data import DataLoader, Dataset

from tabfrontier.adapters.generators.difficl.model import Model, torch_generator
from tabfrontier.adapters.generators.difficl.preset import Training
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Batch, Episodes
from tabfrontier.adapters.generators.difficl.pretraining.objective import Prepared, losses, objective, prepare

MAX_GRADIENT_NORM = 1.0
ROUND = 8
"""A prepared batch that is passed more than once comes back after this many steps."""
MOST_WORKERS = 6

Key = tuple[int, int, int]
"""The seed, the step that first uses a batch, and its place in that step."""


def learning_rate(settings: Training, step: int) -> float:
    """A linear warm-up, then half a cosine down to zero. Steps count from 0."""
    warmup = max(1, round(settings.warmup_share * settings.steps))
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    return settings.learning_rate * (1 + math.cos(math.pi * (step - warmup) / (settings.steps - warmup))) / 2


class Batches(Dataset[Batch]):
    def __init__(self, episodes: Episodes) -> None:
        self.episodes = episodes

    def __getitem__(self, key: Key) -> Batch:
        return self.episodes.draw(np.random.default_rng(key), twins=self.episodes.preset.training.member_penalty > 0)


def _use_one_thread(worker: int) -> None:
    threadpool_limits(1)


class Trainer:
    """A batch depends only on the seed, the step and its place in the step.

    So a resumed run repeats an unbroken one, and any number of ranks and workers take the same steps.
    """

    def __init__(self, model: Model, episodes: Episodes, seed: int, rank: int = 0, ranks: int = 1):
        self.model, self.episodes, self.seed, self.ranks = model, episodes, seed, ranks
        self.settings = model.preset.training
        self.places = range(rank, self.settings.episodes_a_step, ranks)
        self.parameters = list(model.network.parameters())
        self.optimizer = torch.optim.Adam(self.parameters, betas=(0.9, 0.99), fused=True)

    def _workers(self) -> int:
        if self.model.device.type != "cuda" or self.model.preset.encoder.kind != "normal-scores":
            return 0
        return int(np.clip(joblib.cpu_count() // self.ranks - 1, 0, MOST_WORKERS))

    def _prepared(self, first: int) -> Iterator[list[Prepared]]:
        """Each step's batches. Other processes cut and encode them while a GPU trains."""
        passes, steps = self.settings.passes, range(first, self.settings.steps)

        def is_new(step: int) -> bool:
            return step < first + ROUND or step // ROUND % passes == 0

        def keys(step: int) -> list[Key]:
            return [(self.seed, step - step // ROUND % passes * ROUND, place) for place in self.places]

        workers = self._workers()
        loader = DataLoader(
            Batches(self.episodes),
            batch_size=None,
            sampler=(key for step in steps if is_new(step) for key in keys(step)),
            num_workers=workers,
            multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
            collate_fn=Batch._make,
            worker_init_fn=_use_one_thread,
        )
        batches, kept = iter(loader), {}
        for step in steps:
            slot = step % ROUND if passes > 1 else 0
            if is_new(step):
                generators = (torch_generator(np.random.default_rng([*key, 1])) for key in keys(step))
                kept[slot] = [prepare(self.model, next(batches), generator) for generator in generators]
            yield kept[slot]

    def run(self, first: int = 0) -> Iterator[float]:
        """Takes the steps from `first` on, and yields each one's loss."""
        for step, batches in enumerate(self._prepared(first), start=first):
            yield self.step(step, batches)

    def step(self, step: int, batches: list[Prepared]) -> float:
        total = torch.zeros(1, device=self.model.device)
        self.optimizer.zero_grad()
        for place, batch in zip(self.places, batches, strict=True):
            generator = torch_generator(np.random.default_rng([self.seed, step, place, 2]))
            loss = objective(self.model, batch, generator) / self.settings.episodes_a_step
            loss.backward()
            total += loss.detach()
        for parameter in self.parameters:
            parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        if self.ranks > 1:
            _sum_over_ranks([total, *(parameter.grad for parameter in self.parameters)])  # type: ignore[list-item]
        self.optimizer.param_groups[0]["lr"] = learning_rate(self.settings, step)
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
def held_out_scores(model: Model, batches: Sequence[Batch]) -> dict[str, float]:
    """On batches of twins. The same noise is used at every step, so that differences are the model's."""
    scores = []
    for index, batch in enumerate(batches):
        generator = torch.Generator().manual_seed(index)
        parts = losses(model, prepare(model, batch, generator), generator)
        context, query, levels = (torch.from_numpy(part[0]) for part in batch[:3])
        strangers = query[len(query) // 2 :]
        drawn = torch.cat([*model.sample_blocks(context, levels, len(strangers), generator)])
        scores.append([*map(float, parts), frechet_distance(drawn, strangers)])
    names = ("loss", "member_gap", "dependence_loss", "shapes_loss", "masked_loss", "masked_gap", "fid")
    return dict(zip(names, np.mean(scores, axis=0).tolist(), strict=True))
