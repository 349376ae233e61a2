"""The two denoisers, and the closed-form estimates inside the compact one."""

import numpy as np
import pytest
import torch
from places import KIT
from scipy.stats import multivariate_normal

from tabfrontier.adapters.generators.difficl.compact import layers, normal_scores
from tabfrontier.adapters.generators.difficl.compact.mixtures import Mixture
from tabfrontier.adapters.generators.difficl.compact.ties import Ties, find_slots
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.paper.dual_axis import Sublayer
from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Episodes
from tabfrontier.adapters.generators.difficl.pretraining.objective import losses, prepare
from tabfrontier.adapters.generators.difficl.weights_file import find_weights
from tabfrontier.bench.tables.training_data import TrainingData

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


def denoise(network, queries, sigma, context):
    """Of one episode."""
    prepared = network.prepare(context[None], torch.zeros(1, context.shape[1]), seeded())
    return network(queries[None], sigma[None], network.read(prepared))[0]


def mixture_of(rows, components):
    return Mixture(rows[None], find_slots(Ties(rows.T[None])), components, seeded())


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
    together = denoise(network, queries, sigma, context)
    moved = denoise(network, queries.index_fill(0, torch.tensor([2]), 1.5), sigma, context) != together
    assert moved.flatten(1).any(1).tolist() == [False, False, True, False, False, False]
    torch.testing.assert_close(denoise(network, queries[2:3], sigma[2:3], context), together[2:3], atol=1e-4, rtol=1e-4)
    assert (denoise(network, queries, sigma, context + 1) - together).abs().mean() > 1e-3


def test_without_sample_attention_the_papers_network_cannot_see_the_context():
    network = scrambled(TINY.changed({"network.sample_attention": False}))
    queries, sigma = torch.randn(3, 5, 4, generator=seeded()), torch.ones(3)
    first, second = (denoise(network, queries, sigma, torch.full((9, 5, 4), x)) for x in (0.0, 1.0))
    assert torch.equal(first, second)


def test_the_papers_attention_runs_on_the_flash_kernel():
    network, latents = scrambled(TINY), torch.randn(8, 5, 4, generator=seeded())
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
        assert denoise(network, latents, torch.ones(8), latents).isfinite().all()


def test_a_layer_learns_in_half_precision_and_samples_in_single(monkeypatch):
    monkeypatch.setattr(layers, "has_fast_bfloat16", lambda: True)
    layer, tokens = layers.Linear(5, 3), torch.randn(2, 7, 5, generator=seeded())
    exact, learning = tokens @ layer.weight.T + layer.bias, layer(tokens)
    assert learning.dtype == torch.bfloat16
    torch.testing.assert_close(learning.float(), exact, atol=0.03, rtol=0)
    learning.sum().backward()
    assert layer.bias.grad.tolist() == [14] * 3
    with torch.no_grad():
        torch.testing.assert_close(layer(tokens), exact)


def test_a_mixtures_posterior_mean_agrees_with_scipy():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3)) / 3 + rng.choice([-1, 1], (300, 1))
    context, noisy, noise = torch.tensor(rows).float(), rng.normal(size=(5, 3)), 0.3 * np.eye(3)
    mixture = mixture_of(context, 3)
    parts = zip(
        mixture.log_sizes[0].exp().numpy(),
        mixture.means[0, ..., 0].numpy(),
        mixture.covariances[0].numpy(),
        strict=True,
    )
    weights, means = [], []
    for size, mean, covariance in parts:
        weights.append(size * multivariate_normal(mean, covariance + noise).pdf(noisy)[:, None])
        means.append(mean + (noisy - mean) @ np.linalg.solve(covariance + noise, covariance))
    found = mixture.posterior(torch.tensor(noisy.T).float()[None], torch.tensor([[[0.3]]])).mean[0].T
    np.testing.assert_allclose(found, np.sum(np.multiply(weights, means), 0) / np.sum(weights, 0), atol=1e-4)


def test_a_column_of_two_atoms_has_the_exact_posterior():
    context, noisy = torch.tensor([-1.0, 1.0]).repeat(100)[:, None], torch.linspace(-2, 2, 9)[None]
    found = mixture_of(context, 1).posterior(noisy[None], torch.tensor([[[0.5]]])).mean[0]
    torch.testing.assert_close(found, torch.tanh(noisy / 0.5), atol=1e-3, rtol=0)


def test_an_episode_is_denoised_alike_whatever_shares_its_batch():
    network, rows = scrambled(COMPACT), torch.randn(3, 20, 4, 1, generator=seeded())
    rows[1, :, 0], rows[2, :, 1] = rows[1, :, 0].sign(), rows[2, :, 1].clamp_min(0)
    other = torch.cat([rows[:1], rows[1:].round()])
    first, second = (
        network(
            rows[:, :5] + 0.1, torch.full((3, 5), 0.4), network.read(network.prepare(each, torch.zeros(3, 4), seeded()))
        )
        for each in (rows, other)
    )
    torch.testing.assert_close(first[0], second[0], atol=1e-4, rtol=1e-4)
    assert not torch.allclose(first[1], second[1], atol=1e-2)


class Memoriser(torch.nn.Linear):
    """The ideal denoiser for the context's own rows."""

    sigma_data = 1.0

    def prepare(self, latents, levels, generator):
        return latents[..., 0]

    def read(self, rows):
        return rows

    def forward(self, latents, sigma, context):
        weights = (torch.cdist(latents[..., 0], context) ** 2 / (-2 * sigma[..., None] ** 2)).softmax(2)
        return (weights @ context)[..., None]


@torch.no_grad()
def test_the_member_gap_exposes_a_memoriser_and_the_shipped_model_beats_an_untrained_one():
    x, noise = np.random.default_rng(0).normal(size=(2, 600, 4))
    table = TrainingData(np.hstack([x, x**2 + 0.15 * noise]), (0,) * 8)
    preset = COMPACT.changed({"training.tables_a_batch": 2, "training.small_share": 0, "training.query_rows": 150})
    batch = Episodes(preset, normal_scores.encode, [[table]]).draw(np.random.default_rng(0), twins=True)
    models = [Model(COMPACT, Memoriser(1, 1)), Model.untrained(COMPACT, 0), Model.load(find_weights("compact"))]
    memoriser, untrained, shipped = (losses(model, prepare(model, batch, seeded()), seeded()) for model in models)
    assert memoriser.member_gap > 1
    assert shipped.member_gap < untrained.member_gap < 0.2
    assert shipped.unseen < 0.9 * untrained.unseen
