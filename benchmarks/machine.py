"""What a benchmark's record says about where it ran."""

import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any


def describe_machine(*packages: str) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    versions = {name: version(name) for name in ("tabfrontier", "numpy", *packages)}
    return {
        "processor": models[0] if models else platform.processor(),
        "versions": {"python": platform.python_version(), **versions},
    }
