import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from invented import customers

from tabfrontier.bench.runs.store import Store, holding
from tabfrontier.bench.support.errors import DamagedFile

HOLDER = """
import pathlib, sys
from tabfrontier.bench.runs.store import holding
with holding(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


@contextmanager
def another_command(folder):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", HOLDER, folder], stdin=pipe, stdout=pipe) as holder:
        try:
            assert holder.stdout.readline()
            yield
        finally:
            holder.kill()


def test_one_command_holds_a_folder_and_a_killed_one_blocks_nobody(tmp_path, customers_csv, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [
        ["compare", customers_csv, "--target", "left", "--generators", "marginals"],
        ["run", "--profile", "quick"],
        ["reproduce", "quick", "--generators", "marginals"],
        ["report", "out"],
        ["prior", "compare", "causal", "causal"],
        ["pretrain", "--steps", 1],
    ]
    with another_command(tmp_path / "out"):
        Path("link").symlink_to("out")
        spellings = ["out", tmp_path / "out", "link", "nope/../out", "link/../out/."]
        for command, out in [*((each, "out") for each in commands), *((commands[0], each) for each in spellings)]:
            result = cli(*command, "--out", out)
            assert (result.status, "Another tabfrontier command is using" in result.err) == (2, True), (command, out)
        assert [path.name for path in Path("out").iterdir()] == [".lock"]
    with holding(Path("out")), holding(Path("link")):
        pass


def test_a_damaged_table_of_trials_is_named(tmp_path):
    store = Store(tmp_path)
    store.save_table(pd.DataFrame({"auc": np.random.default_rng(0).random(900)}), "grid.parquet")
    whole = (tmp_path / "grid.parquet").read_bytes()
    for content in (b"", whole[:-9], whole[:2000] + bytes(8) + whole[2008:]):
        (tmp_path / "grid.parquet").write_bytes(content)
        with pytest.raises(DamagedFile, match=r"grid\.parquet"):
            store.load_table("grid.parquet")


def test_a_report_does_not_overwrite_a_dataset_of_the_same_name(tmp_path, cli):
    rows = customers(60).select_dtypes("number").iloc[:, -2:].dropna().set_axis(["x", "y"], axis=1)
    rows.to_csv(tmp_path / "scores.csv", index=False)
    (tmp_path / "index.csv").write_text("name,task,target,categorical_columns\nscores,regression,y,\n")
    before = (tmp_path / "scores.csv").read_bytes()
    small = ["--generators", "marginals", "--datasets", "scores", "--seeds", 1, "--jobs", 1]
    result = cli("run", "--profile", "quick", *small, "--data-dir", tmp_path, "--out", tmp_path)
    assert (result.status, "scores.csv is the input file" in result.err) == (2, True)
    assert (tmp_path / "scores.csv").read_bytes() == before
