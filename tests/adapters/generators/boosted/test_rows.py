import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp

from tabfrontier.adapters.generators.boosted import Boosted, chain, conditional, rows
from tabfrontier.bench.tables.training_data import TrainingData

LEVELS = (0, 0, 0, 3, 2, 0)
SIZE, SPEND, CLAIM, PLAN, RARE, SCORE = range(6)


def truth(count, seed):
    """RARE is 1 in 1% of the rows, and SCORE is 8 in 1%. Both are effects of other columns."""
    rng = np.random.default_rng(seed)
    plan = rng.choice(3, count, p=[0.5, 0.3, 0.2])
    size = rng.normal(plan, 1)
    spend = np.exp(0.8 * size + rng.normal(0, 0.4, count))
    claim = np.where(rng.random(count) < expit(size - 1), rng.gamma(4, 1, count), 0)
    rare = rng.random(count) < expit(2 * size - 8.8)
    score = np.round(2 * size + rng.normal(0, 1, count))
    return np.column_stack([size, spend, claim, plan, rare, score])


@pytest.fixture(scope="module")
def state():
    return chain.fit(TrainingData(truth(8_000, 0), LEVELS), 100, 0)


@pytest.fixture(scope="module")
def population():
    return truth(400_000, 1)


def distances(made, real):
    return np.array([ks_2samp(*pair, method="asymp").statistic for pair in zip(made.T, real.T, strict=True)])


def asking(count, cells):
    given = np.full((count, len(LEVELS)), np.nan)
    given[:, list(cells)] = list(cells.values())
    return given


def test_rows_follow_the_table_and_are_new(state, population):
    made = Boosted().sample(state, 5_000, 0)
    assert distances(made, population[:20_000]).max() < 0.03
    assert np.std(np.log(made[:, SPEND].clip(1e-2)) - 0.8 * made[:, SIZE]) == pytest.approx(0.4, abs=0.03)
    assert np.mean(made[made[:, SIZE] > 2, CLAIM] == 0) == pytest.approx(0.17, abs=0.04)
    assert not np.isin(made[:, SIZE], truth(8_000, 0)[:, SIZE]).any()


@pytest.mark.parametrize(("column", "value"), [(RARE, 1), (SCORE, 8)])
def test_rows_given_a_rare_value_are_true_to_it_and_cheap(state, population, monkeypatch, column, value):
    cells, draw = [], conditional.Drawer.draw
    monkeypatch.setattr(conditional.Drawer, "draw", lambda *a: cells.append(len(a[2])) or draw(*a))
    made, real = Boosted().fill(state, asking(1_000, {column: value}), 0), population[population[:, column] == value]
    assert len(real) / len(population) == pytest.approx(0.01, abs=0.003)
    assert (made[:, column] == value).all()
    assert distances(made, population[:5_000])[SIZE] > 0.6
    assert distances(made, real).max() < 0.13
    assert len(np.unique(made[:, SIZE])) == 1_000
    assert sum(cells) <= 2 * made.size


def test_rows_given_a_number_that_no_row_has(state, population):
    made = Boosted().fill(state, asking(1_000, {SPEND: 6.0, PLAN: 0}), 0)
    real = population[(np.abs(population[:, SPEND] - 6) < 0.3) & (population[:, PLAN] == 0)]
    assert np.delete(distances(made, real), SPEND).max() < 0.12


def test_gaps_in_any_pattern_are_drawn_given_the_rest(state, population):
    real = population[:3_000]
    is_gap = np.random.default_rng(0).random(real.shape) < 0.4
    made = Boosted().fill(state, np.where(is_gap, np.nan, real), 0)
    assert np.array_equal(made[~is_gap], real[~is_gap])
    assert distances(made, real).max() < 0.03
    filled = made[is_gap[:, SIZE] | is_gap[:, SCORE]]
    assert np.std(filled[:, SCORE] - 2 * filled[:, SIZE]) == pytest.approx(np.sqrt(1 + 1 / 12), abs=0.08)


def test_any_number_of_cores_gives_the_same_rows(monkeypatch):
    made = []
    for cores in (1, 3):
        monkeypatch.setattr(rows.joblib, "cpu_count", lambda cores=cores: cores)
        fitted = chain.fit(TrainingData(truth(300, 0), LEVELS, target=PLAN), 100, 0)
        made.append([Boosted().sample(fitted, 6_000, 0), Boosted().fill(fitted, asking(50, {SCORE: 3}), 0)])
    assert all(map(np.array_equal, *made))


def test_a_persons_many_rows_do_not_teach_that_person():
    rng = np.random.default_rng(0)
    persons, people = rng.normal(size=(60, 4)), np.repeat(np.arange(60), 15)
    values = persons[people] + rng.normal(0, 0.02, (900, 4))

    def share_near(known_people):
        made = chain.sample(chain.fit(TrainingData(values, (0,) * 4, people=known_people), 100, 0), 1_000, 0)
        return np.mean(np.linalg.norm(made[:, None] - persons, axis=2).min(axis=1) < 0.25)

    assert share_near(people) < 0.05 < 0.2 < share_near(None)


def odd_columns(count, rng):
    normal = rng.normal(size=count)
    return [
        (normal, 0),
        (normal, 0),
        (3 * normal + 1, 0),
        (1.7e9 + np.round(normal * 1e3), 0),
        (1e-30 * rng.normal(size=count), 0),
        (np.exp(12 * normal), 0),
        (np.arange(count) == 0, 0),
        (np.where(np.arange(count) < 2, -1e15 * np.arange(count), 7), 0),
        (1 + np.finfo(float).eps * rng.integers(0, 9, count), 0),
        (np.arange(count) % 200, min(count, 200)),
        (np.arange(count) == 1, 2),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("count", "people", "percent"), [(10, 10, 30), (60, 1, 100), (90, 3, 100), (210, 210, 30)])
def test_odd_columns_give_valid_rows(count, people, percent):
    values, levels = zip(*odd_columns(count, np.random.default_rng(count)), strict=True)
    values = np.column_stack(values)
    fitted = chain.fit(TrainingData(values, levels, target=9, people=np.arange(count) % people), percent, 0)
    given = np.where(np.random.default_rng(0).random(values.shape) < 0.5, np.nan, values)
    for made in (chain.sample(fitted, 200, 0), Boosted().fill(fitted, given[:20], 0)):
        assert np.isfinite(made).all()
        assert np.isin(made[:, 9], values[:, 9]).all()
