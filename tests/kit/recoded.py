"""A small pipeline round a generator, for testing rules and recodings on their own."""

import json

import numpy as np

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.recoding.keeping import keep_rules
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.recoding.shaping import tame_columns
from tabfrontier.bench.tables.rules.rule_set import RuleSet


class Pipeline:
    """The rules and the recoding go through JSON first, as a saved model's do."""

    def __init__(self, table, generator="copula", declared=(), find=True):
        self.rules = RuleSet.model_validate_json(RuleSet.find(table, declared, find).model_dump_json())
        kept = keep_rules(table, self.rules)
        self.plain = json.dumps(kept.then(tame_columns(kept.forward(table))).to_plain(), allow_nan=False)
        self.recoding = Recoding.from_plain(json.loads(self.plain), table)
        self.inner = self.recoding.forward(table)
        spec = resolve(generator)
        adapter = spec.build()
        (self.checkpoint,) = train(adapter, self.inner, [adapter.default_step or spec.steps[-1]], 0)

    def draw(self, rows, given=None):
        """Every row as drawn, and which of them need no drawing again."""
        drawn = self.recoding.back(self.checkpoint.sample(rows, 0), np.random.default_rng(0), given)
        return drawn, ~self.rules.breaks_any(drawn) & ~self.recoding.strays(drawn, given and given[1])

    def rows(self, rows=2_000):
        drawn, kept = self.draw(rows)
        return drawn.take(kept)
