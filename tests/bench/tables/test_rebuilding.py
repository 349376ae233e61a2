"""Published corpora: their shipped features, and their tables rebuilt from invented origins on a loopback server."""

import gzip
import zlib
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from servers import data_mirror

from tabfrontier.bench.priors.features import Signature
from tabfrontier.bench.priors.samples import sample_corpus
from tabfrontier.bench.priors.shipped import open_features
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.corpora import rebuilding
from tabfrontier.bench.tables.corpora.entries import read_content
from tabfrontier.bench.tables.corpora.origins import Origin, checksum, origins
from tabfrontier.bench.tables.corpora.sources import PUBLISHED, open_corpus

KEPT = np.sort(np.random.default_rng(zlib.crc32(b"long")).choice(3000, 2048, replace=False))
SOURCES = {
    "loose": (
        "a folder/loose.arff",
        b"% A note\r\n@attribute 'v  1' real\r\n@ATTRIBUTE kind {1,2}\r\n@data\r\n1.5 '1'\r\n% b\r\n? 2\r\n3 ?\r\n",
        {"target": "kind", "task": "classification"},
        pd.DataFrame({"v 1": [1.5, np.nan], "kind": ["1", "2"]}),
    ),
    "latin": (
        "latin.csv",
        b"rownames,town,size,none\n1,Malm\xf6,NA,\n2,,,\n3,None,0.1,\n",
        {"dropped": "rownames"},
        pd.DataFrame({"town": ["Malmö", "None"], "size": [np.nan, 0.1]}),
    ),
    "long": (
        "long.tsv.gz",
        gzip.compress(b"x\ty\n" + b"".join(b"%d\t%d\n" % (row, -row) for row in range(3000))),
        {},
        pd.DataFrame({"x": KEPT, "y": -KEPT}),
    ),
}


def page(name):
    return f"/some/one/{'0' * 40}/{quote(SOURCES[name][0])}"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    common = {"repository": "some/one", "commit": "0" * 40, "licence": "MIT", "dropped": "", "target": "", "task": ""}
    listed = [
        Origin(name=name, path=path, corpus_place=place / 4, checksum=checksum(frame), **common | fields)
        for place, (name, (path, _, fields, frame)) in enumerate(SOURCES.items())
    ]
    monkeypatch.setattr(rebuilding, "origins", lambda _: listed)
    with data_mirror(tmp_path, monkeypatch) as server:
        server.pages |= {page(name): (200, content) for name, (_, content, *_) in SOURCES.items()}
        yield server


def test_a_corpus_is_rebuilt_once_and_its_name_then_gives_rows(mirror, cli):
    with pytest.raises(InputError, match="data fetch curated"), open_corpus("curated"):
        pass
    assert str(rebuilding.corpus_path("curated")) in cli("data", "fetch", "curated").out
    assert ("already here" in cli("data", "fetch", "curated").out, len(mirror.asked)) == (True, 3)
    with open_corpus("curated") as entries:
        assert {(each.name, each.target, each.place) for each in entries} == {
            ("loose", "kind", 0),
            ("latin", None, 0.25),
            ("long", None, 0.5),
        }
        for each in entries:
            found = read_content(each.name, each.suffix, each.content()).frame
            pd.testing.assert_frame_equal(found, SOURCES[each.name][3], check_dtype=False)
    assert sample_corpus("it", str(rebuilding.corpus_path("curated")), 9, 0, (0.4, 0.6)).shapes == [(2048, 2)]


@pytest.mark.parametrize(
    ("status", "content", "cause"),
    [
        (503, b"", "503"),
        (200, gzip.compress(b"x\ty\n1\t2\n"), "checksum differs"),
        (200, SOURCES["long"][1][:-40], "cannot be read"),
        (200, b"<html>Sign in to this network</html>", "cannot be read"),
    ],
    ids=["outage", "changed", "cut", "portal"],
)
def test_one_bad_table_leaves_no_corpus_and_the_next_try_needs_only_it(mirror, cli, status, content, cause):
    good, mirror.pages[page("long")] = mirror.pages[page("long")], (status, content)
    result = cli("data", "fetch", "curated")
    assert (result.status, cause in result.err, rebuilding.corpus_path("curated").exists()) == (2, True, False)
    mirror.pages[page("long")] = good
    assert (cli("data", "fetch", "curated").status, mirror.asked[3:]) == (0, [page("long")])


def test_a_damaged_corpus_is_rebuilt(mirror):
    content = (path := rebuilding.rebuild("web")).read_bytes()
    path.write_bytes(content.replace(b"PAR1", b"PAR0", 1))
    assert not rebuilding.is_rebuilt("web")
    assert rebuilding.rebuild("web").read_bytes() == content


@pytest.mark.parametrize(("corpus", "tables"), [*zip(PUBLISHED, (212, 1361, 954), strict=True)])
def test_every_table_of_an_index_ships_its_features_in_todays_layout(corpus, tables):
    with open_features(corpus, 0) as entries:
        assert {each.name: each.place for each in entries} == {each.name: each.corpus_place for each in origins(corpus)}
        found = [Signature.from_bytes(each.content()) for each in entries]
    assert len(found) == tables
    assert np.mean([len(each.structure) for each in found]) > 0.95
    assert all((each.columns[:, -1] == 1).all() for each in found)
