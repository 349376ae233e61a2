"""The files beside a report's page."""

import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up_runs import point, write_run

from tabfrontier.analyses.exhibits.plot import NAMES, Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import Style
from tabfrontier.analyses.render.files import figure_files


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="Needs pdflatex, which .ci/run installs.")
def test_a_users_text_stays_text_in_latex(tmp_path, cli):
    target = "\\input{nowhere} 100% & $x_y^z$ #1 ~ [é]\n\nmore"
    assert cli("report", write_run(tmp_path, {("a_b", "g", 0): [point(0, 0.5, 1)]}, target=target)).status == 0
    assert "\\textbackslash{}input" in (tmp_path / "tables" / "datasets.tex").read_text()
    assert (
        subprocess.run(
            ["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path / "tables", stdin=subprocess.DEVNULL
        ).returncode
        == 0
    )


def test_rendering_again_removes_its_own_stale_tables_and_no_others(tmp_path, cli):
    cli("report", write_run(tmp_path, {("old", "g", 0): [point(0, 0.5, 1)]}))
    (tmp_path / "tables" / "mine.csv").write_text("mine")
    assert (tmp_path / "tables" / "dataset-old.csv").exists()
    cli("report", write_run(tmp_path, {("new", "g", 0): [point(0, 0.5, 1)]}))
    assert {path.name for path in (tmp_path / "tables").glob("[dm]*.csv")} == {
        "datasets.csv",
        "dataset-new.csv",
        "mine.csv",
    }


def test_two_runs_side_by_side_are_paired_on_what_they_share(tmp_path, cli):
    first = {(name, "g", seed): [point(0, 0.5 + seed / 10, 1)] for name in "ab" for seed in range(3)}
    second = {("a", name, seed): [point(0, 0.52 + seed / 10, 1)] for name in "gh" for seed in range(2)}
    result = cli(
        "report", write_run(tmp_path / "1", first), "--against", write_run(tmp_path / "2", second), "--out", tmp_path
    )
    assert "Both are shown on a." in result.out
    changes = pd.read_csv(tmp_path / "tables" / "side-by-side-changes.csv")
    assert changes.iloc[:, :4].to_numpy().tolist() == [["g", 2, 2.0, 0.0]]
    assert "Some scores of g differ" in (tmp_path / "side-by-side.html").read_text()
    apart = cli("report", tmp_path / "1", "--against", write_run(tmp_path / "3", {("c", "g", 0): [point(0, 1, 1)]}))
    assert (apart.status, "no dataset in common" in apart.err) == (2, True)


def test_an_svg_is_the_same_bytes_each_time_and_keeps_a_users_text():
    def files():
        names = ['<b a="1.23456">&', "constructor", "bell\x07 \\ ' \""]
        section, plot = Section(""), Plot(Axis(names[0]), NAMES, {name: Style("#112233") for name in names})
        section.figure(
            "f",
            "",
            "",
            plot.add("bars", x=[1, 2, 3], y=names, series=names, panel=names).add(
                "thin lines", x=[1, 2], y=names[0], line=[0, 1]
            ),
        )
        return figure_files([section])

    first = files()
    assert first["figures/f.svg"] == files()["figures/f.svg"]
    assert first["figures/f.pdf"].startswith(b"%PDF")
    texts = {each.text for each in ElementTree.fromstring(first["figures/f.svg"]).iter()}
    assert {'<b a="1.23456">&', "constructor", "bell  \\ ' \""} <= texts
