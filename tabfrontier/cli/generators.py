"""list and check."""

from collections.abc import Mapping
from typing import Annotated

import typer
from typer import Argument

from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier._console import make_console, say
from tabfrontier._defaults import DEFAULT_TIMEOUT
from tabfrontier.cli import options as shared


def _summary(plugin: object) -> str:
    return "".join((plugin.__doc__ or "").strip().splitlines()[:1])


def _if_missing(requires: Mapping[str, str]) -> list[str]:
    from tabfrontier.bench.plugins.registry import install_command, missing_requirements

    missing = missing_requirements(requires)
    return [f"{'':16}Not installed. Run: {install_command(missing)}"] if missing else []


def _describe_prior(name: str) -> list[str]:
    from tabfrontier.bench.plugins.prior import declaration_of
    from tabfrontier.bench.plugins.prior_spec import load_function

    try:
        function = load_function(name)
    except InputError as error:
        return [f"{name:16}{error}"]
    return [f"{name:16}{_summary(function)}", *_if_missing(declaration_of(function).requires)]


def list_all() -> None:
    """List the generators, datasets, profiles, suites, priors and presets."""
    from tabfrontier.adapters.generators.difficl.preset import builtin_presets
    from tabfrontier.bench.tables import datasets
    from tabfrontier.bench.studies import profile
    from tabfrontier.bench.plugins import registry
    from tabfrontier.bench.plugins.prior_spec import installed_priors
    from tabfrontier.bench.priors.settings import builtin_studies, load_study
    from tabfrontier.bench.studies.suite import builtin_suites

    groups: dict[str, list[str]] = {"Generators": [], "Controls, never recommended": []}
    for name in registry.installed():
        try:
            generator = registry.load_class(name)
        except InputError as error:
            groups["Generators"].append(f"{name:16}{error}")
            continue
        lines = groups["Controls, never recommended" if generator.control else "Generators"]
        shown = f"{name}:NAME" if registry.is_family(generator) else name
        lines.append(f"{shown:16}{_summary(generator)}")
        if len(generator.steps) > 1:
            lines.append(f"{'':16}Sweeps {generator.knob}: {', '.join(map(str, generator.steps))}")
        lines += _if_missing(generator.requires)
    groups["Datasets, from OpenML or --data-dir"] = [f"{n:22}{e.task}" for n, e in datasets.registry().items()]
    groups["Datasets, from scikit-learn"] = list(datasets.BUNDLED)
    groups["Profiles"] = [f"{name:16}{profile.load_profile(name).title}" for name in profile.builtin_profiles()]
    groups["Suites, for reproduce"] = list(builtin_suites())
    groups["Priors"] = [line for name in installed_priors() for line in _describe_prior(name)]
    groups["Profiles, for prior study"] = [f"{name:16}{load_study(name, None).title}" for name in builtin_studies()]
    groups["Presets, for pretrain"] = list(builtin_presets())
    for title, lines in groups.items():
        say(make_console(stderr=False), [title, *(f"  {line}" for line in lines), ""])


def check(
    name: Annotated[str, Argument(help="A generator's name, or file.py:Class.")],
    option: shared.GeneratorOptions = None,
    timeout: shared.Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Check that a generator keeps the adapter contract."""
    from tabfrontier.bench.synthesis.contract import check_contract
    from tabfrontier.bench.runs.executors import Executor
    from tabfrontier.bench.runs.isolation import Failure, Limits
    from tabfrontier.bench.plugins.registry import load_class, resolve

    options = shared.key_values(option)
    spec = resolve(name, options)
    if unset := {k: v for k, v in load_class(spec.use, spec.source).trial_options.items() if k not in options}:
        say(make_console(), [f"Checking with {', '.join(f'{key}={value}' for key, value in unset.items())}."])
        spec = resolve(name, unset | options)
    ((_, problems),) = Executor(Limits(timeout or DEFAULT_TIMEOUT)).map(check_contract, [spec])
    if isinstance(problems, Failure):
        raise GeneratorError(problems.reason)
    lines = [f"FAILED  {rule}: {problem}" if problem else f"ok      {rule}" for rule, problem in problems.items()]
    say(make_console(stderr=False), lines)
    raise typer.Exit(1 if any(problems.values()) else 0)
