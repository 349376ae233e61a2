"""Diffusion against the closed forms of a Gaussian."""

import pytest
import torch

from tabfrontier.adapters.generators import edm

MEAN, SPREAD = 1.0, 0.5


def ideal(noisy, sigma):
    return MEAN + (noisy - MEAN) * SPREAD**2 / (SPREAD**2 + sigma[:, None] ** 2)


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def test_the_noise_levels_are_the_published_ones():
    levels = edm.noise_levels(18, 0.002, 80)
    assert levels[:3] + levels[-2:] == pytest.approx([80, 57.586, 40.786, 0.002, 0], rel=1e-4)


def test_a_network_that_outputs_zero_has_loss_one_at_every_noise_level():
    clean = SPREAD * torch.randn(30_000, 4, generator=seeded(1))
    sigma, noise = edm.draw_noise(clean, (-1.2, 1.2), seeded())
    assert (sigma.log().mean(), sigma.log().std()) == pytest.approx((-1.2, 1.2), abs=0.02)

    def denoise(noisy, sigma):
        return edm.precondition(lambda scaled, _: 0 * scaled, noisy, sigma, SPREAD)

    losses = edm.row_losses(denoise, clean, sigma, noise, SPREAD)[sigma.argsort()]
    assert losses.view(3, -1).mean(1).tolist() == pytest.approx([1, 1, 1], abs=0.03)


def test_heun_follows_the_exact_flow_to_second_order():
    start = torch.tensor([[-70.0], [90.0]], dtype=torch.float64)
    exact = MEAN + (start - MEAN) * SPREAD / (SPREAD**2 + 80**2) ** 0.5
    coarse, fine = ((edm.heun(ideal, start, edm.noise_levels(n, 0.002, 80)) - exact).abs().max() for n in (50, 100))
    assert coarse < 0.01
    assert coarse / fine == pytest.approx(4, rel=0.15)


@pytest.mark.parametrize("churn", [0, 0.5, 1])
def test_the_multistep_solver_reaches_the_distribution(churn):
    start = MEAN + (SPREAD**2 + 9) ** 0.5 * torch.randn(20_000, 1, generator=seeded(1))
    rows = edm.multistep(ideal, start, edm.noise_levels(30, 0.01, 3), churn, seeded())
    assert (rows.mean(), rows.std()) == pytest.approx((MEAN, SPREAD), abs=0.015)
