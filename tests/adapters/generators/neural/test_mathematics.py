"""The four written baselines against known answers."""

import numpy as np
import pytest
import torch
from invented import table
from scipy import stats
from torch import nn

from tabfrontier.adapters.generators.neural import ctabgan_plus, mixed_types, tabddpm, tabdiff, tabsyn, tokens
from tabfrontier.adapters.generators.neural.segments import Segments
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.training_data import TrainingData

SHARES, MEANS, SPREAD = torch.tensor([0.2, 0.5, 0.3]), torch.tensor([-1.5, 0.0, 1.2]), 0.25
NORMAL_QUANTILES = stats.norm.ppf(np.linspace(1e-7, 1 - 1e-7, 4001))[None]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def assert_is_the_mixture(numbers, codes, tolerance):
    assert np.bincount(codes.astype(int)) / len(codes) == pytest.approx(SHARES.numpy(), abs=tolerance)
    for code, mean in enumerate(MEANS):
        low, middle, high = np.quantile(numbers[codes == code], stats.norm.cdf([-1, 0, 1]))
        assert (middle, (high - low) / 2) == pytest.approx((mean.item(), SPREAD), abs=2 * tolerance)


def true_posterior(noisy, sigma, code_likelihood):
    """The mixture's chance of each component and its clean number, given a noisy number and word of the code."""
    variance = SPREAD**2 + sigma**2
    chances = ((SHARES * code_likelihood).log() - (noisy - MEANS) ** 2 / (2 * variance)).softmax(1)
    return chances, (chances * (MEANS + SPREAD**2 / variance * (noisy - MEANS))).sum(1, keepdim=True)


def test_segments_equal_a_loop_over_their_blocks():
    sizes = [2, 1, 5, 3]
    segments, logits = Segments(sizes), 60 * torch.randn(9, 11)
    blocks = logits.split(sizes, dim=1)
    torch.testing.assert_close(segments.softmax(logits), torch.cat([block.softmax(1) for block in blocks], 1))
    torch.testing.assert_close(segments.log_softmax(logits), torch.cat([block.log_softmax(1) for block in blocks], 1))
    assert segments.argmax(logits).tolist() == torch.stack([block.argmax(1) for block in blocks], 1).tolist()
    chances = segments.softmax(torch.randn(1, 11))
    drawn = segments.one_hot(segments.draw(chances.expand(20_000, -1)))
    torch.testing.assert_close(drawn.mean(0), chances[0], atol=0.01, rtol=0)


