"""The steps of `./run_all.sh gpu`, rehearsed on the processor."""

import importlib
import json

import numpy as np
import pytest
import torch
from places import ROOT


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts" / "gpu")
    return importlib.import_module


def test_without_a_gpu_it_says_so(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert script("main").main(["--out", str(tmp_path / "out")]) == 2
    assert "no CUDA GPU" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_every_checked_path_runs(script):
    for name, (path, _) in script("gpu_check").paths(is_tiny=True).items():
        assert np.isfinite(found := path()).all() and found.any(), name


@pytest.mark.parametrize(("second", "agrees"), [(1.001, True), (1.1, False)])
def test_the_check_compares_the_two_results(script, second, agrees):
    results = iter([np.ones(3), np.full(3, second), np.full(3, second)])
    assert script("gpu_check").check("rows", lambda: next(results), 0.01)["agrees"] == agrees


def test_a_run_that_is_out_of_time_goes_on_where_it_stopped(script, tmp_path, capsys):
    main, largest = script("main").main, script("main").USUAL_STEPS[1]
    options = ["--tiny", "--out", str(tmp_path), "--datasets", "wine-cultivars", "--jobs", "1"]
    assert main([*options, "paper-size", "--minutes", "0"]) == 3
    assert main([*options, largest, "paper-size"]) == 0
    assert (tmp_path / "weights" / largest / "model.safetensors").stat().st_size < 10e6
    assert json.loads((tmp_path / "pretrainings.jsonl").read_text())["label"] == largest
    assert main([*options, "paper-size", "--minutes", "0"]) == 0
    (line,) = map(json.loads, (tmp_path / "paper-size.jsonl").read_text().splitlines())
    assert (line["label"], line["table"]) == ("tabddpm", "wine-cultivars")
