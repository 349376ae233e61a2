"""Frozen networks that turn a table into latents."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tabfrontier.adapters.generators.difficl.latents import Latents
from tabfrontier.adapters.generators.difficl.paper.dual_axis import DualAxisDenoiser
from tabfrontier.adapters.generators.difficl.paper.limix_files import LimixFiles
from tabfrontier.bench.support.devices import default_device
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData


def _standardised(values: np.ndarray, context_rows: int) -> Tensor:
    context = values[:context_rows]
    spread = np.where(np.ptp(context, axis=0) > 0, context.std(axis=0), 1.0)
    return torch.from_numpy(((values - context.mean(axis=0)) / spread).clip(-100, 100)).float()


def _scaled(hidden: Tensor, context_rows: int, tokens: list[int]) -> Latents:
    """To the spread that the preconditioning assumes."""
    hidden = hidden.float().cpu()
    hidden = hidden * DualAxisDenoiser.sigma_data / hidden[:context_rows].square().mean().sqrt().clamp_min(1e-6)
    return Latents(hidden[:context_rows], hidden[context_rows:], tokens)


class RandomEncoder:
    """A tiny frozen network that stands in for LimiX, so that the paper's path runs with no download."""

    def __init__(self, width: int) -> None:
        self.weight, self.bias = torch.randn(2, width, generator=torch.Generator().manual_seed(0))

    def __call__(self, data: TrainingData, context_rows: int, seed: int) -> Latents:
        cells = _standardised(data.values, context_rows)[..., None]
        return _scaled(torch.asinh(cells * self.weight + self.bias), context_rows, list(range(len(data.levels))))


def _import_loader(source: Path) -> Any:
    """LimiX's packages are called `model` and `utils`: they must neither meet the user's own nor stay."""

    def set_aside() -> dict[str, Any]:
        names = [name for name in sys.modules if name.partition(".")[0] in ("model", "utils")]
        return {name: sys.modules.pop(name) for name in names}

    users_own = set_aside()
    for package in ("model", "utils"):
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(source / package)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    try:
        return importlib.import_module("utils.loading")
    except ImportError as error:
        raise InputError(f"LimiX's source cannot be imported: {error}. Install what it needs.") from error
    finally:
        set_aside()
        sys.modules.update(users_own)


class LimixEncoder:
    """LimiX's last hidden states. A token holds a group of features; the last one stands for the target."""

    def __init__(self, files: LimixFiles, width: int) -> None:
        self.network = _import_loader(files.source).load_model(files.checkpoint).requires_grad_(False)
        self.network.to(default_device())
        if self.network.embed_dim != width:
            raise InputError(f"This LimiX has latents of width {self.network.embed_dim}; the preset says {width}.")

    @torch.no_grad()
    def __call__(self, data: TrainingData, context_rows: int, seed: int) -> Latents:
        columns, group = len(data.levels), self.network.features_per_group
        target = columns - 1 if data.target is None else data.target
        cells = _standardised(data.values, context_rows)
        features = [column for column in range(columns) if column != target]
        groups = max(1, -(-len(features) // group))
        inputs = torch.nn.functional.pad(cells[:, features], (0, groups * group - len(features)))
        classify = 0 < data.levels[target] <= self.network.decoder_config["num_classes"]
        labels = torch.tensor(data.values[:, target]).float() if classify else cells[:, target]
        hidden: list[Tensor] = []
        device = default_device()
        # LimiX has no call that returns its hidden states, and draws its feature positions anew each pass.
        with (
            self.network.encoder_out_norm.register_forward_hook(lambda _, __, output: hidden.append(output[0])),
            seeded(seed),
            torch.autocast(device.type, enabled=device.type == "cuda"),
        ):
            x, y = inputs[None].to(device), labels[None, :context_rows].to(device)
            self.network(x=x, y=y, eval_pos=context_rows, task_type="cls" if classify else "reg")
        tokens = [groups if column == target else features.index(column) // group for column in range(columns)]
        return _scaled(hidden[0], context_rows, tokens)
