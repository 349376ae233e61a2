"""Options that several commands share."""

import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tabfrontier._console import make_console
from tabfrontier.bench.support.errors import InputError

if TYPE_CHECKING:
    from tabfrontier.bench.runs.executors import Executor
    from tabfrontier.bench.runs.runner import Runner

READING, RUNNING, SELECTING = "Reading the table", "Running", "Selecting a checkpoint"


def _columns(help: str) -> Any:
    return Option(metavar="A,B", help=help, rich_help_panel=READING, show_default=False)


Categorical = Annotated[list[str] | None, _columns("Columns to read as categories.")]
Numeric = Annotated[list[str] | None, _columns("Columns to read as numbers.")]
Dates = Annotated[list[str] | None, _columns("Columns to read as dates or times.")]
Identifiers = Annotated[list[str] | None, _columns("Columns to leave out of the models and fill with fresh values.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, . or , if ambiguous.", rich_help_panel=READING)]
DateOrder = Annotated[str | None, Option(help="day-first or month-first, if ambiguous.", rich_help_panel=READING)]
Encoding = Annotated[str, Option(help="A text file's encoding.", rich_help_panel=READING)]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook that has several.", rich_help_panel=READING)]

Generators = Annotated[
    list[str] | None, Option(metavar="A,B", help="Names from `tabfrontier list`, or file.py:Class.", show_default=False)
]
GeneratorOptions = Annotated[
    list[str] | None, Option("--option", metavar="KEY=VALUE", help="An option of the generator; may be repeated.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(help="Local processes.", show_default="one a core", rich_help_panel=RUNNING)]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Run on this Dask scheduler's workers, or on the SLURM or PBS cluster of a TOML file.",
        rich_help_panel=RUNNING,
    ),
]
Timeout = Annotated[float | None, Option(help="Seconds after which a job fails.", rich_help_panel=RUNNING)]
MemoryGib = Annotated[
    float | None, Option(help="Memory at which a job fails.", show_default="a fair share", rich_help_panel=RUNNING)
]
Weight = Annotated[
    float | None, Option(help="Of XGBoost against DCROverfit, 0 to 1.", show_default="0.5", rich_help_panel=SELECTING)
]
PrivacyFloor = Annotated[
    float | None, Option(help="Take the best XGBoost with at least this DCROverfit.", rich_help_panel=SELECTING)
]


def names(lists: list[str] | None) -> list[str]:
    """Comma-separated, as in a CSV row: a name that holds a comma goes in double quotes."""
    return [name.strip() for row in csv.reader(lists or [], skipinitialspace=True) for name in row if name.strip()]


def reading(given: dict[str, Any]) -> dict[str, Any]:
    """The reading options among a command's parameters, as the Python functions take them."""
    lists = {key: names(given[key]) for key in ("categorical", "numeric", "dates", "identifiers")}
    return lists | {key: given[key] for key in ("decimal", "date_order", "encoding", "sheet")}


def key_values(pairs: list[str] | None, flag: str = "--option") -> dict[str, Any]:
    """Values are JSON where they parse as JSON, and text otherwise."""
    options = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{flag} takes KEY=VALUE, not {pair!r}.")
        try:
            options[key] = json.loads(value)
        except json.JSONDecodeError:
            options[key] = value
    return options


def executor(given: dict[str, Any]) -> "Executor":
    """From the running options among a command's parameters."""
    from tabfrontier.bench.runs.executors import Executor
    from tabfrontier.bench.runs.isolation import Limits

    return Executor(Limits(given.get("timeout"), given.get("memory_gib")), given.get("jobs"), given.get("scheduler"))


def runner(given: dict[str, Any], out: Path) -> "Runner":
    from tabfrontier.bench.runs.runner import Runner
    from tabfrontier.bench.runs.store import Store

    return Runner(Store(out), executor(given), make_console())
