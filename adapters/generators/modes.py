"""Mode-specific normalisation, as CTGAN, TVAE and CTAB-GAN+ lay it out."""

from collections.abc import Iterator

import numpy as np

Column = dict[str, np.ndarray]
"""A category has `codes`. A number has the `means` and `spreads` of its modes."""


def spans(columns: list[Column]) -> Iterator[slice]:
    """Where each column sits in the network's output: its category logits, or an offset and mode logits."""
    start = 0
    for column in columns:
        width = len(column["codes"]) if "codes" in column else 1 + len(column["means"])
        yield slice(start, start := start + width)


def decode(columns: list[Column], offsets: np.ndarray, logits: np.ndarray) -> np.ndarray:
    values = []
    for column, span in zip(columns, spans(columns), strict=True):
        if "codes" in column:
            values.append(column["codes"][logits[:, span].argmax(axis=1)])
        else:
            mode = logits[:, span][:, 1:].argmax(axis=1)
            values.append(column["means"][mode] + offsets[:, span.start].clip(-1, 1) * column["spreads"][mode])
    return np.column_stack(values).astype(float)
