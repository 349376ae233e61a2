import os
import subprocess
import sys
import tomllib
import zipfile

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from places import ROOT

PACKAGES = ("tabfrontier", "bench", "adapters", "analyses")
AWAY = """
import tabfrontier, bench, sklearn.datasets, sys
from bench.profile import load_profile
assert bench.__file__.startswith(sys.argv[1]) and GeneratorStudy.load("quick")
print(tabfrontier.synth(sklearn.datasets.load_iris(as_frame=True).frame, "difficl", 20).shape)
"""


def test_the_wheel_holds_every_file_and_works_away_from_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*.*") if path.suffix != ".pyc"]
    with zipfile.ZipFile(wheel) as archive:
        assert {path.relative_to(ROOT).as_posix() for path in files} <= set(archive.namelist())
        archive.extractall(site := tmp_path / "site")
    command, environment = [sys.executable, "-c", AWAY, site], os.environ | {"PYTHONPATH": str(site)}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == "(20, 5)\n"


def test_the_lock_file_pins_every_requirement():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if not line.startswith("#")]
    pins = {pin.name: next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "autogluon" for line in lines]
    for wanted in map(Requirement, project["dependencies"] + extras):
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier
