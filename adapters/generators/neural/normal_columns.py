"""The diffusion baselines' view of a table: numbers as normal scores, and categories as codes."""

from typing import Any

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from tabfrontier.bench.tables.training_data import TrainingData

LARGEST_SCORE = 5.2
"""Where scikit-learn's quantile transform puts a column's smallest and largest values."""


def _transform(numbers: np.ndarray) -> Any:
    from sklearn.preprocessing import QuantileTransformer

    count = min(max(min(len(numbers) // 30, 1_000), 10), len(numbers))
    return QuantileTransformer(n_quantiles=count, output_distribution="normal", subsample=None).fit(numbers)


def describe(data: TrainingData) -> dict[str, Any]:
    numbers = data.values[:, ~data.categorical]
    return {"levels": list(data.levels), "quantiles": _transform(numbers).quantiles_.T if numbers.size else numbers.T}


def encode(data: TrainingData, device: torch.device) -> tuple[Tensor, Tensor]:
    numbers, codes = data.values[:, ~data.categorical], data.values[:, data.categorical]
    scores = _transform(numbers).transform(numbers) if numbers.size else numbers
    return torch.tensor(scores).float().to(device), torch.tensor(codes).float().to(device)


def decode(columns: dict[str, Any], scores: Tensor, codes: Tensor) -> np.ndarray:
    is_category = np.array(columns["levels"]) > 0
    values = np.empty((len(scores), len(is_category)))
    values[:, is_category] = codes.cpu().numpy()
    ranks = ndtr(scores.double().cpu().numpy())
    for index, rank, quantiles in zip(np.flatnonzero(~is_category), ranks.T, columns["quantiles"], strict=True):
        values[:, index] = np.interp(rank, np.linspace(0, 1, len(quantiles)), quantiles)
    return values


def shape(columns: dict[str, Any]) -> tuple[int, list[int]]:
    """How many numbers there are, and each category's levels."""
    return columns["levels"].count(0), [levels for levels in columns["levels"] if levels]
