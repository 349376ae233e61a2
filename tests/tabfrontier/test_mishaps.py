"""Outputs that clash or cannot be written, damaged files, and a machine that runs out of something."""

import gc
import resource
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tabfrontier
from tabfrontier.adapters.generators.controls import Marginals
from tabfrontier.bench.runs.executors import Executor

SYNTH = ["synth", "customers.csv", "--generator", "marginals"]
COMPARE = ["--target", "left", "--generators", "marginals"]


@pytest.fixture(autouse=True)
def here(customers_csv, monkeypatch):
    monkeypatch.chdir(customers_csv.parent)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def only_message(result):
    assert "Traceback" not in result.err
    (message,) = [line for line in result.err.splitlines() if line.startswith("Error: ")]
    return message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        *(
            ([*SYNTH, "--out", out], "is the input file")
            for out in ("nope/../customers.csv", "link.csv", "hard.csv", "up/customers.csv", "nope/../up/hard.csv")
        ),
        (["synth", "link.csv", "--out", "customers.csv"], "is the input file"),
        (["compare", "customers.csv", *COMPARE, "--out", "nope/../folder"], "is the input file"),
        (["prior", "sample", "causal", "--like", "tables.zip", "--out", "nope/../tables.zip"], "is the input file"),
        (["prior", "fit", "tables.zip", "--out", "nope/../tables.npz"], "is the input file"),
        (["sample", "folder", "--rows", 5, "--out", "up/folder/new.csv"], "overlap"),
        ([*SYNTH, "--out", "model/rows.csv", "--save-model", "nope/../model"], "overlap"),
        ([*SYNTH, "--out", "rows.csv", "--save-model", "rows.csv/model"], "overlap"),
        ([*SYNTH, "--out", "rows.csv", "--save-model", "nope/../folder"], "already exists"),
        ([*SYNTH, "--out", "customers.csv/deep/rows.csv"], "customers.csv is not a folder"),
        ([*SYNTH, "--out", "/proc/rows.csv"], "Cannot write in /proc"),
        ([*SYNTH, "--out", "rows.csv", "--save-model", "customers.csv/model"], "is not a folder"),
        (["compare", "customers.csv", *COMPARE, "--out", "tables.zip"], "is not a folder"),
        (["run", "--profile", "quick", "--out", "/proc/out"], "Cannot write in /proc"),
    ],
)
def test_a_bad_output_is_refused_before_training_and_nothing_changes(arguments, words, cli, monkeypatch):
    monkeypatch.setattr(Marginals, "train", lambda *_: pytest.fail("It trained."))
    Path("folder").mkdir()
    Path("up").symlink_to(".")
    Path("link.csv").symlink_to("customers.csv")
    Path("tables.zip").write_bytes(b"tables")
    Path("tables.npz").hardlink_to("tables.zip")
    for name in ("hard.csv", "folder/scores.csv"):
        Path(name).hardlink_to("customers.csv")
    before = everything()
    result = cli(*arguments)
    assert (result.status, words in only_message(result)) == (2, True)
    assert everything() == before


def test_another_letter_case_is_the_input_only_where_the_disk_says_so(cli):
    before, is_input = Path("customers.csv").read_bytes(), Path("CUSTOMERS.CSV").exists()
    assert cli(*SYNTH, "--out", "CUSTOMERS.CSV").status == (2 if is_input else 0)
    assert Path("customers.csv").read_bytes() == before


def test_every_damaged_file_of_a_saved_model_is_named(cli):
    tabfrontier.synth("customers.csv", "copula", save_model="model")
    for path in filter(Path.is_file, Path("model").rglob("*")):
        whole = path.read_bytes()
        middle = len(whole) // 2
        for content in (
            b"",
            whole[:3],
            whole[:middle],
            whole[:-5],
            whole[:middle] + b"\xff" * 300 + whole[middle + 300 :],
        ):
            path.write_bytes(content)
            result = cli("sample", "model", "--rows", 5, "--out", "rows.csv")
            assert (result.status, f"{path} is damaged" in only_message(result)) == (2, True)
        path.write_bytes(whole)
    assert cli("sample", "model", "--rows", 5, "--out", "rows.csv").status == 0


@pytest.mark.parametrize(
    ("name", "rows"), [("a.xlsx", 500), ("a.xlsx", 20), ("a.xlsx", 1), ("a.csv", 500), ("a.pq", 500)]
)
def test_a_full_disk_gives_one_message_and_keeps_the_earlier_file(name, rows, cli, monkeypatch):
    """A limit on the size of files makes writes fail as a full disk does."""
    Path(name).write_text("earlier")
    before, ignored, limits = everything(), [], resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3_000, limits[1]))
    try:
        result = cli(*SYNTH, "--rows", rows, "--out", name)
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.status, name in only_message(result), ignored) == (2, True, [])
    assert everything() == before


def test_the_same_seed_gives_the_same_workbook_at_any_time():
    for name in ("a.xlsx", "b.xlsx"):
        rows = tabfrontier.synth("customers.csv", "marginals", 30, out=name)
    assert Path("a.xlsx").read_bytes() == Path("b.xlsx").read_bytes()
    with zipfile.ZipFile("a.xlsx") as book:
        assert {file.date_time for file in book.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        assert book.read("docProps/core.xml").count(b"1980-01-01T00:00:00Z") == 2
    assert pd.read_excel("a.xlsx").shape == rows.shape


def fail_in(library):
    if library == "numpy":
        np.empty(2**58)
    if library == "torch":
        __import__("torch").empty(2**58)
    if library == "xgboost":
        raise __import__("xgboost").core.XGBoostError("std::bad_alloc")
    raise OSError("dlopen(lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib")


@pytest.mark.parametrize("library", ["numpy", "torch", "xgboost", "lightgbm"])
def test_what_the_machine_lacks_is_one_message_and_status_1(library, cli, monkeypatch):
    monkeypatch.setattr(Marginals, "train", lambda *_: fail_in(library))
    result = cli(*SYNTH, "--out", "rows.csv")
    assert result.status == 1
    assert ("brew install libomp" if library == "lightgbm" else "Ran out of memory") in only_message(result)


@pytest.mark.new_workers
def test_a_job_says_so_too():
    ((_, outcome),) = Executor().map(bytearray, [2**60])
    assert outcome.reason.startswith("Ran out of memory.")
