"""The three sources of benchmark tables. OpenML is a loopback server that answers as its API does."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openml
import pytest
from invented import customers, data_folder

from bench.columns.inference import load
from bench.datasets import load_dataset, registry
from bench.errors import InputError

FRAME = customers(60)
ARFF = (
    "@relation customers\n@attribute age numeric\n@attribute spend numeric\n@attribute plan {basic,plus,pro}\n"
    "@attribute left {no,yes}\n@data\n" + FRAME.to_csv(index=False, header=False)
).encode()
NAMESPACE = 'xmlns:oml="http://openml.org/openml"'
DESCRIPTION, FEATURES, FILE = "/api/v1/xml/data/37", "/api/v1/xml/data/features/37", "/data/v1/download/37/d.arff"


def xml(root, fields):
    return f"<oml:{root} {NAMESPACE}>{fields}</oml:{root}>".encode()


def tags(**fields):
    return "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in fields.items())


def feature(index, name):
    labels = sorted(set(FRAME[name])) if FRAME[name].dtype == object else []
    fields = tags(index=index, name=name, data_type="nominal" if labels else "numeric")
    fields += "".join(tags(nominal_value=label) for label in labels)
    flags = {"is_target": str(name == "left").lower(), "is_ignore": "false", "is_row_identifier": "false"}
    return tags(feature=fields + tags(**flags, number_of_missing_values=0))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = self.server.pages.get(self.path.partition("?")[0], (404, b"<html>Not found</html>"))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        description = tags(
            id=37,
            name="diabetes",
            version=1,
            description="Invented.",
            format="ARFF",
            upload_date="2014-04-06T23:22:13",
            licence="Public",
            url=address + FILE,
            file_id=37,
            default_target_attribute="left",
            visibility="public",
            status="active",
            md5_checksum=hashlib.md5(ARFF).hexdigest(),
        )
        server.asked, server.pages = (
            [],
            {
                DESCRIPTION: (200, xml("data_set_description", description)),
                FEATURES: (200, xml("data_features", "".join(feature(*each) for each in enumerate(FRAME)))),
                FILE: (200, ARFF),
            },
        )
        monkeypatch.setenv("TABFRONTIER_OPENML_SERVER", f"{address}/api/v1/xml")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(openml.config, "server", openml.config.server)
        monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path)
        monkeypatch.setattr(openml.config, "connection_n_retries", 1)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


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
