import gzip
from pathlib import Path

import pytest
from invented import customers, data_folder

from tabfrontier.bench.runs.records.generators import Record, load_run
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.support.errors import DamagedFile


def gzip_file(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def test_a_run_with_gzipped_records_renders_resumes_and_is_reused(tmp_path, cli):
    profile, data, out = tmp_path / "profile.toml", data_folder(tmp_path / "data", a=customers(60)), tmp_path / "out"
    profile.write_text('datasets = ["a"]\nseeds = 1\nsample_rows = 60\n[generators]\ncopula = {}\n')
    command = ["run", "--profile", profile, "--data-dir", data, "--jobs", 1, "--out", out]
    assert cli(*command).status == 0
    run, scores = load_run(out), (out / "scores.csv").read_bytes()
    records = {path.relative_to(out): path.read_bytes() for path in out.glob("records/a/*.json")}
    for name in records:
        gzip_file(out / name)

    assert load_run(out) == run
    (out / "scores.csv").unlink()
    assert "2 already recorded, 0 to run" in cli(*command).err
    assert ((out / "scores.csv").read_bytes(), list(out.glob("records/a/*.json"))) == (scores, [])

    other = Store(tmp_path / "other", earlier=out)
    assert all(other.adopt(job) for job in GeneratorStudy.load(str(profile)).plan(data).jobs())
    assert {name: (other.folder / name).read_bytes() for name in records} == records


def test_a_record_that_is_saved_again_counts_instead_of_its_gzipped_self(tmp_path):
    path = tmp_path / "record.json"
    Record(configuration={}, seconds=1, versions={}, failure="Timed out.").save(path)
    gzip_file(path)
    assert Record.load(path).failure == "Timed out."
    Record(configuration={}, seconds=1, versions={}).save(path)
    assert Record.load(path).failure is None


@pytest.mark.parametrize("content", [b"", b"{}", gzip.compress(b"{}" * 50, mtime=0)[:-12]])
def test_a_damaged_gzipped_record_is_named(tmp_path, content):
    (tmp_path / "record.json.gz").write_bytes(content)
    with pytest.raises(DamagedFile, match=r"record\.json"):
        Record.load(tmp_path / "record.json")
