"""Finds pretrained weights, and reads what their file says about them without loading PyTorch."""

import json
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.stored import Stored, check_format

SHIPPED = Path(__file__).with_name("weights")
FILE_NAME = "model.safetensors"
METADATA_KEY = "tabfrontier"
FORMAT = 3
"""Earlier formats have fewer settings in their presets. The defaults give their networks and their rows."""


class WeightsDescription(Stored):
    format: int = FORMAT
    preset: Preset
    step: int
    encoder_digest: str | None = None
    """Of the frozen encoder's checkpoint: latents mean nothing under another."""


def find_weights(name: str) -> Path:
    """A shipped model's name, a folder that `pretrain` wrote, or a safetensors file."""
    shipped = {path.parent.name: path for path in sorted(SHIPPED.glob(f"*/{FILE_NAME}"))}
    path = shipped.get(name) or (Path(name) / FILE_NAME if Path(name).is_dir() else Path(name))
    if not path.is_file():
        raise InputError(f"No weights {name!r}. Give a folder from `pretrain`, or one of {', '.join(shipped)}.")
    return path


def describe(path: Path) -> WeightsDescription:
    try:
        with safe_open(path, "numpy") as file:
            content = json.loads((file.metadata() or {})[METADATA_KEY])
        check_format(content["format"], path, FORMAT)
        return WeightsDescription.model_validate(content)
    except (SafetensorError, KeyError, json.JSONDecodeError, ValidationError) as error:
        raise InputError(f"{path} is damaged, or was not written by `tabfrontier pretrain`.") from error
