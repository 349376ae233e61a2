import io
import time

import pytest
from rich.console import Console

import tabfrontier
from tabfrontier.adapters.generators.controls import Marginals
from tabfrontier.bench.support import progress
from tabfrontier.bench.support.progress import showing, track


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.01)
    return now


@pytest.mark.parametrize("on_terminal", [False, True])
def test_nested_loops_show_the_time_left(clock, on_terminal):
    expected = "Trials [x]: 1 of 2, about 0:00:32 left; Draws: 3 of 5, about 0:00:08 left"
    console = Console(
        file=io.StringIO(),
        force_terminal=on_terminal,
        markup=False,
        no_color=True,
        highlight=False,
        width=200,
        _environ={},
    )
    deadline = time.monotonic() + 20
    with showing(console):
        for trial in track("ab", "Trials [x]"):
            for draw in track(iter(range(5)), "Draws", 5):
                while (trial, draw) == ("b", 3) and expected not in console.file.getvalue():
                    assert time.monotonic() < deadline
                    time.sleep(0.01)
                clock[0] += 4
    assert ("\x1b" in console.file.getvalue()) == on_terminal


@pytest.mark.parametrize("quiet", [False, True])
def test_synth_shows_an_adapters_loop_unless_quiet(quiet, customers_csv, capfd, monkeypatch):
    train = Marginals.train

    def slowly(*arguments):
        for _ in track(range(2), "Epochs"):
            time.sleep(0.15)
        train(*arguments)

    monkeypatch.setattr(Marginals, "train", slowly)
    tabfrontier.synth(customers_csv, "marginals", quiet=quiet)
    said = capfd.readouterr().err
    assert said == "" if quiet else "Training marginals: 0:00:00 so far; Epochs: 1 of 2, about 0:00:00 left\n" in said
