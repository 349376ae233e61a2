"""Finds priors by entry point or by `file.py:function`, and describes them for other processes."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.plugins.generator import TrainingData
from tabfrontier.bench.plugins.code import import_class, plugin_file, text_hash
from tabfrontier.bench.plugins.prior import Prior, declaration_of
from tabfrontier.bench.plugins.registry import require_packages
from tabfrontier.bench.runs.work import package_versions

GROUP = "tabfrontier.priors"


@dataclass(frozen=True)
class PriorSpec:
    use: str
    options: dict[str, Any]
    source: str | None
    """The text of the file, for `file.py:function`."""
    revision: str

    def build(self) -> Prior:
        return partial(load_function(self.use, self.source), **self.options)

    def configuration(self) -> dict[str, Any]:
        return {"use": self.use, "options": self.options, "revision": self.revision}


def installed_priors() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def is_prior(name: str) -> bool:
    return ".py:" in name or (name.lower() in map(str.lower, installed_priors()) and not Path(name).exists())


@cache
def load_function(use: str, source: str | None = None) -> Callable[..., TrainingData]:
    if source is None and use not in installed_priors():
        raise InputError(f"Unknown prior {use!r}. Choose from {', '.join(installed_priors())}, or file.py:function.")
    try:
        return import_class(use if source else entry_points(group=GROUP)[use].value, source)
    except Exception as error:
        raise InputError(f"Prior {use} cannot be loaded: {type(error).__name__}: {error}") from error


def resolve_prior(name: str, options: Mapping[str, Any] | None = None) -> PriorSpec:
    """Check that `name` can run with these options, before any work is started."""
    use, source = plugin_file(name, "Prior") or (name if name in installed_priors() else name.lower(), None)
    options = dict(options or {})
    function = load_function(use, source)
    declared = declaration_of(function)
    require_packages(declared.requires, f"Prior {name}")
    try:
        inspect.signature(function).bind(0, 0, None, **options)
        if declared.check:
            declared.check(**options)
        revision = declared.revision if isinstance(declared.revision, str) else declared.revision(**options)
    except (TypeError, ValueError) as error:
        raise InputError(f"Prior {name} cannot be set up: {error}") from error
    installed = package_versions(tuple(declared.requires))
    versions = "".join(f"-{module}{installed.get(module, '')}" for module in declared.requires)
    if not function.__module__.startswith("adapters."):
        # Our priors declare their changes. For anyone else's, any edit counts as one.
        versions += "-" + text_hash(source or inspect.getsource(inspect.getmodule(function) or function))
    return PriorSpec(use, options, source, revision + versions)
