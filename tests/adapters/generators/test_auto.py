import joblib
import numpy as np
import pytest
import torch

from tabfrontier.adapters.generators import auto
from tabfrontier.adapters.generators.auto import Auto
from tabfrontier.bench.tables.training_data import TrainingData


def pairs(rows):
    first, noise = np.random.default_rng(0).normal(size=(2, rows))
    return TrainingData(np.column_stack([first, first + 0.3 * noise]), (0, 0))


def trained(data):
    generator, states = Auto(), []
    generator.train(data, [100], 0, lambda _, state: states.append(state))
    return generator, states[0]


@pytest.mark.parametrize(
    ("rows", "members"), [(40, ["difficl"]), (200, ["boosted", "difficl"]), (600, ["boosted"])], ids=str
)
def test_the_size_chooses_the_members_and_they_say_whether_rows_are_held(rows, members, tmp_path):
    generator, state = trained(pairs(rows))
    generator.save(state, tmp_path)
    loaded = (fresh := Auto()).load(tmp_path)
    assert list(state) == list(loaded) == members
    assert generator.holds_rows == fresh.holds_rows == ("difficl" in members)
    assert np.array_equal(fresh.sample(loaded, 31, 0), generator.sample(state, 31, 0))


def test_a_table_too_wide_for_difficl_goes_to_the_chain():
    assert auto.choose(TrainingData(np.zeros((40, 1_000)), (0,) * 1_000)) == ["boosted"]


def test_shared_rows_come_back_in_their_own_places():
    generator, state = trained(pairs(200))
    given = np.column_stack([np.full(301, np.nan), np.linspace(-1.5, 1.5, 301)])
    made = generator.fill(state, given, 0)
    assert np.array_equal(made[:, 1], given[:, 1])
    assert np.std(made[:, 0] - made[:, 1] / 1.09) == pytest.approx(0.29, abs=0.07)


def test_difficl_gives_the_same_rows_on_any_number_of_cores(monkeypatch):
    (generator, state), made, threads = trained(pairs(40)), [], torch.get_num_threads()
    monkeypatch.setattr(auto, "CHUNK_ROWS", 50)
    for cores in (3, threads):
        monkeypatch.setattr(joblib, "cpu_count", lambda cores=cores: cores)
        torch.set_num_threads(cores)
        made.append(generator.sample(state, 150, 0))
        assert torch.get_num_threads() == cores
    assert np.array_equal(*made)
    assert len(np.unique(made[0], axis=0)) == 150
