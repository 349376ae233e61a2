"""Benchmark tables from a folder, scikit-learn or a mirror of OpenML, which is a loopback server here."""

import pytest
from invented import data_folder
from servers import ARFF, DESCRIPTION, FILE, FRAME, openml_server, tags, xml

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.datasets import load_dataset, registry


@pytest.fixture
def server(tmp_path, monkeypatch):
    with openml_server(tmp_path, monkeypatch) as server:
        yield server


def test_openml_gives_the_typed_table_and_caches_it(server):
    first = load_dataset("diabetes")
    asked = len(server.asked)
    assert first.digest == load(FRAME, "left").table.digest() == load_dataset("diabetes").digest
    assert FILE in server.asked
    assert len(server.asked) == asked


@pytest.mark.parametrize(
    ("path", "answer", "cause"),
    [
        (DESCRIPTION, (412, xml("error", tags(code=111, message="Unknown dataset"))), "Unknown dataset"),
        (DESCRIPTION, (412, xml("error", tags(code=112, message="No access granted"))), "No access granted"),
        (DESCRIPTION, (502, b"Bad gateway"), "Unexpected server error"),
        (DESCRIPTION, (200, b"<html><p>Down for maintenance</p></html>"), ""),
        (FILE, (200, ARFF[:-40]), "Checksum"),
    ],
)
def test_openml_errors_are_explained_and_not_cached(server, path, answer, cause):
    good, server.pages[path] = server.pages[path], answer
    with pytest.raises(InputError, match=rf"(?s)Could not get diabetes \(OpenML dataset 37\).*{cause}.*--data-dir"):
        load_dataset("diabetes")
    server.pages[path] = good
    assert len(load_dataset("diabetes").table) == 60


def test_a_broken_parquet_file_is_explained_and_downloaded_again(server):
    address, whole = "/bucket/d.pq", FRAME.astype({"plan": "category", "left": "category"}).to_parquet()
    description = server.pages[DESCRIPTION][1].replace(
        b"<oml:url>", f"{tags(parquet_url=server.address + address)}<oml:url>".encode()
    )
    server.pages |= {
        DESCRIPTION: (200, description),
        "/bucket": (200, b"<LocationConstraint/>"),
        address: (200, whole[:-40]),
    }
    with pytest.raises(InputError, match=r"Could not get diabetes .* cannot be read, and was not kept"):
        load_dataset("diabetes")
    server.pages[address] = 200, whole
    assert load_dataset("diabetes").digest == load(FRAME, "left").table.digest()
    assert FILE not in server.asked


def test_an_unreachable_openml_is_explained(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="--data-dir"):
        load_dataset("diabetes")


def test_a_folder_comes_from_an_option_or_the_environment(tmp_path, monkeypatch):
    folder = data_folder(tmp_path / "data", mine=FRAME)
    by_option = load_dataset("mine", folder)
    monkeypatch.setenv("TABFRONTIER_DATA_DIR", str(folder))
    assert load_dataset("mine").digest == by_option.digest == load(FRAME, "left").table.digest()
    with pytest.raises(InputError, match="It lists mine"):
        load_dataset("kc2")


def test_the_registry_and_the_bundled_tables():
    tasks = [entry.task for entry in registry().values()]
    assert (tasks.count("classification"), tasks.count("regression")) == (8, 7)
    wine, diabetes = load_dataset("wine-cultivars").table, load_dataset("diabetes-progression").table
    assert (wine.values.shape, wine.is_classification) == ((178, 14), True)
    assert (diabetes.values.shape, diabetes.is_classification) == ((442, 11), False)
    with pytest.raises(InputError, match="Unknown dataset"):
        load_dataset("nope")
