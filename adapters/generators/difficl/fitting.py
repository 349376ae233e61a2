"""From one table to a context and decoders, and from those to new rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from tabfrontier.adapters.generators.difficl import decoders, normal_scores
from tabfrontier.adapters.generators.difficl.encoders import build_encoder
from tabfrontier.adapters.generators.difficl.episodes import Episodes
from tabfrontier.adapters.generators.difficl.limix_files import LimixFiles
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.adapters.generators.difficl.training import Trainer, torch_generator
from tabfrontier.bench.tables.training_data import TrainingData

LEAST_CONTEXT_ROWS = 3
LEAST_DECODER_SHARE = 0.2


def fit_context(
    preset: Preset, limix: LimixFiles | None, data: TrainingData, percent: int, seed: int
) -> dict[str, Any]:
    """The contexts of one seed are nested, so that the knob alone moves the frontier."""
    values = np.random.default_rng([seed, 5]).permutation(data.values)
    context_rows = min(len(values), max(LEAST_CONTEXT_ROWS, round(percent / 100 * len(values))))
    if preset.encoder.kind == "normal-scores":
        scales, latents = normal_scores.fit(values, data.categorical)
        return {"context": latents[:context_rows, :, None], "scales": scales}

    # Decoders learn from query rows, since only those have latents like the generated ones.
    most = preset.sampling.max_context_rows
    context_rows = min(context_rows, most, int((1 - LEAST_DECODER_SHARE) * len(values)))
    values = values[: context_rows + most]
    context, query, tokens = build_encoder(preset, limix)(replace(data, values=values), context_rows, seed)
    fitted = [
        decoders.fit(query[:, token], column, levels, preset.encoder.decoder, seed)
        for token, column, levels in zip(tokens, values[context_rows:].T, data.levels, strict=True)
    ]
    return {"context": context.numpy(), "tokens": tokens, "decoders": fitted}


def draw_rows(model: Model, state: dict[str, Any], rows: int, rng: np.random.Generator) -> np.ndarray:
    context, encoder, blocks = torch.tensor(state["context"]), model.preset.encoder, []
    for latents in model.sample_blocks(context, rows, torch_generator(rng)):
        if encoder.kind == "normal-scores":
            blocks.append(latents[..., 0].numpy())
        else:
            pairs = zip(state["tokens"], state["decoders"], strict=True)
            blocks.append(np.column_stack([decoders.decode(d, latents[:, t], encoder.decoder, rng) for t, d in pairs]))
    drawn = np.concatenate(blocks).astype(float)
    return normal_scores.decode(state["scales"], drawn) if encoder.kind == "normal-scores" else drawn


def pretrain_on_table(preset: Preset, limix: LimixFiles | None, data: TrainingData, seed: int) -> dict[str, np.ndarray]:
    """The paper's DiffICL(S): the same network and objective, with this table as the whole corpus."""
    model = Model.untrained(preset, seed)
    trainer = Trainer(model, build_encoder(preset, limix), Episodes(preset, [[data]]), seed)
    for step in range(preset.training.steps):
        trainer.step(step)
    return model.arrays()
