import io

import pytest
from rich.console import Console

from tabfrontier.bench.support import progress
from tabfrontier.bench.support.progress import showing, track


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    return now


def shown(clock, **settings):
    console = Console(file=io.StringIO(), **settings)
    with showing(console):
        for _ in track("ab", "Trials [x]"):
            for _ in track(iter(range(5)), "Draws", 5):
                clock[0] += 4
    return console.file.getvalue()


def test_a_file_gets_a_line_now_and_then_with_the_time_left(clock):
    assert shown(clock, force_terminal=False, width=200).splitlines() == [
        "Trials [x]: 0 of 2; Draws: 3 of 5, about 0:00:08 left",
        "Trials [x]: 1 of 2, about 0:00:24 left; Draws: 1 of 5, about 0:00:16 left",
        "Trials [x]: 1 of 2, about 0:00:36 left; Draws: 4 of 5, about 0:00:04 left",
    ]


def test_a_terminal_gets_bars_and_its_cursor_back(clock):
    text = shown(clock, force_terminal=True, _environ={"TERM": "xterm"})
    assert "Trials [x]: 1 of 2, about 0:00:20 left" in text
    assert text.rindex("\x1b[?25h") > text.rindex("\x1b[?25l")


def test_it_is_silent_when_quiet_and_when_nobody_watches(clock, capsys):
    assert shown(clock, quiet=True) == ""
    assert list(track(range(3), "Draws")) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")
