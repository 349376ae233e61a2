"""Turns `module:Class`, or `file.py:Class` with that file's text, into the class."""

import hashlib
import pkgutil
import sys
import types
from pathlib import Path
from typing import Any

from tabfrontier.bench.support.errors import InputError


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def plugin_file(name: str, kind: str) -> tuple[str, str] | None:
    """For `path/file.py:member`: that name less its folder, and the file's text."""
    path, _, member = name.rpartition(":")
    if not path.endswith(".py"):
        return None
    if not Path(path).is_file():
        raise InputError(f"{kind} file {path} does not exist.")
    return f"{Path(path).name}:{member}", Path(path).read_text(encoding="utf-8-sig")


def import_class(location: str, source: str | None) -> Any:
    if source is None:
        return pkgutil.resolve_name(location)
    file_name, _, class_name = location.rpartition(":")
    module_name = f"tabfrontier_plugin_{text_hash(source)}"
    if module_name not in sys.modules:
        module = sys.modules[module_name] = types.ModuleType(module_name)
        module.__file__ = file_name
        try:
            exec(compile(source, file_name, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[module_name]
            raise
    return getattr(sys.modules[module_name], class_name)
