"""The machine that a benchmark runs on."""

import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any


def use_one_thread() -> None:
    import torch
    from threadpoolctl import threadpool_limits

    torch.set_num_threads(1)
    threadpool_limits(1)


def describe_machine(*packages: str) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    versions = {name: version(name) for name in ("tabfrontier", "numpy", *packages)}
    return {
        "processor": models[0] if models else platform.processor(),
        "versions": {"python": platform.python_version(), **versions},
    }
