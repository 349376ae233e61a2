"""Dumps of a prior, against what the loaders of nanoTabPFN and TFM-Playground ask of them."""

import json
import tracemalloc

import h5py
import numpy as np
import pytest
from places import ROOT

from tabfrontier.bench.priors.dumping import Tasks
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.corpora.dumps import Layout, write_dump
from tabfrontier.bench.tables.corpora.reading import read_each

AWKWARD = """
import numpy as np
from tabfrontier import TrainingData

def draw(rows, columns, rng):
    order = np.arange(rows, dtype=float)
    values = np.column_stack([np.where(order % 5, 1e300 * order, np.nan), order % 7, order])
    kept = slice(rng.integers(3), None)
    return TrainingData(values[:, kept], (0, 7, 0)[kept], target=len(values[0, kept]) - 1)
"""


def dump(cli, out, *options):
    out.with_name("awkward.py").write_text(AWKWARD)
    result = cli("prior", "sample", f"{out.with_name('awkward.py')}:draw", "--out", out, "--jobs", 1, *options)
    assert result.status == 0, result.err
    with h5py.File(out) as file:
        return {name: file[name][()] for name in file}


def tables_of(path):
    return read_each([str(path)], lambda _, read: read(), 1000, 0)[0]


def test_a_dump_has_what_both_loaders_read(tmp_path, cli):
    found = dump(cli, tmp_path / "a.h5", "--tables", 60, "--rows", 42, "--classes", 3)
    x, y, split = found["X"], found["y"], found["single_eval_pos"]
    assert (x.shape, x.dtype, y.shape, y.dtype) == ((60, 42, 5), np.float32, (60, 42), np.float32)
    assert (found["problem_type"].decode(), found["max_num_classes"][0]) == ("classification", 3)
    assert (set(found["num_datapoints"]), set(found["num_features"])) == ({42}, {1, 2})
    assert (split == found["train_test_split_index"]).all() and 0 < split.min() < split.max() < 42
    assert np.abs(x).max() <= 6 and not x[:, :, 2:].any()
    assert {tuple(np.bincount(each.astype(int))) for each in y} == {(14, 14, 14)}
    # The rows are shuffled, and each keeps its own class: a third of the first feature's range.
    wide = found["num_features"].argmax()
    assert np.count_nonzero(np.diff(y[wide])) > 10
    known = x[wide, :, 0] != np.median(x[wide, :, 0])
    assert np.count_nonzero(np.diff(y[wide, known][x[wide, known, 0].argsort()])) == 2

    tables = tables_of(tmp_path / "a.h5")
    assert {(len(each), each.target == len(each.names) - 1, *each.categorical) for each in tables} == {
        (42, True, False, True, True),
        (42, True, True, True),
    }
    dump(cli, tmp_path / "b.h5", "--tables", 60, "--rows", 42, "--classes", 3, "--jobs", 2)
    assert (tmp_path / "a.h5").read_bytes() == (tmp_path / "b.h5").read_bytes()


def test_a_dump_for_regression_is_a_corpus_to_compare(tmp_path, cli):
    found = dump(cli, out := tmp_path / "a.h5", "--tables", 12, "--rows", 30, "--classes", 0, "--features", 2)
    assert (found["problem_type"], "max_num_classes" in found) == (b"regression", False)
    np.testing.assert_allclose(found["y"].std(axis=1), 1, rtol=1e-5)
    factors = f"{ROOT / 'examples' / 'factors.py'}:draw"
    assert cli("prior", "sample", factors, "--out", out, "--tables", 20, "--rows", 30, "--jobs", 1).status == 0
    result = cli("prior", "compare", out, "curated", "--json", "--resamples", 2, "--tables", 20, "--jobs", 1)
    assert list(json.loads(result.out)["feature_sets"]) == ["full", "structure"]


def test_another_writers_dump_is_read_without_its_padding(tmp_path):
    with h5py.File(tmp_path / "theirs.h5", "w") as file:
        file["X"], file["y"] = np.arange(60, dtype="f4").reshape(1, 20, 3), np.arange(20, dtype="f4")[None] % 2
        file["num_features"], file["num_datapoints"], file["max_num_classes"] = [2], [12], [2]
    (table,) = tables_of(tmp_path / "theirs.h5")
    assert (table.values.shape, table.values[-1].tolist(), table.is_classification) == ((12, 3), [33, 34, 1], True)


def test_writing_holds_one_block_at_a_time(tmp_path):
    def blocks():
        for _ in range(100):
            yield Tasks(np.ones((50, 150, 5), "f4"), np.ones((50, 150), "f4"), *np.ones((2, 50)), np.ones((50, 5)))

    tracemalloc.start()
    write_dump(blocks(), 5000, Layout(150, 5, 2), tmp_path / "a.h5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 150 * 5 * 4 / 10


def test_a_file_that_is_no_dump_is_refused(tmp_path):
    (tmp_path / "text.h5").write_text("a,b\n")
    h5py.File(tmp_path / "empty.h5", "w").close()
    for name, cause in {"text.h5": "damaged", "empty.h5": "no prior dump"}.items():
        with pytest.raises(InputError, match=cause):
            tables_of(tmp_path / name)


def test_a_dump_of_the_first_format_opens():
    assert [each.values.shape for each in tables_of(ROOT / "tests" / "stored" / "dump-1.h5")] == [(10, 3)] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["x.zip", "--rows", 20], "for a .h5 dump"),
        (["x.h5", "--classes", 1], "at least 2"),
        (["x.h5", "--rows", 5], "10"),
    ],
)
def test_bad_layouts_are_refused(cli, options, message):
    result = cli("prior", "sample", "causal", "--out", *options)
    assert (result.status, message in result.err) == (2, True)
