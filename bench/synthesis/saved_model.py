"""A checkpoint on disk, with all that is needed to write rows like the input's."""

import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec, resolve
from tabfrontier.bench.plugins.registry import FILE_MARK
from tabfrontier.bench.support import plain_data
from tabfrontier.bench.support.errors import InputError, decoding
from tabfrontier.bench.support.outputs import check_writable, real_path
from tabfrontier.bench.support.stored import Stored
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.handling import Wrapping
from tabfrontier.bench.synthesis.head.target_head import TargetHead
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.release.releaser import Releaser
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.columns.schema import Schema
from tabfrontier.bench.tables.table import Table

DESCRIPTION = "model.json"


class Description(Stored):
    format: int = 3
    """The second adds the rules, the recoding and the rest of the guard to `columns.npz`, and the third a head."""
    use: str
    options: dict[str, Any]
    revision: str
    step: int
    table: Schema


def check_model_folder(folder: Path) -> None:
    check_writable(real_path(folder).parent)
    if (place := real_path(folder)).exists() and (not place.is_dir() or any(place.iterdir())):
        raise InputError(f"{folder} already exists. Save the model to a new or empty folder.")


@dataclass(frozen=True)
class SavedModel:
    spec: GeneratorSpec
    checkpoint: Checkpoint
    schema: Schema
    guard: RowGuard
    real: Table | None = None
    """The training rows, only for a generator that holds rows anyway and whose near-copies must be withheld."""
    by_chance: float = 0.0
    """The part of its near rows that chance explains."""

    def releaser(self) -> Releaser:
        if self.real is None:
            return Releaser(self.checkpoint, self.guard)
        return Releaser(self.checkpoint, self.guard, NearRows(self.real), lambda: self.by_chance)

    def save(self, folder: Path) -> None:
        check_model_folder(folder)
        folder, spec, checkpoint = real_path(folder), self.spec, self.checkpoint
        # A guard would let anyone test for a row, so it goes only into models that hold real rows anyway.
        guard = self.guard if checkpoint.holds_rows else RowGuard(is_coarse=self.guard.is_coarse)
        columns = {"codec": checkpoint.codec.to_plain(), **asdict(guard), **checkpoint.wrapping.to_plain()}
        columns["real"] = self.real and {"values": self.real.values, "people": self.real.people}
        columns |= {"by_chance": self.by_chance, "head": checkpoint.head}
        description = Description(
            use=spec.use, options=spec.options, revision=spec.revision, step=checkpoint.step, table=self.schema
        )
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, suffix=".partial") as scratch:
            staged = Path(scratch) / "model"
            (staged / "generator").mkdir(parents=True)
            checkpoint.generator.save(checkpoint.state, staged / "generator")
            plain_data.save(columns, staged / "columns.npz")
            description.save(staged / DESCRIPTION)
            if folder.exists():
                folder.rmdir()  # Windows renames no folder onto another.
            staged.replace(folder)

    @classmethod
    def load(cls, folder: Path, generator: str | None = None) -> "SavedModel":
        """A model never runs code unasked: one that could, or that `file.py:Class` made, needs `generator` named."""
        if not (folder / DESCRIPTION).is_file():
            raise InputError(f"{folder} holds no {DESCRIPTION}: it is not a saved model.")
        saved = Description.load(folder / DESCRIPTION)
        if generator is None and FILE_MARK in saved.use:
            raise InputError(f"This model was made by {saved.use}. Give the path to that file with --generator.")
        spec = resolve(generator or saved.use, saved.options, [saved.step], is_trained=True)
        if generator is None and spec.models_run_code:
            raise InputError(
                f"A model of {saved.use} can run any code when it is opened. "
                f"If you trust its source, pass --generator {saved.use}."
            )
        adapter = spec.build()
        layout = saved.table.table(dict.fromkeys(saved.table.modelled, np.empty(0)))
        with decoding(folder):
            columns, state = plain_data.load(folder / "columns.npz"), adapter.load(folder / "generator")
            if saved.format == 1:
                columns |= {"fine": (), "real": None, "by_chance": 0.0, **Wrapping.plain(layout).to_plain()}
            codec, wrapping = Codec.from_plain(columns["codec"]), Wrapping.from_plain(columns, layout)
            guard = RowGuard(columns["private"], columns["is_coarse"], columns["fine"])
            real = columns["real"] and replace(layout, **columns["real"])
            head = TargetHead(*columns["head"]) if columns.get("head") else None
        checkpoint = Checkpoint(adapter, codec, wrapping, saved.step, state, head=head)
        return cls(spec, checkpoint, saved.table, guard, real, columns["by_chance"])
