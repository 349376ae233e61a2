"""GReaT from scratch: its vocabulary, its shortcut round the package's batches, and what it learns."""

import numpy as np
import pytest
from invented import table

from tabfrontier.adapters.generators.wrapped import clauses, sentences
from tabfrontier.adapters.generators.wrapped.great_scratch import GreatFromScratch, tokenized_once
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.training_data import TrainingData

RNG = np.random.default_rng(0)
VALUES = np.column_stack(
    [
        np.arange(200) % 3,
        RNG.integers(-40, 60, 200),
        RNG.normal(size=200),
        np.append(RNG.integers(0, 50, 199), 4_000_000),
        1.7e9 + 86_400 * RNG.integers(0, 900, 200),
    ]
)
NAMES, LABELS = ("plan, is", "plan", "", "tail", "day"), (("a", "a b", "12"), (), (), (), ())
COLUMNS, WORDS = clauses.spell(TrainingData(VALUES, (3, 0, 0, 0, 0), 0, NAMES, LABELS))


def test_every_row_can_be_written_with_the_allowed_tokens_and_is_read_back():
    orders = RNG.permuted(np.tile(np.arange(5), (200, 1)), axis=1)
    text = [sentences.write(WORDS.iloc[[row], order])[0] for row, order in enumerate(orders)]
    tokens = np.array(clauses.tokenizer(COLUMNS)(text, padding=True)["input_ids"])
    assert tokens.shape[1] <= clauses.most_tokens(COLUMNS)
    writing = clauses.Writing(COLUMNS, orders)
    for following in tokens.T[1:]:
        first, end = writing.allowed()
        assert (((first <= following) & (following < end)) == writing.unfinished).all()
        writing.add(following)
    assert not writing.unfinished.any()
    errors = np.abs(writing.values() - VALUES).max(axis=0)
    assert (errors <= [0, 0, 0.005, 0, 50_000]).all()


def test_tokenizing_once_gives_the_packages_own_batches():
    from be_great.great_dataset import GReaTDataset

    tokenizer, rows = clauses.tokenizer(COLUMNS), GReaTDataset.from_pandas(WORDS)
    rows.set_tokenizer(tokenizer)
    with seeded(0):
        theirs = [sentence["input_ids"] for sentence in rows.__getitems__([5, 199, 5])]
    with seeded(0), tokenized_once(WORDS, tokenizer):
        assert [sentence["input_ids"] for sentence in rows.__getitems__([5, 199, 5])] == theirs


def test_it_learns_shares_and_how_a_number_follows_a_label():
    plan = RNG.choice(3, 300, p=[0.6, 0.3, 0.1])
    real = table(plan, 300 * plan + RNG.integers(0, 100, 300), categorical=[0], target=0)
    made, price = train(GreatFromScratch(), real, [150], 0)[0].sample(1_000, 0).values.T
    assert np.bincount(made.astype(int)) / 1_000 == pytest.approx(np.bincount(plan) / 300, abs=0.06)
    assert ((price // 100) == 3 * made).mean() > 0.9
