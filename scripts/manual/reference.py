"""The manual's lists of commands, metrics, generators and priors, from the code."""

import inspect
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from tabfrontier.bench.metrics.catalogue import METRICS
from tabfrontier.bench.plugins.generator_spec import is_family
from tabfrontier.bench.plugins.prior import declaration_of
from tabfrontier.bench.plugins.registry import GENERATORS, PRIORS
from tabfrontier.cli import app

ROOT = Path(__file__).parents[2]


def _quoted(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def _summary(text: str | None) -> str:
    return " ".join((text or "").partition("\n\n")[0].split())


def _leaves(command: Any, *path: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield " ".join(path), command
    for name, each in getattr(command, "commands", {}).items():
        yield from _leaves(each, *path, name)


def commands() -> str:
    """Options that `--help` shows in a panel are listed once, under the panel's name."""
    lines, panels = [], {}
    for name, command in _leaves(get_command(app)):
        usage, optional, sizes = [name], [], Counter(each.rich_help_panel for each in command.params)
        for each in command.params:
            flag = each.opts[0] if each.opts[0].startswith("--") else each.name.upper()
            if each.rich_help_panel and sizes[each.rich_help_panel] > 1:
                its_commands, its_flags = panels.setdefault(each.rich_help_panel, ({}, {}))
                its_commands[name] = its_flags[flag] = None
            else:
                (usage if each.required else optional).append(flag)
        usage += [f"[{' '.join(optional)}]"] * bool(optional)
        lines.append(f"- `{' '.join(usage)}`<br>{_summary(command.help)}")
    lines += ["", "Further options come in groups:", ""]
    lines += [f"- **{title}** ({_quoted(names)}): `{' '.join(flags)}`" for title, (names, flags) in panels.items()]
    return "\n".join(lines)


def metrics() -> str:
    shown = (each for key, each in METRICS.items() if not key.endswith("_augmented"))
    return "\n".join(f"- **{each.heading}** (`{each.key}`). {each.meaning} {each.method}".strip() for each in shown)


def _plugin(name: str, plugin: Any, options: Iterable[str], *notes: str) -> str:
    source = Path(inspect.getfile(plugin)).resolve().relative_to(ROOT.resolve()).as_posix()
    listed = [f"It takes {_quoted(options)}."] if options else []
    return " ".join([f"- [`{name}`](../{source}).", _summary(plugin.__doc__), *listed, *notes])


def _keywords(function: Any) -> list[str]:
    return [name for name, each in inspect.signature(function).parameters.items() if each.default is not each.empty]


def generators() -> str:
    lines: dict[bool, list[str]] = {False: [], True: []}
    for name in GENERATORS.installed():
        found = GENERATORS.find(name).load()
        lines[found.control].append(_plugin(f"{name}:NAME" if is_family(found) else name, found, _keywords(found)))
    return "\n".join([*lines[False], "", "These are the controls, which are never recommended:", "", *lines[True]])


def priors() -> str:
    found = {name: PRIORS.find(name).load() for name in PRIORS.installed()}
    return "\n".join(_plugin(name, each, _keywords(each) or declaration_of(each).space) for name, each in found.items())


def extras() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return _quoted(name for name in project["optional-dependencies"] if name != "dev")
