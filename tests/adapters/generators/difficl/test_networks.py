"""The two denoisers, and the closed-form estimates inside the compact one."""

import numpy as np
import pytest
import torch
from places import KIT
from scipy.stats import multivariate_normal

from tabfrontier.adapters.generators.difficl.dual_axis import Sublayer
from tabfrontier.adapters.generators.difficl.mixtures import Mixture, find_slots
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.objective import twin_losses
from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.weights_file import find_weights

TINY = load_preset(str(KIT / "tiny_paper_preset.toml"))
COMPACT = load_preset("compact")


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def scrambled(preset):
    """Output layers start at zero, which would hide every path through the network."""
    network, generator = Model.untrained(preset, 0).network.cpu(), seeded()
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn(parameter.shape, generator=generator)
    return network


def test_the_paper_preset_has_the_papers_figures():
    paper = load_preset("paper")
    assert (paper.sampling.solver, paper.sampling.steps, paper.sampling.context_percent) == ("heun", 50, 30)
    assert paper.training.member_penalty == 0
    network = Model.untrained(paper, 0).network
    sublayers = [module for module in network.modules() if isinstance(module, Sublayer)]
    assert [len(layer.feature_wise) for layer in network.layers] == [2] * 6
    assert [(each.heads, each.query.in_features) for each in sublayers] == [(8, 512)] * 18


@pytest.mark.parametrize("preset", [TINY.changed({"network.layers": 2}), COMPACT], ids=["paper", "compact"])
def test_queries_see_the_context_and_never_each_other(preset):
    network, shape = scrambled(preset), (5, preset.encoder.width)
    context = torch.randn(40, *shape, generator=seeded(1))
    queries, sigma = torch.randn(6, *shape, generator=seeded(2)), torch.linspace(0.2, 1, 6)
    read = network.read(context, seeded())
    together = network(queries, sigma, read)
    moved = network(queries.index_fill(0, torch.tensor([2]), 1.5), sigma, read) != together
    assert moved.flatten(1).any(1).tolist() == [False, False, True, False, False, False]
    torch.testing.assert_close(network(queries[2:3], sigma[2:3], read), together[2:3], atol=1e-4, rtol=1e-4)
    assert (network(queries, sigma, network.read(context + 1, seeded())) - together).abs().mean() > 1e-3


def test_without_sample_attention_the_papers_network_cannot_see_the_context():
    network = scrambled(TINY.changed({"network.sample_attention": False}))
    queries, sigma = torch.randn(3, 5, 4, generator=seeded()), torch.ones(3)
    first, second = (network(queries, sigma, network.read(torch.full((9, 5, 4), x), seeded())) for x in (0.0, 1.0))
    assert torch.equal(first, second)


def test_the_papers_attention_runs_on_the_flash_kernel():
    network, latents = scrambled(TINY), torch.randn(8, 5, 4, generator=seeded())
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
        assert network(latents, torch.ones(8), network.read(latents, seeded())).isfinite().all()


def test_a_mixtures_posterior_mean_agrees_with_scipy():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3)) / 3 + rng.choice([-1, 1], (300, 1))
    context, noisy, noise = torch.tensor(rows).float(), rng.normal(size=(5, 3)), 0.3 * np.eye(3)
    mixture = Mixture(context, find_slots(context), 3, seeded())
    parts = zip(
        mixture.log_sizes.exp().numpy(), mixture.means[..., 0].numpy(), mixture.covariances.numpy(), strict=True
    )
    weights, means = [], []
    for size, mean, covariance in parts:
        weights.append(size * multivariate_normal(mean, covariance + noise).pdf(noisy)[:, None])
        means.append(mean + (noisy - mean) @ np.linalg.solve(covariance + noise, covariance))
    found = mixture.posterior(torch.tensor(noisy.T).float(), torch.tensor([0.3])).mean.T
    np.testing.assert_allclose(found, np.sum(np.multiply(weights, means), 0) / np.sum(weights, 0), atol=1e-4)


def test_a_column_of_two_atoms_has_the_exact_posterior():
    context, noisy = torch.tensor([-1.0, 1.0]).repeat(100)[:, None], torch.linspace(-2, 2, 9)[None]
    found = Mixture(context, find_slots(context), 1, seeded()).posterior(noisy, torch.tensor([0.5])).mean
    torch.testing.assert_close(found, torch.tanh(noisy / 0.5), atol=1e-3, rtol=0)


class Memoriser(torch.nn.Linear):
    """The ideal denoiser for the context's own rows."""

    sigma_data = 1.0

    def read(self, latents, generator):
        return latents[..., 0]

    def forward(self, latents, sigma, context):
        weights = (torch.cdist(latents[..., 0], context) ** 2 / (-2 * sigma[:, None] ** 2)).softmax(1)
        return (weights @ context)[..., None]


def test_the_member_gap_exposes_a_memoriser_and_the_shipped_model_beats_an_untrained_one():
    x, noise = torch.randn(2, 600, 4, generator=seeded())
    rows = torch.cat([x, (x**2 - 1) / 1.4 + 0.1 * noise], 1)[..., None]
    models = [Model(COMPACT, Memoriser(1, 1)), Model.untrained(COMPACT, 0), Model.load(find_weights("compact"))]
    with torch.no_grad():
        memoriser, untrained, shipped = (
            twin_losses(model, *rows.to(model.device).chunk(2), seeded()) for model in models
        )
    assert memoriser.member_gap > 1
    assert shipped.member_gap < untrained.member_gap < 0.2
    assert shipped.unseen < 0.9 * untrained.unseen
