"""TabDiff (Shi et al. 2025, arXiv 2410.20626). Time runs from 0, clean, to 1, and is (rows, 1) or (1, 1)."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.optim.swa_utils import get_ema_multi_avg_fn

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.neural import normal_columns
from tabfrontier.adapters.generators.neural.denoiser import wide_denoiser
from tabfrontier.adapters.generators.neural.model import Model, batches, descend, mean_or_zero
from tabfrontier.adapters.generators.neural.segments import Segments
from tabfrontier.adapters.generators.neural.tokens import TOKEN, Detokenizer, Tokenizer, as_rows, as_tokens, transformer
from tabfrontier.bench.tables.training_data import TrainingData

SIGMA_DATA = 1.0
EMA_DECAY = 0.997
ANNEAL_STEPS, LEAST_NUMBER_WEIGHT = 8_000, 0.1
MASK_TEMPERATURE = 0.01
LEAST_MASKED, MASKED_RANGE = 1e-5, 1 - 1e-3 - 1e-5


def power_mean(time: Tensor, rho: Tensor | float) -> Tensor:
    low, high = edm.SIGMA_MIN ** (1 / rho), edm.SIGMA_MAX ** (1 / rho)
    return (low + time * (high - low)) ** rho


class Schedules(nn.Module):
    """One learned exponent a column: rho for a number's noise, and k for a category's chance of being masked."""

    def __init__(self, numbers: int, categories: int) -> None:
        super().__init__()
        self.raw_rho = nn.Parameter(torch.full((numbers,), 7.0))
        self.raw_k = nn.Parameter(torch.full((categories,), -6.0))

    @property
    def rho(self) -> Tensor:
        return softplus(self.raw_rho) + 5

    @property
    def k(self) -> Tensor:
        return softplus(self.raw_k) + 1

    def sigma(self, time: Tensor) -> Tensor:
        return power_mean(time, self.rho)

    def time_of(self, sigma: Tensor) -> Tensor:
        low, high = edm.SIGMA_MIN ** (1 / self.rho), edm.SIGMA_MAX ** (1 / self.rho)
        return (sigma ** (1 / self.rho) - low) / (high - low)

    def masked(self, time: Tensor) -> Tensor:
        return LEAST_MASKED + MASKED_RANGE * time**self.k

    def bound_weight(self, time: Tensor) -> Tensor:
        """A masked cell's weight in the continuous-time likelihood bound: masked'(t) / masked(t)."""
        return MASKED_RANGE * self.k * time ** (self.k - 1) / self.masked(time)


def draw_mask(chance: Tensor) -> Tensor:
    """Zeros and ones, with a straight-through Gumbel gradient that lets the chance be learned."""
    margin = chance.logit() - torch.rand_like(chance).logit(1e-7)
    soft = (margin / MASK_TEMPERATURE).sigmoid()
    return (margin > 0).float() + (soft - soft.detach())


class TabDiff(Model):
    def __init__(
        self, columns: dict[str, Any], layers: int, feedforward: int, width: int, sampler_steps: int, bfloat16: bool
    ) -> None:
        super().__init__()
        self.columns, self.sampler_steps = columns, sampler_steps
        self.numbers, levels = normal_columns.shape(columns)
        self.segments, self.schedules = Segments(levels), Schedules(self.numbers, len(levels))
        # Code 0 of the input is the mask.
        self.inputs = Segments([count + 1 for count in levels])
        tokenizer = Tokenizer(self.numbers, [count + 1 for count in levels])
        self.encoder = nn.Sequential(tokenizer, transformer(layers, feedforward))
        self.denoiser = wide_denoiser(TOKEN * len(columns["levels"]), width, bfloat16)
        self.decoder = nn.Sequential(transformer(layers, feedforward), Detokenizer(self.numbers, levels))

    @staticmethod
    def describe(data: TrainingData) -> dict[str, Any]:
        return normal_columns.describe(data)

    def denoise(self, numbers: Tensor, sigma: Tensor, codes: Tensor, mask: Tensor, time: Tensor) -> list[Tensor]:
        """The clean numbers, and the log-chances of each category."""
        skip, out, scale = edm.scalings(sigma, SIGMA_DATA)
        one_hot = torch.lerp(
            self.inputs.one_hot(codes + 1), (self.inputs.position == 0).float(), self.inputs.spread(mask)
        )
        tokens = self.encoder(torch.cat([scale * numbers, one_hot], dim=1))
        mixed = self.denoiser(as_rows(tokens), power_mean(time[:, 0], 7.0).log() / 4)
        output, logits = self.decoder(as_tokens(mixed))
        return [skip * numbers + out * output, self.segments.log_softmax(logits)]

    def losses(self, numbers: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        time = torch.rand(len(numbers), 1, device=numbers.device).clamp_min(1e-6)
        sigma, mask = self.schedules.sigma(time), draw_mask(self.schedules.masked(time))
        clean, log_chances = self.denoise(numbers + sigma * torch.randn_like(numbers), sigma, codes, mask, time)
        surprise = -self.segments.sum(self.segments.one_hot(codes) * log_chances)
        return (
            mean_or_zero(edm.loss_weight(sigma, SIGMA_DATA) * (clean - numbers) ** 2),
            mean_or_zero(self.schedules.bound_weight(time) * mask * surprise),
        )

    def fit(self, data: TrainingData, learning_rate: float, batch_size: int) -> Iterator[None]:
        """A copy takes the steps, and this model is its moving average."""
        live = copy.deepcopy(self)
        ours, theirs = list(self.parameters()), list(live.parameters())
        optimizer = torch.optim.Adam(theirs, learning_rate, fused=True)
        for step, batch in enumerate(batches(batch_size, *normal_columns.encode(data, self.device))):
            of_numbers, of_categories = live.losses(*batch)
            descend(optimizer, max(1 - step / ANNEAL_STEPS, LEAST_NUMBER_WEIGHT) * of_numbers + of_categories)
            # Without the warm-up, the first checkpoint would be one fifth random weights.
            get_ema_multi_avg_fn(min(EMA_DECAY, (1 + step) / (10 + step)))(ours, theirs, step)
            yield

    def _churn(self, numbers: Tensor, mask: Tensor, time: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The stochastic sampler's small step forward in time, which lets earlier choices be made again."""
        schedules, sigma = self.schedules, self.schedules.sigma(time)
        if not self.numbers:
            return numbers, sigma, mask, time
        higher = (sigma * (1 + 1 / self.sampler_steps)).clamp(max=edm.SIGMA_MAX)
        later = schedules.time_of(higher).amin(dim=1, keepdim=True).clamp(time, torch.ones_like(time))
        numbers = numbers + (higher**2 - sigma**2).clamp_min(0).sqrt() * torch.randn_like(numbers)
        stays = torch.rand_like(mask) < (1 - schedules.masked(later)) / (1 - schedules.masked(time))
        return numbers, higher, torch.where(stays, mask, 1), later

    def draw(self, rows: int) -> np.ndarray:
        numbers = edm.SIGMA_MAX * torch.randn(rows, self.numbers, device=self.device)
        codes = numbers.new_zeros(rows, self.segments.count)
        mask = torch.ones_like(codes)
        times = list(torch.linspace(1, 0, self.sampler_steps, device=self.device)[:, None, None])
        for time, following in zip(times, [*times[1:], None], strict=True):
            noisy, sigma, mask, time = self._churn(numbers, mask, time)
            numbers, log_chances = self.denoise(noisy, sigma, codes, mask, time)
            # A cell that stays masked is hidden from the network, so it may take its draw now.
            codes = torch.where(mask > 0, self.segments.draw(log_chances.exp()), codes)
            if following is None:
                break
            if self.numbers:
                lower, slope = self.schedules.sigma(following), (noisy - numbers) / sigma
                euler = noisy + (lower - sigma) * slope
                second = (euler - self.denoise(euler, lower, codes, mask, following)[0]) / lower
                numbers = noisy + (lower - sigma) * (slope + second) / 2
            mask = mask * (torch.rand_like(mask) < self.schedules.masked(following) / self.schedules.masked(time))
        return normal_columns.decode(self.columns, numbers, codes)


MODEL = TabDiff
