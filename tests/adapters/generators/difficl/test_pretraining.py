import json
import shutil
import socket
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
from invented import customers
from numpy.random import default_rng
from places import KIT
from safetensors.numpy import load_file
from scipy.linalg import sqrtm
from sklearn.datasets import load_breast_cancer

import tabfrontier
from tabfrontier.adapters.generators.difficl.compact import normal_scores
from tabfrontier.adapters.generators.difficl.latents import Latents
from tabfrontier.adapters.generators.difficl.paper import decoders
from tabfrontier.adapters.generators.difficl.paper.encoders import RandomEncoder
from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.pretraining import run
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Episodes
from tabfrontier.adapters.generators.difficl.pretraining.trainer import Trainer, frechet_distance, learning_rate
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.datasets import BUNDLED, registry
from tabfrontier.bench.tables.fingerprints import evaluation_fingerprints, find_copy
from tabfrontier.bench.tables.training_data import TrainingData

TINY_FILE = KIT / "tiny_paper_preset.toml"
TINY = load_preset(str(TINY_FILE))


def write_corpus(path, **extra):
    with zipfile.ZipFile(path, "w") as archive:
        for name, frame in ({f"t{seed}": customers(80, seed) for seed in range(6)} | extra).items():
            archive.writestr(f"{name}.parquet", frame.to_parquet())
    return path


@pytest.fixture
def command(tmp_path):
    return ["pretrain", "--preset", TINY_FILE, "--corpus", write_corpus(tmp_path / "corpus.zip"), "--out"]


def record(folder):
    return json.loads((folder / "pretraining.json").read_text())


def assert_same_weights(first, second, tolerance=0.0):
    ours, theirs = (load_file(folder / "model.safetensors") for folder in (first, second))
    for name, array in ours.items():
        np.testing.assert_allclose(array, theirs[name], atol=tolerance, rtol=0)


def as_they_are(data, context_rows, seed):
    return Latents(*torch.tensor(data.values)[..., None].tensor_split([context_rows]), [])


NUMBERED = TrainingData(np.arange(100.0)[:, None] * 10 + np.arange(6), (0,) * 6, target=2)


@pytest.mark.parametrize("permute", [True, False])
def test_an_episodes_context_and_queries_are_disjoint_and_permuted(permute):
    episodes, rng = Episodes(TINY.changed({"training.permute": permute}), as_they_are, [[NUMBERED]]), default_rng(0)
    batches = [episodes.draw(rng, twins=False) for _ in range(20)]
    contexts = [batch.context[0, ..., 0] for batch in batches]
    for context, batch in zip(contexts, batches, strict=True):
        assert len({*context[:, 0], *batch.query[0, :, 0, 0]}) == len(context) + 32
        assert 20 <= len(context) <= 50
        assert context[0, -1] % 10 == 2
    assert (len({tuple(context[0] % 10) for context in contexts}) > 10) == permute
    assert any((np.diff(context[:, 0]) < 0).any() for context in contexts) == permute


def test_each_query_is_a_member_of_one_twin_and_a_stranger_to_the_other():
    preset = load_preset("compact").changed({"training.tables_a_batch": 3})
    batch = Episodes(preset, as_they_are, [[NUMBERED]]).draw(default_rng(0), twins=True)
    half = batch.query.shape[1] // 2
    np.testing.assert_array_equal(batch.query[:3], batch.query[3:])
    is_member = [np.isin(query[:, 0], context[:, 0])[:, 0].tolist() for context, query in zip(*batch[:2], strict=True)]
    assert is_member == [[True] * half + [False] * half] * 3 + [[False] * half + [True] * half] * 3


def test_queries_have_no_part_in_a_contexts_latents():
    values = np.column_stack([default_rng(0).normal(size=60), np.arange(60) % 4])
    other = np.vstack([values[:40], np.tile([99.0, 7], (20, 1))])
    first, second = (normal_scores.encode(TrainingData(each, (0, 8)), 40, 0) for each in (values, other))
    assert torch.equal(first.context, second.context)
    assert (second.query[:, 0] == second.context[:, 0].max()).all()


