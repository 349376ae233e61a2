"""The paper's decoders (appendix A.3): one small MLP a column, fitted to the query rows' latents."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators.difficl.preset import DecoderSettings
from tabfrontier.bench.support.devices import default_device
from tabfrontier.bench.support.seeding import seeded

Decoder = dict[str, Any]
BATCH = 128


def _network(width: int, outputs: int, settings: DecoderSettings) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Linear(width, settings.hidden), nn.ReLU(), nn.Dropout(settings.dropout)),
        *(nn.Linear(settings.hidden, settings.hidden), nn.ReLU(), nn.Dropout(settings.dropout)),
        nn.Linear(settings.hidden, outputs),
    )


def fit(latents: Tensor, column: np.ndarray, levels: int, settings: DecoderSettings, seed: int) -> Decoder:
    """`latents` are (rows, width). Squared error for a number, cross-entropy for a category."""
    device, centre, spread = default_device(), float(column.mean()), float(column.std()) or 1.0
    truth = torch.tensor(column).long() if levels else torch.tensor((column[:, None] - centre) / spread).float()
    latents, truth = latents.to(device), truth.to(device)
    error = functional.cross_entropy if levels else functional.mse_loss
    with seeded(seed):
        network = _network(latents.shape[1], levels or 1, settings).to(device)
        optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate)
        for _ in range(settings.steps):
            batch = torch.randperm(len(latents))[:BATCH]
            optimizer.zero_grad()
            error(network(latents[batch]), truth[batch]).backward()
            optimizer.step()
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    return {"weights": weights, "levels": levels, "centre": centre, "spread": spread}


@torch.no_grad()
def decode(decoder: Decoder, latents: Tensor, settings: DecoderSettings, rng: np.random.Generator) -> np.ndarray:
    network = _network(latents.shape[1], decoder["levels"] or 1, settings).eval()
    network.load_state_dict({name: torch.tensor(value) for name, value in decoder["weights"].items()})
    output = network(latents).double().numpy()
    if decoder["levels"]:
        # Drawn from the chances: the likeliest class would make the target a prediction.
        return (output + rng.gumbel(size=output.shape)).argmax(axis=1)
    return output[:, 0] * decoder["spread"] + decoder["centre"]
