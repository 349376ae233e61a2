"""The masked column: its closed forms, and what the `wide` weights have learned with them."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge

from tabfrontier.adapters.generators.difficl import DiffICL
from tabfrontier.adapters.generators.difficl.compact import normal_scores
from tabfrontier.adapters.generators.difficl.compact.masked.levels import find_levels, with_levels
from tabfrontier.adapters.generators.difficl.compact.masked.redraw import tilted
from tabfrontier.adapters.generators.difficl.compact.masked.regression import KernelRegression, Task
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.weights_file import find_weights
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.training_data import TrainingData

CENTRES = 3 * np.eye(6)
"""Six classes that are equally far apart, which no order of them can show."""


def clusters(rows, seed):
    rng = np.random.default_rng(seed)
    kind = rng.choice(6, rows, p=[0.3, 0.2, 0.2, 0.1, 0.1, 0.1])
    return np.column_stack([kind, CENTRES[kind] + rng.normal(size=(rows, 6))])


def agreement(rows):
    return (cdist(rows[:, 1:], CENTRES).argmin(1) == rows[:, 0]).mean()


def fitted(values, levels):
    generator, states = DiffICL(weights="wide"), []
    generator.train(TrainingData(values, levels), [100], 0, lambda _, state: states.append(state))
    return generator, states[0]


@torch.no_grad()
def chances(known, asked, levels):
    """Of the first column's labels, in their own order."""
    network, is_category = Model.load(find_weights("wide")).network.cpu(), np.array(levels) > 0
    scales, latents = normal_scores.fit(known, is_category)
    prepared = network.prepare(
        torch.tensor(latents)[None, ..., None], torch.tensor([levels]).float(), torch.Generator()
    )
    context, first = network.read(prepared), torch.zeros(1).long()
    queries = torch.tensor(normal_scores.apply(scales, asked, is_category))[None]
    found = network.masked(context, find_levels(context.rows), first, first, queries)[0].exp()
    return found[:, scales[0]["values"].argsort()].numpy()


def test_a_column_of_few_values_has_them_as_levels_and_other_cells_lie_between_theirs():
    rows = torch.stack([torch.tensor([2.0, -1, 0, 0]).repeat(9), torch.arange(36.0), torch.zeros(36)], 1)[None]
    levels = find_levels(rows)
    assert levels.are_few.tolist() == [[True, False, False]]
    assert levels.scores[0, :2].tolist() == [[-1, 0, 2], [5.5, 17.5, 29.5]]
    assert levels.counts[0].tolist() == [[9, 18, 9], [12, 12, 12], [36, 0, 0]]
    shared = with_levels(torch.tensor([[[2, 8.5, 0]]]), levels.scores)[0, 0]
    assert shared.tolist() == [[2, 0, 0, 1], [8.5, 0.75, 0.25, 0], [0, 1, 0, 0]]


@torch.no_grad()
def test_the_regression_and_its_left_out_rows_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    cells, targets = rng.normal(size=(35, 2, 2)), rng.normal(size=(30, 3))
    parts = (cells[:30], cells[30:], targets, np.array([[1], [0]]))
    answer = KernelRegression(4, 1)(Task(*(torch.tensor(each).float()[None] for each in parts)), torch.zeros(1, 2, 1))
    shown = cells[:, 0] / 2
    kernel = np.exp(-np.sqrt(cdist(shown, shown, "sqeuclidean") + 0.01)) + shown @ shown.T + 1

    def predicted(known, asked):
        ridge = KernelRidge(alpha=1.01, kernel="precomputed").fit(kernel[known, known], targets[known])
        return ridge.predict(kernel[asked, known])

    np.testing.assert_allclose(answer.predicted[0], predicted(slice(30), slice(30, 35)), atol=1e-4)
    np.testing.assert_allclose(answer.left_out[0, :1], predicted(slice(1, 30), slice(1)), atol=1e-4)


def test_the_masked_cell_has_no_part_in_its_own_prediction():
    known, asked, levels = clusters(80, 0), clusters(20, 1), (6,) + (0,) * 6
    relabelled = np.column_stack([(asked[:, 0] + 1) % 6, asked[:, 1:]])
    np.testing.assert_allclose(chances(known, asked, levels), chances(known, relabelled, levels), atol=1e-5)


def test_its_chances_go_most_of_the_way_to_the_true_ones_and_it_believes_no_noise():
    known, asked, levels = clusters(150, 0), clusters(300, 1), (6,) + (0,) * 6
    true = softmax(np.log([3, 2, 2, 1, 1, 1]) - cdist(asked[:, 1:], CENTRES, "sqeuclidean") / 2, axis=1)
    shares = np.bincount(known[:, 0].astype(int)) / len(known)
    assert np.abs(chances(known, asked, levels) - true).mean() < np.abs(shares - true).mean() / 3
    known[:, 0] = np.random.default_rng(2).permutation(known[:, 0])
    assert np.abs(chances(known, asked, levels) - shares).sum(1).mean() / 2 < 0.15


def test_many_rows_are_tilted_to_the_real_shares_and_one_row_keeps_its_own_chances():
    chances, counts = torch.tensor([[0.9, 0.1]]), torch.tensor([10.0, 30.0])
    assert tilted(chances.log().expand(2000, 2), counts)[0].tolist() == pytest.approx([0.25, 0.75], abs=0.01)
    assert tilted(chances.log(), counts)[0].tolist() == pytest.approx([0.9, 0.1], abs=0.03)


def test_drawn_again_the_classes_suit_their_rows_and_keep_their_shares(monkeypatch):
    real = clusters(150, 0)
    generator, state = fitted(real, (6,) + (0,) * 6)
    rows = generator.sample(state, 1200, 0)
    monkeypatch.setattr(Model, "masked", None)
    assert agreement(rows) > agreement(generator.sample(state, 1200, 0)) + 0.02
    made, wanted = (np.bincount(each[:, 0].astype(int)) / len(each) for each in (rows, real))
    assert made == pytest.approx(wanted, abs=0.02)


def test_a_class_follows_given_numbers_whatever_its_share():
    generator, state = fitted(clusters(150, 0), (6,) + (0,) * 6)
    rows = generator.fill(state, np.tile([np.nan, *CENTRES[5]], (100, 1)), 0)
    assert (rows[:, 0] == 5).mean() > 0.6


@pytest.mark.parametrize("shape", [(3, 2), (12, 1), (9, 30)])
def test_the_smallest_tables_of_categories_give_rows(shape):
    values = np.random.default_rng(0).permuted(np.indices(shape)[0] % 2, axis=0).astype(float)
    generator, state = fitted(values, (2,) * shape[1])
    assert set(generator.sample(state, 50, 0).ravel()) == {0, 1}


def test_it_needs_the_pairs():
    with pytest.raises(InputError, match="needs a pair_width"):
        load_preset("wide").changed({"network.pair_width": 0})
