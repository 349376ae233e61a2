"""CTAB-GAN+ (Zhao et al. 2024, arXiv 2204.00401), without its differential privacy.

A step is `critic_steps` of the critic's, then the generator's two: one against the critic, one on the downstream loss.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.modes import Column, spans
from tabfrontier.adapters.generators.neural import mixed_types
from tabfrontier.adapters.generators.neural.model import Model, descend
from tabfrontier.adapters.generators.neural.segments import Segments, gumbel_like
from tabfrontier.bench.tables.training_data import TrainingData

NOISE, TEMPERATURE, PENALTY = 100, 0.2, 10
ADAM: dict[str, Any] = {"betas": (0.5, 0.9), "eps": 1e-3, "weight_decay": 1e-5, "fused": True}


def _pyramid(width: int, channels: int, convolutions: int) -> list[tuple[int, int, int]]:
    """The (channels, side, side) of a square that holds `width` cells, and of each halving of it."""
    side = math.ceil(math.sqrt(width))
    halvings = min(convolutions, 1 if side <= 4 else 2 if side <= 8 else 3)
    side = max(4, -(-side // 2**halvings) * 2**halvings)
    return [
        (channels * 2 ** (depth - 1) if depth else 1, side >> depth, side >> depth) for depth in range(halvings + 1)
    ]


def _initialise(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
            nn.init.normal_(layer.weight, 0, 0.02)


class Critic(nn.Module):
    def __init__(self, width: int, channels: int, convolutions: int) -> None:
        super().__init__()
        shapes = _pyramid(width, channels, convolutions)
        layers = [nn.ConstantPad1d((0, math.prod(shapes[0]) - width), 0), nn.Unflatten(1, shapes[0])]
        for outer, inner in pairwise(shapes):
            layers += [nn.Conv2d(outer[0], inner[0], 4, 2, 1, bias=False), nn.LayerNorm(list(inner)), nn.LeakyReLU(0.2)]
        self.features, self.head = nn.Sequential(*layers, nn.Flatten()), nn.Linear(math.prod(shapes[-1]), 1)
        _initialise(self)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.features(rows))


def gradient_penalty(critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor) -> Tensor:
    between = torch.lerp(real, fake, torch.rand_like(real[:, :1])).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return PENALTY * ((slope.norm(dim=1) - 1) ** 2).mean()


def information_loss(real: Tensor, fake: Tensor) -> Tensor:
    """How far the means and spreads of the critic's features differ."""
    real_spread, fake_spread = ((features.var(0) + 1e-12).sqrt() for features in (real, fake))
    return (real.mean(0) - fake.mean(0)).abs().sum() + (real_spread - fake_spread).abs().sum()


class Auxiliary(nn.Module):
    """Predicts the target from the other columns. Its error on made rows is the downstream loss."""

    moments: Tensor

    def __init__(self, columns: list[Column], target: int, hidden: Sequence[int]) -> None:
        super().__init__()
        column, places = columns[target], list(spans(columns))
        self.span, self.is_class = places[target], "codes" in column
        widths = [places[-1].stop - (self.span.stop - self.span.start), *hidden]
        layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.LeakyReLU(0.2), nn.Dropout(0.5))]
        self.network = nn.Sequential(*layers, nn.Linear(widths[-1], len(column["codes"]) if self.is_class else 1))
        if not self.is_class:
            means, spreads = column["means"] - column["shares"] @ column["means"], column["spreads"]
            unit = np.sqrt(column["shares"] @ (means**2 + (spreads / mixed_types.SPREADS) ** 2))
            self.register_buffer("moments", torch.tensor(np.column_stack([means, spreads]) / unit).float())

    def forward(self, rows: Tensor) -> Tensor:
        before, target, after = rows.tensor_split([self.span.start, self.span.stop], dim=1)
        predicted = self.network(torch.cat([before, after], dim=1))
        if self.is_class:
            return functional.cross_entropy(predicted, target.argmax(1))
        mean, spread = (target[:, 1:] @ self.moments).T
        return functional.smooth_l1_loss(predicted[:, 0], mean + target[:, 0] * spread)


class ConditionedRows:
    """Training by sampling: a column, one of its modes or categories by log-frequency, and a real row with it."""

    def __init__(self, encoded: np.ndarray, places: np.ndarray, options: Segments, device: torch.device) -> None:
        option, row = np.nonzero(encoded[:, places].T)
        counts = torch.tensor(np.bincount(option, minlength=len(places)), device=device)
        self._encoded, self._rows = torch.tensor(encoded, device=device), torch.tensor(row, device=device)
        self._counts, self._starts, self._chances = counts, counts.cumsum(0) - counts, options.normalise(counts.log1p())

    def draw(self, rows: int) -> tuple[Tensor, Tensor]:
        option = torch.multinomial(self._chances, rows, replacement=True)
        within = torch.randint_like(option, 2**40) % self._counts[option]
        condition = functional.one_hot(option, len(self._counts)).float()
        return self._encoded[self._rows[self._starts[option] + within]], condition


