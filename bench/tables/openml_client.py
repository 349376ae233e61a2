"""Tables from an OpenML server, through its own client, which is slow to import."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path

import pandas as pd

from tabfrontier.bench.support.errors import InputError, first_line

OPENML_SERVER_VARIABLE = "TABFRONTIER_OPENML_SERVER"


@contextmanager
def reaching_openml(what: str, advice: str = "") -> Iterator[None]:
    import openml

    if server := os.environ.get(OPENML_SERVER_VARIABLE):
        openml.config.server = server
    try:
        yield
    except Exception as error:  # Its client lets through the errors of every library beneath it.
        raise InputError(f"Could not get {what}: {first_line(error)}{advice}") from error


def openml_frame(identifier: int) -> tuple[pd.DataFrame, list[str], str | None]:
    """The table, its categorical columns and its target."""
    import openml

    dataset = openml.datasets.get_dataset(identifier, download_data=True)
    try:
        frame, _, is_categorical, names = dataset.get_data(dataset_format="dataframe")
    except Exception as error:  # The client checks no Parquet file, and would go on reading a broken one.
        shutil.rmtree(Path(openml.config.get_cache_directory(), "datasets", str(identifier)))
        raise ValueError("its file cannot be read, and was not kept. Try again.") from error
    return pd.DataFrame(frame), list(compress(names, is_categorical)), dataset.default_target_attribute
