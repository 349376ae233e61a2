"""A loopback server that answers from a dict of pages, in ranges if asked; and the pages of datasets' hosts."""

import hashlib
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openml
from invented import customers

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
        if status == 200 and (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            status, body = 206, body[int(wanted[1]) : int(wanted[2]) + 1]
        self.server.sent += len(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        status, body = self.server.pages.get(self.path.partition("?")[0], (404, b""))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.md5(body).hexdigest())
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address, server.pages, server.asked, server.sent = f"http://127.0.0.1:{server.server_port}", {}, [], 0
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def data_mirror(tmp_path, monkeypatch):
    """Stands in for the pinned sources, with an empty cache. `offer` puts an entry's files on it."""
    with serving(monkeypatch) as server:
        monkeypatch.setenv("TABFRONTIER_DATA_MIRROR", server.address)
        monkeypatch.setenv("TABFRONTIER_CACHE", str(tmp_path / "cache"))
        yield server


def offer(server, entry, *contents, status=200):
    for file, content in zip(entry.files, contents, strict=True):
        server.pages[f"/{entry.repository}/{entry.commit}/{file}"] = status, content


@contextmanager
def openml_server(tmp_path, monkeypatch):
    with serving(monkeypatch) as server:
        address = server.address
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
        server.pages |= {
            DESCRIPTION: (200, xml("data_set_description", description)),
            FEATURES: (200, xml("data_features", "".join(feature(*each) for each in enumerate(FRAME)))),
            FILE: (200, ARFF),
        }
        monkeypatch.setenv("TABFRONTIER_OPENML_SERVER", f"{address}/api/v1/xml")
        monkeypatch.setattr(openml.config, "server", openml.config.server)
        monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path)
        monkeypatch.setattr(openml.config, "connection_n_retries", 1)
        yield server
