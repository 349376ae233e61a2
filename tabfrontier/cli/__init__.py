"""The command line. Each command imports what it needs when it runs, so that --help answers at once."""

import io
import sys
from collections.abc import Callable

import typer

from tabfrontier._console import make_console
from tabfrontier.bench.support.errors import GeneratorError, InputError, machine_fault
from tabfrontier.bench.support.progress import showing
from tabfrontier.cli import (
    benchmark,
    data,
    generators,
    own_table,
    pretrain,
    prior_search,
    prior_train,
    priors,
    reproduce,
    rules,
    score,
    tune,
)
from tabfrontier.cli.options import with_groups

app = typer.Typer(
    help="Find the generator and checkpoint that give the most useful rows for the least leakage.",
    no_args_is_help=True,
    add_completion=False,
    # A pretty traceback can print local variables, which here are real rows.
    pretty_exceptions_enable=False,
)
PANELS: dict[str, list[Callable[..., None]]] = {
    "Your own table": [own_table.compare, own_table.synth, own_table.sample, score.score, rules.rules],
    "Benchmarks": [benchmark.run, tune.tune, reproduce.reproduce, benchmark.report],
    "Generators": [generators.list_all, generators.check, pretrain.pretrain],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_all"), rich_help_panel=panel)(with_groups(command))
data_app = typer.Typer(help="Get the benchmark's datasets.", no_args_is_help=True)
data_app.command()(data.fetch)
app.add_typer(data_app, name="data", rich_help_panel="Benchmarks")
prior_app = typer.Typer(help="Draw from priors, and compare them with real tables.", no_args_is_help=True)
for command in (
    priors.sample,
    priors.compare,
    prior_train.train,
    priors.proximity,
    priors.study,
    prior_search.search,
    prior_search.fit,
):
    prior_app.command()(with_groups(command))
app.add_typer(prior_app, name="prior", rich_help_panel="Priors")


def main() -> None:
    """Exits with 1 if a generator or the machine failed, and with 2 if the input or the output cannot be used."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A redirected stream on Windows lacks most letters.
    try:
        with showing(make_console()):
            app(prog_name="tabfrontier")
    except Exception as error:
        fault = machine_fault(error)
        if not (fault or isinstance(error, InputError | OSError | GeneratorError)):
            raise
        print(f"Error: {fault or error}", file=sys.stderr)
        sys.exit(1 if fault or isinstance(error, GeneratorError) else 2)
