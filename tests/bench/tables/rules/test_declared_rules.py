import json

import numpy as np
import pytest
from ruled import loans, typed

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.rules.rule_set import RuleSet

FRAME = loans(60).assign(**{"net (€)": lambda frame: frame["hire"], "first choice": lambda frame: frame["zone"]})
TABLE = typed(FRAME)


def declare(text):
    return RuleSet.find(TABLE, [text], find=False)


@pytest.mark.parametrize(
    ("text", "column", "wrong"),
    [
        ("back >= out", "back", "2020-01-01"),
        ("OUT ≤ back", "back", "2020-01-01"),
        ("back - out < 60", "back", "2030-01-01"),
        ("out >= 2021-03-01", "out", "2021-02-28"),
        ("out > '28 Feb 2021'", "out", "2021-02-28"),
        ("due == pieces*rate + deposit", "deposit", 1.0),
        ("rate = (due - deposit) / pieces", "pieces", 9),
        ('"net (€)" = hire', "hire", 1.0),
        ("`net (€)` ^ 2 > -1 * -2", "net (€)", 1.0),
        ("0 < pieces <= 6", "pieces", 7),
        ("pieces != 0", "pieces", 0),
        ("small + medium + large = 1", "small", 1),
        ("excess >= 50", "excess", 49),
        ("cover != 'gold'", "cover", "gold"),
        ("first choice = zone", "zone", "zone 9"),
        ("stop != zone", "stop", FRAME.loc[FRAME["small"].idxmin(), "zone"]),
    ],
)
def test_a_declared_rule_finds_the_row_that_breaks_it(text, column, wrong):
    rules, other, row = declare(text), FRAME.copy(), FRAME["small"].idxmin()
    other.loc[row, column] = wrong
    assert set(rules.sentences) == {text}
    assert np.flatnonzero(RuleSet.model_validate_json(rules.model_dump_json()).breaks_any(typed(other))).tolist() == [
        row
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "compares nothing"),
        ("print('ran')", "compares nothing"),
        ("due = print('ran')", "no column 'print'"),
        ("due = hire.__class__", "no column 'hire.__class__'"),
        ("due >= ", "is missing"),
        ("due >= (hire", "never closed"),
        ("due >= hire; 1", "out of place"),
        ("1 < 2", "names no column"),
        ("cover > 3", "holds labels"),
        ("cover = colour", "neither a column nor a label"),
        ("out > '01/02/2020'", "year-month-day"),
        ("due > 9 ** 9 ** 9", "exponent"),
        ("due > " + "(" * 500, "too deeply"),
        ("due = hire", "in 60 rows, first on row 1"),
        ("late = yes", "The data breaks"),
    ],
)
def test_bad_rules_are_refused(text, reason, capsys):
    with pytest.raises(InputError, match=reason):
        declare(text)
    assert capsys.readouterr().out == ""


def test_a_declared_rule_takes_the_place_of_the_same_found_one():
    sentences = RuleSet.find(TABLE, ["out <= back", "deposit + hire = due"]).sentences
    assert [each for each in sentences if "back" in each or "deposit" in each] == [
        "out <= back",
        "deposit + hire = due",
    ]


def test_the_command_lists_rules_and_refuses_with_the_line(cli, tmp_path):
    frame = loans()
    frame.loc[20, "due"] += 0.01
    (file := tmp_path / "loans.csv").write_text("Hired tools\n" + frame.round(2).to_csv(index=False))
    assert "stop gives zone\n" in cli("rules", file).out
    listed = json.loads(cli("rules", file, "--json", "--rule", "pieces > 0").out)
    assert listed[0] == {"kind": "comparison", "columns": ["pieces"], "text": "pieces > 0", "declared": True}
    refused = cli("rules", file, "--rule", "due = hire + deposit")
    assert refused.status == 2
    assert "in 1 row, first on line 23" in refused.err
