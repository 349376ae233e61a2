"""The reference copies of the benchmark's datasets: downloaded from pinned commits, and checked by content."""

import hashlib
import io
import os
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import Literal
from urllib.parse import quote
from urllib.request import urlopen

import pandas as pd
from pydantic import BaseModel

from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.errors import InputError, first_line
from tabfrontier.bench.support.progress import track

HOST, MIRROR_VARIABLE = "https://raw.githubusercontent.com", "TABFRONTIER_DATA_MIRROR"
INDEX, INDEX_COLUMNS = "index.csv", ("name", "task", "target", "categorical_columns")
TIMEOUT_SECONDS, MAX_BYTES = 60, 2**26
ARFF_ATTRIBUTE = re.compile(r"^@attribute\s+'?([^'\s]+)", re.IGNORECASE | re.MULTILINE)
ARFF_DATA = re.compile(r"^@data\s*$", re.IGNORECASE | re.MULTILINE)


def address_of(repository: str, commit: str, file: str) -> str:
    return f"{(os.environ.get(MIRROR_VARIABLE) or HOST).rstrip('/')}/{repository}/{commit}/{quote(file)}"


class Registered(BaseModel, extra="forbid"):
    """An entry of datasets.toml, which explains the fields."""

    task: Literal["classification", "regression"]
    target: str
    credit: str
    repository: str
    commit: str
    files: list[str]
    sha256: str
    openml_id: int
    categorical: list[str] = []
    names: list[str] = []
    drop: list[str] = []
    respell: dict[str, dict[str, str]] = {}

    @property
    def addresses(self) -> list[str]:
        return [address_of(self.repository, self.commit, file) for file in self.files]

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


@cache
def registry() -> dict[str, Registered]:
    entries = tomllib.loads(Path(__file__).with_name("datasets.toml").read_text(encoding="utf-8"))
    return {name: Registered(**entry) for name, entry in entries.items()}


def _cells(text: str, is_arff: bool, names: list[str]) -> pd.DataFrame:
    """As text, so that no library's way of printing numbers enters the checksum."""
    dialect = {}
    if is_arff:
        header, text = ARFF_DATA.split(text)
        names, dialect = names or ARFF_ATTRIBUTE.findall(header), {"quotechar": "'", "comment": "%"}
    rows = io.StringIO(text)
    return pd.read_csv(rows, names=names or None, dtype=str, na_filter=False, skipinitialspace=True, **dialect)


def reference_csv(entry: Registered, downloads: Sequence[bytes]) -> str:
    """One table from the source's files, with the target last."""
    parts = zip(entry.files, downloads, strict=True)
    frame = pd.concat(_cells(content.decode(), file.endswith(".arff"), entry.names) for file, content in parts)
    columns = [*frame.columns.drop([*entry.drop, entry.target]), entry.target]
    return frame.replace(entry.respell)[columns].to_csv(index=False, lineterminator="\n")


def download(address: str) -> bytes:
    with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
        return response.read(MAX_BYTES)


def _checked_download(name: str, entry: Registered) -> str:
    def refusal(cause: str) -> InputError:
        return InputError(
            f"Could not get {name} from {' and '.join(entry.addresses)}: {cause}\n"
            f"Nothing was kept. Try again, name a mirror in {MIRROR_VARIABLE}, or work offline with --data-dir."
        )

    try:
        downloads = [download(address) for address in track(entry.addresses, f"Fetching {name}")]
    except (OSError, HTTPException, ValueError) as error:
        raise refusal(first_line(error)) from error
    try:
        text = reference_csv(entry, downloads)
    except (ValueError, KeyError) as error:
        raise refusal("what arrived is not the pinned table, and cannot be read.") from error
    if not entry.matches(text.encode()):
        raise refusal("what arrived is not the pinned table: its checksum differs.")
    return text


def _index() -> str:
    rows = [(name, entry.task, entry.target, "|".join(entry.categorical)) for name, entry in registry().items()]
    return pd.DataFrame(rows, columns=INDEX_COLUMNS).to_csv(index=False, lineterminator="\n")


def fetched_path(name: str) -> Path:
    return cache_folder("datasets") / f"{name}.csv"


def is_fetched(name: str) -> bool:
    """A copy that was damaged or edited does not count."""
    return (path := fetched_path(name)).is_file() and registry()[name].matches(path.read_bytes())


def fetch(name: str) -> Path:
    """Downloads the dataset unless a good copy is there. Returns its folder, which is laid out for --data-dir."""
    path, index = fetched_path(name), _index()
    if not is_fetched(name):
        write_text(path, _checked_download(name, registry()[name]))
    if not (listing := path.with_name(INDEX)).is_file() or listing.read_bytes() != index.encode():
        write_text(listing, index)
    return path.parent
