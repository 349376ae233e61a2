"""Optional packages, and the versions of those that are installed."""

import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

from tabfrontier.bench.support.errors import InputError, MissingPackagesError

PACKAGES = ("tabfrontier", "numpy", "pandas", "scipy", "scikit-learn", "xgboost-cpu", "xgboost", "catboost", "torch")


def missing_requirements(requires: Mapping[str, str]) -> list[str]:
    return [requirement for module, requirement in requires.items() if find_spec(module) is None]


def install_command(requirements: Sequence[str]) -> str:
    return "pip install " + " ".join(f'"{requirement}"' for requirement in requirements)


def require_packages(requires: Mapping[str, str], who: str) -> None:
    if missing := missing_requirements(requires):
        raise MissingPackagesError(f"{who} needs an optional package. Run: {install_command(missing)}", missing)


def check_all(checks: Iterable[Callable[[], object]], who: str) -> None:
    """Missing packages are gathered, so that one command installs them all."""
    missing: dict[str, None] = {}
    for check in checks:
        try:
            check()
        except MissingPackagesError as error:
            missing |= dict.fromkeys(error.requirements)
    if missing:
        raise InputError(f"{who} needs optional packages. Run: {install_command(list(missing))}")


@cache
def package_versions(extra: tuple[str, ...] = ()) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES + extra:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
