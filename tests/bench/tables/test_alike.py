"""The three tables of `score` are read alike, and real identifiers are found in the synthetic one."""

import numpy as np
import pandas as pd
import pytest
from invented import customers

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.alike import load_alike
from tabfrontier.bench.tables.columns.inference import ReadOptions
from tabfrontier.bench.tables.people.copied import copied_identifiers

TRAIN, HOLDOUT, MADE = (customers(120, seed) for seed in range(3))


def alike(train=TRAIN, holdout=HOLDOUT, synthetic=MADE, **options):
    return load_alike(train, holdout, synthetic, "left", ReadOptions(**options))


def test_another_tools_file_may_differ_in_order_and_spelling():
    real = pd.DataFrame({"n": [1, 2, 7, 4], "flag": [0, 1, 1, 0], "left": ["yes", "no", "yes", "no"]})
    other = pd.DataFrame({"Left": ["YES", "maybe"], "flag": ["1.0", "0.0"], "n": ["7.0", ""]})
    train, _, made, _ = alike(real, real, other)
    np.testing.assert_array_equal(made.table.values, [train.table.values[2], [np.nan, 0, 2]])
    assert made.table.labels[2] == train.table.labels[2] == ("no", "yes", "maybe")


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (True, False), ("Y", "N"), ("1.0", "0.0")])
def test_yes_and_no_may_be_written_another_way(yes, no):
    recoded = TRAIN.assign(left=TRAIN["left"].map({"yes": yes, "no": no}))
    for train, _, made, _ in (alike(synthetic=recoded), alike(train=recoded, synthetic=TRAIN)):
        assert made.table.digest() == train.table.digest()


@pytest.mark.parametrize("labels", [{"basic": 0, "plus": 1, "pro": 2}, {"plus": "premium"}])
def test_labels_that_do_not_match_are_refused(labels):
    with pytest.raises(InputError, match="column 'plan': the labels do not match"):
        alike(synthetic=TRAIN.assign(plan=TRAIN["plan"].map(lambda plan: labels.get(plan, plan))))


def test_a_lost_or_pooled_label_is_no_mismatch():
    for label in ("basic", "(rare)"):
        assert len(alike(synthetic=MADE.replace("pro", label)).synthetic.table) == 120


@pytest.mark.parametrize("rows_each", [1, 4])
def test_one_person_has_one_number_on_both_sides(rows_each):
    who, shift = np.arange(120) // rows_each, 120 // rows_each - 3
    found = alike(
        *(frame.assign(k=[f"u{n}@example.org" for n in who + s]) for frame, s in ((TRAIN, 0), (HOLDOUT, shift)))
    )
    assert found.people_by_key
    assert len(set(found.train.table.people) & set(found.holdout.table.people)) == 3


def test_row_numbers_link_no_one_but_repeated_records_do():
    assert alike(TRAIN.assign(id=range(120)), HOLDOUT.assign(id=range(120))).train.table.people is None
    found = alike(holdout=TRAIN[:40])
    assert not found.people_by_key
    np.testing.assert_array_equal(found.holdout.table.people, found.train.table.people[:40])


def test_real_identifiers_are_found_wherever_they_stand(tmp_path):
    cards = [f"4000 1234 {1000 + 71 * row} {9000 - 13 * row}" for row in range(120)]
    train = TRAIN.assign(id=range(120), mail=[f"u{row}@example.org" for row in range(120)], card=cards)
    (tmp_path / "train.csv").write_text("Title\n\n" + train.to_csv(index=False))
    made = MADE.assign(id=range(120), mail="xu5@example.org", note="")
    made.loc[3, "mail"] = "U17@example.org"
    made.loc[9, "note"] = f"Write to u20@example.org, card {cards[30].replace(' ', '')}."
    found = alike(tmp_path / "train.csv", synthetic=made)
    copied = copied_identifiers(found.train, found.synthetic)
    assert {name: (list(its.real_rows), its.values) for name, its in copied.items()} == {
        "mail": ([17, 20], 2),
        "card": ([30], 1),
    }
    assert found.train.lines[17] == 21
    fresh = alike(train, synthetic=found.train.schema.as_text(found.synthetic.table, 0))
    assert not copied_identifiers(fresh.train, fresh.synthetic)


def test_hidden_free_text_is_found_too():
    notes = [f"Please call Anna Meyer on day {row}" if row < 3 else "none" for row in range(120)]
    found = alike(
        TRAIN.assign(note=notes),
        HOLDOUT.assign(note="none"),
        MADE.assign(note=["Ask Anna Meyer", *notes[3:], "none", "none"]),
    )
    assert found.synthetic.table.labels[-1] == ("none", "(rare)")
    assert list(copied_identifiers(found.train, found.synthetic)["note"].real_rows) == [0, 1, 2]
