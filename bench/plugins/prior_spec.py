"""A prior with its options, checked before any work starts."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tabfrontier.bench.plugins.code import text_hash
from tabfrontier.bench.plugins.prior import Prior, declaration_of
from tabfrontier.bench.plugins.registry import FILE_MARK, PRIORS, Plugin
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.packages import package_versions, require_packages


@dataclass(frozen=True)
class PriorSpec:
    plugin: Plugin
    options: dict[str, Any]
    revision: str

    def build(self) -> Prior:
        return partial(self.plugin.load(), **self.options)

    def configuration(self) -> dict[str, Any]:
        return {"use": self.plugin.use, "options": self.options, "revision": self.revision}


def is_prior(name: str) -> bool:
    return FILE_MARK in name or (name.lower() in map(str.lower, PRIORS.installed()) and not Path(name).exists())


def resolve_prior(name: str, options: Mapping[str, Any] | None = None) -> PriorSpec:
    plugin, options = PRIORS.find(name), dict(options or {})
    function = plugin.load()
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
    if code := plugin.watched_code():
        versions += f"-{text_hash(code)}"
    return PriorSpec(plugin, options, revision + versions)
