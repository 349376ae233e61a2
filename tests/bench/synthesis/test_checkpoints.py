from types import SimpleNamespace

import pytest
from invented import customers

from tabfrontier.adapters.generators.controls import Marginals
from tabfrontier.bench.synthesis import checkpoints
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.rules.rule_set import RuleSet

IMPORTS, RULES, FIT = 5_000, 100, 1


@pytest.mark.parametrize(
    ("knob", "separate_fits", "shared", "seconds"),
    [("step", False, 0, [101, 102, 103]), ("% context", False, 20, [121, 122, 123]), ("step", True, 0, [101] * 3)],
)
def test_a_checkpoints_time_counts_all_the_work_that_it_needs(monkeypatch, knob, separate_fits, shared, seconds):
    spent = []

    class Slow(Marginals):
        def prepare(self):
            spent.append(IMPORTS)

        def train(self, data, steps, seed, checkpoint):
            spent.append(shared)
            for step in steps:
                spent.append(FIT)
                checkpoint(step, None)

    Slow.knob, Slow.separate_fits = knob, separate_fits
    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(perf_counter=lambda: sum(spent)))
    monkeypatch.setattr(RuleSet, "find", lambda *_: spent.append(RULES) or RuleSet())
    made = checkpoints.train(Slow(), load(customers(60), "left").table, [1, 2, 3], 0, Handling(finds_rules=True))
    assert [checkpoint.train_seconds for checkpoint in made] == seconds
