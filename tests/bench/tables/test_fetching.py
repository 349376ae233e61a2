"""Invented files in each source's format, behind a loopback server."""

import hashlib

import pytest
from invented import customers
from servers import data_mirror, offer

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.tables.fetching import Registered, fetched_path, reference_csv, registry

FRAME = customers(60)
CSV = FRAME.to_csv(index=False, lineterminator="\n").encode()


def entry(*files, **fields):
    source = {"repository": "some/one", "commit": "0" * 40, "files": files, "sha256": hashlib.sha256(CSV).hexdigest()}
    return Registered(task="classification", target="left", credit="Invented", openml_id=0, **source, **fields)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setitem(registry(), "kc2", entry("data/t.csv", categorical=["plan"]))
    with data_mirror(tmp_path, monkeypatch) as server:
        offer(server, registry()["kc2"], CSV)
        yield server


@pytest.mark.parametrize(
    ("source", "downloads", "second_row"),
    [
        (
            entry("t.arff"),
            ["% @attribute no\r\n@ATTRIBUTE  'v(g)' REAL\r\n@attribute left {a,b}\r\n@data\r\n1.50, 'a'\r\n%\r\n2,b"],
            "2,b",
        ),
        (
            entry("t.arff", names=["v(g)", "left"], respell={"left": {"1": "a", "2": "b"}}),
            ["@attribute V1 numeric\n@attribute Class {1,2}\n\n@data\n1.50,1\n2,2\n"],
            "2,b",
        ),
        (entry("t.csv", drop=["rownames"]), ["rownames,left,v(g)\r\n1,a,1.50\r\n2,NA,2\r\n"], "2,NA"),
        (
            entry("1.csv", "2.csv", names=["v(g)", "left"], respell={"v(g)": {"?": ""}, "left": {"b.": "b"}}),
            ["1.50, a\n\n", "?, b."],
            ",b",
        ),
    ],
)
def test_each_format_gives_one_plain_csv(source, downloads, second_row):
    assert reference_csv(source, [text.encode() for text in downloads]) == f"v(g),left\n1.50,a\n{second_row}\n"


def test_a_dataset_is_fetched_once_into_a_folder_that_works_offline(mirror, cli):
    assert load_dataset("kc2").digest == load(FRAME, "left").table.digest()
    result = cli("data", "fetch", "kc2")
    assert (result.status, "already here" in result.out, len(mirror.asked)) == (0, True, 1)
    assert f"Folder: {fetched_path('kc2').parent}" in result.out
    assert load_dataset("kc2", fetched_path("kc2").parent).digest == load_dataset("kc2").digest


def test_a_fetched_copy_wins_over_a_mirror_of_openml(mirror, cli, monkeypatch):
    monkeypatch.setenv("TABFRONTIER_OPENML_SERVER", mirror.address)
    assert cli("data", "fetch", "kc2").status == 0
    assert (len(load_dataset("kc2").table), len(mirror.asked)) == (60, 1)


def test_an_edited_copy_is_fetched_again(mirror):
    digest = load_dataset("kc2").digest
    fetched_path("kc2").write_bytes(CSV.replace(b"basic", b"plus"))
    assert (load_dataset("kc2").digest, len(mirror.asked)) == (digest, 2)


@pytest.mark.parametrize(
    ("status", "content", "cause"),
    [
        (404, b"Not found", "404"),
        (200, CSV[:-40], "checksum differs"),
        (200, CSV.replace(b"yes", b"no", 1), "checksum differs"),
        (200, b"<html>Sign in to this network</html>", "cannot be read"),
        (200, b"\xff\xfe", "cannot be read"),
        (200, b"", "cannot be read"),
    ],
)
def test_a_broken_download_is_explained_and_not_kept(mirror, cli, status, content, cause):
    offer(mirror, registry()["kc2"], content, status=status)
    result = cli("data", "fetch", "kc2")
    assert (result.status, cause in result.err, "Could not get kc2" in result.err) == (2, True, True)
    assert list(fetched_path("kc2").parent.iterdir()) == []
    offer(mirror, registry()["kc2"], CSV)
    assert cli("data", "fetch", "kc2").status == 0


def test_an_unreachable_host_and_an_unknown_name_are_explained(mirror, cli):
    assert "no dataset 'nope'" in cli("data", "fetch", "kc2", "nope").err
    assert mirror.asked == []
    mirror.shutdown()
    mirror.server_close()
    with pytest.raises(InputError, match="--data-dir"):
        load_dataset("kc2")
