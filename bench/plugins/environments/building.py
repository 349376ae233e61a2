"""Finds an environment's interpreter, and makes the environment on first use."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from tabfrontier.bench.plugins.generator import Environment
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.errors import GeneratorError

# Recent PyArrow refuses NumPy 1 without declaring so, and research code is often held to that.
EXCHANGE_REQUIREMENTS = ("numpy", "pyarrow<24")
BUILD_SECONDS = 3_600


def _uv(*arguments: str | Path) -> None:
    try:
        subprocess.run([find_uv_bin(), "--quiet", *arguments], capture_output=True, check=True, timeout=BUILD_SECONDS)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = " ".join((error.stderr or b"It timed out.").decode(errors="replace").split())
        raise GeneratorError(f"Its environment could not be made: {said}") from error


def interpreter_of(environment: Environment) -> str:
    if environment.interpreter is not None:
        if (found := shutil.which(Path(environment.interpreter).expanduser())) is None:
            raise GeneratorError(f"The interpreter {environment.interpreter} does not exist.")
        # Not resolved: a virtual environment's interpreter is a link that leads out of it.
        return str(Path(found).absolute())
    requirements = sorted({*environment.requirements, *EXCHANGE_REQUIREMENTS})
    version = environment.python or "{}.{}".format(*sys.version_info)
    recipe = json.dumps([version, requirements, *sorted(environment.without)])
    folder = cache_folder("environments") / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    finished = folder / "requirements.txt"
    with FileLock(folder.with_suffix(".lock")):
        if not (finished.exists() and python.exists()):
            print(f"Installing {', '.join(requirements)} into {folder}. This happens once.", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            _uv("venv", "--no-project", "--python", environment.python or sys.executable, folder)
            (folder / "without.txt").write_text("\n".join(environment.without), encoding="utf-8")
            # uv reads none of pip's settings, and would pass over a local wheel such as PyTorch's CPU build.
            links = [f"--find-links={place}" for place in os.environ.get("PIP_FIND_LINKS", "").split()]
            _uv("pip", "install", "--python", python, "--excludes", folder / "without.txt", *links, "--", *requirements)
            finished.write_text("\n".join(requirements) + "\n", encoding="utf-8")
    return str(python)
