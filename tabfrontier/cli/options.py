"""Options that several commands share."""

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import partial, wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tabfrontier._console import make_console
from tabfrontier.bench.support.errors import InputError

if TYPE_CHECKING:
    from tabfrontier.bench.runs.executors import Executor
    from tabfrontier.bench.runs.runner import Runner

_reading = partial(Option, rich_help_panel="Reading the table")
_running = partial(Option, rich_help_panel="Running")
_rules = partial(Option, rich_help_panel="Rules between columns")
_giving = partial(Option, rich_help_panel="Rows on demand")
_selecting = partial(Option, rich_help_panel="Selecting a checkpoint")


def _columns(help: str) -> Any:
    return _reading(metavar="A,B", help=help, show_default=False)


@dataclass
class Reading:
    categorical: Annotated[list[str] | None, _columns("Columns to read as categories.")] = None
    numeric: Annotated[list[str] | None, _columns("Columns to read as numbers.")] = None
    dates: Annotated[list[str] | None, _columns("Columns to read as dates or times.")] = None
    identifiers: Annotated[list[str] | None, _columns("Columns to leave out and fill with fresh values.")] = None
    person: Annotated[str | None, _reading(metavar="COL", help="The column that says who a row is about.")] = None
    public: Annotated[list[str] | None, _columns("Columns whose values are harmless, and need no protection.")] = None
    decimal: Annotated[str | None, _reading(help="The decimal mark, . or , if ambiguous.")] = None
    date_order: Annotated[str | None, _reading(help="day-first or month-first, if ambiguous.")] = None
    encoding: Annotated[str, _reading(help="A text file's encoding.")] = "utf-8"
    sheet: Annotated[str | None, _reading(help="The sheet of a workbook that has several.")] = None

    def keywords(self) -> dict[str, Any]:
        """As the Python functions take them."""
        return {key: names(value) if isinstance(value, list) else value for key, value in vars(self).items() if value}


@dataclass
class Running:
    jobs: Annotated[int | None, _running(help="Local processes.", show_default="one a core")] = None
    scheduler: Annotated[str | None, _running(help="A Dask scheduler's address, or a cluster's TOML file.")] = None
    timeout: Annotated[float | None, _running(help="Seconds after which a job fails.")] = None
    memory_gib: Annotated[float | None, _running(help="Memory at which a job fails.", show_default="a share")] = None

    def executor(self) -> "Executor":
        from tabfrontier.bench.runs.executors import Executor

        return Executor(**vars(self))

    def runner(self, out: Path) -> "Runner":
        from tabfrontier.bench.runs.runner import Runner
        from tabfrontier.bench.runs.store import Store

        return Runner(Store(out), self.executor(), make_console())


Declared = Annotated[list[str] | None, _rules(metavar="TEXT", help='One to keep, as in "end >= start".')]


@dataclass
class Rules:
    rule: Declared = None
    no_rules: Annotated[bool, _rules("--no-rules", help="Find no rules in the table.")] = False

    def keywords(self) -> dict[str, Any]:
        return {"rules": self.rule or (), "no_rules": self.no_rules}


@dataclass
class Giving:
    given: Annotated[list[str] | None, _giving(metavar="COL=VALUE", help="Fix a value; may be repeated.")] = None
    given_file: Annotated[Path | None, _giving(help="Partial rows, whose empty cells are filled.")] = None

    def keywords(self) -> dict[str, Any]:
        values: dict[str, str] = {}
        for name, equals, value in (pair.partition("=") for pair in self.given or []):
            if not equals or values.setdefault(name, value) != value:
                raise InputError(f"--given takes COL=VALUE, once for each column, not {name + equals + value!r}.")
        return {"given": values, "given_file": self.given_file}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. Here a parameter that is a dataclass stands for its fields."""
    own = signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}

    @wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(*(given.pop(field.name) for field in fields(group)))
        command(**given)

    spread = [each for name, each in own.items() if name not in groups]
    spread += [each for group in groups.values() for each in signature(group).parameters.values()]
    gathered.__signature__ = Signature(spread)  # type: ignore[attr-defined]
    return gathered


Generators = Annotated[
    list[str] | None, Option(metavar="A,B", help="Names from `tabfrontier list`, or file.py:Class.", show_default=False)
]
GeneratorOptions = Annotated[
    list[str] | None, Option("--option", metavar="KEY=VALUE", help="An option of the generator; may be repeated.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Weight = Annotated[float | None, _selecting(help="Of XGBoost against DCROverfit, 0 to 1.", show_default="0.5")]
PrivacyFloor = Annotated[float | None, _selecting(help="Take the best XGBoost with at least this DCROverfit.")]


def names(lists: list[str] | None) -> list[str]:
    """Comma-separated, as in a CSV row: a name that holds a comma goes in double quotes."""
    return [name.strip() for row in csv.reader(lists or [], skipinitialspace=True) for name in row if name.strip()]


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
