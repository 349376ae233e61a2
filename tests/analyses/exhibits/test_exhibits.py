"""Tables and figures as text."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from made_up_runs import point, write_run

from tabfrontier.analyses.exhibits import frontier
from tabfrontier.analyses.exhibits.display import difference, interval, percent
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.stats.findings import analyse


def test_a_wrapped_generator_keeps_its_colour_and_still_looks_different(tmp_path):
    names = ["cart", "cart+head", "cart+rules", "cart+head+rules", "mine", "mine+head"]
    styles = styles_of(analyse(write_run(tmp_path, {("a", name, 0): [point(0, 0.5, 1)] for name in names})).run)
    assert [styles[name].colour for name in names] == [styles["cart"].colour] * 4 + [styles["mine"].colour] * 2
    assert len({(styles[name].colour, styles[name].fill, styles[name].shape) for name in names}) == len(names)


def test_an_interval_that_is_too_wide_gives_way_to_the_seeds_own_range():
    assert interval(pd.Series([0.70, 0.71, 0.72])) == "71.0 ± 2.5"
    assert interval(pd.Series([0.88, 0.945])) == "91.2 (88.0 to 94.5)"
    assert interval(pd.Series([0.6, 0.7, 0.8])) == "70.0 (60.0 to 80.0)"
    assert interval(pd.Series([0, 0, 0.003])) == "0.1 (0.0 to 0.3)"
    assert difference(pd.Series([-0.02, 0.06])) == "+2.0 (-2.0 to +6.0)"
    assert TextTable(["", "x"], [["g", "91.2 (88.0 to 94.5)"]]).csv() == ",x\ng,91.2\n"


def test_a_cropped_curve_ends_where_it_leaves_the_picture():
    parts = frontier._cropped(np.array([[0, 8], [4, 4], [6, 0], [8, 4]]), np.array([2, 2]))
    assert [(part, *place, index) for part, place, index in parts] == [
        *[(1, 2, 6, None), (1, 4, 4, 1), (1, 5, 2, None)],
        *[(2, 7, 2, None), (2, 8, 4, 3)],
    ]


def test_a_curves_points_are_all_means_over_the_same_splits():
    splits = {"generator": "g", "seed": 0, "dataset": list("aabbc"), "step": [1, 2, 1, 2, 2], "dcr_overfit": 1}
    curve = frontier._curves(pd.DataFrame(splits | {"quality": [np.nan, 0.5, 0.9, 0.7, 0.1]}), "quality")
    assert curve[["step", "quality"]].to_numpy().tolist() == [[2, pytest.approx(60)]]


def test_names_at_the_edge_keep_apart_and_inside_the_picture():
    heights = frontier._spread_out(np.array([10.0, 99, 99.5, 100]), 0, 100, 20 * frontier.LABEL_HEIGHT)
    assert heights == pytest.approx([10, 90, 95, 100])


def test_a_csv_table_has_plain_numbers_and_no_formula():
    table = TextTable(
        ["Name", "Score", "Rows"], [["=1+1", "+2.5 ± 0.1", "1,000"], ["b", "n/a", "-3"]], [["c", "-0.5", ""]]
    )
    assert list(csv.reader(io.StringIO(table.csv()))) == [
        ["Name", "Score", "Score ±", "Rows"],
        ["'=1+1", "2.5", "0.1", "1000"],
        ["b", "", "", "-3"],
        ["c (control)", "-0.5", "", ""],
    ]


def test_a_frame_keeps_a_column_that_is_named_like_its_index():
    frame = pd.DataFrame({"generator": [0.5], "index": [np.nan]}, pd.Index(["a|b"], name="generator"))
    table = TextTable.of_frame(frame, ["Name"], percent)
    assert table.markdown().splitlines()[::2] == ["| Name | generator | index |", "| a\\|b | 50.0 | n/a |"]
