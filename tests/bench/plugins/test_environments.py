"""Generators in an environment of their own, made from local wheels: one of them conflicts with our SciPy."""

import json
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow
import pytest
from invented import curved, customers, data_folder
from places import KIT

import tabfrontier
from tabfrontier.bench.plugins.environments.building import interpreter_of
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.contract import check_contract

SHIFTED = f"{KIT / 'hosted_generator.py'}:Shifted"
OLD_SCIPY = {"requirements": ["scipy==0.0.1"]}


def write_wheel(folder, name, files, requires=()):
    info = f"{name}-0.0.1.dist-info"
    files |= {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.0.1\n"
        + "".join(f"Requires-Dist: {other}\n" for other in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-0.0.1-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture(scope="module", autouse=True)
def environments(tmp_path_factory):
    wheels, links, root = (tmp_path_factory.mktemp(name) for name in ("wheels", "links", "environments"))
    # The NumPy and PyArrow wheels only point at the installed copies.
    for module in (np, pyarrow):
        (links / module.__name__).symlink_to(Path(module.__file__).parent)
        write_wheel(wheels, module.__name__, {f"{module.__name__}.pth": str(links)})
    write_wheel(wheels, "scipy", {"scipy.py": "__version__ = '0.0.1'"})
    (wheels / "uv.toml").write_text(f"no-index = true\noffline = true\nno-cache = true\nfind-links = ['{wheels}']")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UV_CONFIG_FILE", str(wheels / "uv.toml"))
        patch.setenv("TABFRONTIER_CACHE", str(root))
        yield root


def test_a_hosted_generator_keeps_the_contract_with_its_own_libraries_and_none_of_ours(capfd):
    spec = resolve(SHIFTED, OLD_SCIPY)
    assert set(check_contract(spec).values()) == {None}
    real = curved(50, 0)
    checkpoint = train(spec.build(), real, [2], 0)[0]
    made = checkpoint.generator.sample(checkpoint.state, 20_000, 0)
    assert made[:, :3].mean(axis=0) == pytest.approx(real.values[:, :3].mean(axis=0) + 0.2, abs=0.03)
    assert checkpoint.generator.sample_counts() == {"rows_from_the_old_scipy": 1}
    assert "Chatter" not in capfd.readouterr().out


def test_an_environment_is_made_once_and_again_if_that_was_cut_short(capfd, environments):
    environment = tabfrontier.Environment(["scipy<1"])
    resolve(SHIFTED, {"requirements": ["scipy<1"]})
    assert "Installing" not in capfd.readouterr().err
    (python,) = {interpreter_of(environment) for _ in range(2)}
    assert Path(python).is_relative_to(environments)
    assert capfd.readouterr().err.count("Installing") == 1
    (Path(python).parents[1] / "requirements.txt").unlink()
    assert interpreter_of(environment) == python
    assert capfd.readouterr().err.count("Installing") == 1


def test_an_environment_takes_pips_local_wheels_and_can_leave_out_a_dependency(tmp_path, monkeypatch):
    write_wheel(tmp_path, "greedy", {"greedy.py": ""}, requires=["no-such-wheel"])
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    python = interpreter_of(tabfrontier.Environment(["greedy"], without=["no-such-wheel"]))
    subprocess.run([python, "-c", "import greedy"], check=True)
    with pytest.raises(tabfrontier.GeneratorError, match="no-such-wheel"):
        interpreter_of(tabfrontier.Environment(["greedy"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (OLD_SCIPY | {"fault": "raise"}, "KeyError: 'no such column as c0'"),
        (OLD_SCIPY | {"fault": "crash"}, "exit status 7.*the kernel has stalled"),
        (OLD_SCIPY | {"fault": "hang", "timeout_seconds": 4}, "Timed out after 4 seconds.*the kernel has stalled"),
        ({"requirements": ["no-such-wheel"]}, "could not be made.*no-such-wheel"),
        ({"interpreter": "/no/such/python"}, "/no/such/python does not exist"),
    ],
)
def test_its_error_text_is_kept_and_nothing_is_left_running(options, message):
    before, started = set(psutil.Process().children()), time.monotonic()
    with pytest.raises(tabfrontier.GeneratorError, match=message):
        train(resolve(SHIFTED, options).build(), curved(50, 0), [1], 0)
    assert time.monotonic() - started < 30
    assert set(psutil.Process().children()) <= before


def test_a_saved_model_runs_its_interpreter_only_when_asked(tmp_path):
    options = {"interpreter": sys.executable}
    made = tabfrontier.synth(customers(), SHIFTED, 30, options=options, save_model=tmp_path / "model", quiet=True)
    again = tabfrontier.sample(tmp_path / "model", 30, generator=SHIFTED, quiet=True)
    assert again["spend"].tolist() == made["spend"].tolist()
    description = json.loads((tmp_path / "model" / "model.json").read_text())
    description |= {"use": "synthcity", "options": {"name": "ddpm", "interpreter": sys.executable}}
    (tmp_path / "model" / "model.json").write_text(json.dumps(description))
    with pytest.raises(tabfrontier.InputError, match=r"can run any code.*--generator synthcity"):
        tabfrontier.sample(tmp_path / "model", 30)


def test_a_run_records_its_counts_and_the_other_interpreters_stack(tmp_path, cli):
    (tmp_path / "profile.toml").write_text(f"""
        datasets = ["customers"]
        seeds = 1
        sample_rows = 50
        [generators]
        works = {{ use = "{SHIFTED}", steps = [1], options = {{ requirements = ["scipy==0.0.1"] }} }}
        fails = {{ use = "{SHIFTED}", options = {{ requirements = ["scipy==0.0.1"], fault = "raise" }} }}
    """)
    data, out = data_folder(tmp_path / "data", customers=customers()), tmp_path / "out"
    result = cli("run", "--profile", tmp_path / "profile.toml", "--data-dir", data, "--out", out, "--jobs", 1)
    assert result.status == 1
    assert pd.read_csv(out / "scores.csv")["rows_from_the_old_scipy"].tolist() == [1]
    (failed,) = [record for path in out.rglob("*seed0*") if (record := json.loads(path.read_text()))["failure"]]
    assert "KeyError: 'no such column as age'" in failed["failure"]
    assert failed["traceback"].splitlines()[-1].startswith("hosted_generator.py:")
    assert "/" not in failed["traceback"]


def test_a_damaged_state_is_not_blamed_on_the_generator(tmp_path):
    (tmp_path / "state.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(tabfrontier.InputError, match=r"state\.npz is damaged"):
        resolve(SHIFTED, {"interpreter": sys.executable}).build().load(tmp_path)
