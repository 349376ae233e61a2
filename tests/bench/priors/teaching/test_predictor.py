"""Episodes, the network and its training, against known answers."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.teaching import baselines
from tabfrontier.bench.priors.teaching.episodes import SHAPE, Episode, Lessons, Material
from tabfrontier.bench.priors.teaching.exam import BUILT_IN, episodes_of, score
from tabfrontier.bench.priors.teaching.jobs import Pupil
from tabfrontier.bench.priors.teaching.network import Network, encode
from tabfrontier.bench.priors.teaching.overlap import Overlap
from tabfrontier.bench.priors.teaching.presets import PRESETS
from tabfrontier.bench.priors.teaching.teachers import PriorTeacher
from tabfrontier.bench.priors.teaching.training import MOMENTUM, Muon, Training
from tabfrontier.bench.tables.table import Table

CPU = torch.device("cpu")


def numbers(*columns, target=None):
    names = tuple(f"c{index}" for index in range(len(columns)))
    return Table(np.column_stack(columns).astype(float), names, (None,) * len(columns), target)


def mixed(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    size, kind = rng.normal(size=rows), rng.integers(4, size=rows)
    values = np.column_stack([size, kind, np.where(rng.random(rows) < 0.1, np.nan, size + kind), size**2])
    return Table(values, ("size", "kind", "price", "area"), (None, tuple("abcd"), None, None))


def test_scores_equal_scikit_learns_and_are_those_of_chance_for_a_constant():
    classes, quantity = (episodes_of(mixed(), "t", 1, task)[0] for task in (False, True))
    said = np.random.default_rng(0).integers(5, size=SHAPE.queries)
    assert score(classes, said) == pytest.approx(roc_auc_score(classes.labels[SHAPE.context :], said))
    assert score(classes, said * 0) == 0.5
    assert score(quantity, np.full(SHAPE.queries, quantity.labels[: SHAPE.context].mean())) == pytest.approx(
        0, abs=1e-6
    )
    assert score(quantity, quantity.labels[SHAPE.context :]) == 1


def test_an_episode_has_distinct_rows_and_never_its_target_among_its_inputs():
    row, noise = np.arange(200), np.random.default_rng(0).normal(size=200)
    for episode in episodes_of(numbers(row, noise, target=1), "t", 5, True):
        assert episode.inputs.shape == (SHAPE.rows, 1)
        assert len(np.unique(episode.inputs)) == SHAPE.rows
        assert abs(np.corrcoef(episode.inputs[:, 0], episode.labels)[0, 1]) < 0.3


@pytest.mark.parametrize("own_targets", [False, True])
def test_a_table_is_asked_for_its_own_target_or_for_any_column(own_targets):
    rng = np.random.default_rng(0)
    lessons = Lessons([Material(numbers(rng.normal(size=200), rng.integers(2, size=200), target=1))], own_targets)
    values_of_input = {len(np.unique(each.inputs)) for each in lessons.batch(40, rng) if not each.is_regression}
    assert values_of_input == ({SHAPE.rows} if own_targets else {2, SHAPE.rows})


def test_short_tables_give_short_episodes():
    (episode,) = Lessons([Material(mixed(50))]).batch(1, np.random.default_rng(0))
    assert (episode.context, len(episode.labels)) == (30, 50)


def test_a_cell_is_told_the_mean_label_of_the_other_context_rows_with_its_value():
    inputs, labels = np.float32([[0], [0], [1], [np.nan], [0], [2], [np.nan]]), np.float32([1, -1, 1, -1, 9, 9, 9])
    cells = encode([Episode(inputs, np.array([True]), labels, True, 4)], CPU).cells[0, :, 0]
    shown = 1 / labels[:4].std(ddof=1)
    assert (2 * cells[5]).expm1().round().tolist() == [1, 1, 0, 0, 2, 0, 1]
    assert cells[4] / 2 == pytest.approx([-shown / 4, shown / 4, 0, 0, 0, 0, -shown / 4], abs=1e-6)


@pytest.mark.parametrize("heads", [1, 2])
def test_a_prediction_depends_on_no_query_label_other_query_or_order(heads):
    (episode,), network = episodes_of(mixed(), "t", 1, True), Network(3, 16, heads, 16)
    rows = np.r_[np.random.default_rng(0).permutation(SHAPE.context), SHAPE.context : SHAPE.context + 5]
    labels = np.where(rows < SHAPE.context, episode.labels[rows], 7)
    other = replace(episode, inputs=episode.inputs[rows, ::-1], is_category=episode.is_category[::-1], labels=labels)
    whole, part, flipped = network.predict([episode, other, replace(episode, labels=-episode.labels)])
    assert part == pytest.approx(whole[:5], abs=1e-5)
    assert not np.allclose(flipped, whole, atol=1e-3)


def test_awkward_columns_give_finite_predictions():
    rng = np.random.default_rng(0)
    normal, once = rng.normal(size=200), np.arange(200) == 0
    rare = np.where(np.arange(200) < 2, normal, np.nan)
    table = numbers(normal, 1e300 * normal, 1.7e9 + np.arange(200), once, rare, normal * np.nan, once * 0, target=0)
    episodes = [*episodes_of(table, "t", 3, False), *episodes_of(table, "t", 3, True)]
    assert [len(np.unique(column)) for column in episodes[0].inputs.T].count(SHAPE.rows) == 2
    said = [*Network(2, 16, 1, 16).predict(episodes), *(baselines.predict("linear", each) for each in episodes)]
    assert np.isfinite(said).all()


@pytest.mark.parametrize("shape", [(24, 12), (12, 24)])
def test_muon_takes_the_steps_of_pytorchs(shape):
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    muon, reference = Muon([ours]), torch.optim.Muon([theirs], lr=0.1, weight_decay=0, momentum=MOMENTUM)
    for gradient in torch.randn(3, *shape, generator=torch.Generator().manual_seed(0)):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        muon.step(0.1)
        reference.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()  # PyTorch's works in half precision.


def pupil(prior, steps):
    preset = PRESETS["small"].model_copy(update={"steps": steps, "tables": 60, "layers": 2, "batch": 2})
    return Pupil(PriorTeacher(resolve_prior(prior)), preset, 0)


def test_training_that_goes_on_from_cached_checkpoints_equals_an_unbroken_run():
    pupil("causal", 16).checkpoint(1)
    resumed, unbroken = pupil("causal", 16), Training(pupil("causal", 16).preset, 0)
    unbroken.advance(Lessons(list(map(Material, resumed.teacher.tables(60, 0)))), 16)
    torch.testing.assert_close(resumed.checkpoint().training.network.state_dict(), unbroken.network.state_dict())


def test_independent_columns_teach_nothing_and_a_linear_prior_teaches_a_line():
    x, other, noise = np.random.default_rng(0).normal(size=(3, 400))
    line = episodes_of(numbers(x, other, x + noise / 4, target=2), "t", 8, False)

    def auc(prior):
        return np.mean([*map(score, line, pupil(prior, 120).checkpoint().training.network.predict(line))])

    assert auc("linear") > 0.9
    assert auc("independent") == pytest.approx(0.5, abs=0.1)


def test_a_prior_of_independent_inputs_and_one_target_teaches_by_default():
    def table(rng):
        inputs = rng.normal(size=(4, 256))
        return numbers(*inputs, rng.normal(size=4) @ inputs > 0, target=4)

    *lessons, exam = (table(np.random.default_rng(seed)) for seed in range(61))
    training, questions = Training(pupil("linear", 120).preset, 0), episodes_of(exam, "t", 8, False)
    training.advance(Lessons(list(map(Material, lessons))), 120)
    assert np.mean([*map(score, questions, training.network.predict(questions))]) > 0.85


def test_an_exams_table_is_found_when_shuffled_and_renamed_or_sampled():
    overlap, rng = Overlap({"shop": mixed()}), np.random.default_rng(0)
    assert overlap.of(numbers(*rng.permutation(mixed().values).T[::-1])) == "shop"
    assert overlap.of(mixed().at_most(50, rng)) == "shop"
    assert overlap.of(numbers(*mixed(seed=1).values.T)) is None
    panels = [numbers(np.arange(200), np.arange(200) % 4, rng.normal(size=200)) for _ in range(2)]
    assert Overlap({"panel": panels[0]}).of(panels[1]) is None
    assert not set(BUILT_IN["test"]) & set(BUILT_IN["development"])
