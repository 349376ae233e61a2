"""The HDF5 dump of a prior that nanoTabPFN and TFM-Playground train from."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd

from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.errors import InputError, decoding
from tabfrontier.bench.tables.limits import check_size

TARGET, CHUNK_CELLS, FORMAT = "target", 2**14, 1
MOST_READ = 100_000
"""A dump's tables are independent draws, so its first ones are a fair sample of it."""
SPLITS = ("train_test_split_index", "single_eval_pos")
"""TFM-Playground writes the first, and nanoTabPFN reads the second."""


@dataclass(frozen=True)
class Layout:
    """Loaders stack tables into batches, so all have the same rows, and zeros for features that they lack."""

    rows: int
    features: int
    classes: int
    """The most. With 0, the target is a number."""


class Tasks(NamedTuple):
    """Some tables, under the dump's own names."""

    X: np.ndarray
    y: np.ndarray
    num_features: np.ndarray
    train_test_split_index: np.ndarray
    is_categorical: np.ndarray
    """(tables, features). It is our own addition, which loaders ignore."""


def write_dump(blocks: Iterable[Tasks], tables: int, layout: Layout, path: Path) -> None:
    """Holds one block in memory at a time. The same tables give the same bytes."""
    rows, features = layout.rows, layout.features
    shapes = {"X": (rows, features), "y": (rows,), "is_categorical": (features,)}
    types = {"X": "f4", "y": "f4", "is_categorical": "u1"}
    together, start = min(tables, max(1, CHUNK_CELLS // (rows * features))), 0
    with replacing(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs["tabfrontier_format"] = FORMAT
        for name in (*Tasks._fields, "num_datapoints", SPLITS[1]):
            shape, kind = shapes.get(name, ()), types.get(name, "i4")
            storage = {"chunks": (together, *shape), "compression": "lzf"} if name in ("X", "y") else {}
            file.create_dataset(name, (tables, *shape), kind, **storage)
        file["problem_type"] = "classification" if layout.classes else "regression"
        file["original_batch_size"] = [1]  # No two tables share their prior's settings.
        if layout.classes:
            file["max_num_classes"] = [layout.classes]
        for block in blocks:
            fields = block._asdict() | {"num_datapoints": rows, SPLITS[1]: block.train_test_split_index}
            for name, values in fields.items():
                file[name][start : start + len(block.y)] = values
            start += len(block.y)


def _count_tables(file: h5py.File) -> int:
    name, shapes = Path(file.filename).name, [getattr(file.get(key), "shape", None) or () for key in ("X", "y")]
    if len(shapes[0]) != 3 or shapes[1][:2] != shapes[0][:2]:
        raise InputError(f"{name} is no prior dump: it needs X (tables, rows, features) and y (tables, rows).")
    if file.attrs.get("tabfrontier_format", FORMAT) > FORMAT:
        raise InputError(f"{name} was written by a later tabfrontier. Upgrade to read it.")
    tables, rows, features = file["X"].shape
    check_size(rows, features, name)
    return tables


def _read_table(file: h5py.File, number: int) -> pd.DataFrame:
    """Without its padding, and with the target last."""
    rows, features = (int(file[key][number]) if key in file else None for key in ("num_datapoints", "num_features"))
    frame = pd.DataFrame(file["X"][number, :rows, :features].astype(float)).add_prefix("x")
    labels = list(frame.columns[file["is_categorical"][number, :features] > 0]) if "is_categorical" in file else []
    frame[TARGET] = file["y"][number, :rows].astype(float).ravel()
    is_classes = file["problem_type"][()] == b"classification" if "problem_type" in file else "max_num_classes" in file
    for name in labels + [TARGET] * bool(is_classes):
        frame[name] = frame[name].map("{:g}".format, na_action="ignore")
    return frame


@contextmanager
def dumped_tables(path: Path) -> Iterator[tuple[int, Callable[[int], pd.DataFrame]]]:
    """How many tables may be read, and how to read one."""
    with decoding(path):
        file = h5py.File(path)
    with file:
        yield min(_count_tables(file), MOST_READ), partial(_read_table, file)
