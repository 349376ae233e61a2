"""TabICL's priors (Qu et al. 2025), drawn by the `tabicl` package."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bench.errors import GeneratorError, explain
from bench.generator import TrainingData
from bench.priors.interface import prior
from bench.seeding import seeded

REQUIRES = {"tabicl": "tabicl>=2.2,<3"}
ATTEMPTS = 20


class Options(BaseModel):
    """The parameters of "Mind the Gap?", appendix C.1, with the package's defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    prior_type: Literal["mlp_scm", "tree_scm", "mix_scm"] = "mix_scm"
    max_classes: int = Field(default=10, ge=2)
    cat_prob: float = Field(default=0.2, ge=0, le=1)
    multiclass_ordered_prob: float = Field(default=0.0, ge=0, le=1)
    balanced: bool = False
    replay_small: bool = False
    tree_model: Literal["decision_tree", "extra_trees", "random_forest", "xgboost"] = "xgboost"
    tree_depth_lambda: float = Field(default=0.5, gt=0)
    tree_n_estimators_lambda: float = Field(default=0.5, gt=0)
    mlp_share: float = Field(default=0.7, ge=0, le=1)


def check_options(**options: Any) -> None:
    try:
        Options(**options)
    except ValidationError as error:
        raise ValueError(explain(error)) from error


def package_settings(options: Options) -> dict[str, Any]:
    from tabicl.prior._prior_config import DEFAULT_FIXED_HP, DEFAULT_SAMPLED_HP

    direct = {"prior_type", "max_classes", "replay_small"}
    fixed = DEFAULT_FIXED_HP | options.model_dump(exclude=direct | {"mlp_share"})
    fixed["mix_probs"] = (options.mlp_share, 1 - options.mlp_share)
    # Since 2.2 the package fixes this at False, which makes every feature column independent.
    fixed.pop("is_causal", None)
    sampled = DEFAULT_SAMPLED_HP | {"is_causal": {"distribution": "meta_choice", "choice_values": [True, False]}}
    return options.model_dump(include=direct) | {"scm_fixed_hp": fixed, "scm_sampled_hp": sampled}


def as_data(features: np.ndarray, labels: np.ndarray) -> TrainingData:
    """The package standardises its categorical features, so only the target is declared a category."""
    classes, codes = np.unique(labels, return_inverse=True)
    values = np.column_stack([features, codes]).astype(float)
    return TrainingData(values, (*[0] * features.shape[1], len(classes)), features.shape[1])


def _draw(rows: int, columns: int, rng: np.random.Generator, **settings: Any) -> TrainingData:
    import joblib
    from tabicl.prior import PriorDataset

    shape = {"min_features": max(columns - 1, 1), "max_features": max(columns - 1, 1), "max_seq_len": rows}
    source = PriorDataset(batch_size=1, batch_size_per_gp=1, n_jobs=1, **shape, **settings)
    with seeded(int(rng.integers(2**31))), joblib.parallel_config("sequential"):
        for _ in range(ATTEMPTS):
            (features,), (labels,), (width,), *_ = source.get_batch()
            # After 100 invalid tries, the package returns the last as it is.
            if width and features.isfinite().all():
                return as_data(features[:, :width].numpy(), labels.numpy())
    raise GeneratorError(f"The tabicl package gave no valid {rows} x {columns} table in {ATTEMPTS} attempts.")


@prior(requires=REQUIRES, check=check_options)
def scm(rows: int, columns: int, rng: np.random.Generator, **options: Any) -> TrainingData:
    """TabICL's first prior, as "Mind the Gap?" studied it: causal MLPs and trees."""
    return _draw(rows, columns, rng, **package_settings(Options(**options)))


@prior(requires=REQUIRES)
def graph(rows: int, columns: int, rng: np.random.Generator, max_classes: int = 10) -> TrainingData:
    """TabICLv2's prior of random graphs, which that paper did not study."""
    # The package redraws until both parts of a split have every class. With a part of a row or two, it never ends.
    halves = {"min_train_size": 0.5, "max_train_size": 0.5}
    return _draw(rows, columns, rng, prior_type="graph_scm", max_classes=min(max_classes, max(rows // 4, 2)), **halves)