def test_the_token_layer_equals_pytorchs_transformer_layer():
    ours = tokens.Layer(feedforward=6, is_first=False)
    for parameter in ours.parameters():
        nn.init.normal_(parameter)
    theirs = nn.TransformerEncoderLayer(4, 1, 6, dropout=0, batch_first=True, norm_first=True)
    for mine, other in zip(
        (ours.norm, *ours.mlp), (theirs.norm1, theirs.norm2, theirs.linear1, nn.ReLU(), theirs.linear2), strict=True
    ):
        other.load_state_dict(mine.state_dict())
    projections = {"in_proj_weight": ours.attend.weight, "in_proj_bias": ours.attend.bias}
    theirs.self_attn.load_state_dict(projections | {"out_proj.weight": torch.eye(4), "out_proj.bias": torch.zeros(4)})
    rows = torch.randn(7, 5, 4)
    torch.testing.assert_close(ours(rows.permute(2, 1, 0)).permute(2, 1, 0), theirs(rows), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("time", [0, 1, 7, 19])
def test_the_multinomial_posterior_is_bayes_rule_on_the_transition_matrices(time):
    process = tabddpm.Process(20, [3])
    steps = [(1 - beta) * torch.eye(3) + beta / 3 for beta in process.beta]
    earlier = torch.linalg.multi_dot([torch.eye(3), torch.eye(3), *steps[:time]])
    clean, noisy, at = torch.eye(3)[[0, 0]], torch.eye(3)[[0, 2]], torch.tensor([time])
    joint = earlier[0] * steps[time][:, [0, 2]].T
    torch.testing.assert_close(process.category_chances(clean, at), clean @ earlier @ steps[time])
    torch.testing.assert_close(process.category_posterior(clean, noisy, at), joint / joint.sum(1, keepdim=True))


def test_tabddpms_sampler_recovers_a_mixture_from_its_true_denoiser():
    columns = {"levels": [0, 3], "quantiles": NORMAL_QUANTILES, "class_column": None, "class_shares": np.ones(1)}
    model = tabddpm.TabDdpm(columns, 2, [2], timesteps=300, bfloat16=False)

    def exact(rows, time, condition):
        kept, lost = model.process.kept[time + 1], model.process.lost[time + 1]
        likelihood = kept * rows[:, 1:] + lost / 3
        chances, clean = true_posterior(rows[:, :1] / kept.sqrt(), (lost / kept).sqrt(), likelihood)
        # The network's chances are multiplied by the last step's likelihood, so they must leave it out.
        return torch.cat([(rows[:, :1] - kept.sqrt() * clean) / lost.sqrt(), (chances / likelihood + 1e-20).log()], 1)

    model.denoiser.forward = exact
    with torch.no_grad():
        assert_is_the_mixture(*model.draw(4000).T, tolerance=0.025)


def small_tabdiff(levels):
    model = tabdiff.TabDiff({"levels": levels, "quantiles": NORMAL_QUANTILES[: levels.count(0)]}, 1, 2, 2, 50, False)
    nn.init.constant_(model.schedules.raw_k, 0.5)
    return model


def test_tabdiffs_sampler_recovers_a_mixture_from_its_true_denoiser():
    model = small_tabdiff([0, 3])

    def exact(numbers, sigma, codes, mask, time):
        chances, clean = true_posterior(numbers, sigma, torch.where(mask > 0, 1, model.segments.one_hot(codes)))
        return clean, chances.log()

    model.denoise = exact
    with torch.no_grad():
        assert_is_the_mixture(*model.draw(4000).T, tolerance=0.025)


def test_tabdiffs_bound_is_the_entropy_when_the_network_is_right():
    model, rows = small_tabdiff([3]), 200_000
    model.denoise = lambda numbers, *_: (numbers, SHARES.log().expand(rows, -1))
    bound = model.losses(torch.empty(rows, 0), torch.multinomial(SHARES, rows, True).float()[:, None])[1]
    assert bound.item() == pytest.approx(stats.entropy(SHARES), rel=0.03)


def test_tabdiff_learns_a_schedule_for_each_column_and_never_sees_a_masked_cell():
    model = small_tabdiff([0, 3, 2])
    codes = torch.randint(2, (500, 2)).float()
    sum(model.losses(torch.randn(500, 1), codes)).backward()
    assert (torch.cat([parameter.grad for parameter in model.schedules.parameters()]) != 0).all()
    time = torch.tensor([[0.3]])
    torch.testing.assert_close(model.schedules.time_of(model.schedules.sigma(time)), time)
    outputs = [
        model.denoise(torch.ones(500, 1), time, each, torch.ones(500, 2), time)[1] for each in (codes, 1 - codes)
    ]
    assert torch.equal(*outputs)


def test_tabsyns_beta_falls_only_on_a_plateau_and_stops_at_its_floor():
    beta = tabsyn.Beta()
    for loss in torch.linspace(2, 1, 50):
        beta.update(loss)
    seen = [beta.value]
    for _ in range(300):
        beta.update(torch.tensor(1.0))
        seen.append(beta.value)
    assert (seen[0], seen[9], seen[10], seen[20], seen[-1]) == pytest.approx((1e-2, 1e-2, 7e-3, 4.9e-3, 1e-5))


def test_the_mixed_type_encoder_finds_each_kind_of_column_and_inverts():
    rng = np.random.default_rng(0)
    claim = np.where(rng.random(800) < 0.6, 0, rng.normal(50, 5, 800))
    two_humps = rng.normal(rng.choice([-8, 8], 800))
    values = np.column_stack(
        [claim, rng.lognormal(0, 1.5, 800), rng.normal(size=800), two_humps, rng.integers(3, size=800)]
    )
    columns = mixed_types.describe(TrainingData(values, (0, 0, 0, 0, 3)))
    assert (columns[0]["means"][0], columns[0]["spreads"][0], columns[0]["shares"][0]) == (0, 0, (claim == 0).mean())
    assert [len(column["tail"]) > 0 for column in columns[:4]] == [False, True, False, False]
    assert len(columns[2]["means"]) == 1
    assert np.abs(columns[3]["means"]) == pytest.approx(8, abs=1.5)
    back = mixed_types.decode(columns, mixed_types.encode(columns, values, rng).astype(float))
    # Offsets are clipped just short of a mode's edge.
    assert (np.isclose(back, values, atol=1e-3, rtol=1e-3).mean(axis=0) > 0.99).all()
    assert ((back[:, 0] == 0) == (claim == 0)).all()


def test_ctabgans_losses_on_known_inputs():
    real, fake = torch.randn(50, 2), torch.randn(50, 2)
    assert ctabgan_plus.gradient_penalty(lambda rows: rows @ torch.tensor([3.0, 4.0]), real, fake) == pytest.approx(160)
    standard = (real - real.mean(0)) / real.std(0)
    assert ctabgan_plus.information_loss(standard, 3 * standard + 0.5).item() == pytest.approx(2 * (0.5 + 2))


def test_ctabgans_downstream_loss_reads_a_number_across_its_modes():
    target = {"means": np.array([-3.0, 3.0]), "spreads": np.array([16.0, 16.0]), "shares": np.array([0.5, 0.5])}
    auxiliary = ctabgan_plus.Auxiliary([{"codes": np.arange(2)}, target], 1, [2])
    auxiliary.network.forward = lambda inputs: torch.zeros(len(inputs), 1)
    # The value is 3 + 0.75 * 16 = 15, and the column's standard deviation is 5.
    assert auxiliary(torch.tensor([[1, 0, 0.75, 0, 1]])).item() == pytest.approx(15 / 5 - 0.5)


def test_ctabgan_trains_on_conditions_by_log_frequency_with_rows_that_meet_them():
    counts = np.array([900, 90, 10])
    encoded = np.repeat(np.eye(3, dtype=np.float32), counts, axis=0)
    rows, condition = ctabgan_plus.ConditionedRows(encoded, np.arange(3), Segments([3]), torch.device("cpu")).draw(
        20_000
    )
    assert torch.equal(rows, condition)
    assert condition.mean(0).numpy() == pytest.approx(np.log1p(counts) / np.log1p(counts).sum(), abs=0.01)


@pytest.mark.parametrize(
    ("name", "step", "options", "tolerance"),
    [
        ("tabddpm", 800, {"learning_rate": 5e-4, "network": {"embedding": 32, "hidden": [64, 64]}}, 0.07),
        ("tabsyn", 1000, {"learning_rate": 4e-4, "network": {"width": 32, "vae_steps": 300}}, 0.07),
        ("tabdiff", 900, {"learning_rate": 5e-4, "network": {"width": 32}}, 0.07),
        ("ctabgan-plus", 400, {"learning_rate": 2e-3, "network": {"critic_steps": 1}}, 0.12),
    ],
)
def test_each_method_learns_a_known_mixture(name, step, options, tolerance):
    codes = torch.multinomial(SHARES, 2000, replacement=True)
    real = table(MEANS[codes] + SPREAD * torch.randn(2000), codes, categorical=[1], target=1)
    (checkpoint,) = train(resolve(name, options | {"batch_size": 128}).build(), real, [step], 0)
    numbers, made = checkpoint.sample(3000, 0).values.T
    assert_is_the_mixture(numbers, made, tolerance)


def awkward_data():
    rng = np.random.default_rng(0)
    real = table(rng.normal(size=40), rng.integers(3, size=40), rng.integers(2, size=40), categorical=[1, 2], target=2)
    return Codec.fit(real).encode(real, 0)


@pytest.mark.parametrize("name", ["tabddpm", "tabsyn", "tabdiff", "ctabgan-plus"])
def test_the_paper_size_has_the_papers_settings_and_takes_a_step(name):
    generator = resolve(name, {"size": "paper", "network": {"vae_steps": 1} if name == "tabsyn" else {}}).build()
    assert (generator.learning_rate, generator.batch_size) == (2e-4, 500)
    steps = (1000, 2000, 3000, 4000, 5000, 8000, 10000) if name == "tabddpm" else (500, 1000, 2000, 3000, 4000, 5000)
    assert generator.steps == steps
    states = []
    generator.train(awkward_data(), [1], 0, lambda _, state: states.append(state))
    assert all(np.isfinite(weights).all() for weights in states[0]["weights"].values())
    if name in ("tabsyn", "tabdiff"):
        # The layers 1024-2048-2048-1024 and the time embedding.
        assert sum(weights.size for weights in states[0]["weights"].values()) == pytest.approx(10.5e6, rel=0.01)


@pytest.mark.parametrize("name", ["tabddpm", "tabsyn", "tabdiff", "ctabgan-plus"])
def test_no_tensor_is_left_behind_on_the_cpu(name, monkeypatch):
    """PyTorch's `meta` device stands in for a GPU: it computes nothing, and refuses to mix with the CPU."""
    small = {
        "tabddpm": {"timesteps": 2},
        "tabsyn": {"vae_steps": 1, "sampler_steps": 2},
        "tabdiff": {"sampler_steps": 2},
    }
    generator, data = resolve(name, {"batch_size": 10, "network": small.get(name, {})}).build(), awkward_data()
    model = generator.model_class(generator.model_class.describe(data), **generator.network).to("meta")
    monkeypatch.setattr(tabsyn.Beta, "update", lambda *_: None)
    for optimizer in (torch.optim.Adam, torch.optim.AdamW):
        monkeypatch.setattr(optimizer, "step", lambda *_: None)
    next(model.fit(data, 1e-3, 10))
    with pytest.raises(NotImplementedError, match="Cannot copy out of meta"):
        model.draw(5)
