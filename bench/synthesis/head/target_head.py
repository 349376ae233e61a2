"""Draws the target of finished rows again, so that cached samples get a head without any training."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.table import Table


def prepare() -> None:
    """Keeps the learners' imports, which take seconds, out of the timings."""
    from tabfrontier.bench.synthesis.head import ensemble  # noqa: F401


class TargetHead(NamedTuple):
    fitted: dict[str, Any]
    """Some of it is real rows."""
    column: int
    """The target's place among the codec's columns."""

    @classmethod
    def fit(cls, rows: Table, codec: Codec, seed: int) -> "TargetHead | None":
        """None where the generator's own draw of the target must stand."""
        from tabfrontier.bench.synthesis.head import ensemble

        data = codec.encode(rows, seed)
        if rows.target is not None and not rows.is_classification:
            # The codec fills a number's gaps at random, which the head would learn as noise.
            has_target = ~np.isnan(rows.values[:, rows.target])
            data = replace(data, values=data.values[has_target], people=rows.take(has_target).people)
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
