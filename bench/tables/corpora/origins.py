"""Where each table of a published corpus comes from, and how it is made from that file."""

import csv
import gzip
import io
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tabfrontier.bench.tables.corpora.whole_table import whole_table
from tabfrontier.bench.tables.fetching import ARFF_DATA
from tabfrontier.bench.tables.files.reading import Source

FOLDER, MOST_ROWS = Path(__file__).with_name("indexes"), 2048
GAPS = ["", "NA", "N/A", "#N/A", "NaN", "nan", "n/a", "NULL", "null"]
EXACT = {"keep_default_na": False, "float_precision": "round_trip", "low_memory": False}
WIKIPEDIA = re.compile(r"csv/\d+-csv/\d+\.csv")
ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S)""", re.IGNORECASE | re.MULTILINE)


class Origin(BaseModel, extra="forbid"):
    """A row of a corpus's file in indexes/."""

    name: str
    repository: str
    commit: str
    path: str
    licence: str
    """As the source states it, if it does."""
    dropped: str
    """Columns that the corpus leaves out, such as row numbers, between bars."""
    target: str
    task: str
    corpus_place: float
    """From 0 to 1. It decides which part of the corpus has the table."""
    checksum: str


def origins(corpus: str) -> list[Origin]:
    with (FOLDER / f"{corpus}.csv").open(encoding="utf-8", newline="") as file:
        return list(map(Origin.model_validate, csv.DictReader(file)))


def checksum(frame: pd.DataFrame) -> str:
    """Of names, types and cells, and not of the way that a file stores them."""
    return whole_table(Source(frame, "table.parquet")).digest()[:16]


def _text(path: str, content: bytes) -> str:
    content = gzip.decompress(content) if path.endswith(".gz") else content
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("latin-1")
    return re.sub(r"\r\n?", "\n", text)


def _arff(text: str) -> pd.DataFrame:
    """Many of these files are too loosely written for a library that follows the standard."""
    header, rows = ARFF_DATA.split(text, 1)
    kinds = {"".join(name): kind for *name, kind in ATTRIBUTE.findall(header)}
    labels = {name: str for name, kind in kinds.items() if kind in "{sSdD"}
    rows = re.sub(r"(?m)^\s*%.*$", "", rows)
    dialect = {"sep": "," if "," in rows else r"\s+", "quotechar": "'", "escapechar": "\\", "skipinitialspace": True}
    return pd.read_csv(
        io.StringIO(rows), names=list(kinds), dtype=labels, na_values="?", index_col=False, **dialect, **EXACT
    )


def _parsed(corpus: str, path: str, content: bytes) -> pd.DataFrame:
    text = _text(path, content)
    if path.endswith(".arff"):
        frame = _arff(text)
    else:
        frame = pd.read_csv(
            io.StringIO(text),
            sep="\t" if ".tsv" in path else ",",
            thousands="," if corpus == "web" else None,
            escapechar="\\" if WIKIPEDIA.fullmatch(path) else None,
            na_values=[*GAPS, "?"] if corpus == "curated" else GAPS,
            **EXACT,
        )
    names: list[str] = []
    for name in (" ".join(name.split()) for name in frame):
        names.append(f"{name}_" if name in names else name)
    return frame.set_axis(names, axis=1)


def rebuilt(corpus: str, origin: Origin, content: bytes) -> pd.DataFrame:
    """Without empty rows and columns, and cut to a seeded sample of rows in their own order."""
    frame = _parsed(corpus, origin.path, content)
    frame = frame.drop(columns=origin.dropped.split("|") if origin.dropped else []).dropna(how="all")
    if origin.target:
        frame = frame.dropna(subset=origin.target)
    if len(frame) > MOST_ROWS:
        rng = np.random.default_rng(zlib.crc32(origin.name.encode()))
        frame = frame.iloc[np.sort(rng.choice(len(frame), MOST_ROWS, replace=False))]
    if origin.task == "classification":
        frame = frame.assign(**{origin.target: frame[origin.target].astype(str).str.strip("'")})
    return frame.dropna(axis=1, how="all")