def test_the_schedule_warms_up_and_then_follows_a_cosine():
    settings = TINY.changed({"training.steps": 1000, "training.learning_rate": 1}).training
    rates = [learning_rate(settings, step) for step in (0, 49, 100, 550, 999)]
    assert rates == pytest.approx([0.01, 0.5, 1, 0.5, 0], abs=1e-4)


def test_the_fid_agrees_with_the_textbook_formula():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(50, 4)), rng.normal(1, 2, size=(70, 4))
    first, second = np.cov(a.T), np.cov(b.T)
    expected = ((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(first + second - 2 * sqrtm(first @ second).real)
    assert frechet_distance(torch.tensor(a), torch.tensor(b)) == pytest.approx(expected / 4)


def test_decoders_invert_the_frozen_encoder():
    rng, settings = np.random.default_rng(0), TINY.encoder.decoder
    values = np.column_stack([rng.normal(50, 10, 300), rng.integers(3, size=300)])
    _, query, tokens = RandomEncoder(4)(TrainingData(values, (0, 3)), 100, 0)
    number, category = (
        decoders.decode(decoders.fit(query[:, token], column, levels, settings, 0), query[:, token], settings, rng)
        for token, column, levels in zip(tokens, values[100:].T, (0, 3), strict=True)
    )
    assert np.abs(number - values[100:, 0]).mean() < 1
    assert (category == values[100:, 1]).mean() > 0.97


def test_the_papers_path_from_a_corpus_to_rows(tmp_path, cli, command):
    assert cli(*command, tmp_path / "model", "--steps", 150, "--set", "training.evaluate_every=50").status == 0
    history = record(tmp_path / "model")["history"]
    assert history[-1]["loss"] < 0.8 * history[0]["loss"]
    best = min(history[1:], key=lambda entry: entry["fid"])
    assert best["fid"] < history[0]["fid"]
    again = cli(*command, tmp_path / "model", "--steps", 150, "--set", "training.evaluate_every=50")
    assert f"Kept step {best['step']}," in again.out
    real = customers(200, seed=9)
    options = {"weights": str(tmp_path / "model"), "settings": {"encoder.decoder.steps": 50}}
    made = tabfrontier.synth(real, "difficl", 300, target="left", options=options, save_model=tmp_path / "saved")
    assert made["age"].mean() == pytest.approx(real["age"].mean(), abs=10)
    assert set(made["left"]) == {"yes", "no"}

    with_weights = tabfrontier.sample(tmp_path / "saved", 20, given={"left": "no"})
    shutil.rmtree(tmp_path / "model")
    assert tabfrontier.sample(tmp_path / "saved", 20, given={"left": "no"}).equals(with_weights)


def test_the_compact_preset_learns_to_close_the_member_gap_on_a_prior_alone(tmp_path, cli):
    small = ["training.held_out_episodes=4", "training.max_columns=6", "sampling.max_context_rows=200"]
    small += ["training.tables_a_batch=1", "training.full_penalty_rows=1", "network.width=16", "network.pair_width=8"]
    assert cli("pretrain", "--steps", 40, "--out", tmp_path, *(f"--set={each}" for each in small)).status == 0
    before, after = record(tmp_path)["history"]
    assert after["member_gap"] < 0.8 * before["member_gap"]


def test_the_masked_column_is_learned_and_its_penalty_closes_its_gap(tmp_path, cli):
    small = ["training.held_out_episodes=6", "training.max_columns=6", "sampling.max_context_rows=80"]
    small += ["training.episodes_a_step=1", "training.learning_rate=0.01", "network.width=8", "network.layers=1"]
    for penalty in (0, 1):
        changes = (f"--set={each}" for each in (*small, f"training.masked_penalty={penalty}"))
        assert cli("pretrain", "--preset=wide", "--steps=30", "--out", tmp_path / str(penalty), *changes).status == 0
    (before, free), (_, penalised) = (record(tmp_path / name)["history"] for name in "01")
    assert free["masked_loss"] < before["masked_loss"]
    assert penalised["masked_gap"] < 0.7 * free["masked_gap"]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, cli, command, monkeypatch):
    command[1:1], step = ["--set=training.evaluate_every=20", "--set=training.passes=2", "--steps=20"], Trainer.step
    cli(*command, tmp_path / "unbroken")
    with monkeypatch.context() as patch:
        patch.setattr(run, "SAVE_EVERY_SECONDS", 0)
        patch.setattr(Trainer, "step", lambda self, n, *rest: sys.exit(9) if n == 11 else step(self, n, *rest))
        assert cli(*command, tmp_path / "broken").status == 9
    assert "holds a run with another seed" in cli(*command, tmp_path / "broken", "--seed", 1).err
    assert "Steps 11 to 20" in cli(*command, tmp_path / "broken").err
    assert_same_weights(tmp_path / "broken", tmp_path / "unbroken")


def test_a_run_can_start_from_other_weights(tmp_path, cli, command):
    cli(*command, tmp_path / "first", "--steps=2")
    cli(*command, tmp_path / "second", "--steps=1", f"--set=training.start_from={tmp_path / 'first'}")
    assert record(tmp_path / "second")["history"][0]["loss"] == record(tmp_path / "first")["history"][-1]["loss"]


def test_two_ranks_take_the_same_steps_as_one(tmp_path, cli, command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    subprocess.run([*torchrun, f"--master-port={port}", "-m", "tabfrontier", *command, tmp_path / "two"], check=True)
    cli(*command, tmp_path / "one")
    assert record(tmp_path / "two")["ranks"] == 2
    assert_same_weights(tmp_path / "one", tmp_path / "two", 1e-3)


# The suite's wdbc, as scikit-learn ships it.
CANCER = load_breast_cancer(as_frame=True).frame
DISGUISES = {
    "renamed and shuffled": CANCER.sample(frac=1, random_state=0).iloc[:, ::-1].set_axis(range(31), axis=1),
    "some rows": CANCER.sample(60, random_state=0),
    "some columns": CANCER.iloc[:, 3:23],
    "single precision": CANCER.astype("float32")[::2],
    "rescaled": (CANCER - CANCER.mean()) / CANCER.std(),
    "among other rows": pd.concat([CANCER[:50], (CANCER * 1.0371).round(5)]),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_an_evaluation_table_is_recognised_by_content(disguise):
    assert find_copy(load(DISGUISES[disguise]).table, evaluation_fingerprints()) == "wdbc"


def test_a_corpus_with_an_evaluation_table_is_refused(tmp_path, cli):
    corpus = write_corpus(tmp_path / "corpus.zip", harmless=CANCER[::3].add_prefix("x"))
    result = cli("pretrain", "--preset", TINY_FILE, "--corpus", corpus, "--out", tmp_path / "model")
    assert (result.status, (tmp_path / "model").exists()) == (2, False)
    assert "Remove harmless (as wdbc)" in result.err


def test_every_evaluation_table_has_a_fingerprint_and_other_tables_pass():
    assert {*registry(), *BUNDLED} == set(evaluation_fingerprints())
    assert find_copy(load(customers(2000)).table, evaluation_fingerprints()) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "paper"], "--limix-source"),
        (["--preset", "nope"], "No preset 'nope'"),
        (["--set", "training.stepz=3"], "training.stepz"),
        (["--corpus", "nope.zip"], "does not exist"),
        (["--prior", "none"], "nothing to pretrain on"),
    ],
)
def test_mistakes_are_explained(tmp_path, cli, options, message):
    result = cli("pretrain", "--out", tmp_path, *options)
    assert result.status == 2
    assert message in result.err
