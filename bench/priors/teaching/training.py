"""Pretraining that can stop at any step, and go on to the same result."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from tabfrontier.bench.priors.teaching.episodes import Lessons
from tabfrontier.bench.priors.teaching.network import CELL_FEATURES, Network, encode
from tabfrontier.bench.priors.teaching.presets import Preset
from tabfrontier.bench.support.devices import default_device
from tabfrontier.bench.support.seeding import seeded

WARM_UP_STEPS, DECAY_SHARE, MUON_RATE, MOMENTUM = 20, 0.7, 2.5, 0.9


class Muon:
    """`torch.optim.Muon` on all matrices of one shape at once, in single precision. That is far quicker on a CPU."""

    def __init__(self, matrices: list[Tensor]) -> None:
        self._groups = defaultdict(list)
        for matrix in matrices:
            self._groups[tuple(matrix.shape)].append(matrix)
        self._momenta: dict[tuple[int, ...], Tensor] = {}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for shape, matrices in self._groups.items():
            gradient, tallness = (
                torch.stack([each.grad for each in matrices if each.grad is not None]),
                shape[0] / shape[1],
            )
            momentum = self._momenta.setdefault(shape, torch.zeros_like(gradient)).lerp_(gradient, 1 - MOMENTUM)
            wide = gradient.lerp(momentum, MOMENTUM).transpose(1, 2 if tallness > 1 else 1)
            wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-9)
            for _ in range(5):  # Newton-Schulz steps, which bring every singular value near 1.
                gram = wide @ wide.mT
                wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
            for matrix, update in zip(matrices, wide.mT if tallness > 1 else wide, strict=True):
                matrix.add_(update, alpha=-rate * max(1, tallness) ** 0.5)


class Training:
    def __init__(self, preset: Preset, seed: int) -> None:
        self.preset, self.seed, self.step, self.loss = preset, seed, 0, np.nan
        with seeded(seed):
            self.network = Network(preset.layers, preset.width, preset.heads, preset.hidden).to(default_device())
        inner: list[Tensor] = []
        others: list[Tensor] = []
        for each in self.network.parameters():
            (inner if each.ndim == 2 and min(each.shape) > CELL_FEATURES else others).append(each)
        self._muon, self._adam = Muon(inner), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)

    def advance(self, lessons: Lessons, until: int) -> None:
        """Afterwards, `loss` is the mean over these steps."""
        preset, network, losses = self.preset, self.network, []
        for step in range(self.step, until):
            episodes = lessons.batch(preset.batch, np.random.default_rng([self.seed, step]))
            network.zero_grad()
            (loss := network.loss(encode(episodes, network.embed.weight.device))).backward()
            losses.append(loss.item())
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True, foreach=True)
            rate = preset.rate * min((step + 1) / WARM_UP_STEPS, 1, (1 - step / preset.steps) / DECAY_SHARE)
            self._adam.param_groups[0]["lr"] = rate
            self._adam.step()
            self._muon.step(MUON_RATE * rate)
        self.step, self.loss = until, float(np.mean(losses))
