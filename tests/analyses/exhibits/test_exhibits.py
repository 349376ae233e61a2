"""Tables and figures as text."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.figures import as_svg
from tabfrontier.analyses.exhibits.text_tables import TextTable


def test_a_scatters_markers_share_one_style_and_keep_their_colours():
    figure = Figure()
    axes = figure.add_subplot()
    axes.scatter(range(30), range(30), color="#112233", alpha=0.5)
    axes.scatter(range(20), range(20), color="#445566", alpha=0.5)
    groups = [each for each in ElementTree.fromstring(as_svg(figure)).findall(".//{*}g") if each.get("style")]
    assert [(each.get("style")[:13], len(each)) for each in groups] == [("fill: #112233", 30), ("fill: #445566", 20)]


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
