"""`synth` and `sample`: rows from one generator, or from a saved model."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from tabfrontier._arguments import check_seed
from tabfrontier._console import make_console, say
from tabfrontier._defaults import DEFAULT_GENERATOR
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import check_output, is_within
from tabfrontier.bench.support.progress import showing
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.synthesis.private.budget import DEFAULT_DELTA
from tabfrontier.bench.synthesis.private.training import train_privately
from tabfrontier.bench.synthesis.release.delivery import Delivery
from tabfrontier.bench.synthesis.release.request import Request
from tabfrontier.bench.synthesis.saved_model import SavedModel, check_model_folder
from tabfrontier.bench.synthesis.whole_table import synthesise
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions, load
from tabfrontier.bench.tables.files.opening import SUFFIXES
from tabfrontier.bench.tables.limits import check_output_size


def _destination(out: Path | str | None, model: Path | str | None, *inputs: object) -> Path | None:
    if out is None:
        return None
    check_output(out := Path(out), SUFFIXES, *inputs)
    if model is not None and (is_within(out, Path(model)) or is_within(Path(model), out)):
        raise InputError(f"{out} and the saved model {model} overlap. Choose another place for the output.")
    return out


def _hand_over(delivery: Delivery, out: Path | None, keep_rows: bool, console: Console) -> pd.DataFrame:
    frame = pd.DataFrame(columns=list(delivery.schema.columns))
    if keep_rows:
        frame = delivery.frame(out)
    elif out is not None:
        delivery.write(out)
    if out is not None:
        say(console, [f"Wrote {counted(len(delivery.table), 'row')} to {out}."])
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
    rules: Sequence[str] = (),
    no_rules: bool = False,
    given: Mapping[str, Any] | None = None,
    given_file: Data | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    schema: Path | str | None = None,
    out: Path | str | None = None,
    save_model: Path | str | None = None,
    keep_rows: bool = True,
    quiet: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Train `generator` on all of `data`, a DataFrame or a path, and draw `rows` rows (by default as many).

    `reading` overrides inference: lists of columns as `categorical`, `numeric`, `dates`, `identifiers` and `public`,
    and `person`, `decimal`, `date_order`, `encoding` and `sheet`. With `keep_rows=False`, rows go only to `out`.
    The command's repeated options are `options={...}`, `rules=[...]` and `given={...}`. `quiet=True` hides progress.
    """
    check_seed(seed)
    check_output_size(rows, columns=1)
    spec = resolve(generator, options, None if step is None else [step])
    if save_model is not None:
        check_model_folder(Path(save_model))
    out = _destination(out, save_model, data, given_file)
    request = Request(rows, seed, given or {}, given_file, ReadOptions(**reading))
    if epsilon is None and (delta is not None or schema is not None):
        raise InputError("--delta and --schema belong to --epsilon. Give that too.")
    if epsilon is not None and (step is not None or rules or spec.keeps_rules or request.reading.public):
        raise InputError("With --epsilon there is no --step, rule or --public. Declare what is public in a --schema.")
    if epsilon is not None and spec.has_head:
        raise InputError("A head reads the rows outside the privacy budget, so --epsilon takes no +head.")
    with showing(console := make_console(quiet)):
        tell = partial(say, console)
        if epsilon is None:
            loaded = load(data, target, request.reading)
            model, delivery = synthesise(loaded, spec, step, rules, no_rules, request, save_model is not None, tell)
        else:
            delta = DEFAULT_DELTA if delta is None else delta
            trained = train_privately(data, spec, epsilon, delta, schema, request.reading)
            tell([*trained.notes, *trained.guarantee])
            model = trained.model
            delivery = request.fulfil(model, tell, trained.rows)
        frame = _hand_over(delivery, out, keep_rows, console)
    if save_model is not None:
        model.save(Path(save_model))
        if model.checkpoint.holds_rows:
            say(make_console(), [f"The model in {save_model} holds real data. Guard it like the table itself."])
    return frame


def sample(
    model: Path | str,
    rows: int | None = None,
    seed: int = 0,
    *,
    generator: str | None = None,
    given: Mapping[str, Any] | None = None,
    given_file: Data | None = None,
    out: Path | str | None = None,
    keep_rows: bool = True,
    quiet: bool = False,
) -> pd.DataFrame:
    """Draw more rows from a model that `synth` saved."""
    check_seed(seed)
    if rows is None and given_file is None:
        raise InputError("Say how many rows with --rows, or give partial ones with --given-file.")
    out = _destination(out, model, given_file)
    saved, request = SavedModel.load(Path(model), generator), Request(rows, seed, given or {}, given_file)
    with showing(console := make_console(quiet)):
        return _hand_over(request.fulfil(saved, partial(say, console)), out, keep_rows, console)
