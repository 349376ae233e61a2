"""Rebuilds a published corpus from its origins, and checks every table by content."""

import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPException
from pathlib import Path

import pandas as pd

from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.errors import InputError, first_line
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.corpora.entries import INDEX, as_parquet
from tabfrontier.bench.tables.corpora.origins import Origin, checksum, origins, rebuilt
from tabfrontier.bench.tables.fetching import MIRROR_VARIABLE, address_of, download

DOWNLOADS_AT_ONCE = 4


def corpus_path(corpus: str) -> Path:
    return cache_folder("corpora") / f"{corpus}.zip"


def _index(corpus: str) -> bytes:
    rows = [{"file": f"{origin.name}.parquet"} | origin.model_dump() for origin in origins(corpus)]
    return pd.DataFrame(rows).to_csv(index=False, lineterminator="\n").encode()


def is_rebuilt(corpus: str) -> bool:
    """A copy that was damaged, or was made from other origins, does not count."""
    try:
        with zipfile.ZipFile(corpus_path(corpus)) as archive:
            return archive.read(INDEX) == _index(corpus) and archive.testzip() is None
    except (OSError, KeyError, zipfile.BadZipFile):
        return False


def _table_file(corpus: str, folder: Path, origin: Origin) -> Path:
    path, address = folder / f"{origin.checksum}.parquet", address_of(origin.repository, origin.commit, origin.path)

    def refusal(cause: str) -> InputError:
        return InputError(
            f"Could not get {origin.name} of {corpus} from {address}: {cause}\n"
            f"The tables before it are kept. Try again, or name a mirror in {MIRROR_VARIABLE}."
        )

    if path.is_file():
        return path
    try:
        content = download(address)
    except (OSError, HTTPException, ValueError) as error:
        raise refusal(first_line(error)) from error
    try:
        found = checksum(frame := rebuilt(corpus, origin, content))
    except (ValueError, KeyError, OSError, EOFError) as error:
        raise refusal("what arrived is not the pinned table, and cannot be read.") from error
    if found != origin.checksum:
        raise refusal("what arrived is not the pinned table: its checksum differs.")
    with replacing(path) as scratch:
        scratch.write_bytes(as_parquet(frame))
    return path


def rebuild(corpus: str) -> Path:
    """Returns its zip, which appears only when it is whole. A second try goes on from where the first stopped."""
    wanted, folder = origins(corpus), cache_folder(f"corpora/.{corpus}")
    with (
        replacing(corpus_path(corpus)) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
        ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as threads,
    ):
        files = threads.map(partial(_table_file, corpus, folder), wanted)
        for origin, file in zip(track(wanted, f"Fetching {corpus}"), files, strict=True):
            archive.writestr(zipfile.ZipInfo(f"{origin.name}.parquet"), file.read_bytes())
        archive.writestr(zipfile.ZipInfo(INDEX), _index(corpus))
    shutil.rmtree(folder)
    return corpus_path(corpus)
