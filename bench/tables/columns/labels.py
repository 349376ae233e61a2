"""Categories. Only an empty cell is a gap: "NA", "None" and "007" are labels like any other."""

import unicodedata
from collections import defaultdict
from typing import Literal

import numpy as np

from tabfrontier.bench.tables.columns.numbers import parse_numbers
from tabfrontier.bench.tables.columns.spelling import Counts, Spelling, draw


def _fold(label: str) -> str:
    """ "Yes" and "YES" are one answer, but short codes such as "Aa" and "AA" may well differ."""
    if len(label) > 2:
        label = unicodedata.normalize("NFKC", label)
    return label.casefold() if len(label) > 2 or label.casefold() in ("no", "y", "n") else label


class LabelSpelling(Spelling):
    kind: Literal["category"] = "category"
    spellings: tuple[dict[str, int], ...]
    """For each code, the ways that it is written."""
    numbers: tuple[float, ...] | None = None
    """For each code its value, if the labels are numbers such as 0 and 1."""
    gaps: dict[str, int] = {}

    @classmethod
    def learn(cls, cells: Counts, fold_case: bool) -> "LabelSpelling":
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for cell in sorted(cells):
            if cell:
                groups[_fold(cell) if fold_case else cell][cell] = cells[cell]
        return cls(spellings=tuple(groups[key] for key in sorted(groups, key=lambda key: (key.casefold(), key))))

    @classmethod
    def of_numbers(cls, cells: Counts, values: dict[str, float], gaps: dict[str, int]) -> "LabelSpelling":
        groups: dict[float, dict[str, int]] = defaultdict(dict)
        for cell in sorted(values):
            groups[values[cell]][cell] = cells[cell]
        numbers = tuple(sorted(groups))
        return cls(spellings=tuple(groups[number] for number in numbers), numbers=numbers, gaps=gaps)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(max(ways, key=ways.__getitem__) for ways in self.spellings)

    @property
    def codes(self) -> dict[str, float]:
        return {cell: code for code, ways in enumerate(self.spellings) for cell in ways}

    def extended(self, cells: Counts) -> "LabelSpelling":
        """With another file's cells. It may write a known label as TRUE for true, or 1.0 for 1."""
        spellings = [dict(ways) for ways in self.spellings]
        known = {cell: int(code) for cell, code in self.codes.items()}
        by_fold = {_fold(cell): code for cell, code in known.items()}
        by_number = {number: known[cell] for cell, number in parse_numbers(known, ".").items()}
        by_number |= {number: code for code, number in enumerate(self.numbers or ())}
        numbers = parse_numbers(cells, ",") | parse_numbers(cells, ".")
        for cell in sorted(cells):
            if cell and cell not in known and cell not in self.gaps:
                code = by_number.get(numbers[cell]) if cell in numbers else None
                code = by_fold.setdefault(_fold(cell), len(spellings)) if code is None else code
                if code == len(spellings):
                    spellings.append({})
                spellings[code][cell] = cells[cell]
        return self.model_copy(update={"spellings": tuple(spellings)})

    def write(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = draw(self.gaps, len(values), rng)
        present = ~np.isnan(values)
        cells[present] = np.array(self.labels, object)[values[present].astype(int)]
        for code, ways in enumerate(self.spellings):
            if len(ways) > 1:
                cells[values == code] = draw(ways, int((values == code).sum()), rng)
        return cells
