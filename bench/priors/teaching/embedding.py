"""A table as the predictor sees it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from tabfrontier.bench.priors.embeddings import PREDICTOR_EMBEDDINGS
from tabfrontier.bench.priors.teaching.episodes import Episode
from tabfrontier.bench.priors.teaching.exam import Exam, episodes_of
from tabfrontier.bench.priors.teaching.jobs import Pupil
from tabfrontier.bench.priors.teaching.network import Network, encode

Embedded = list[dict[str, np.ndarray]]


@torch.inference_mode()
def embed(network: Network, episodes: Sequence[Episode]) -> dict[str, np.ndarray]:
    """Over one table's episodes, the mean cell after the first layer, the mean query after the last, and both."""
    cells, rows = network.states(encode(episodes, network.embed.weight.device))
    parts = [cells.mean(dim=(0, 2, 3)).cpu().numpy(), rows.mean(dim=(0, 1)).cpu().numpy()]
    points = (part[None].astype(float) for part in (*parts, np.concatenate(parts)))
    return dict(zip(PREDICTOR_EMBEDDINGS, points, strict=True))


def embed_both(order: tuple[Pupil, Exam]) -> tuple[Embedded, Embedded]:
    """The exam's tables, and those that it was taught on. Each of these is asked for one column, as a real one is."""
    pupil, exam = order
    network, rng = pupil.checkpoint().training.network, np.random.default_rng(0)
    count = max(map(len, exam.episodes.values()))
    taught = (
        episodes_of(replace(table, target=int(rng.integers(len(table.names)))), str(number), count, False)
        for number, table in enumerate(pupil.teacher.tables(pupil.preset.tables, pupil.seed))
    )
    return [embed(network, each) for each in exam.episodes.values()], [embed(network, each) for each in taught if each]
