"""Draws the target of finished rows again, so that cached samples get a head without any training."""

from typing import Any, NamedTuple

import numpy as np

from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import TrainingData


def prepare() -> None:
    """Keeps the learners' imports, which take seconds, out of the timings."""
    from tabfrontier.bench.synthesis.head import ensemble  # noqa: F401


class TargetHead(NamedTuple):
    fitted: dict[str, Any]
    """Some of it is real rows."""
    column: int
    """The target's place among the codec's columns."""

    @classmethod
    def fit(cls, data: TrainingData, seed: int) -> "TargetHead | None":
        """None where the generator's own draw of the target must stand."""
        from tabfrontier.bench.synthesis.head import ensemble

        if data.target is None or not ensemble.applies_to(data):
            return None
        return cls(ensemble.fit(data, np.random.default_rng([seed, 3])), data.target)

    def redraw(self, rows: Table, codec: Codec, seed: int, keeps_shares: bool = True) -> Table:
        from tabfrontier.bench.synthesis.head import ensemble

        assert rows.target is not None
        rng, everywhere = np.random.default_rng([seed, 12]), np.ones(rows.values.shape, bool)
        cells = codec.encode_given(rows.values, everywhere, ~everywhere)
        cells[:, self.column] = ensemble.draw(self.fitted, np.delete(cells, self.column, axis=1), rng)
        target, values = codec.columns[rows.target], rows.values.copy()
        values[:, rows.target] = target.decode(cells[:, self.column :][:, : len(target.levels)], rng, keeps_shares)
        return rows.with_values(values)
