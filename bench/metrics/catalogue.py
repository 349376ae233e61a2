"""Each metric, declared once: its name, what it means, its range, which way is better, and what real rows score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Literal


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    meaning: str
    better: Literal["higher", "lower"]
    real: float | str | None = None
    """What fresh real rows score: a number, or the key under which it is measured."""
    range: tuple[float, float] = (0, 1)
    is_count: bool = False
    """Every other metric is a fraction, and is shown in percent."""
    method: str = ""
    """How it is measured, where its meaning does not say enough."""

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.better == 'higher' else '↓'}"

    def of_real_rows(self, scores: Mapping[str, float]) -> float | None:
        return scores.get(self.real) if isinstance(self.real, str) else self.real


def _learner(key: str, title: str, model: str) -> tuple[Metric, Metric]:
    meaning = f"How well {model} trained on {{}} predicts the target of real rows: AUC for classes, R² for numbers."
    alone = Metric(key, title, meaning.format("synthetic rows"), "higher", f"{key}_real", (-inf, 1))
    return alone, replace(alone, key=f"{key}_augmented", meaning=meaning.format("real and synthetic rows together"))


PRIVACY = (
    Metric(
        "near_copies",
        "Near-copies",
        "The share of training people who have a synthetic row nearer than held-out people do, beyond chance.",
        "lower",
        0,
        method="Each synthetic row points at its nearest real person, and counts if it is much nearer to them than "
        "to the next four. Numbers are compared by rank. A copy that was moved further than real people lie "
        "apart is not found.",
    ),
    Metric(
        "exact_copies",
        "Exact copies",
        "The share of synthetic rows that equal a training row.",
        "lower",
        "exact_copies_real",
    ),
    Metric(
        "copied_identifiers",
        "Copied identifiers",
        "How many real names, addresses and other identifying values the synthetic rows hold, beyond chance.",
        "lower",
        0,
        (0, inf),
        is_count=True,
    ),
    Metric(
        "membership_tpr",
        "Attack's hit rate",
        "The share of training people whom the strongest of four attacks picks out, at 1% false alarms.",
        "lower",
        "membership_tpr_null",
    ),
    Metric(
        "membership_auc",
        "Membership AUC",
        "How well the strongest of four attacks tells training people from held-out ones.",
        "lower",
        "membership_null",
        method="The attacks use the distance to the nearest synthetic row, that distance against reference rows, "
        "DOMIAS and Gen-LRA, on up to 1,500 people of each kind. Chance is measured by shuffling who is a "
        "member, and is a little above one half.",
    ),
    Metric(
        "attribute_risk",
        "Attribute risk",
        "How much better one column can be guessed from the others for training people than for held-out ones.",
        "lower",
        0,
        method="The guess is read from the nearest synthetic row, for the target and up to five other columns.",
    ),
    Metric(
        "dcr_overfit",
        "DCROverfit",
        "How far the synthetic rows avoid being closer to training rows than to held-out ones. Copies score 0.",
        "higher",
        1,
        method="It is min(1, (1 - p) / (1 - q)), where p is the share of synthetic rows nearest to a training row, "
        "and q is the training people's share of all. Distance is L1, with numbers scaled by their range. "
        "Noise keeps even safe rows a little under the maximum.",
    ),
)
RANKING = (
    Metric(
        "overall", "Overall", "The quality of the rows, or 0 if they leak. Generators are ranked by it.", "higher", 1
    ),
    Metric("leaks", "Leaks", "The share of splits on which the verdict is that the rows leak.", "lower", 0),
)
QUALITY = (
    Metric(
        "quality",
        "Quality",
        "The mean of target skill, whole table and realism, each capped at what real rows achieve.",
        "higher",
        1,
    ),
    Metric(
        "target_skill",
        "Target skill",
        "How far XGBoost beats chance at predicting the target, as a share of what real rows achieve.",
        "higher",
        1,
    ),
    Metric(
        "realism",
        "Realism",
        "Strong detection, rescaled from 0 for rows that are always told from real ones to 1 for rows that never are.",
        "higher",
        1,
    ),
    *_learner("xgboost", "XGBoost", "XGBoost"),
    *_learner("catboost", "CatBoost", "CatBoost"),
    *_learner("random_forest", "Forest", "a random forest"),
    *_learner("mlp", "MLP", "a neural network"),
    Metric(
        "whole_table",
        "Whole table",
        "The skill at predicting the other columns, as a share of what real rows achieve.",
        "higher",
        1,
        (0, inf),
        method="It sums a light XGBoost's skill (R², or 2 AUC - 1) over up to 16 columns, and is undefined where "
        "real rows have almost none.",
    ),
    Metric(
        "coefficient_overlap",
        "Coefficient overlap",
        "How far the intervals of a regression's coefficients overlap those from the training rows.",
        "higher",
        "coefficient_overlap_real",
        method="The target is regressed on the other columns, linearly or logistically, as in synthpop.",
    ),
    Metric(
        "broken_rules",
        "Broken rules",
        "The share of rows that break a rule which every training row keeps.",
        "lower",
        "broken_rules_real",
    ),
    Metric(
        "detection_auc", "Detection AUC", "How well a light classifier tells the rows from real ones.", "lower", 0.5
    ),
    Metric(
        "strong_detection_auc",
        "Strong detection",
        "The AUC of XGBoost, at its own defaults, at telling the rows from real ones.",
        "lower",
        0.5,
        method="It is cross-validated on up to 2,500 held-out rows and as many synthetic ones.",
    ),
    Metric(
        "shape",
        "Shape",
        "How alike each column's distribution is to the training rows'.",
        "higher",
        method="It is SDMetrics' column shapes.",
    ),
    Metric(
        "trend",
        "Trend",
        "How alike each pair of columns is to the training rows'.",
        "higher",
        method="It is SDMetrics' column pair trends, over every pair.",
    ),
    Metric(
        "alpha_precision",
        "Alpha-precision",
        "Whether the rows fall where real ones are typical.",
        "higher",
        method="It follows Alaa et al. (2022), with no learned embedding.",
    ),
    Metric(
        "beta_recall",
        "Beta-recall",
        "Whether each real row has a synthetic neighbour.",
        "higher",
        0.5,
        method="It follows the same paper as alpha-precision.",
    ),
)
METRICS = {metric.key: metric for metric in (*RANKING, *PRIVACY, *QUALITY)}
