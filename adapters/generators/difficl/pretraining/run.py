"""`tabfrontier pretrain`: a resumable run on one device or many, which keeps the best model on held-out tables."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from rich.console import Console
from safetensors.torch import load_file, save_file
from torch import distributed

from tabfrontier.adapters.generators.difficl.model import Model, build_encoder
from tabfrontier.adapters.generators.difficl.paper.limix_files import LimixFiles
from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.adapters.generators.difficl.pretraining.corpora import Corpus
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Episodes
from tabfrontier.adapters.generators.difficl.pretraining.objective import MASKED_WEIGHT
from tabfrontier.adapters.generators.difficl.pretraining.trainer import Trainer, held_out_scores
from tabfrontier.adapters.generators.difficl.weights_file import FILE_NAME, FORMAT, find_weights
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.runs.store import holding
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.errors import InputError, decoding
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.support.stored import Stored

RECORD, RESUME = "pretraining.json", "resume.safetensors"
SAVE_EVERY_SECONDS = 60
TYPICAL_CONTEXT_ROWS = 100


class Evaluation(BaseModel):
    step: int
    training_loss: float | None
    loss: float
    member_gap: float
    fid: float
    dependence_loss: float = 0.0
    shapes_loss: float = 0.0
    masked_loss: float = 0.0
    masked_gap: float = 0.0


class CorpusEntry(BaseModel):
    name: str
    digest: str
    training_tables: int
    held_out: list[str]
    left_out: dict[str, str]


class PretrainingRecord(Stored):
    format: int = FORMAT
    preset: Preset
    seed: int
    corpora: list[CorpusEntry]
    prior_revisions: list[str] | None = None
    """Some folders lack them."""
    encoder_digest: str | None
    torch_version: str
    device: str
    ranks: int
    seconds: float = 0.0
    history: list[Evaluation] = []

    @property
    def best(self) -> Evaluation:
        """The untrained model at step 0 is there for comparison, and is never chosen over a trained one."""
        settings = self.preset.training
        penalty = settings.penalty_at(TYPICAL_CONTEXT_ROWS)

        def loss(entry: Evaluation) -> float:
            return entry.loss + penalty * entry.member_gap + entry.shapes_loss + MASKED_WEIGHT * entry.masked_loss

        return min(self.history[1:] or self.history, key=attrgetter("fid") if settings.choose_by == "fid" else loss)

    def setup(self) -> dict[str, Any]:
        return {
            "preset": self.preset,
            "seed": self.seed,
            "corpus": [corpus.digest for corpus in self.corpora],
            "encoder": self.encoder_digest,
        } | ({} if self.prior_revisions is None else {"prior": self.prior_revisions})


@contextmanager
def _ranks() -> Iterator[tuple[int, int]]:
    """This process's rank, and how many `torchrun` started."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield 0, 1
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    elif os.environ.get("LOCAL_WORLD_SIZE") == os.environ["WORLD_SIZE"] and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # Ranks on one machine need no open port.
    distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield distributed.get_rank(), distributed.get_world_size()
        distributed.barrier()  # A rank that exits while gloo's threads still hold its last tensors is aborted.
    finally:
        distributed.destroy_process_group()


def _save_progress(trainer: Trainer, step: int, path: Path) -> None:
    tensors = {"step": torch.tensor(step)}
    for name, parameter in trainer.model.network.named_parameters():
        state = {"value": parameter.detach(), **trainer.optimizer.state[parameter]}
        tensors |= {f"{name}/{key}": tensor.cpu().contiguous() for key, tensor in state.items()}
    with replacing(path) as scratch:
        save_file(tensors, scratch)


def _restore_progress(trainer: Trainer, path: Path) -> int:
    with decoding(path):
        tensors, network = load_file(path), trainer.model.network
    states = {
        name: {key.partition("/")[2]: tensor for key, tensor in tensors.items() if key.startswith(f"{name}/")}
        for name, _ in network.named_parameters()
    }
    network.load_state_dict({name: state.pop("value") for name, state in states.items()})
    moments = {index: state for index, state in enumerate(states.values()) if state}
    trainer.optimizer.load_state_dict(trainer.optimizer.state_dict() | {"state": moments})
    return int(tensors["step"])


def _entry(corpus: Corpus) -> CorpusEntry:
    return CorpusEntry(
        name=corpus.name,
        digest=corpus.digest,
        training_tables=len(corpus.training),
        held_out=list(corpus.held_out),
        left_out=corpus.left_out,
    )


