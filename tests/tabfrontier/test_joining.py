"""The manual's "Ranking it", against the published records. scikit-learn ships the one dataset that this needs."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from invented import customers, data_folder
from places import ROOT
from servers import data_mirror, offer
from sklearn.datasets import load_breast_cancer

from tabfrontier.bench.runs import jobs
from tabfrontier.bench.tables.fetching import registry

JOIN = ["run", "--against", "published", "--out", "out"]


def blocks(language):
    section = (ROOT / "docs" / "generators.md").read_text().partition("## Ranking it")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    frame = load_breast_cancer(as_frame=True).frame.round(6)  # As the pinned source has it.
    rows = frame.assign(target=2 - frame["target"]).to_csv(index=False, header=False, float_format="%g")
    monkeypatch.chdir(tmp_path)
    with data_mirror(tmp_path, monkeypatch) as server:
        offer(server, registry()["wdbc"], f"@relation wdbc\n@data\n{rows}".encode())
        yield server


def test_the_pages_commands_lead_to_a_latex_table(cli):
    shutil.copy(ROOT / "examples" / "mixture.py", ".")
    narrowing = {"data": ["wdbc"], "run": ["--seeds", 1, "--jobs", 1], "report": []}
    results = []
    for _, *words in map(shlex.split, "".join(blocks("sh")).splitlines()):
        datasets = ["--datasets", "wdbc"] * (words[0] == "run" and "--datasets" not in words)
        results.append(cli(*words, *narrowing[words[0]], *datasets))
    assert [each.status for each in results] == [0] * 4
    _, trial, whole, again = results
    assert "1 already recorded, 1 to run" in trial.err
    assert "0 to run" in whole.err
    assert re.search(r"Mixture takes place \d+ of \d+.*, on 1 dataset and one seed", whole.out)
    assert "XGBoost (80%)" in again.out
    assert r"\textbf{" in Path("out/mixture/tables/standing.tex").read_text()
    if shutil.which("pdflatex"):
        body = blocks("latex")[0]
        Path("paper.tex").write_text(
            rf"\documentclass{{article}}\usepackage{{graphicx}}\begin{{document}}{body}\end{{document}}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], stdin=subprocess.DEVNULL, check=True)
        assert "Overfull" not in Path("paper.log").read_text()


def test_what_cannot_be_compared_is_refused_before_any_work(cli, tmp_path, monkeypatch):
    def refusal(*options):
        result = cli(*JOIN, *options)
        assert (result.status, Path("out").exists()) == (2, False)
        return result.err

    assert "Say what to rank" in refusal()
    assert "only --against published" in refusal("--against", "other")
    assert "none of the published" in refusal("--generators", "cart", "--datasets", "wine-cultivars")
    other = data_folder(tmp_path / "data", wdbc=customers())
    assert "wdbc is not the table" in refusal("--generators", "cart", "--datasets", "wdbc", "--data-dir", other)
    Path("small.toml").write_text('datasets = ["wdbc"]\nsample_rows = 100\ngenerators.cart = {}')
    assert "sample_rows is 100 here" in refusal("--profile", "small.toml")
    monkeypatch.setattr(jobs, "PROTOCOL", 99)
    assert "and protocol 99" in refusal("--generators", "cart", "--datasets", "wdbc")
