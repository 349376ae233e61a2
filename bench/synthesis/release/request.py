"""The rows that a user asks of a model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tabfrontier.bench.support.progress import counting
from tabfrontier.bench.synthesis.on_demand.conditions import Conditions
from tabfrontier.bench.synthesis.release.delivery import Delivery
from tabfrontier.bench.synthesis.release.releaser import Release, Releaser
from tabfrontier.bench.synthesis.saved_model import SavedModel
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions
from tabfrontier.bench.tables.columns.schema import Schema
from tabfrontier.bench.tables.limits import check_output_size
from tabfrontier.bench.tables.table import Table

Tell = Callable[[Iterable[str]], None]


@dataclass(frozen=True)
class Request:
    rows: int | None
    seed: int
    given: Mapping[str, Any] = field(default_factory=dict)
    given_file: Data | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    def conditions(self, schema: Schema, usual_rows: int, unpooled: Schema | None = None) -> Conditions | int:
        """With nothing given, just the number of rows."""
        check_output_size(self.rows, len(schema.columns))
        if self.given_file is not None:
            return Conditions.read(self.given, self.given_file, self.rows, schema, self.reading, unpooled)
        rows = self.rows or usual_rows
        return Conditions.read(self.given, None, rows, schema, self.reading) if self.given else rows

    def draw(self, releaser: Releaser, wanted: Conditions | int, tell: Tell, real: Table | None = None) -> Release:
        """With `real`, a file's cells may lie as far out as the real rows do."""
        if isinstance(wanted, Conditions):
            wanted.require_possible(releaser.checkpoint, real)
        with counting("Drawing rows"):
            release = releaser.release(wanted.given if isinstance(wanted, Conditions) else wanted, self.seed)
        tell(release.notes)
        if self.given_file is not None:
            tell(["The given file's cells are written as they are. If they are real, guard the output like them."])
        return release

    def delivery(self, schema: Schema, rows: Table, wanted: Conditions | int, like: pd.DataFrame | None) -> Delivery:
        verbatim = wanted.verbatim if isinstance(wanted, Conditions) else pd.DataFrame()
        return Delivery(schema, rows, self.seed, like, verbatim)

    def fulfil(self, model: SavedModel, tell: Tell, usual_rows: int = 1) -> Delivery:
        """With no real rows at hand."""
        wanted = self.conditions(model.schema, usual_rows)
        release = self.draw(model.releaser(), wanted, tell)
        return self.delivery(model.schema, release.table, wanted, None)
