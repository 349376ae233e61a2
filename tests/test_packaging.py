"""Real installations, made offline, that borrow only their dependencies from the present environment."""

import json
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from invented import customers
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from places import KIT, ROOT
from uv import find_uv_bin

from tabfrontier.bench.runs.records.generators import load_run

FOLDERS = ("bench", "adapters", "analyses")
PUBLISHED = "tabfrontier/analyses/load/published.tar.bz2"
SCRIPT = """
import importlib.metadata, json, shutil, sys, tabfrontier
assert tabfrontier.__file__.startswith(sys.prefix)
tops = {file.parts[0] for file in importlib.metadata.files("tabfrontier")}
assert {top for top in tops if not top.endswith((".dist-info", ".."))} == {"tabfrontier"}
hosted = tabfrontier.synth("t.csv", "hosted_generator.py:Shifted", 7, options={"interpreter": sys.argv[1]})
made = tabfrontier.synth("t.csv", "cart", 9)
compared = tabfrontier.compare("t.csv", "left", "out", generators=["marginals"], seeds=1, jobs=1)
from tabfrontier.analyses.load.published import published_folder
with published_folder() as folder:
    shutil.copytree(folder, "published")
print(json.dumps([len(hosted), len(made), len(compared.failures)]))
"""


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments):
    return run(find_uv_bin(), "--no-config", "--no-cache", *arguments)


def environment(folder):
    """The borrowed folder is only put on the path, so an editable tabfrontier in it stays inactive."""
    uv("venv", "--offline", "--python", sys.executable, folder)
    next(folder.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(str(Path(np.__file__).parents[1]))
    return folder / "bin" / "python"


def build(builder, source, out):
    return Path(next(builder(str(source)).build(directory=str(out), versions=["standard"])))


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {file.filename: file.CRC for file in archive.infolist()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(WheelBuilder, ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    return build(SdistBuilder, ROOT, tmp_path_factory.mktemp("sdist"))


@pytest.fixture
def source(sdist, tmp_path):
    """The sdist, unpacked."""
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    return next((tmp_path / "source").iterdir())


def test_the_wheel_holds_every_file_in_one_package(wheel):
    files = [*(ROOT / "tabfrontier").glob("*.*"), *(ROOT / "tabfrontier" / "cli").glob("*.*")]
    files += [path for name in FOLDERS for path in (ROOT / "tabfrontier" / name).rglob("*.*") if path.suffix != ".pyc"]
    held = {name for name in contents(wheel) if ".dist-info/" not in name}
    assert held == {path.relative_to(ROOT).as_posix() for path in files if path.is_file()} | {PUBLISHED}
    with zipfile.ZipFile(wheel) as archive:
        assert archive.getinfo(PUBLISHED).file_size < 2_500_000


def test_an_sdist_and_a_windows_clone_give_the_same_wheel(wheel, source, tmp_path):
    assert contents(build(WheelBuilder, source, tmp_path)) == contents(wheel)
    for name in FOLDERS:
        (source / "tabfrontier" / name).write_text(f"../{name}")
    assert contents(build(WheelBuilder, source, tmp_path)) == contents(wheel)
    with pytest.raises(OSError, match="editable install needs links"):
        next(WheelBuilder(str(source)).build(directory=str(tmp_path), versions=["editable"]))


def install(wanted, folder):
    python = environment(folder)
    uv("pip", "install", "--python", python, "--no-index", "--no-deps", "--no-build-isolation", wanted)
    return python


def test_an_installation_from_git_has_the_wheels_files(wheel, source, tmp_path):
    for name in FOLDERS:
        (source / "tabfrontier" / name).symlink_to(f"../{name}")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        run(*git, *command)
    install(f"git+{source.as_uri()}", tmp_path / "venv")
    (package,) = tmp_path.glob("venv/lib/*/site-packages/tabfrontier")
    files = [path for path in package.rglob("*") if path.is_file()]
    installed = {path.relative_to(package.parent).as_posix(): zlib.crc32(path.read_bytes()) for path in files}
    assert installed == {name: crc for name, crc in contents(wheel).items() if ".dist-info/" not in name}


def test_an_installation_runs_beside_a_users_folders_of_the_same_names(wheel, tmp_path):
    python, home = install(wheel, tmp_path / "venv"), tmp_path / "home"
    for name in FOLDERS:
        (home / name).mkdir(parents=True)
        (home / name / "__init__.py").write_text("raise SystemExit('The user\\'s own folder was imported.')")
    customers(60).to_csv(home / "t.csv", index=False)
    shutil.copy(KIT / "hosted_generator.py", home)
    (home / "script.py").write_text(SCRIPT)
    assert json.loads(run(python, "script.py", environment(tmp_path / "other"), cwd=home)) == [7, 9, 0]
    assert (home / "out" / "report.html").is_file()
    assert load_run(home / "published") == load_run(ROOT / "results")
    assert "compare" in run(python.with_name("tabfrontier"), "--help", cwd=home)


def test_the_lock_file_pins_every_requirement():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if not line.startswith("#")]
    pins = {pin.name: next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "autogluon" for line in lines]
    for wanted in map(Requirement, project["dependencies"] + extras):
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier
