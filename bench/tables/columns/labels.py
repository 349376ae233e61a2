"""Categories. Only an empty cell is a gap: "NA", "None" and "007" are labels like any other."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from typing import Literal

import numpy as np

from tabfrontier.bench.tables.columns.numbers import parse_numbers
from tabfrontier.bench.tables.columns.spelling import GAP_MARKERS, RARE, Counts, Spelling, draw, shared_ways


def _fold(label: str) -> str:
    """ "Yes" and "YES" are one answer, but short codes such as "Aa" and "AA" may well differ."""
    if len(label) > 2:
        label = unicodedata.normalize("NFKC", label)
    return label.casefold() if len(label) > 2 or label.casefold() in ("no", "y", "n") else label


def recoded(values: np.ndarray, recode: np.ndarray) -> np.ndarray:
    return np.append(recode, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]


class LabelSpelling(Spelling):
    kind: Literal["category"] = "category"
    spellings: tuple[dict[str, int], ...]
    """For each code, the ways that it is written."""
    numbers: tuple[float, ...] | None = None
    """For each code its value, if the labels are numbers such as 0 and 1. `(rare)` comes last and has none."""
    gaps: dict[str, int] = {}

    @classmethod
    def learn(cls, cells: Counts, fold_case: bool) -> "LabelSpelling":
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for cell in sorted(cells):
            if cell:
                groups[_fold(cell) if fold_case else cell][cell] = round(cells[cell])
        return cls(spellings=tuple(groups[key] for key in sorted(groups, key=lambda key: (key.casefold(), key))))

    @classmethod
    def of_numbers(cls, cells: Counts, values: dict[str, float], gaps: Counts) -> "LabelSpelling":
        groups: dict[float, dict[str, int]] = defaultdict(dict)
        for cell in sorted(values):
            groups[values[cell]][cell] = round(cells[cell])
        numbers = tuple(sorted(groups))
        spellings = tuple(groups[number] for number in numbers)
        return cls(spellings=spellings, numbers=numbers, gaps=shared_ways(gaps, sum(cells.values())))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(max(ways, key=ways.__getitem__) for ways in self.spellings)

    @property
    def codes(self) -> dict[str, float]:
        return {cell: code for code, ways in enumerate(self.spellings) for cell in ways}

    def without_rare_ways(self, cells: Counts) -> "LabelSpelling":
        """Each label keeps the ways of writing it that enough people share, or else its commonest."""
        everyone = sum(cells.values())
        spellings = [
            shared_ways({way: cells.get(way, 0) for way in ways}, everyone) or {label: 1}
            for label, ways in zip(self.labels, self.spellings, strict=True)
        ]
        return self.model_copy(update={"spellings": tuple(spellings)})

    def pooled(self, codes: Collection[int]) -> tuple["LabelSpelling", np.ndarray]:
        """With these codes as one last label, `(rare)`; and the new code of each old one."""
        pool = set(codes)
        kept = [code for code, label in enumerate(self.labels) if code not in pool and label != RARE]
        recode = np.full(len(self.spellings), len(kept))
        recode[kept] = range(len(kept))
        spellings = (*(self.spellings[code] for code in kept), {RARE: 1})
        numbers = self.numbers and tuple(self.numbers[code] for code in kept)
        return self.model_copy(update={"spellings": spellings, "numbers": numbers}), recode

    def extended(self, cells: Counts) -> "LabelSpelling":
        """With another file's cells. It may write a known label as TRUE for true, or 1.0 for 1."""
        spellings = [dict(ways) for ways in self.spellings]
        known = {cell: int(code) for cell, code in self.codes.items()}
        by_fold = {_fold(cell): code for cell, code in known.items()}
        by_number = {number: known[cell] for cell, number in parse_numbers(known, ".").items()}
        by_number |= {number: code for code, number in enumerate(self.numbers or ())}
        numbers = parse_numbers(cells, ",") | parse_numbers(cells, ".")
        for cell in sorted(cells):
            if cell and cell not in known and not (self.numbers and cell.casefold() in GAP_MARKERS):
                code = by_number.get(numbers[cell]) if cell in numbers else None
                code = by_fold.setdefault(_fold(cell), len(spellings)) if code is None else code
                if code == len(spellings):
                    spellings.append({})
                spellings[code][cell] = 0
        return self.model_copy(update={"spellings": tuple(spellings)})

    def write(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = draw(self.gaps, len(values), rng)
        present = ~np.isnan(values)
        cells[present] = np.array(self.labels, object)[values[present].astype(int)]
        for code, ways in enumerate(self.spellings):
            if len(ways) > 1:
                cells[values == code] = draw(ways, int((values == code).sum()), rng)
        return cells
