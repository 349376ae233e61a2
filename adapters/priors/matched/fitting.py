"""Fits the prior to a corpus: one template a table, which holds no row, name, label or unit."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.adapters.priors.matched.graph import absolute_correlations, dependence
from tabfrontier.adapters.priors.matched.marginals import fit_shape
from tabfrontier.bench.priors.comparison import LEAST_TABLES
from tabfrontier.bench.priors.features import MOST_ROWS, NUMERIC_UNIQUENESS, at_most
from tabfrontier.bench.support import plain_data
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.errors import InputError, decoding
from tabfrontier.bench.support.stored import check_format
from tabfrontier.bench.tables.corpora.reading import read_each
from tabfrontier.bench.tables.table import Table

SHIPPED = Path(__file__).with_name("parameters.npz")
LEAST_ROWS, MOST_COLUMNS, MOST_TEMPLATES = 20, 40, 2_000
TYPES: dict[str, Any] = {
    **dict.fromkeys(("rows", "width", "kept", "present", "distinct"), np.uint16),
    **dict.fromkeys(("dependence", "knots", "strength"), np.float16),
    "is_text": bool,
}


def is_continuous(is_text: np.ndarray, distinct: np.ndarray, rows: int) -> np.ndarray:
    return ~is_text & (distinct >= NUMERIC_UNIQUENESS * rows)


def _template(table: Table) -> dict[str, Any]:
    if len(table) < LEAST_ROWS:
        raise InputError(f"It has fewer than {LEAST_ROWS} rows.")
    chosen = np.random.default_rng(0).permutation(len(table.names))[:MOST_COLUMNS]
    cells, is_text = at_most(table.values, MOST_ROWS).T[chosen], table.categorical[chosen]
    present = [column[~np.isnan(column)] for column in cells]
    distinct = np.array([len(np.unique(column)) for column in present])
    scaled = [column / (np.abs(known).max(initial=0) or 1) for column, known in zip(cells, present, strict=True)]
    filled = np.array(
        [
            np.nan_to_num(column, nan=np.nansum(column) / max(len(known), 1))
            for column, known in zip(scaled, present, strict=True)
        ]
    )
    return {
        "rows": [cells.shape[1]],
        "width": [len(table.names)],
        "kept": [len(chosen)],
        "dependence": [dependence(filled, is_continuous(is_text, distinct, cells.shape[1]))],
        "is_text": is_text,
        "present": list(map(len, present)),
        "distinct": distinct,
        "knots": list(map(fit_shape, present, is_text)),
        "strength": absolute_correlations(filled).max(axis=1).round(2),
    }


def fit(corpora: Sequence[str], part: tuple[float, float], out: Path) -> tuple[int, dict[str, str]]:
    """Returns how many tables were fitted, and why others were skipped."""
    templates, skipped = read_each(corpora, lambda _, read: _template(read()), MOST_TEMPLATES, 0, part)
    if len(templates) < LEAST_TABLES:
        raise InputError(f"There are {len(templates)} usable tables; at least {LEAST_TABLES} are needed.")
    fields = {name: np.concatenate([each[name] for each in templates]).astype(kind) for name, kind in TYPES.items()}
    with replacing(out) as scratch, scratch.open("wb") as file:
        plain_data.save({"format": 1, "part": list(part), **fields}, file)
    return len(templates), skipped


@cache
def _load(path: Path, changed: int) -> dict[str, Any]:
    with decoding(path):
        fields = plain_data.load(path)
        check_format(fields["format"], path)
        wide = {name: fields[name].astype({"u": int, "f": float, "b": bool}[fields[name].dtype.kind]) for name in TYPES}
    return wide | {"first": wide["kept"].cumsum() - wide["kept"]}


def load(parameters: str | None) -> dict[str, Any]:
    path = Path(parameters or SHIPPED)
    return _load(path, path.stat().st_mtime_ns)
