"""Turns `module:Class`, or `file.py:Class` with that file's text, into the class."""

import hashlib
import pkgutil
import sys
import types
from typing import Any


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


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
