"""From a file to a model whose every part is differentially private."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.handling import Wrapping
from tabfrontier.bench.synthesis.private.budget import DEFAULT_DELTA, Budget
from tabfrontier.bench.synthesis.private.columns import LOST, SEARCHES_PER_COLUMN, Described, Describer
from tabfrontier.bench.synthesis.private.declared import Declared, PublicSchema, template
from tabfrontier.bench.synthesis.private.forms import Conventions
from tabfrontier.bench.synthesis.private.generator import STEPS_PER_EPSILON, PrivateGenerator
from tabfrontier.bench.synthesis.private.rows import Rows, read_rows
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.saved_model import SavedModel
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.columns.description import lines_by_kind
from tabfrontier.bench.tables.columns.identifiers import IdentifierSpelling
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions
from tabfrontier.bench.tables.columns.numbers import parse_numbers
from tabfrontier.bench.tables.columns.schema import Schema, find_column
from tabfrontier.bench.tables.columns.times import parse_times
from tabfrontier.bench.tables.limits import MAX_CELLS, MAX_ROWS, MIN_ROWS_TO_TRAIN

COUNT_SHARE = 0.03
FRESH = IdentifierSpelling(prefix="synthetic-", suffix="", width=1, first=1, gap_share=0)


@dataclass(frozen=True)
class PrivateModel:
    model: SavedModel
    rows: int
    """A noisy count of the input's rows, or of its people."""
    notes: list[str]
    guarantee: list[str]


def train_privately(
    data: Data,
    spec: GeneratorSpec,
    epsilon: float,
    delta: float = DEFAULT_DELTA,
    schema: Path | str | None = None,
    options: ReadOptions | None = None,
) -> PrivateModel:
    """All that is returned or raised is (epsilon, delta)-private for a row, or for a person with all their rows."""
    generator, options = spec.build(), options or ReadOptions()
    if not isinstance(generator, PrivateGenerator):
        raise InputError(f"{spec.label} can give no guarantee. With --epsilon, use --generator mst or aim.")
    table = read_rows(data, options.encoding, options.sheet)
    declared = _declarations(table, schema, options)
    person = None if options.person is None else find_column(options.person, table.header, table.name)
    if person is not None:
        table = table.one_per_person(person)
    modelled = [name for name in table.header if declared[name].type != "identifier"]
    if not modelled:
        raise InputError(f"{table.name}: every column is an identifier; there is nothing to learn.")

    budget = Budget(epsilon, delta, SEARCHES_PER_COLUMN * len(modelled))
    rows = _count_rows(table, budget)
    notes = [f"{table.name}: about {rows:,} {'rows' if person is None else 'people'}, {len(table.header)} columns"]
    usual = Conventions(options.decimal or ("," if table.separator == ";" else "."), options.date_order or "day-first")
    describer = Describer(budget, 1 / len(modelled), rows, usual)
    columns = {
        name: describer.describe(name, table.cells[:, table.header.index(name)], declared[name]) for name in modelled
    }
    _check_header_is_no_row(table, columns)
    if not (coded := [column.coded for column in columns.values() if column.coded]):
        problem = f"At epsilon {epsilon:g}, {table.name} has too few rows to find out what its columns hold."
        raise InputError("\n".join([problem, *_ask_for_schema(modelled)]))
    generator.prepare()
    state = generator.measure(coded, budget)

    spellings = {name: columns[name].spelling if name in columns else FRESH for name in table.header}
    public = Schema(columns=spellings, separator=table.separator)
    layout = public.table(dict.fromkeys(modelled, np.empty(0)))
    codec = Codec(tuple(column.codec for column in columns.values()))
    checkpoint = Checkpoint(generator, codec, Wrapping.plain(layout), round(epsilon * STEPS_PER_EPSILON), state)
    notes += _findings(public, columns)
    if describer.is_rough:
        notes.append("For so few rows the noise is large, and the output rough. Fewer columns and a --schema help.")
    # A copy filter would read the rows, so this guard withholds nothing.
    model = SavedModel(spec, checkpoint, public, RowGuard())
    return PrivateModel(model, rows, notes, _guarantee(epsilon, delta, person, schema))


def _declarations(table: Rows, schema: Path | str | None, options: ReadOptions) -> dict[str, Declared]:
    if schema is not None and not Path(schema).is_file():
        raise InputError(f"The schema {schema} is not a file.")
    in_file = {} if schema is None else PublicSchema.read(Path(schema)).columns
    declared = {find_column(name, table.header, table.name): column for name, column in in_file.items()}
    for name, kind in options.declared(table.header, table.name).items():
        given = declared.get(name, Declared()).model_dump()
        if given["type"] not in (None, kind):
            raise InputError(f"Column {name!r} is given two types.")
        declared[name] = Declared.parse(given | {"type": kind}, name)
    unlisted = dict.fromkeys((name for name in table.header if name not in declared), 1)
    if parse_numbers(unlisted, ".") or parse_times(unlisted, "day-first") or re.search(r"\w@\w", " ".join(unlisted)):
        raise _no_header(table)
    # pandas and R leave the first column unnamed when it holds row numbers.
    return {name: declared.get(name, Declared(type=None if name else "identifier")) for name in table.header}


def _no_header(table: Rows) -> InputError:
    return InputError(
        f"{table.name}: the first line looks like data, and with --epsilon it is taken as public. "
        "Add a header row, or list these column names in a schema file."
    )


def _check_header_is_no_row(table: Rows, columns: dict[str, Described]) -> None:
    spellings = {name: column.spelling for name, column in columns.items()}
    repeated = sum(spelling.kind == "category" and name in spelling.labels for name, spelling in spellings.items())
    if repeated > len(columns) / 2:
        raise _no_header(table)


def _count_rows(table: Rows, budget: Budget) -> int:
    noisy = budget.histogram(np.repeat([0, 1], [len(table.cells), table.skipped]), 2, COUNT_SHARE)
    used, skipped = noisy.counts.astype(int)
    if noisy.exceed(5)[1]:
        raise InputError(
            f"{table.name}: about {skipped:,} lines do not fit the header. With --epsilon, the first line must hold "
            "the column names, and every row must have a cell for each."
        )
    return int(np.clip(used, MIN_ROWS_TO_TRAIN, min(MAX_ROWS, MAX_CELLS // len(table.header))))


def _findings(public: Schema, columns: dict[str, Described]) -> list[str]:
    lost = [name for name, column in columns.items() if column is LOST]
    notes = lines_by_kind({name: kind for name, kind in public.kinds.items() if name not in lost})
    notes += [note for column in columns.values() for note in column.notes]
    if lost:
        notes += [f"These are written empty, as too few of their cells are alike: {', '.join(lost)}."]
        notes += _ask_for_schema(lost)
    return notes


def _ask_for_schema(names: Collection[str]) -> list[str]:
    return ["Declare what is public about them in a TOML file like this, and name it with --schema:", *template(names)]


def _guarantee(epsilon: float, delta: float, person: str | None, schema: Path | str | None) -> list[str]:
    unit = "any one row" if person is None else f"any one person ({person}), with all their rows"
    caveat = (
        "Someone with several rows is protected less, unless --person names the column that says who they are."
        if person is None
        else f"One row of each person was used, chosen at random, and none whose {person} is empty."
    )
    public = "the header and the options" if schema is None else f"the header, the options and {Path(schema).name}"
    return [
        f"Guarantee: differential privacy with epsilon {epsilon:g} and delta {delta:g}, for {unit}.",
        f"It covers the rows, the model and these messages, and takes as public only {public}.",
        f"{caveat} Each further run on this table spends the budget again.",
    ]
