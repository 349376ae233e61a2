"""Rows that leave the harness. They keep the rules, and neither copy nor come too near a real person."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.drawing import Drawing, KeepsCopying, Test, block_rows
from tabfrontier.bench.synthesis.given import Given
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.tables.table import Table

LEAST_CHECKED_ROWS, MOST_CHECKED_ROWS = 1_000, 5_000
MOST_WITHHELD = 0.25
"""If more of a generator's rows are near-copies, the rest cannot be trusted either."""


class Release(NamedTuple):
    table: Table
    notes: list[str]
    near_share: float = 0.0
    """Of the generator's rows that were near-copies, if that is more than chance explains."""


def _is_drawn(known: np.ndarray) -> np.ndarray:
    """A row that the user mostly gave is as near a real one as the user made it."""
    return known.mean(axis=1) <= 0.5


def _has_no_number(rows: Table, known: np.ndarray) -> np.ndarray:
    """Given numbers may decide others, as a total and a count decide a price."""
    return ~(known & ~rows.categorical).any(axis=1)


@dataclass(frozen=True)
class Releaser:
    checkpoint: Checkpoint
    guard: RowGuard = field(default_factory=RowGuard)
    near: NearRows | None = None

    def release(self, wanted: Given | int, seed: int) -> Release:
        """An honest generator's rows are left alone, since withholding rows marks the people whom they were near."""
        drawn = self.unfiltered(wanted, seed)
        if not drawn.near_share:
            return drawn
        if drawn.near_share > MOST_WITHHELD:
            raise KeepsCopying
        table, notes, _ = self._draw(wanted, seed, withholds_near=True)
        warning = "This generator makes more near-copies than chance would. Run `compare` to find a safer one."
        return Release(table, [*notes, warning], drawn.near_share)

    def unfiltered(self, wanted: Given | int, seed: int) -> Release:
        """With its near-copies still in, and counted."""
        drawn = self._draw(wanted, seed)
        if self.near is None:
            return drawn
        checked = drawn.table.take(slice(MOST_CHECKED_ROWS))
        # A few rows cannot show an excess, and given cells are not the generator's doing.
        if isinstance(wanted, Given) or (len(checked) < LEAST_CHECKED_ROWS and self.near.marks(checked).any()):
            checked = self.checkpoint.sample(LEAST_CHECKED_ROWS, seed)
        marked = int(self.near.marks(checked).sum())
        return drawn._replace(near_share=marked / len(checked) * self.near.is_excess(marked, len(checked)))

    def _tests(self, rows: int, withholds_near: bool) -> dict[str, Test]:
        guard, near = self.guard.for_output(rows), self.near
        tests: dict[str, Test] = {
            "equalled a real row": lambda drawn, known: guard.copies_a_row(drawn) & _is_drawn(known),
            "held one person's value": lambda drawn, known: guard.copies_a_value(drawn) & _has_no_number(drawn, known),
        }
        if near and withholds_near:
            tests["came too near a real person"] = lambda drawn, known: near.marks(drawn) & _is_drawn(known)
        return tests

    def _draw(self, wanted: Given | int, seed: int, withholds_near: bool = False) -> Release:
        layout, generator = self.checkpoint.wrapping.recoding.outer, self.checkpoint.generator
        wanted = wanted if isinstance(wanted, Given) else Given.nothing(layout, wanted)
        values, tests = np.empty((len(wanted), len(layout.names))), self._tests(len(wanted), withholds_near)
        refused: Counter[str] = Counter()
        for start in track(range(0, len(wanted), size := block_rows(layout)), "Blocks of rows"):
            block, its_seed = slice(start, start + size), np.random.default_rng([seed, start]).integers(2**31)
            drawing = Drawing(self.checkpoint, wanted.take(block), tests)
            values[block] = drawing.run(int(its_seed) if start else seed).values
            refused += drawing.refused
        notes = [
            f"{count:,} of the drawn rows {reason} and had to be drawn again." for reason, count in refused.items()
        ]
        if counts := generator.sample_counts():
            notes.append(
                ", ".join(f"{name.replace('_', ' ')}: {n:,g}" for name, n in counts.items()).capitalize() + "."
            )
        if generator.control:
            notes.append("This generator is a control for testing the metrics. Do not share its rows.")
        elif self.guard.is_coarse:
            notes.append("The columns allow so few combinations that some rows equal real ones by chance.")
        return Release(layout.with_values(values), notes)
