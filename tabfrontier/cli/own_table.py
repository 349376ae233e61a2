"""compare, synth and sample."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import tabfrontier
from tabfrontier._console import make_console, say
from tabfrontier._defaults import DEFAULT_GENERATOR, DEFAULT_SEEDS
from tabfrontier.cli import options as shared

_privately = partial(Option, rich_help_panel="Differential privacy")
File = Annotated[Path, Argument(help="A CSV, TSV, Parquet or xlsx file.", show_default=False)]
OutFile = Annotated[Path, Option(help="A .csv, .tsv, .parquet or .xlsx file to write.", show_default=False)]
Target = Annotated[str, Option(help="The column that models learn to predict.", show_default=False)]
Rows = Annotated[int | None, Option(help="Synthetic rows to write.", show_default="as many as the input")]


def compare(
    running: shared.Running,
    rules: shared.Rules,
    reading: shared.Reading,
    file: File,
    target: Target,
    out: Annotated[Path, Option(help="The folder for report.html, scores.csv and synthetic.csv.")],
    generators: shared.Generators = None,
    seeds: Annotated[int, Option(help="How many splits and training runs to average.")] = DEFAULT_SEEDS,
    rows: Rows = None,
    weight: shared.Weight = None,
    privacy_floor: shared.PrivacyFloor = None,
    all_metrics: Annotated[
        bool,
        Option("--all-metrics", help="Measure everything for every checkpoint and seed, even those that have lost."),
    ] = False,
) -> None:
    """Compare generators on your table, recommend a checkpoint, and write rows from it."""
    result = tabfrontier.compare(
        file,
        target,
        out,
        generators=shared.names(generators),
        seeds=seeds,
        rows=rows,
        weight=weight,
        privacy_floor=privacy_floor,
        all_metrics=all_metrics,
        **vars(running),
        **rules.keywords(),
        **reading.keywords(),
    )
    say(make_console(stderr=False), [*result.reason.splitlines(), f"Report: {out / 'report.html'}"])
    raise typer.Exit(0 if result.failures.empty else 1)


def synth(
    rules: shared.Rules,
    giving: shared.Giving,
    reading: shared.Reading,
    file: File,
    out: OutFile,
    generator: Annotated[str, Option(help="A name from `tabfrontier list`, or file.py:Class.")] = DEFAULT_GENERATOR,
    rows: Rows = None,
    seed: shared.Seed = 0,
    target: Annotated[str | None, Option(help="A column whose dependence on the others matters most.")] = None,
    step: Annotated[int | None, Option(help="The checkpoint.", show_default="the generator's own")] = None,
    option: shared.GeneratorOptions = None,
    save_model: Annotated[Path | None, Option(help="A new folder to save the fitted model in.")] = None,
    epsilon: Annotated[float | None, _privately(help="The budget of a guarantee, with aim or mst.")] = None,
    delta: Annotated[float | None, _privately(help="The chance that it fails.", show_default="1e-7")] = None,
    schema: Annotated[Path | None, _privately(help="A TOML file of what is public about the columns.")] = None,
) -> None:
    """Train one generator on your whole table, and write rows from it."""
    tabfrontier.synth(
        file,
        generator,
        rows,
        seed,
        target=target,
        step=step,
        options=shared.key_values(option),
        out=out,
        save_model=save_model,
        epsilon=epsilon,
        delta=delta,
        schema=schema,
        keep_rows=False,
        **rules.keywords(),
        **giving.keywords(),
        **reading.keywords(),
    )


def sample(
    giving: shared.Giving,
    model: Annotated[Path, Argument(help="A folder written by `synth --save-model`.")],
    out: OutFile,
    rows: Annotated[int | None, Option(help="Synthetic rows to write.", show_default="the given file's")] = None,
    seed: shared.Seed = 0,
    generator: Annotated[str | None, Option(help="The file.py:Class that made the model, if one did.")] = None,
) -> None:
    """Write more rows from a saved model."""
    tabfrontier.sample(model, rows, seed, generator=generator, out=out, keep_rows=False, **giving.keywords())
