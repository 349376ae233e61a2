"""The parameters of "Mind the Gap?", appendix C.1, and how the package takes them."""

from typing import Any, Literal

from pydantic import Field

from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.settings_files import Settings

TREE_MODELS = ("decision_tree", "extra_trees", "random_forest", "xgboost")
_WITH_TREES = {"prior_type": ("tree_scm", "mix_scm")}
SPACE = {
    "prior_type": Parameter(choices=("mlp_scm", "tree_scm", "mix_scm")),
    "tree_model": Parameter(choices=TREE_MODELS, when=_WITH_TREES),
    "tree_depth_lambda": Parameter(0.3, 1.0, when=_WITH_TREES),
    "tree_n_estimators_lambda": Parameter(0.3, 1.0, when=_WITH_TREES),
    "mlp_share": Parameter(0.0, 1.0, when={"prior_type": ("mix_scm",)}),
    "max_classes": Parameter(2, 20),
    # Four points on every axis make 82,176 configurations, short of the paper's 86,000.
    "cat_prob": Parameter(0.0, 0.6, points=5),
    "multiclass_ordered_prob": Parameter(0.0, 1.0),
    "balanced": Parameter(choices=(False, True)),
    "replay_small": Parameter(choices=(False, True)),
}


class Options(Settings):
    """With the package's defaults."""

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


def package_settings(options: Options) -> dict[str, Any]:
    from tabicl.prior._prior_config import DEFAULT_FIXED_HP, DEFAULT_SAMPLED_HP

    direct = {"prior_type", "max_classes", "replay_small"}
    fixed = DEFAULT_FIXED_HP | options.model_dump(exclude=direct | {"mlp_share"})
    fixed["mix_probs"] = (options.mlp_share, 1 - options.mlp_share)
    # Since 2.2 the package fixes this at False, which makes every feature column independent.
    fixed.pop("is_causal", None)
    sampled = DEFAULT_SAMPLED_HP | {"is_causal": {"distribution": "meta_choice", "choice_values": [True, False]}}
    return options.model_dump(include=direct) | {"scm_fixed_hp": fixed, "scm_sampled_hp": sampled}


def essence(given: dict[str, Any]) -> dict[str, Any]:
    """Only what changes the distribution of tables.

    Labels are permuted afterwards, which undoes `multiclass_ordered_prob`. `replay_small` picks row counts, which
    are given here. A mixture with one part is that part, and a single tree has no count.
    """
    options = Options(**given)
    share = {"mlp_scm": 1.0, "tree_scm": 0.0}.get(options.prior_type, options.mlp_share)
    kept = {"max_classes", "cat_prob", "balanced"}
    if share < 1:
        kept |= {"tree_model", "tree_depth_lambda"}
        kept |= set() if options.tree_model == "decision_tree" else {"tree_n_estimators_lambda"}
    return options.model_dump(include=kept) | {"mlp_share": share}
