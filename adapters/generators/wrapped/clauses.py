"""A vocabulary made from one table, in which a clause such as "age is 041" takes about two tokens.

A label's clause is one token. A number is counted up from its column's least, in digits of a fixed width. Its clause
opens with a token that holds the name and the leading digits, and goes on two digits at a time.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.adapters.generators.wrapped import sentences
from tabfrontier.bench.tables.codec import decimals_of
from tabfrontier.bench.tables.training_data import TrainingData

EDGE = "<|endoftext|>"
DIGITS = [f"{number:0{width}}" for width in (1, 2) for number in range(10**width)]
FIRST_OPENING = 1 + len(DIGITS)
TICKS, MOST_DIGITS = 100, 9
"""A number is rounded to a power of ten that leaves at least 100 ticks between its distinct values' quartiles."""
LEAST_ROWS, LEAST_SHARE = 20, 1 / 8
"""An opening takes in one more digit while this many rows, and this share of them, have it."""

Column = dict[str, Any]


def _unit(values: np.ndarray) -> float:
    distinct = np.unique(values)
    spread = np.ptp(np.quantile(distinct, [0.25, 0.75]))
    finest = -np.inf if (decimals := decimals_of(distinct)) is None else -decimals
    fitting = np.floor(np.log10(np.ptp(distinct))) + 2 - MOST_DIGITS
    return float(10 ** max(np.floor(np.log10(spread / TICKS)), finest, fitting))


def _openings(cells: pd.Series, least: float, length: int = 1) -> Iterator[str]:
    for opening, sharing in cells.groupby(cells.str[:length]):
        if len(sharing) >= least and length < len(sharing.iloc[0]):
            yield from _openings(sharing, least, length + 1)
        else:
            yield str(opening)


def spell(data: TrainingData) -> tuple[list[Column], pd.DataFrame]:
    """Each column's description, and the rows as words."""
    columns, words = [], {}
    for column, values in zip(sentences.describe(data), data.values.T, strict=True):
        name, labels = column["name"], column["labels"]
        if labels:
            words[name] = pd.Series(labels).take(values.astype(int)).to_numpy()
            columns.append({"name": name, "openings": labels, "width": 0})
            continue
        low, unit = float(values.min()), _unit(values)
        ticks = pd.Series(np.round((values - low) / unit).astype(int))
        width = len(str(ticks.max()))
        words[name] = ticks.astype(str).str.zfill(width)
        openings = list(_openings(words[name], max(LEAST_ROWS, LEAST_SHARE * len(values))))
        columns.append({"name": name, "openings": openings, "width": width, "low": low, "unit": unit})
    return columns, pd.DataFrame(words)


def vocabulary(columns: list[Column]) -> list[str]:
    openings = [f"{column['name']} is {opening}" for column in columns for opening in column["openings"]]
    return [EDGE, *(f"##{digits}" for digits in DIGITS), *openings]


def tokenizer(columns: list[Column]) -> Any:
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    numbered = {token: number for number, token in enumerate(vocabulary(columns))}
    made = Tokenizer(models.WordPiece(numbered, unk_token=EDGE, max_input_chars_per_word=1_000))
    made.pre_tokenizer = pre_tokenizers.Split(", ", "removed")
    made.post_processor = processors.TemplateProcessing(single=f"{EDGE} $A", special_tokens=[(EDGE, 0)])
    return PreTrainedTokenizerFast(tokenizer_object=made, eos_token=EDGE, pad_token=EDGE)


def most_tokens(columns: list[Column]) -> int:
    return 1 + sum(1 + column["width"] // 2 for column in columns)


class Writing:
    """Rows that are being written a token at a time, each with its own order of columns."""

    def __init__(self, columns: list[Column], orders: np.ndarray) -> None:
        self.columns, self.orders = columns, orders
        openings = [
            (int(opening), column["width"] - len(opening)) if column["width"] else (code, 0)
            for column in columns
            for code, opening in enumerate(column["openings"])
        ]
        self._value = np.array([0, *map(int, DIGITS), *(value for value, _ in openings)])
        self._digits_after = np.array([0] * FIRST_OPENING + [after for _, after in openings])
        self._bounds = FIRST_OPENING + np.cumsum([0, *(len(column["openings"]) for column in columns)])
        self._cells = np.zeros(orders.shape, int)
        self._opened, self._digits_left = np.zeros((2, len(orders)), int)

    @property
    def unfinished(self) -> np.ndarray:
        return (self._opened < len(self.columns)) | (self._digits_left > 0)

    def _column_at(self, places: np.ndarray) -> np.ndarray:
        return self.orders[np.arange(len(places)), places.clip(0, len(self.columns) - 1)]

    def allowed(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the range of tokens that may come next."""
        column, wants = self._column_at(self._opened), [self._digits_left == 1, self._digits_left > 1]
        first = np.select(wants, [1, 11], self._bounds[column])
        return first, np.select(wants, [11, FIRST_OPENING], self._bounds[column + 1])

    def add(self, tokens: np.ndarray) -> None:
        taken, rows = np.minimum(self._digits_left, 2), np.flatnonzero(self.unfinished)
        self._opened[rows] += taken[rows] == 0
        self._digits_left[rows] += (self._digits_after[tokens] - taken)[rows]
        at = rows, self._column_at(self._opened - 1)[rows]
        self._cells[at] = self._cells[at] * 10 ** taken[rows] + self._value[tokens[rows]]

    def values(self) -> np.ndarray:
        lows, units = np.array([(column.get("low", 0), column.get("unit", 1)) for column in self.columns]).T
        return lows + units * self._cells.astype(float)
