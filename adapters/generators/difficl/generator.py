"""DiffICL as a generator. Nothing is trained on the user's table but the decoders, and a head if one is asked for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tabfrontier.adapters.generators.difficl.paper.limix_files import find_limix
from tabfrontier.adapters.generators.difficl.preset import NO_READERS, ONE_TABLE_A_STEP, Preset, load_preset
from tabfrontier.adapters.generators.difficl.weights_file import describe, find_weights
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.support.digest import file_digest
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.training_data import TrainingData

if TYPE_CHECKING:
    from rich.console import Console

    from tabfrontier.adapters.generators.difficl.model import Model

MAX_COLUMNS = 400
"""Enough for 200 columns that each have gaps, which count as one more."""
PRETRAINING = ("corpus", "own-table", "none")


class DiffICL(Generator):
    """A pretrained diffusion model that reads your rows as its context."""

    knob = "% context"
    steps = (30, 60, 100)
    holds_rows = True
    training_only = ("weights", "settings", "limix_source", "limix_checkpoint")

    def __init__(
        self,
        weights: str = "wide",
        target_head: bool = False,
        pretraining: str = "corpus",
        settings: Mapping[str, Any] | None = None,
        limix_source: str | None = None,
        limix_checkpoint: str | None = None,
    ) -> None:
        if pretraining not in PRETRAINING:
            raise InputError(f"pretraining must be one of {', '.join(PRETRAINING)}.")
        self.path, self.target_head, self.pretraining = find_weights(weights), target_head, pretraining
        description = describe(self.path)
        self.preset = description.preset.changed(settings or {})
        if pretraining == "none" and self.preset.network.kind == "compact":
            # Fixed rules do these parts' work better than random weights would.
            self.preset = self.preset.changed(NO_READERS)
        self.default_step = self.preset.sampling.context_percent
        self.limix = find_limix(self.preset, limix_source, limix_checkpoint)
        if self.limix and self.limix.digest != description.encoder_digest:
            raise InputError(f"{weights} was pretrained on the latents of another LimiX checkpoint.")

    @staticmethod
    def pretrain(
        changes: Mapping[str, Any], corpora: list[Path], out: Path, seed: int, console: "Console"
    ) -> dict[str, Any]:
        """For the study of sources. Returns the `settings` that make the weights read as the shipped ones do."""
        from tabfrontier.adapters.generators.difficl.pretraining.corpora import prepare_corpora
        from tabfrontier.adapters.generators.difficl.pretraining.run import pretrain

        usual = load_preset("compact")
        preset = usual.changed({**ONE_TABLE_A_STEP, **changes})
        pretrain(preset, prepare_corpora(corpora, preset.training.held_out_share), out, seed, None, console)
        return {"sampling.max_context_rows": usual.sampling.max_context_rows}

    def revision(self) -> str:
        return f"2-{file_digest(self.path)}"

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        from tabfrontier.adapters.generators.difficl import fitting
        from tabfrontier.bench.synthesis.head import ensemble

        if len(data.levels) > MAX_COLUMNS:
            raise InputError(f"difficl takes up to {MAX_COLUMNS} columns, where one with gaps counts twice.")
        if steps[-1] > 100:
            raise InputError("The step of difficl is the percentage of rows in its context: 100 at most.")
        shared: dict[str, Any] = {}
        if self.pretraining == "own-table":
            shared["network"] = fitting.pretrain_on_table(self.preset, self.limix, data, seed)
        if self.target_head and self.preset.encoder.kind == "normal-scores" and ensemble.applies_to(data):
            shared |= {"head": ensemble.fit(data, np.random.default_rng([seed, 3])), "target": data.target}
        for percent in steps:
            checkpoint(percent, shared | fitting.fit_context(self.preset, self.limix, data, percent, seed))

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        from tabfrontier.adapters.generators.difficl import fitting
        from tabfrontier.bench.synthesis.head import ensemble

        rng = np.random.default_rng([seed, 4])
        values = fitting.draw_rows(self.model(state), state, rows, rng)
        if "head" in state:
            others = np.delete(values, state["target"], axis=1)
            values[:, state["target"]] = ensemble.draw(state["head"], others, rng)
        return values

    @property
    def can_fill(self) -> bool:
        return self.preset.network.kind == "compact"

    def fill(self, state: Any, given: np.ndarray, seed: int) -> np.ndarray:
        from tabfrontier.adapters.generators.difficl import fitting
        from tabfrontier.bench.synthesis.head import ensemble

        rng = np.random.default_rng([seed, 4])
        values = fitting.fill_rows(self.model(state), state, given, rng)
        if "head" in state and (is_drawn := np.isnan(given[:, state["target"]])).any():
            others = np.delete(values[is_drawn], state["target"], axis=1)
            values[is_drawn, state["target"]] = ensemble.draw(state["head"], others, rng)
        return values

    def save(self, state: Any, folder: Path) -> None:
        """With its network, so that it gives the same rows after the weights have changed or gone."""
        super().save(state | {"network": self.model(state).arrays(), "preset": self.preset.model_dump()}, folder)

    def load(self, folder: Path) -> Any:
        state = super().load(folder)
        self.preset = Preset.model_validate(state["preset"])
        return state

    def model(self, state: Any) -> "Model":
        from tabfrontier.adapters.generators.difficl.model import Model

        if "network" in state:
            return Model.from_arrays(self.preset, state["network"])
        return Model.untrained(self.preset, 0) if self.pretraining == "none" else Model.load(self.path, self.preset)
