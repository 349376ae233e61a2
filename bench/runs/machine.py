"""What this process was given of the machine that it runs on."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _cgroup_limits() -> list[int]:
    """A group is held to its ancestors' limits too. Version 2 names no controllers."""
    limits = []
    for line in OWN_CGROUPS.read_text(encoding="utf-8").splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for each in (group, *group.parents):
            with suppress(OSError, ValueError):  # No such file, or "max".
                file = CGROUPS / controllers / each / ("memory.limit_in_bytes" if controllers else "memory.max")
                limits.append(int(file.read_bytes()))
    return limits


def memory_bytes() -> int:
    """The least of the machine's memory, the container's limit and the SLURM allocation."""
    names = "MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"
    per_node, per_cpu, cpus = (int(os.environ.get(f"SLURM_{name}") or 0) for name in names)
    return min(filter(None, [psutil.virtual_memory().total, *_cgroup_limits(), (per_node or per_cpu * cpus) * 2**20]))


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. Asking PyTorch could start CUDA in a process that has no use for it."""
    if (given := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return given.replace(",", " ").split()
    with suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return subprocess.check_output(query, stderr=subprocess.DEVNULL, encoding="utf-8", timeout=30).split()
    return []
