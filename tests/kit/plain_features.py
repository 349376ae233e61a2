"""The table features, written plainly with pandas and SciPy: the oracle for the fast version, and its yardstick."""

import numpy as np
import pandas as pd
from scipy import stats


def cumulative(column, bins):
    unit = (column - column.min()) / (column.max() - column.min())
    return np.cumsum(np.histogram(unit + 1e-11, np.r_[np.arange(bins) / bins, 2])[0]) / len(column)


def plain_features(frame):
    """By name; the cumulative histogram of each numeric column; and each pair's |r|."""
    is_numeric = {
        name: pd.api.types.is_numeric_dtype(column) and column.nunique() > 1 and column.nunique() / len(frame) >= 0.2
        for name, column in frame.items()
    }
    numbers = [frame[name].dropna() for name in frame if is_numeric[name]]
    counts = [frame[name].value_counts() for name in frame if not is_numeric[name]]
    matrix = frame[[column.name for column in numbers]].corr().abs().fillna(0).to_numpy()
    pairs = matrix[np.triu_indices(len(numbers), 1)]
    features = {"categorical_ratio": len(counts) / frame.shape[1], "missing_rate": frame.isna().mean().mean()}
    summarised = {"skewness": list(map(stats.skew, numbers)), "kurtosis": list(map(stats.kurtosis, numbers))}
    for name, values in (summarised | {"correlation": pairs}).items():
        features[f"{name}_mean"], features[f"{name}_spread"] = (
            (np.mean(values), np.std(values)) if len(values) else (0, 0)
        )
    features["strong_correlations"] = np.mean(pairs > 0.7) if len(pairs) else 0
    histograms = np.array([cumulative(column, 30) for column in numbers] or [np.zeros(30)])
    for name, values in (("mean", histograms.mean(axis=0)), ("spread", histograms.std(axis=0))):
        features |= {f"histogram_{name}_{bin}": value for bin, value in enumerate(values, start=1)}
    features["cardinality_mean"] = np.mean([len(each) for each in counts] or [0])
    features["cardinality_max"] = max(map(len, counts), default=0)
    features["entropy_mean"] = np.mean([stats.entropy(each) if len(each) else 0 for each in counts] or [0])
    return features, [cumulative(column, 50) for column in numbers], pairs
