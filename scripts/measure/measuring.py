"""What the measurements share: their records, one thread, and the cost of a command."""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from tabfrontier.bench.support.atomic import write_text

ROOT = Path(__file__).parents[2]


def record_path(script: str) -> Path:
    """Each script's record is named after it."""
    return ROOT / "results" / "benchmarks" / f"{Path(script).stem}.json"


def save_record(path: Path, packages: Sequence[str], **fields: Any) -> None:
    """With the processor's name, and the versions of Python and of `packages`."""
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    versions = {name: version(name) for name in ("tabfrontier", "numpy", *packages)}
    machine = {
        "processor": models[0] if models else platform.processor(),
        "versions": {"python": platform.python_version(), **versions},
    }
    write_text(path, json.dumps({"format": 1, **machine, **fields}, indent=1) + "\n")


def use_one_thread() -> None:
    import torch

    torch.set_num_threads(1)
    threadpool_limits(1)


def cost_of(command: Sequence[Any], folder: Path) -> dict[str, float]:
    """Runs it in `folder`. A child's peak memory starts at its parent's, so call this before large imports."""
    words, started = list(map(str, command)), time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{shlex.join(words)} failed.")
    return {
        "seconds": round(time.perf_counter() - started, 2),
        "core_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_gib": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**30, 2),
    }