def _continued(fresh: PretrainingRecord, out: Path) -> PretrainingRecord:
    if not (out / RECORD).exists():
        if (out / FILE_NAME).exists():
            raise InputError(f"{out} already holds a model. Choose another folder.")
        return fresh
    earlier = PretrainingRecord.load(out / RECORD)
    if changed := [key for key, value in earlier.setup().items() if value != fresh.setup()[key]]:
        raise InputError(f"{out} holds a run with another {' and '.join(changed)}. Choose another folder.")
    return earlier


def pretrain(
    preset: Preset, corpora: Sequence[Corpus], out: Path, seed: int, limix: LimixFiles | None, console: Console
) -> PretrainingRecord:
    settings = preset.training
    specs = [resolve_prior(name) for name in settings.priors]
    priors = [spec.build() for spec in specs]
    if not corpora and not priors:
        raise InputError("There is nothing to pretrain on. Give --corpus, --prior or both.")
    if corpora and priors and not settings.prior_share:
        raise InputError("Say how often the priors are drawn, as in --set training.prior_share=0.2.")
    with _ranks() as (rank, ranks), nullcontext() if rank else holding(out):
        if ranks > settings.episodes_a_step:
            raise InputError(f"{ranks} ranks need --set training.episodes_a_step={ranks} or more.")
        model = Model.load(find_weights(settings.start_from), preset) if settings.start_from else None
        model, encoder = model or Model.untrained(preset, seed), build_encoder(preset, limix)
        episodes = Episodes(preset, encoder, [list(corpus.training.values()) for corpus in corpora], priors)
        trainer = Trainer(model, episodes, seed, rank, ranks)
        fresh = PretrainingRecord(
            preset=preset,
            seed=seed,
            corpora=[_entry(corpus) for corpus in corpora],
            prior_revisions=[spec.revision for spec in specs],
            encoder_digest=limix.digest if limix else None,
            torch_version=version("torch"),
            device=torch.cuda.get_device_name() if model.device.type == "cuda" else "cpu",
            ranks=ranks,
        )
        record = _continued(fresh, out)
        if record.history and record.history[-1].step == settings.steps:
            return record
        first = _restore_progress(trainer, out / RESUME) if (out / RESUME).exists() else 0
        if ranks > 1:
            distributed.barrier()  # Nothing is written until every rank has read.
        if rank:
            deque(trainer.run(first), maxlen=0)
        else:
            # With no corpus, fresh draws from the priors are the unseen tables.
            unseen = Episodes(preset, encoder, [list(c.held_out.values()) for c in corpora], () if corpora else priors)
            _lead(trainer, unseen, record, first, out, console)
    return record


def _lead(
    trainer: Trainer, unseen: Episodes, record: PretrainingRecord, first: int, out: Path, console: Console
) -> None:
    """The first rank also evaluates, reports and saves."""
    settings, model, rng = record.preset.training, trainer.model, np.random.default_rng([2**40, 0])
    held_out = [unseen.draw(rng, twins=True) for _ in range(settings.held_out_episodes)]
    for corpus in record.corpora:
        console.print(
            f"{corpus.name}: {corpus.training_tables} tables to train on, {len(corpus.held_out)} held out, "
            f"{len(corpus.left_out)} left out."
        )
    console.print(f"Steps {first:,} to {settings.steps:,} on {record.device}.")
    record.history = [entry for entry in record.history if entry.step <= first]
    losses: list[float] = []
    saved_at = time.monotonic()
    taken = trainer.run(first)
    for step in track(range(first + 1 if record.history else first, settings.steps + 1), "Pretraining"):
        if step > first:
            losses.append(next(taken))
        is_due = step % settings.evaluate_every == 0 or step == settings.steps
        if is_due:
            training_loss = float(np.nanmean(losses)) if losses else None
            entry = Evaluation(step=step, training_loss=training_loss, **held_out_scores(model, held_out))
            record.history.append(entry)
            losses = []
            console.print(
                f"Step {step:,}: held-out loss {entry.loss:.4f}, gap {entry.member_gap:.4f}, FID {entry.fid:.4f}"
            )
            if record.best is entry and step:
                model.save(out / FILE_NAME, step, record.encoder_digest)
        if is_due or time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
            record.seconds = round(record.seconds + time.monotonic() - saved_at, 1)
            saved_at = time.monotonic()
            record.save(out / RECORD)
            _save_progress(trainer, step, out / RESUME)
    (out / RESUME).unlink(missing_ok=True)
