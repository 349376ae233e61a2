"""Invented tables for the tests."""

import numpy as np
import pandas as pd

from tabfrontier.bench.plugins.generator_spec import is_family
from tabfrontier.bench.plugins.registry import GENERATORS
from tabfrontier.bench.tables.table import Table


def table(*columns, categorical=(), target=None):
    values = np.column_stack(columns).astype(float)
    labels = tuple(tuple("abcdefghij") if index in categorical else None for index in range(len(columns)))
    return Table(values, tuple(f"c{index}" for index in range(len(columns))), labels, target)


def curved(rows, seed):
    """Strong dependence that no copula can express, and a noisy class target."""
    rng = np.random.default_rng(seed)
    x, y, z = rng.normal(size=(3, rows))
    noise = rng.normal(scale=0.2, size=(3, rows))
    group = np.digitize(np.abs(y) + noise[2], [0.5, 1.2])
    outcome = x + z + rng.normal(size=rows) > 0
    return table(x, y, z, x**2 + noise[0], np.sin(3 * z) + noise[1], group, outcome, categorical=(5, 6), target=6)


def customers(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, rows)
    spend = np.round(age * rng.lognormal(0, 0.4, rows), 2)
    plan = rng.choice(["basic", "plus", "pro"], rows, p=[0.5, 0.3, 0.2])
    left = np.where(age + rng.normal(0, 15, rows) < 50, "yes", "no")
    return pd.DataFrame({"age": age, "spend": spend, "plan": plan, "left": left})


def data_folder(folder, **frames):
    """Laid out for --data-dir. Each frame is like `customers`."""
    folder.mkdir(exist_ok=True)
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    index = {"name": list(frames), "task": "classification", "target": "left", "categorical_columns": "plan|left"}
    pd.DataFrame(index).to_csv(folder / "index.csv", index=False)
    return folder


def read_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def every_generator():
    """An environment would be a large download, and mst is slow and nearly aim. Those have tests of their own."""
    others = [name for name in GENERATORS.installed() if name not in ("argn", "forest-diffusion", "mst")]
    names = [name for name in others if not is_family(GENERATORS.find(name).load())]
    return [*names, "sdv:GaussianCopula", "sdv:CTGAN"]


def small_settings(name):
    """For `synth`, so that each generator takes a moment."""
    sdv_gan = {"batch_size": 20, "generator_dim": [8], "discriminator_dim": [8], "epochs": 2}
    options = {
        "aim": {"rounds_per_column": 1},
        "arf": {"trees": 5},
        "ctabgan-plus": {"batch_size": 20},
        "ctgan": {"batch_size": 20, "hidden": [16], "embedding": 8},
        "great": {"model": "tiny", "learning_rate": 3e-3},
        "great-scratch": {"width": 16, "layers": 1},
        "sdv:CopulaGAN": sdv_gan,
        "sdv:CTGAN": sdv_gan,
        "tabddpm": {"network": {"timesteps": 10, "hidden": [16]}},
        "tabdiff": {"network": {"sampler_steps": 3, "width": 16}},
        "tabsyn": {"network": {"sampler_steps": 3, "width": 16, "vae_steps": 5}},
        "tvae": {},
    }
    steps = {"aim": 30_000, "great": 150, "great-scratch": 30}
    return {"step": steps.get(name, 3), "options": options[name]} if name in options else {}
