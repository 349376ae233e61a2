"""Diffusion as in Karras et al. 2022 (EDM, arXiv 2206.00364): preconditioning, loss and samplers."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor

Denoise = Callable[[Tensor, Tensor], Tensor]
"""Noisy rows (rows, ...) and their noise levels (rows,) to estimates of the clean rows."""

SIGMA_MIN, SIGMA_MAX = 0.002, 80.0


def per_row(sigma: Tensor, like: Tensor) -> Tensor:
    return sigma.reshape(*sigma.shape, *[1] * (like.ndim - sigma.ndim))


def scalings(sigma: Tensor, sigma_data: float) -> tuple[Tensor, Tensor, Tensor]:
    """The paper's c_skip, c_out and c_in."""
    total = sigma**2 + sigma_data**2
    return sigma_data**2 / total, sigma * sigma_data * total.rsqrt(), total.rsqrt()


def loss_weight(sigma: Tensor, sigma_data: float) -> Tensor:
    return (sigma**2 + sigma_data**2) / (sigma * sigma_data) ** 2


def precondition(network: Denoise, noisy: Tensor, sigma: Tensor, sigma_data: float) -> Tensor:
    """Denoise with a network whose input and target have unit variance at every noise level."""
    skip, out, scale = scalings(per_row(sigma, noisy), sigma_data)
    return skip * noisy + out * network(noisy * scale, sigma.log() / 4).to(noisy.dtype)


def draw_noise(clean: Tensor, log_sigma: tuple[float, float], generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """A noise level for each row, and unit noise. `log_sigma` is the levels' mean and spread."""
    mean, spread = log_sigma
    sigma = (mean + spread * torch.randn(len(clean), generator=generator)).exp()
    return sigma.to(clean.device), torch.randn(clean.shape, generator=generator).to(clean.device)


def row_losses(denoise: Denoise, clean: Tensor, sigma: Tensor, noise: Tensor, sigma_data: float) -> Tensor:
    """The weighted squared error of each row."""
    level = per_row(sigma, clean)
    return (loss_weight(level, sigma_data) * (denoise(clean + level * noise, sigma) - clean) ** 2).flatten(1).mean(1)


def noise_levels(steps: int, sigma_min: float, sigma_max: float, rho: float = 7.0) -> list[float]:
    """`steps` falling noise levels, then zero."""
    ramp = torch.linspace(sigma_max ** (1 / rho), sigma_min ** (1 / rho), steps, dtype=torch.float64)
    return [*(ramp**rho).tolist(), 0.0]


def heun(denoise: Denoise, noisy: Tensor, levels: list[float], churn: float = 0.0) -> Tensor:
    """The paper's second-order solver: two evaluations a step. Each first raises the noise by the share `churn`."""

    def slope(rows: Tensor, sigma: float) -> Tensor:
        return (rows - denoise(rows, rows.new_full((len(rows),), sigma))) / sigma

    for sigma, following in pairwise(levels):
        if churn:
            noisy = noisy + sigma * math.sqrt((1 + churn) ** 2 - 1) * torch.randn_like(noisy)
            sigma *= 1 + churn
        first = slope(noisy, sigma)
        euler = noisy + (following - sigma) * first
        noisy = noisy + (following - sigma) * (first + slope(euler, following)) / 2 if following else euler
    return noisy


def multistep(denoise: Denoise, noisy: Tensor, levels: list[float], churn: float, generator: torch.Generator) -> Tensor:
    """DPM-Solver++(2M) (arXiv 2211.01095): second order at one evaluation a step.

    `churn` is 0 for the probability-flow equation and 1 for the reverse-time stochastic one.
    """
    previous: tuple[Tensor, float] | None = None
    for sigma, following in pairwise(levels):
        clean = denoise(noisy, noisy.new_full((len(noisy),), sigma))
        if not following:
            return clean
        stride = math.log(sigma / following)
        aim = clean if previous is None else clean + (clean - previous[0]) * stride / (2 * previous[1])
        kept = math.exp(-(1 + churn) * stride)
        fresh = following * math.sqrt(-math.expm1(-2 * churn * stride))
        noise = torch.randn(noisy.shape, generator=generator).to(noisy.device)
        noisy = kept * noisy + (1 - kept) * aim + fresh * noise
        previous = clean, stride
    return noisy
