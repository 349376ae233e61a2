"""Which features tell two sources apart, in plain words."""

import math

import numpy as np

from tabfrontier.analyses.load.prior_study import Comparison
from tabfrontier.bench.priors.features import BINS, FINE_BINS
from tabfrontier.bench.priors.structure.catalogue import FAMILIES

LEAST_IMPORTANCE, MOST_SHOWN, ALIKE = 0.05, 4, 0.1
WORDS = {
    "categorical_ratio": ("The share of columns that are categorical", ".0%"),
    "missing_rate": ("The share of cells that are missing", ".1%"),
    "skewness_mean": ("How lopsided numeric columns are (skewness)", ".2f"),
    "skewness_spread": ("How much lopsidedness varies between a table's columns", ".2f"),
    "kurtosis_mean": ("How heavy the tails of numeric columns are (kurtosis)", ".2f"),
    "kurtosis_spread": ("How much tail weight varies between a table's columns", ".2f"),
    "correlation_mean": ("How strongly numeric columns are correlated (mean |r|)", ".2f"),
    "correlation_spread": ("How much correlation varies between a table's pairs of columns", ".2f"),
    "strong_correlations": ("The share of pairs of columns with |r| above 0.7", ".0%"),
    "cardinality_mean": ("The number of values in a categorical column", ".1f"),
    "cardinality_max": ("The most values in any categorical column", ".1f"),
    "entropy_mean": ("How evenly categories are used (entropy)", ".2f"),
}
BINNED = {
    "histogram_mean": ("The share of a numeric column's values in the lowest {:.0%} of its range", ".1%", BINS),
    "histogram_spread": (
        "How much a table's columns differ in their share of values in the lowest {:.0%}",
        ".1%",
        BINS,
    ),
    "column": ("The share of a column's values in the lowest {:.0%} of its range", ".1%", FINE_BINS),
    "pairs": ("The share of pairs of columns with |r| just under {:.2f}", ".1%", FINE_BINS),
}


def _describe(feature: str) -> tuple[str, str, str]:
    """Its words, its number format, and its group: the bins of a histogram, or a family, say much the same."""
    for family, features in FAMILIES.items():
        if feature in features:
            return features[feature], ".1%" if features[feature].startswith("The share") else ".2f", family
    if feature in WORDS:
        return *WORDS[feature], feature
    kind, _, number = feature.rpartition("_")
    words, style, bins = BINNED[kind]
    return words.format(int(number) / bins), style, kind


def giveaways(comparison: Comparison) -> list[str]:
    record, summary = comparison.record, comparison.summary()
    if summary["auc"] - 2 * summary["auc_std"] <= 0.5:
        return ["Nothing tells them apart for sure: the AUC is within two of its spreads of chance."]
    groups: dict[str, list[int]] = {}
    for index, feature in enumerate(record.features):
        groups.setdefault(_describe(feature)[2], []).append(index)
    importances = np.array(record.importances)
    means, lines = {name: comparison.means(side) for name, side in comparison.sides}, []
    for members in sorted(groups.values(), key=lambda members: -importances[members].sum()):
        feature, share = record.features[members[int(importances[members].argmax())]], importances[members].sum()
        words, style, group = _describe(feature)
        one, other = (each[feature] for each in means.values())
        averages = ", ".join(f"{each[feature]:{style}} in {name}" for name, each in means.items())
        # A feature can also tell them apart by its spread, or together with others.
        is_alike = math.isclose(one, other, rel_tol=ALIKE) if "%" not in style else abs(one - other) < 0.005
        finding = "alike on average, but spread differently" if is_alike else f"on average {averages}"
        others = f"the other features of {group}" if group in FAMILIES else "the other bins"
        beside = f", with {others}" if len(members) > 1 else ""
        lines.append((share, f"{words}: {finding} ({share:.0%} of the discriminator's gain{beside})."))
    return [line for place, (share, line) in enumerate(lines[:MOST_SHOWN]) if share >= LEAST_IMPORTANCE or not place]
