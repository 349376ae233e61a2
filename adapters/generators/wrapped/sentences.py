"""Rows as GReaT's sentences, "age is 41, plan is basic", in words that its parser can read back."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.training_data import TrainingData

DIGITS = 7
MOST_OPENINGS = 200
LONGEST_PHRASE = 60
RESERVED = ("", "None", "placeholder")
"""What the package's parser takes for a missing value."""


def _readable(texts: Iterable[str]) -> list[str]:
    """Distinct phrases with none of the parser's separators."""
    phrases: list[str] = []
    for text in texts:
        words = [word for word in re.findall(r"[\w<>=+-]*[^\W_]", text) if word != "is"]
        phrase = " ".join(words)[:LONGEST_PHRASE].rstrip(" <>=+-_").removesuffix(" is")
        phrase = f"{phrase} value".strip() if phrase in RESERVED else phrase
        numbered = (f"{phrase} {number}" for number in range(2, len(phrases) + 3))
        phrases.append(next(choice for choice in (phrase, *numbered) if choice not in phrases))
    return phrases


def describe(data: TrainingData) -> list[dict[str, Any]]:
    return [
        {"name": name, "labels": _readable(labels)}
        for name, labels in zip(_readable(data.names), data.labels, strict=True)
    ]


def _spell(number: float) -> str:
    if number == round(number):
        return str(int(number))
    return np.format_float_positional(number, DIGITS, fractional=False, trim="-")


def as_words(columns: list[dict[str, Any]], values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            column["name"]: [column["labels"][int(cell)] if column["labels"] else _spell(cell) for cell in cells]
            for column, cells in zip(columns, values.T, strict=True)
        }
    )


def write(words: pd.DataFrame) -> list[str]:
    return [", ".join(f"{name} is {cell}" for name, cell in row.items()) for row in words.to_dict("records")]


def opening(column: dict[str, Any], words: pd.DataFrame) -> tuple[str, dict[str, float]]:
    """The name of the column that starts every sentence, and each value's chance. Many numbers become quantiles."""
    cells = words[column["name"]]
    count = min(max(len(cells) // 5, 2), MOST_OPENINGS)
    if not column["labels"] and cells.nunique() > count:
        cells = cells.iloc[np.argsort(cells.to_numpy(float))[(np.arange(count) * 2 + 1) * len(cells) // (2 * count)]]
    return str(cells.name), {cell: float(share) for cell, share in sorted(cells.value_counts(normalize=True).items())}


def read(column: dict[str, Any], words: pd.Series) -> np.ndarray:
    """NaN where a number does not parse, or a category is unknown."""
    codes = {label: code for code, label in enumerate(column["labels"])}
    return (words.map(codes) if codes else pd.to_numeric(words, errors="coerce")).to_numpy(float)


def valid_rows(columns: list[dict[str, Any]], words: pd.DataFrame) -> np.ndarray:
    values = np.column_stack([read(column, words[column["name"]]) for column in columns])
    return values[np.isfinite(values).all(axis=1)]
