"""T4, read from the Hugging Face hub in ranges. What was downloaded is kept."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
from diskcache import Cache

from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.errors import InputError, first_line
from tabfrontier.bench.tables.corpora.entries import Entry, Outage, file_entries

T4 = "datasets/mlfoundations/t4-full"
CHUNKS = 4
"""Each of its zips has tens of thousands of tables. Only their indexes and the chosen tables are downloaded."""
BLOCK_BYTES = 2**18


def _chunk_entries(open_zip: Callable[[], zipfile.ZipFile], version: tuple[Any, ...], kept: Cache) -> list[Entry]:
    def content(member: str) -> bytes:
        if (found := kept.get((*version, member))) is None:
            try:
                kept[*version, member] = found = open_zip().read(member)
            except Exception as error:  # The hub's client has tried several times by now.
                raise Outage(f"Could not get {member} of T4: {first_line(error)}") from error
        return found

    if (members := kept.get(version)) is None:
        kept[version] = members = open_zip().namelist()
    return file_entries(members, content)


@contextmanager
def t4_entries(seed: int) -> Iterator[list[Entry]]:
    from huggingface_hub import HfFileSystem

    hub = HfFileSystem(endpoint=os.environ.get("HF_ENDPOINT"), skip_instance_cache=True)
    with ExitStack() as opened, Cache(cache_folder("t4"), eviction_policy="none") as kept:

        def open_zip(chunk: str) -> zipfile.ZipFile:
            file = opened.enter_context(hub.open(chunk, "rb", block_size=BLOCK_BYTES))
            return opened.enter_context(zipfile.ZipFile(file))

        entries = []
        try:
            chunks: Any = hub.glob(f"{T4}/*.zip", detail=True)
            for chunk in np.random.default_rng(seed).permutation(sorted(chunks))[:CHUNKS].tolist():
                version = chunk, chunks[chunk]["blob_id"], chunks[chunk]["size"]
                entries += _chunk_entries(cache(partial(open_zip, chunk)), version, kept)
            if not entries:
                raise FileNotFoundError("the hub lists no tables there")
        except Exception as error:
            raise InputError(
                f"Could not open T4: {first_line(error)}\n"
                f"It is gated: accept its terms at huggingface.co/{T4}, and run `hf auth login`."
            ) from error
        yield entries
