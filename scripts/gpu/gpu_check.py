"""Runs every path that uses a GPU there and on the processor, compares the results, and names attention's kernels."""

import re
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch.profiler import profile

from tabfrontier.adapters.generators.difficl import fitting
from tabfrontier.adapters.generators.difficl.model import Model, build_encoder
from tabfrontier.adapters.generators.difficl.preset import Preset, load_preset
from tabfrontier.adapters.generators.difficl.pretraining.episodes import Episodes
from tabfrontier.adapters.generators.difficl.pretraining.objective import objective, prepare
from tabfrontier.adapters.generators.neural import generators as neural
from tabfrontier.adapters.generators.neural.tokens import TOKEN, transformer
from tabfrontier.adapters.priors.causal import draw_table
from tabfrontier.bench.support.devices import default_device, repeatable
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData

Path = Callable[[], np.ndarray]
SINGLE, HALF, DRAWN_ANEW = 0.01, 0.1, 0.25
"""The relative errors allowed in single precision, in half precision, and where the GPU draws other random numbers."""
PAPER_WITHOUT_LIMIX = {"encoder.kind": "random", "encoder.decoder.steps": 20, "sampling.steps": 3}


def _nudged(preset: Preset) -> Model:
    """Output layers start at zero, which would hide every path through the network."""
    model, generator = Model.untrained(preset, 0), torch.Generator().manual_seed(0)
    for parameter in model.network.parameters():
        parameter.data += 0.01 * torch.randn(parameter.shape, generator=generator).to(model.device)
    return model


def _gradient(preset: Preset, data: TrainingData) -> np.ndarray:
    model, generator = _nudged(preset), torch.Generator().manual_seed(0)
    episodes = Episodes(preset, build_encoder(preset, None), [[data]])
    batch = episodes.draw(np.random.default_rng(0), preset.training.member_penalty > 0)
    objective(model, prepare(model, batch, generator), generator).backward()
    return (
        torch.cat([each.grad.flatten() for each in model.network.parameters() if each.grad is not None]).cpu().numpy()
    )


def _latents(preset: Preset, data: TrainingData, is_given: bool = False) -> np.ndarray:
    context, query, _ = build_encoder(preset, None)(data, len(data.values) // 2, 0)
    given = query[..., 0].index_fill(1, torch.arange(1, query.shape[1]), torch.nan) if is_given else None
    levels, generator = torch.tensor(data.levels).float(), torch.Generator().manual_seed(0)
    model = _nudged(preset)
    if preset.network.kind == "compact":
        # An axis may point either way, so the two devices would turn the same noise into different first rows.
        model.network.start = lambda noise, sigma, context: sigma * noise
    return torch.cat([*model.sample_blocks(context, levels, len(query), generator, given)]).numpy()


def _quartiles(rows: np.ndarray, data: TrainingData) -> np.ndarray:
    """Where the rows' quartiles lie among the real ones."""
    return (data.values[:, None] <= np.quantile(rows, [0.25, 0.5, 0.75], axis=0)).mean(0)


def _difficl_rows(preset: Preset, data: TrainingData) -> np.ndarray:
    state = fitting.fit_context(preset, None, data, 50, 0)
    return _quartiles(fitting.draw_rows(_nudged(preset), state, len(data.values), np.random.default_rng(0)), data)


def _transformer_gradient(data: TrainingData) -> np.ndarray:
    with seeded(0):
        layers, tokens = transformer(2, 128), torch.randn(TOKEN, *data.values.T.shape)
    with repeatable(0):
        layers.to(default_device())(tokens.to(default_device())).square().mean().backward()
    return torch.cat([each.grad.flatten() for each in layers.parameters()]).cpu().numpy()


def _baseline_rows(generator: neural._Neural, steps: int, data: TrainingData) -> np.ndarray:
    states = []
    generator.train(data, [steps], 0, lambda _, state: states.append(state))
    return _quartiles(generator.sample(states[0], len(data.values), 0), data)


def paths(is_tiny: bool) -> dict[str, tuple[Path, float]]:
    data = draw_table(60 if is_tiny else 400, 8, np.random.default_rng(1))
    compact = load_preset("wide").changed({"training.tables_a_batch": 2 if is_tiny else 8})
    # A level drawn again may flip on a rounding error, so latents are compared without that.
    diffusion = compact.changed({"network.masked_width": 0})
    paper = load_preset("paper").changed(PAPER_WITHOUT_LIMIX | ({"network.width": 16} if is_tiny else {}))
    few = TrainingData(data.values[:60], data.levels)
    baselines = [neural.TabDdpm(), neural.TabSyn(network={"vae_steps": 2 if is_tiny else 150})]
    baselines += [neural.TabDiff(), neural.CtabGanPlus()]
    steps = 1 if is_tiny else 100
    return {
        "compact: gradient": (partial(_gradient, compact, data), HALF),
        "compact: sampling": (partial(_latents, diffusion, data), SINGLE),
        "compact: sampling with given cells": (partial(_latents, diffusion, data, True), SINGLE),
        "compact: decoded rows": (partial(_difficl_rows, compact, data), DRAWN_ANEW),
        "paper: gradient": (partial(_gradient, paper, few), HALF),
        "paper: sampling": (partial(_latents, paper, few), HALF),
        "paper: decoded rows": (partial(_difficl_rows, paper, few), DRAWN_ANEW),
        "tabsyn and tabdiff: the transformer's gradient": (partial(_transformer_gradient, data), HALF),
        **{f"{each.method}: rows": (partial(_baseline_rows, each, steps, data), DRAWN_ANEW) for each in baselines},
    }


def _timed(path: Path) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    return path(), round(time.perf_counter() - started, 3)


def check(name: str, path: Path, tolerance: float) -> dict[str, Any]:
    with patch("torch.cuda.is_available", return_value=False):
        expected, processor_seconds = _timed(path)
    # The first run loads the kernels. Profiling a whole training run would take minutes.
    with nullcontext() if name.endswith("rows") else profile() as profiled:
        first = path()
    found, seconds = _timed(path)
    events = " ".join({event.name for event in profiled.events()}) if profiled else ""
    error = float(np.linalg.norm(found - expected) / np.linalg.norm(expected))
    return {
        "path": name,
        "relative_error": round(error, 6),
        "tolerance": tolerance,
        "agrees": error <= tolerance,
        "repeats": bool(np.array_equal(first, found)),
        "attention": sorted(set(re.findall(r"aten::_scaled_dot_product_(\w+?)_attention", events))),
        "kernels": sorted(
            set(re.findall(r"flash_[fb]wd\w*kernel\w*|sm\d+_flash_[fb]prop|fmha_cutlass[FB]\w*", events))
        ),
        "processor_seconds": processor_seconds,
        "seconds": seconds,
    }
