"""Rows that leave the harness. They keep the rules, and neither copy nor come too near a real person."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.on_demand.given import Given
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.release.drawing import Drawing, KeepsCopying, Test, block_rows
from tabfrontier.bench.tables.table import Table

LEAST_CHECKED_ROWS, MOST_CHECKED_ROWS = 2_500, 5_000
SUSPECT_SHARE = 0.0175
"""Honest generators seldom have more near rows. One with 5% near-copies seldom has fewer."""
MOST_WITHHELD = 0.25
"""If more of a generator's rows are near-copies, the rest cannot be trusted either."""
MOSTLY_COPIES = 1 / 3
"""Near rows are mostly copies if chance explains less than this part of them."""
WARNING = "This generator makes more near-copies than chance would. Run `compare` to find a safer one."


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
    trial: Callable[[], float] | None = None
    """Gives the part of the near rows that is chance. It is costly, and so is held only on suspicion."""

    def release(self, wanted: Given | int, seed: int) -> Release:
        """An honest generator's rows are left alone, since withholding rows marks the people whom they were near."""
        drawn = self.unfiltered(wanted, seed)
        if not drawn.near_share:
            return drawn
        by_chance = self.trial() if self.trial else 0.0
        if by_chance == 1:
            return drawn._replace(near_share=0.0)
        are_many = drawn.near_share > MOST_WITHHELD
        if are_many and by_chance < MOSTLY_COPIES:
            raise KeepsCopying
        # Where strangers have many near rows, real people keep as many, or the holes would show where they are.
        withheld = 1 - by_chance if are_many or by_chance > 0.5 else 1.0
        table, notes, _ = self._draw(wanted, seed, withheld)
        return Release(table, [*notes, WARNING], drawn.near_share)

    def unfiltered(self, wanted: Given | int, seed: int) -> Release:
        """With its near-copies still in, and counted."""
        drawn = self._draw(wanted, seed)
        if self.near is None:
            return drawn
        # Given cells are not the generator's doing.
        marks = self.near.marks(drawn.table.take(slice(0 if isinstance(wanted, Given) else MOST_CHECKED_ROWS)))
        are_clearly_few = len(marks) and special.bdtr(marks.sum(), len(marks), 1.5 * SUSPECT_SHARE) < 0.02
        if len(marks) < LEAST_CHECKED_ROWS and not are_clearly_few:
            marks = self.near.marks(self.checkpoint.sample(LEAST_CHECKED_ROWS, seed))
        is_suspect = self.trial is not None and marks.mean() > SUSPECT_SHARE
        if is_suspect or self.near.is_excess(int(marks.sum()), len(marks)):
            return drawn._replace(near_share=float(marks.mean()))
        return drawn

    def _tests(self, rows: int, withheld: float, seed: int) -> dict[str, Test]:
        guard, near, rng = self.guard.for_output(rows), self.near, np.random.default_rng([seed, 7])

        def copies_a_row(drawn: Table, known: np.ndarray) -> np.ndarray:
            return guard.copies_a_row(drawn) & _is_drawn(known)

        def copies_a_value(drawn: Table, known: np.ndarray) -> np.ndarray:
            return guard.copies_a_value(drawn) & _has_no_number(drawn, known)

        def is_too_near(drawn: Table, known: np.ndarray) -> np.ndarray:
            assert near
            return near.marks(drawn) & _is_drawn(known) & (rng.random(len(drawn)) < withheld)

        tests: dict[str, Test] = {"equalled a real row": copies_a_row, "held one person's value": copies_a_value}
        return tests | {"came too near a real person": is_too_near} if withheld else tests

    def _draw(self, wanted: Given | int, seed: int, withheld: float = 0.0) -> Release:
        """`withheld` is the part of the near rows to draw again."""
        layout = self.checkpoint.wrapping.recoding.outer
        wanted = wanted if isinstance(wanted, Given) else Given.nothing(layout, wanted)
        values, tests = np.empty((len(wanted), len(layout.names))), self._tests(len(wanted), withheld, seed)
        refused: Counter[str] = Counter()
        size, given_up = block_rows(layout), set()
        for start in track(range(0, len(wanted), size), "Blocks of rows"):
            block = slice(start, start + size)
            its_seed = int(np.random.default_rng([seed, start]).integers(2**31)) if start else seed
            drawing = Drawing(self.checkpoint, wanted.take(block), tests)
            values[block] = drawing.run(its_seed).values
            refused += drawing.refused
            given_up |= set(self.checkpoint.wrapping.rules.sentences) - set(drawing.rules.sentences)
        notes = [f"This generator cannot keep a rule, so its rows may break it: {rule}." for rule in sorted(given_up)]
        return Release(layout.with_values(values), notes + self._notes(refused))

    def _notes(self, refused: Counter[str]) -> list[str]:
        generator = self.checkpoint.generator
        notes = [f"{rows:,} of the drawn rows {reason} and had to be drawn again." for reason, rows in refused.items()]
        if counts := [f"{name.replace('_', ' ')}: {count:,g}" for name, count in generator.sample_counts().items()]:
            notes.append(", ".join(counts).capitalize() + ".")
        if generator.control:
            notes.append("This generator is a control for testing the metrics. Do not share its rows.")
        elif self.guard.is_coarse:
            notes.append("The columns allow so few combinations that some rows equal real ones by chance.")
        return notes
