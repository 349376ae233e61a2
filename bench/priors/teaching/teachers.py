"""Where a predictor's tables come from: a prior, or a corpus. Each seed gets its own, of one height."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabfrontier.bench.plugins.prior_spec import PriorSpec
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.priors.teaching.episodes import LEAST_ROWS, SHAPE, Material, usable
from tabfrontier.bench.priors.teaching.exam import Exam
from tabfrontier.bench.priors.teaching.memory import remembered
from tabfrontier.bench.priors.teaching.overlap import Overlap
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.tables.corpora.for_pretraining import without_keys
from tabfrontier.bench.tables.corpora.reading import read_each
from tabfrontier.bench.tables.table import Table

ROWS, WIDTHS = 256, (5, 6, 7, 8, 9, 10, 12, 14, 16)
READ_FOR_EACH_USED = 3


@dataclass(frozen=True)
class PriorTeacher:
    prior: PriorSpec

    @property
    def name(self) -> str:
        return self.prior.plugin.use

    def configuration(self) -> dict[str, Any]:
        return {"prior": self.prior.configuration()}

    def tables(self, count: int, seed: int) -> list[Table]:
        key, shapes = self.configuration() | {"tables": count, "seed": seed}, [(ROWS, width) for width in WIDTHS]
        return remembered(key, lambda: [draw.table() for draw in plan_draws(self.prior, count, seed, shapes)])


@dataclass(frozen=True, eq=False)
class CorpusTeacher:
    held: list[Table]
    digest: str
    skipped: dict[str, str]
    examples: list[Table]
    """Whole tables, as many as the exam has and no smaller than its are, to compare with them."""
    name = "corpus"

    @classmethod
    def read(cls, corpora: Sequence[str], count: int, exam: Exam) -> "CorpusTeacher":
        """Without the exam's tables."""
        overlap, narrowest = Overlap(exam.tables), min(len(table.names) for table in exam.tables.values())
        examples: list[Table] = []

        def use(content: bytes, read: Callable[[], Table]) -> Table:
            if twin := overlap.of(table := read()):
                raise InputError(f"It overlaps {twin}, which the predictor is scored on.")
            cut = without_keys(table, spared=table.target).at_most(ROWS, np.random.default_rng(0))
            if len(examples) < len(exam.tables) and len(table) >= SHAPE.rows and len(table.names) >= narrowest:
                examples.append(table)
            return cut

        found, skipped = read_each(corpora, use, READ_FOR_EACH_USED * count, 0)
        tables = {Material(table): table for table in found}
        if not (held := [tables[each] for each in usable(list(tables))[0]]):
            reason = "".join(f" {name}: {why}" for name, why in list(skipped.items())[:1])
            raise InputError(
                f"{', '.join(corpora)} has no table to learn from. One needs {LEAST_ROWS} rows and two columns that "
                f"vary, and must not be among those that the predictor is scored on.{reason}"
            )
        return cls(held, key_of({"tables": [table.digest() for table in held]}), skipped, examples)

    def configuration(self) -> dict[str, Any]:
        return {"corpus": self.digest}

    def tables(self, count: int, seed: int) -> list[Table]:
        return [self.held[position] for position in np.random.default_rng(seed).permutation(len(self.held))[:count]]


Teacher = PriorTeacher | CorpusTeacher
