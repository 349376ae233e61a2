"""Checks the limix encoder against LimiX's real source, with random weights. LimiX needs `einops`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch

from tabfrontier._console import make_console
from tabfrontier.adapters.generators.difficl import DiffICL
from tabfrontier.adapters.generators.difficl.paper.encoders import LimixEncoder, _import_loader
from tabfrontier.adapters.generators.difficl.paper.limix_files import LimixFiles
from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.pretraining.run import pretrain
from tabfrontier.bench.tables.training_data import TrainingData

WIDTH, CONTEXT_ROWS = 192, 30
SWITCHES = ("nan_handling_enabled", "normalize_on_train_only", "normalize_x", "normalize_by_used_features")
CONFIG = {
    "preprocess_config_x": {"num_features": 2, "remove_outliers": False, **dict.fromkeys(SWITCHES, True)},
    "encoder_config_x": {
        "num_features": 2,
        "embedding_size": WIDTH,
        "mask_embedding_size": WIDTH,
        "encoder_use_bias": True,
    },
    "encoder_config_y": {
        "num_inputs": 1,
        "embedding_size": WIDTH,
        "nan_handling_y_encoder": True,
        "max_num_classes": 10,
    },
    "decoder_config": {"num_classes": 10},
    **{"nlayers": 2, "nhead": 6, "embed_dim": WIDTH, "hid_dim": 256, "features_per_group": 2},
    **{"dropout": 0.0, "recompute_attn": False},
}
SHORT_RUN = {
    **{"training.steps": 1, "training.episodes_a_step": 1, "training.held_out_episodes": 1, "sampling.steps": 2},
    **{"training.priors": ["causal"], "training.max_columns": 4, "training.query_rows": 8},
    **{"sampling.max_context_rows": 30, "encoder.decoder.steps": 2},
}


def check_encoder(encoder: LimixEncoder, data: TrainingData) -> None:
    def changed(row: int, column: int) -> torch.Tensor:
        values = data.values.copy()
        values[row, column] = 1 - values[row, column]
        return encoder(TrainingData(values, data.levels, data.target), CONTEXT_ROWS, 0).query

    context, query, tokens = encoder(data, CONTEXT_ROWS, 0)
    assert (context.shape, query.shape, tokens) == ((30, 4, WIDTH), (20, 4, WIDTH), [0, 0, 1, 1, 2, 3])
    assert torch.equal(query, encoder(data, CONTEXT_ROWS, 0).query), "The seed fixes the latents."
    assert torch.equal(query, changed(-1, 5)), "A query's own target is hidden."
    assert not torch.allclose(query, changed(0, 5), atol=1e-4), "Queries see the context's targets."
    moved = (changed(-1, 2) - query).norm(dim=2)
    assert moved[:-1].max() < 1e-3 and moved[-1].argmax() == tokens[2], "A cell moves its own row and token."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a clone of LimiX")
    source = parser.parse_args().source
    torch.manual_seed(0)
    weights = _import_loader(source).build_model(CONFIG).state_dict()
    values = np.column_stack([np.random.default_rng(0).normal(size=(50, 5)), np.arange(50) % 2])
    with tempfile.TemporaryDirectory() as name:
        files, out = LimixFiles(source, Path(name) / "random.ckpt"), Path(name) / "model"
        torch.save({"config": CONFIG, "state_dict": weights}, files.checkpoint)
        for classes in (2, 0):
            data = TrainingData(values, (0, 0, 0, 0, 0, classes), target=5)
            check_encoder(LimixEncoder(files, WIDTH), data)
        pretrain(load_preset("paper").changed(SHORT_RUN), [], out, 0, files, make_console())
        generator = DiffICL(str(out), limix_source=str(source), limix_checkpoint=str(files.checkpoint))
        states = []
        generator.train(data, [30], 0, lambda _, state: states.append(state))
        assert np.isfinite(generator.sample(states[0], 5, 0)).all()
    print("The encoder, one pretraining step of the full-size network, and sampling all work.")


if __name__ == "__main__":
    main()
