from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from tabfrontier._arguments import check_seed
from tabfrontier._console import make_console, say, show_columns
from tabfrontier._defaults import DEFAULT_GENERATOR
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import check_output, is_within
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.release import RowGuard, release
from tabfrontier.bench.synthesis.saved_model import SavedModel, check_model_folder
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions, load
from tabfrontier.bench.tables.columns.schema import Schema
from tabfrontier.bench.tables.files import writing
from tabfrontier.bench.tables.files.reading import SUFFIXES
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_TRAIN, check_output_size, require_rows
from tabfrontier.bench.tables.table import Table


def _destination(out: Path | str | None, model: Path | str | None, data: Data | None = None) -> Path | None:
    if out is None:
        return None
    check_output(out := Path(out), SUFFIXES, data)
    if model is not None and (is_within(out, Path(model)) or is_within(Path(model), out)):
        raise InputError(f"{out} and the saved model {model} overlap. Choose another place for the output.")
    return out


def deliver(schema: Schema, table: Table, seed: int, original: pd.DataFrame | None, out: Path | None) -> pd.DataFrame:
    """The rows as a DataFrame typed like `original`, and as a file at `out` spelled like the input."""
    from_text = schema.separator is not None
    frame = schema.as_typed(table, seed, None if from_text else original)
    if out is not None:
        writing.write(schema.as_text(table, seed) if writing.is_text(out) else frame, out, schema.separator)
    return frame


def synth(
    data: Data,
    generator: str = DEFAULT_GENERATOR,
    rows: int | None = None,
    seed: int = 0,
    *,
    target: str | None = None,
    step: int | None = None,
    options: Mapping[str, Any] | None = None,
    out: Path | str | None = None,
    save_model: Path | str | None = None,
    quiet: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Train `generator` on all of `data`, a DataFrame or a path, and draw `rows` rows (by default as many).

    `reading` overrides inference: lists of columns as `categorical`, `numeric`, `dates` and `identifiers`,
    and `decimal`, `date_order`, `encoding` and `sheet`.
    """
    check_seed(seed)
    check_output_size(rows, columns=1)
    spec = resolve(generator, options, None if step is None else [step])
    if save_model is not None:
        check_model_folder(Path(save_model))
    out = _destination(out, save_model, data)
    loaded = load(data, target, ReadOptions(**reading))
    require_rows(len(loaded.table), MIN_ROWS_TO_TRAIN, loaded.source.name)
    check_output_size(rows, len(loaded.schema.columns))
    console = make_console(quiet)
    show_columns(console, loaded)

    adapter = spec.build()
    if step is None:
        step = spec.steps[-1] if adapter.default_step is None else adapter.default_step
    with showing(console):
        with counting(f"Training {spec.label}"):
            (checkpoint,) = train(adapter, loaded.table, [step], seed)
        with counting("Drawing rows"):
            guard = RowGuard.fit(loaded.table)
            table, notes = release(checkpoint, rows or len(loaded.table), seed, guard)
        say(console, notes)
        frame = deliver(loaded.schema, table, seed, loaded.source.frame, out)
    if save_model is not None:
        SavedModel(spec, checkpoint, loaded.schema, guard).save(Path(save_model))
        if adapter.holds_rows:
            say(make_console(), [f"The model in {save_model} holds real data. Guard it like the table itself."])
    return frame


def sample(
    model: Path | str,
    rows: int,
    seed: int = 0,
    *,
    generator: str | None = None,
    out: Path | str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Draw more rows from a model that `synth` saved."""
    check_seed(seed)
    out = _destination(out, model)
    saved = SavedModel.load(Path(model), generator)
    check_output_size(rows, len(saved.schema.columns))
    with showing(console := make_console(quiet)), counting("Drawing rows"):
        table, notes = release(saved.checkpoint, rows, seed, saved.guard)
        say(console, notes)
        return deliver(saved.schema, table, seed, None, out)
