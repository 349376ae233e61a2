"""TabDDPM (Kotelnikov et al. 2023, arXiv 2209.15421)."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tabfrontier.adapters.generators.neural import normal_columns
from tabfrontier.adapters.generators.neural.denoiser import Denoiser
from tabfrontier.adapters.generators.neural.model import Model, batches, descend, mean_or_zero
from tabfrontier.adapters.generators.neural.normal_columns import LARGEST_SCORE
from tabfrontier.adapters.generators.neural.segments import Segments
from tabfrontier.bench.tables.training_data import TrainingData

WEIGHT_DECAY = 1e-4
TINY = 1e-30


class Process(nn.Module):
    """Gaussian (Ho et al. 2020) and multinomial (Hoogeboom et al. 2021) diffusion on one cosine schedule.

    Times count from 0, and are (rows,) or (1,).
    """

    beta: Tensor
    kept: Tensor
    """Alpha-bar, with a 1 in front for the clean rows."""
    lost: Tensor
    """1 - `kept`, which single precision would lose at early times."""
    uniform: Tensor

    def __init__(self, timesteps: int, levels: Sequence[int]) -> None:
        super().__init__()
        curve = ((torch.linspace(0, 1, timesteps + 1, dtype=torch.float64) + 0.008) / 1.008 * math.pi / 2).cos() ** 2
        beta = (1 - curve[1:] / curve[:-1]).clamp(max=0.999)
        kept = torch.cat([beta.new_ones(1), (1 - beta).cumprod(0)])
        self.timesteps, self.segments = timesteps, Segments(levels)
        for name, values in (("beta", beta), ("kept", kept), ("lost", 1 - kept)):
            self.register_buffer(name, values.float()[:, None], persistent=False)
        self.register_buffer("uniform", self.segments.normalise(torch.ones(sum(levels))), persistent=False)

    def noisy_numbers(self, clean: Tensor, noise: Tensor, time: Tensor) -> Tensor:
        return self.kept[time + 1].sqrt() * clean + self.lost[time + 1].sqrt() * noise

    def category_chances(self, clean: Tensor, time: Tensor) -> Tensor:
        """q(x_t | x_0)."""
        return self.kept[time + 1] * clean + self.lost[time + 1] * self.uniform

    def category_posterior(self, clean: Tensor, noisy: Tensor, time: Tensor) -> Tensor:
        """q(x_{t-1} | x_t, x_0), where `clean` may be the network's chances."""
        last_step = (1 - self.beta[time]) * noisy + self.beta[time] * self.uniform
        return self.segments.normalise(last_step * self.category_chances(clean, time - 1))

    def earlier_numbers(self, noisy: Tensor, predicted_noise: Tensor, time: Tensor) -> Tensor:
        """The mean of p(x_{t-1} | x_t)."""
        beta, lost = self.beta[time], self.lost[time + 1]
        clean = (noisy - lost.sqrt() * predicted_noise) / self.kept[time + 1].sqrt()
        # The first reverse steps magnify errors 30-fold. Unclipped, wide tables never recover.
        pull = beta * self.kept[time].sqrt() * clean.clamp(-LARGEST_SCORE, LARGEST_SCORE)
        return (pull + self.lost[time] * (1 - beta).sqrt() * noisy) / lost


class TabDdpm(Model):
    def __init__(
        self, columns: dict[str, Any], embedding: int, hidden: Sequence[int], timesteps: int, bfloat16: bool
    ) -> None:
        super().__init__()
        self.columns = columns
        self.numbers, levels = normal_columns.shape(columns)
        # A class target is not diffused: it is drawn first, and conditions the network.
        self.is_diffused = [index != columns["class_column"] for index in range(len(levels))]
        diffused = [count for count, is_diffused in zip(levels, self.is_diffused, strict=True) if is_diffused]
        self.process, self.classes = Process(timesteps, diffused), Segments([len(columns["class_shares"])])
        self.denoiser = Denoiser(self.numbers + sum(diffused), embedding, hidden, nn.ReLU, bfloat16)
        self.class_embedding = nn.Parameter(torch.randn(self.classes.width, self.denoiser.embedding))

    @staticmethod
    def describe(data: TrainingData) -> dict[str, Any]:
        column, shares = None, np.ones(1)
        if data.target is not None and data.levels[data.target] and len(data.levels) > 1:
            column = int(data.categorical[: data.target].sum())
            shares = np.bincount(data.values[:, data.target].astype(int)) / len(data.values)
        return normal_columns.describe(data) | {"class_column": column, "class_shares": shares}

    def _condition(self, classes: Tensor) -> Tensor:
        return self.classes.one_hot(classes) @ nn.functional.silu(self.class_embedding)

    def _predict(self, numbers: Tensor, one_hot: Tensor, time: Tensor, condition: Tensor) -> tuple[Tensor, Tensor]:
        """The noise in the numbers, and the chances of each category one step earlier."""
        output = self.denoiser(torch.cat([numbers, one_hot], dim=1), time, condition)
        noise, logits = output.tensor_split([self.numbers], dim=1)
        if not self.process.segments.count:
            return noise, logits
        return noise, self.process.category_posterior(self.process.segments.softmax(logits), one_hot, time)

    def loss(self, numbers: Tensor, codes: Tensor, classes: Tensor) -> Tensor:
        process, segments = self.process, self.process.segments
        time = torch.randint(process.timesteps, (len(numbers),), device=numbers.device)
        noise, clean = torch.randn_like(numbers), segments.one_hot(codes)
        noisy = segments.one_hot(segments.draw(process.category_chances(clean, time))) if segments.count else clean
        predicted, chances = self._predict(
            process.noisy_numbers(numbers, noise, time), noisy, time, self._condition(classes)
        )
        loss = mean_or_zero((predicted - noise) ** 2)
        if segments.count:
            # At time 0 the true posterior is the clean row, so this is the decoder's term too.
            truth = process.category_posterior(clean, noisy, time)
            divergence = segments.sum(torch.xlogy(truth, truth) - truth * chances.clamp_min(TINY).log())
            loss = loss + process.timesteps * divergence.mean()
        return loss

    def fit(self, data: TrainingData, learning_rate: float, batch_size: int) -> Iterator[None]:
        numbers, codes = normal_columns.encode(data, self.device)
        column = self.columns["class_column"]
        classes = numbers.new_zeros(len(numbers), 1) if column is None else codes[:, [column]]
        optimizer = torch.optim.AdamW(self.parameters(), learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
        for batch in batches(batch_size, numbers, codes[:, np.flatnonzero(self.is_diffused).tolist()], classes):
            descend(optimizer, self.loss(*batch))
            yield

    def draw(self, rows: int) -> np.ndarray:
        process, segments, column = self.process, self.process.segments, self.columns["class_column"]
        shares = torch.tensor(self.columns["class_shares"], dtype=torch.float32, device=self.device)
        classes = self.classes.draw(shares.expand(rows, -1))
        condition = self._condition(classes)
        numbers = torch.randn(rows, self.numbers, device=self.device)
        codes = segments.draw(process.uniform.expand(rows, -1))
        for step in reversed(range(process.timesteps)):
            time = torch.full((1,), step, device=self.device)
            noise, chances = self._predict(numbers, segments.one_hot(codes), time, condition)
            numbers, codes = process.earlier_numbers(numbers, noise, time), segments.draw(chances)
            if step:
                numbers += process.beta[time].sqrt() * torch.randn_like(numbers)
        if column is not None:
            codes = torch.cat([codes[:, :column], classes, codes[:, column:]], dim=1)
        return normal_columns.decode(self.columns, numbers, codes)


MODEL = TabDdpm
