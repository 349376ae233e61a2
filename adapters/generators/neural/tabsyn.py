"""TabSyn (Zhang et al. 2024, arXiv 2310.09656). The autoencoder is trained first; steps are the diffusion's."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.neural import normal_columns
from tabfrontier.adapters.generators.neural.denoiser import wide_denoiser
from tabfrontier.adapters.generators.neural.model import Model, batches, descend, mean_or_zero
from tabfrontier.adapters.generators.neural.segments import Segments
from tabfrontier.adapters.generators.neural.tokens import TOKEN, Detokenizer, Tokenizer, as_rows, as_tokens, transformer
from tabfrontier.bench.tables.training_data import TrainingData

SIGMA_DATA, LOG_SIGMA = 0.5, (-1.2, 1.2)


class Beta:
    """The KL term's weight. It falls whenever reconstruction of the training rows stops improving."""

    FIRST, LAST, FACTOR, PATIENCE = 1e-2, 1e-5, 0.7, 10

    def __init__(self) -> None:
        self.value, self._best, self._waited = self.FIRST, math.inf, 0

    def update(self, loss: Tensor) -> None:
        self._waited += 1
        if loss.item() < self._best:
            self._best, self._waited = loss.item(), 0
        elif self._waited == self.PATIENCE:
            self.value, self._waited = max(self.value * self.FACTOR, self.LAST), 0


class Encoder(nn.Module):
    def __init__(self, numbers: int, levels: list[int], layers: int, feedforward: int) -> None:
        super().__init__()
        self.tokenizer = Tokenizer(numbers, levels)
        self.mean, self.log_variance = transformer(layers, feedforward), transformer(layers, feedforward)

    def forward(self, numbers: Tensor, one_hot: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.tokenizer(torch.cat([numbers, one_hot], dim=1))
        return self.mean(tokens), self.log_variance(tokens)


class TabSyn(Model):
    centre: Tensor
    scale: Tensor

    def __init__(
        self,
        columns: dict[str, Any],
        layers: int,
        feedforward: int,
        vae_steps: int,
        vae_learning_rate: float,
        width: int,
        sampler_steps: int,
        bfloat16: bool,
    ) -> None:
        super().__init__()
        self.columns, self.sampler_steps = columns, sampler_steps
        self.vae_steps, self.vae_learning_rate = vae_steps, vae_learning_rate
        numbers, levels = normal_columns.shape(columns)
        self._encoder_shape = numbers, levels, layers, feedforward
        self.segments = Segments(levels)
        self.decoder = nn.Sequential(transformer(layers, feedforward), Detokenizer(numbers, levels))
        self.denoiser = wide_denoiser(TOKEN * len(columns["levels"]), width, bfloat16)
        self.register_buffer("centre", torch.zeros(TOKEN, len(columns["levels"]), 1))
        self.register_buffer("scale", torch.ones(len(columns["levels"]), 1))

    @staticmethod
    def describe(data: TrainingData) -> dict[str, Any]:
        return normal_columns.describe(data)

    def fit_autoencoder(self, numbers: Tensor, codes: Tensor, batch_size: int) -> Tensor:
        """Trains the decoder, and returns each row's latent tokens. The encoder is not kept."""
        encoder, beta, one_hot = Encoder(*self._encoder_shape).to(self.device), Beta(), self.segments.one_hot(codes)
        parameters = [*encoder.parameters(), *self.decoder.parameters()]
        optimizer = torch.optim.Adam(parameters, self.vae_learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.vae_steps)
        for some_numbers, some_one_hot in islice(batches(batch_size, numbers, one_hot), self.vae_steps):
            mean, log_variance = encoder(some_numbers, some_one_hot)
            made, logits = self.decoder(mean + (log_variance / 2).exp() * torch.randn_like(mean))
            surprise = -self.segments.sum(some_one_hot * self.segments.log_softmax(logits))
            error = mean_or_zero((made - some_numbers) ** 2) + mean_or_zero(surprise)
            divergence = (mean**2 + log_variance.exp() - 1 - log_variance).mean() / 2
            descend(optimizer, error + beta.value * divergence)
            schedule.step()
            beta.update(error)
        with torch.no_grad():
            parts = zip(numbers.split(batch_size), one_hot.split(batch_size), strict=True)
            return torch.cat([encoder(*part)[0] for part in parts], dim=2)

    def _denoise(self, noisy: Tensor, sigma: Tensor) -> Tensor:
        return edm.precondition(self.denoiser, noisy, sigma, SIGMA_DATA)

    def fit(self, data: TrainingData, learning_rate: float, batch_size: int) -> Iterator[None]:
        latents = self.fit_autoencoder(*normal_columns.encode(data, self.device), batch_size)
        self.centre = latents.mean(dim=2, keepdim=True)
        # One scale a column. One a feature would blow up the directions that carry nothing.
        self.scale = (latents - self.centre).square().mean(dim=(0, 2)).sqrt().clamp_min(1e-6)[:, None] / SIGMA_DATA
        optimizer = torch.optim.Adam(self.denoiser.parameters(), learning_rate, fused=True)
        for (clean,) in batches(batch_size, as_rows((latents - self.centre) / self.scale).contiguous()):
            sigma, noise = edm.draw_noise(clean, LOG_SIGMA, torch.default_generator)
            descend(optimizer, edm.row_losses(self._denoise, clean, sigma, noise, SIGMA_DATA).mean())
            yield

    def draw(self, rows: int) -> np.ndarray:
        levels = edm.noise_levels(self.sampler_steps, edm.SIGMA_MIN, edm.SIGMA_MAX)
        noise = levels[0] * torch.randn(rows, self.centre.numel(), device=self.device)
        # All rows share a noise level, so it is embedded once.
        latents = edm.heun(lambda noisy, sigma: self._denoise(noisy, sigma[:1]), noise, levels, 1 / self.sampler_steps)
        numbers, logits = self.decoder(as_tokens(latents) * self.scale + self.centre)
        return normal_columns.decode(self.columns, numbers, self.segments.argmax(logits))


MODEL = TabSyn
