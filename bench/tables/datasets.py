"""Benchmark datasets by name: their reference copies, a folder's, or scikit-learn's own files."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.tables.columns.inference import ReadOptions, infer
from tabfrontier.bench.tables.fetching import INDEX_COLUMNS, Registered, fetch, is_fetched, registry
from tabfrontier.bench.tables.files.reading import Source, read
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_SPLIT, MIN_ROWS_TO_TRAIN, require_people, require_rows
from tabfrontier.bench.tables.openml_client import OPENML_SERVER_VARIABLE, openml_frame, reaching_openml
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

DATA_DIR_VARIABLE = "TABFRONTIER_DATA_DIR"
CUT = re.compile(r"([^:]+):(\d+)(%?)")
"""As in adult:200 or abalone:20%, which train on that many of the training rows."""

BUNDLED = {
    "breast-cancer": ("load_breast_cancer", ["target"], "Wolberg, Street and Mangasarian 1995; UCI"),
    "diabetes-progression": ("load_diabetes", ["sex"], "Efron, Hastie, Johnstone and Tibshirani 2004"),
    "wine-cultivars": ("load_wine", ["target"], "Forina et al. 1988; UCI"),
}
"""Real tables that ship in scikit-learn: each one's loader, categorical columns and credit."""


@dataclass(frozen=True)
class Dataset:
    name: str
    table: Table
    credit: str = ""
    cut_from: str | None = None
    train_rows: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", safe_name(self.name))
        require_rows(len(self.table), MIN_ROWS_TO_SPLIT, self.name)
        require_people(self.table, MIN_ROWS_TO_SPLIT, self.name)
        check_target(self.table, self.name)

    @cached_property
    def digest(self) -> str:
        return self.table.digest()


def check_target(table: Table, what: str) -> None:
    if table.target is None:
        raise InputError(f"{what} needs a target column.")
    varies = [len(np.unique(column[~np.isnan(column)])) > 1 for column in table.values.T]
    if not varies[table.target]:
        raise InputError(f"{what}: the target {table.names[table.target]!r} has fewer than two different values.")
    if sum(varies) < 2:
        raise InputError(f"{what}: no column but the target varies, so there is nothing to predict it from.")


def paper_datasets() -> list[str]:
    return [name for name in registry() if name != "adult"]


def dataset_label(name: str) -> str:
    return safe_name(f"{cut[1]}-{cut[2]}{'-percent' * bool(cut[3])}" if (cut := CUT.fullmatch(name)) else name)


def _cut(whole: Dataset, label: str, amount: int, is_percent: bool) -> Dataset:
    most = len(split(whole.table, 0).train)
    rows = round(amount / 100 * most) if is_percent else amount
    if not MIN_ROWS_TO_TRAIN <= rows <= most:
        raise InputError(f"{whole.name} can train on {MIN_ROWS_TO_TRAIN} to {most:,} rows, not {rows:,}.")
    return replace(whole, name=label, cut_from=whole.name, train_rows=rows)


def load_dataset(name: str, data_dir: Path | None = None) -> Dataset:
    if cut := CUT.fullmatch(name):
        return _cut(load_dataset(cut[1], data_dir), dataset_label(name), int(cut[2]), bool(cut[3]))
    folder = data_dir or os.environ.get(DATA_DIR_VARIABLE)
    if name in BUNDLED:
        return _from_scikit_learn(name)
    if folder:
        return _from_folder(name, Path(folder))
    if name not in registry():
        raise InputError(f"Unknown dataset {name!r}. Choose from {', '.join([*registry(), *BUNDLED])}.")
    if os.environ.get(OPENML_SERVER_VARIABLE) and not is_fetched(name):  # Such a site may reach no other host.
        return _from_openml(name, registry()[name])
    return _from_folder(name, fetch(name))


def _typed(source: Source, target: str, categorical: Collection[str], classify: bool) -> Table:
    """A benchmark's types are declared, never guessed: whatever is not a category is a number."""
    categories = {*categorical, target} if classify else set(categorical) - {target}
    numbers = [name for name in source.frame if name not in categories]
    return infer(source, target, ReadOptions(categorical=sorted(categories), numeric=numbers)).table


def _from_scikit_learn(name: str) -> Dataset:
    import sklearn.datasets

    loader, categorical, credit = BUNDLED[name]
    raw_units = {"scaled": False} if loader == "load_diabetes" else {}
    frame = getattr(sklearn.datasets, loader)(as_frame=True, **raw_units).frame
    return Dataset(name, _typed(read(frame), "target", categorical, "target" in categorical), credit)


def _from_folder(name: str, folder: Path) -> Dataset:
    index = read(folder / "index.csv").frame
    if missing := [column for column in INDEX_COLUMNS if column not in index]:
        raise InputError(f"{folder / 'index.csv'} lacks the columns {', '.join(missing)}.")
    if name not in set(index["name"]):
        raise InputError(f"{folder / 'index.csv'} has no dataset {name!r}. It lists {', '.join(index['name'])}.")
    entry = index[index["name"] == name].iloc[0]
    if (task := entry["task"].lower()) not in ("classification", "regression"):
        raise InputError(f"{folder / 'index.csv'}: the task of {name} must be classification or regression.")
    categorical = [column for column in entry["categorical_columns"].split("|") if column]
    table = _typed(read(folder / f"{name}.csv"), entry["target"], categorical, task == "classification")
    return Dataset(name, table, registry()[name].credit if name in registry() else entry.get("source", ""))


def _from_openml(name: str, entry: Registered) -> Dataset:
    offline = f"\nTo work offline, pass --data-dir or set {DATA_DIR_VARIABLE}."
    with reaching_openml(f"{name} (OpenML dataset {entry.openml_id})", offline):
        frame, categorical, target = openml_frame(entry.openml_id)
    if target is None or target not in frame:
        raise InputError(f"OpenML dataset {entry.openml_id} ({name}) names no single target.")
    source = replace(read(frame.drop(columns=entry.drop, errors="ignore")), name=name)
    table = _typed(source, target, set(categorical) - set(entry.drop), entry.task == "classification")
    return Dataset(name, table, entry.credit)