class CtabGanPlus(Model):
    is_offset: Tensor

    def __init__(
        self, columns: list[Column], channels: int, convolutions: int, critic_steps: int, auxiliary: Sequence[int]
    ) -> None:
        super().__init__()
        self.columns, self.critic_size = columns, (channels, convolutions)
        self.critic_steps, self.auxiliary_size = critic_steps, auxiliary
        self.options = Segments([len(column["shares"]) for column in columns])
        self.cells = Segments(
            [size for column in columns for size in [1] * ("means" in column) + [len(column["shares"])]]
        )
        offsets = [span.start for column, span in zip(columns, spans(columns), strict=True) if "means" in column]
        self.places = np.setdiff1d(np.arange(self.cells.width), offsets)
        self.register_buffer("is_offset", torch.tensor(np.isin(np.arange(self.cells.width), offsets)), persistent=False)
        shapes = _pyramid(self.cells.width, channels, convolutions)[::-1]
        layers = [nn.Linear(NOISE + self.options.width, math.prod(shapes[0]), bias=False), nn.Unflatten(1, shapes[0])]
        for inner, outer in pairwise(shapes):
            layers += [nn.LayerNorm(list(inner)), nn.ReLU(), nn.ConvTranspose2d(inner[0], outer[0], 4, 2, 1)]
        self.generator = nn.Sequential(*layers, nn.Flatten())
        _initialise(self.generator)

    @staticmethod
    def describe(data: TrainingData) -> list[Column]:
        return mixed_types.describe(data)

    def _generate(self, condition: Tensor) -> tuple[Tensor, Tensor]:
        """Encoded rows with soft one-hot blocks, and the logits behind them."""
        noise = torch.randn(len(condition), NOISE, device=self.device)
        logits = self.generator(torch.cat([noise, condition], dim=1))[:, : self.cells.width]
        soft = self.cells.softmax((logits + gumbel_like(logits)) / TEMPERATURE)
        return torch.where(self.is_offset, logits.tanh(), soft), logits

    def _train_critic(self, critic: Critic, optimizer: torch.optim.Optimizer, real: Tensor, condition: Tensor) -> None:
        with torch.no_grad():
            both = [torch.cat([rows, condition], dim=1) for rows in (real, self._generate(condition)[0])]
        for some_real, some_fake in zip(*(rows.chunk(self.critic_steps) for rows in both), strict=True):
            of_real, of_fake = critic(torch.cat([some_real, some_fake])).chunk(2)
            descend(optimizer, (of_fake - of_real).mean() + gradient_penalty(critic, some_real, some_fake))

    def _generator_loss(self, critic: Critic, real: Tensor, condition: Tensor) -> Tensor:
        fake, logits = self._generate(condition)
        features = critic.features(torch.cat([fake, condition], dim=1))
        with torch.no_grad():
            real_features = critic.features(torch.cat([real, condition], dim=1))
        disobedience = -(condition * self.cells.log_softmax(logits)[:, self.places]).sum(1).mean()
        return -critic.head(features).mean() + disobedience + information_loss(real_features, features)

    def fit(self, data: TrainingData, learning_rate: float, batch_size: int) -> Iterator[None]:
        encoded = mixed_types.encode(self.columns, data.values, np.random.default_rng(torch.initial_seed()))
        source = ConditionedRows(encoded, self.places, self.options, self.device)
        critic = Critic(self.cells.width + self.options.width, *self.critic_size).to(self.device)
        of_critic, of_generator = (torch.optim.Adam(n.parameters(), learning_rate, **ADAM) for n in (critic, self))
        auxiliary = None
        if data.target is not None and len(self.columns) > 1:
            auxiliary = Auxiliary(self.columns, data.target, self.auxiliary_size).to(self.device)
            of_auxiliary = torch.optim.Adam(auxiliary.parameters(), learning_rate, **ADAM)
        while True:
            self._train_critic(critic, of_critic, *source.draw(self.critic_steps * batch_size))
            real, condition = source.draw(batch_size)
            descend(of_generator, self._generator_loss(critic, real, condition))
            if auxiliary is not None:
                descend(of_generator, auxiliary(self._generate(condition)[0]))
                descend(of_auxiliary, auxiliary(real))
            yield

    def draw(self, rows: int) -> np.ndarray:
        shares = torch.tensor(np.concatenate([column["shares"] for column in self.columns]), device=self.device)
        condition = functional.one_hot(torch.multinomial(shares, rows, replacement=True), len(shares)).float()
        return mixed_types.decode(self.columns, self._generate(condition)[0].double().cpu().numpy())


MODEL = CtabGanPlus
