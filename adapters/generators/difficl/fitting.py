"""From one table to a context and decoders, and from those to new rows."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from tabfrontier.adapters.generators.difficl.compact import normal_scores
from tabfrontier.adapters.generators.difficl.model import Model, build_encoder, torch_generator
from tabfrontier.adapters.generators.difficl.paper import decoders
from tabfrontier.adapters.generators.difficl.paper.limix_files import LimixFiles
from tabfrontier.adapters.generators.difficl.preset import ONE_TABLE_A_STEP, Preset
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Episodes
from tabfrontier.adapters.generators.difficl.pretraining.trainer import Trainer
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.training_data import TrainingData

LEAST_CONTEXT_ROWS = 3
LEAST_DECODER_SHARE = 0.2
LEAST_MATCHING_PEOPLE = 25
"""The smallest contexts of pretraining have this many rows."""
MOST_MATCHING_CONTEXTS = 8


def fit_context(
    preset: Preset, limix: LimixFiles | None, data: TrainingData, percent: int, seed: int
) -> dict[str, Any]:
    """The contexts of one seed are nested, so that the knob alone moves the frontier."""
    order = np.random.default_rng([seed, 5]).permutation(len(data.values))
    values = data.values[order]
    context_rows = min(len(values), max(LEAST_CONTEXT_ROWS, round(percent / 100 * len(values))))
    if preset.encoder.kind == "normal-scores":
        scales, latents = normal_scores.fit(values, data.categorical)
        people = {} if data.people is None else {"people": data.people[order[:context_rows]]}
        return {"context": latents[:context_rows, :, None], "scales": scales, "levels": list(data.levels)} | people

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


def _latents(
    model: Model, state: dict[str, Any], rows: int, rng: np.random.Generator, given: torch.Tensor | None = None
) -> Iterator[torch.Tensor]:
    context, levels = torch.tensor(state["context"]), torch.tensor(state.get("levels", [])).float()
    return model.sample_blocks(context, levels, rows, torch_generator(rng), given)


def draw_rows(model: Model, state: dict[str, Any], rows: int, rng: np.random.Generator) -> np.ndarray:
    encoder, blocks = model.preset.encoder, _latents(model, state, rows, rng)
    if encoder.kind == "normal-scores":
        return normal_scores.decode(state["scales"], torch.cat([*blocks])[..., 0].double().numpy(), model.shapes, rng)
    pairs = list(zip(state["tokens"], state["decoders"], strict=True))
    decoded = [[decoders.decode(d, latents[:, t], encoder.decoder, rng) for t, d in pairs] for latents in blocks]
    return np.hstack(decoded).T.astype(float)


def _matching_context(state: dict[str, Any], latents: np.ndarray) -> dict[str, Any] | None:
    """The context rows that have one row's given cells, as a table of their own, if there are enough of them."""
    context, is_given = state["context"][..., 0], ~np.isnan(latents)
    matches = (context[:, is_given] == latents[is_given]).all(1)
    if len(np.unique(state.get("people", np.arange(len(context)))[matches])) < LEAST_MATCHING_PEOPLE:
        return None
    values = normal_scores.invert(state["scales"], context[matches])
    scales, own = normal_scores.fit(values, np.array(state["levels"]) > 0)
    return {"context": own[..., None], "scales": scales, "levels": state["levels"]}


def fill_rows(model: Model, state: dict[str, Any], given: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A condition that many rows ask for, and that enough real rows meet, has those as its context."""
    # Earlier models do not say which columns are categories, whose values are not sorted.
    state = {"levels": [len(each["values"]) * (np.diff(each["values"]) < 0).any() for each in state["scales"]]} | state
    latents = normal_scores.apply(state["scales"], given, np.array(state["levels"]) > 0)
    _, group, counts = np.unique(np.nan_to_num(given, nan=np.inf), axis=0, return_inverse=True, return_counts=True)
    drawn = np.full(given.shape, np.nan)
    for index in np.flatnonzero(counts >= len(given) / MOST_MATCHING_CONTEXTS):
        if matching := _matching_context(state, latents[group == index][0]):
            drawn[group == index] = draw_rows(model, matching, counts[index], rng)
    if (is_left := np.isnan(drawn[:, 0])).any():
        blocks = _latents(model, state, int(is_left.sum()), rng, torch.from_numpy(latents[is_left]))
        solved = torch.cat([*blocks])[..., 0].double().numpy()
        drawn[is_left] = normal_scores.decode(state["scales"], solved, model.shapes, rng, is_free=False)
    return np.where(np.isnan(given), drawn, given)


def pretrain_on_table(preset: Preset, limix: LimixFiles | None, data: TrainingData, seed: int) -> dict[str, np.ndarray]:
    """The paper's DiffICL(S): the same network and objective, with this table as the whole corpus."""
    preset = preset.changed(ONE_TABLE_A_STEP | {"training.small_share": 0})
    model = Model.untrained(preset, seed)
    trainer = Trainer(model, Episodes(preset, build_encoder(preset, limix), [[data]]), seed)
    deque(track(trainer.run(), "Training", preset.training.steps), maxlen=0)
    return model.arrays()
