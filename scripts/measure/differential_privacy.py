"""What `synth --epsilon` keeps of Adult, with nothing declared."""

import argparse
import time
from itertools import product
from pathlib import Path

import pandas as pd
from measuring import record_path, save_record
from sklearn.metrics import roc_auc_score
from xgboost import XGBClassifier

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.private.training import train_privately

TEST_ROWS, REPEATS = 10_000, 3
SETTINGS = ((2_000, 1), (2_000, 5), (30_000, 1))


def auc(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """Of XGBoost at its defaults, predicting the last column."""
    both = pd.concat([train, test]).iloc[:, :-1]
    kinds = {name: "category" if test[name].dtype == object else float for name in both}
    features, wanted = both.astype(kinds), test.iloc[:, -1].mode()[0]
    model = XGBClassifier(enable_categorical=True, n_jobs=1).fit(features[: len(train)], train.iloc[:, -1] == wanted)
    return roc_auc_score(test.iloc[:, -1] == wanted, model.predict_proba(features[len(train) :])[:, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult", type=Path, help="adult.csv, with the target last")
    adult = pd.read_csv(parser.parse_args().adult).sample(frac=1, random_state=0)
    test, records = adult[-TEST_ROWS:], []
    for (rows, epsilon), generator, repeat in product(SETTINGS, ("mst", "aim"), range(REPEATS)):
        real, started = adult[:rows], time.process_time()
        model = train_privately(real, resolve(generator), epsilon).model
        seconds = time.process_time() - started
        made = model.schema.as_typed(model.checkpoint.sample(rows, repeat), repeat)
        scores = {"auc": auc(made, test), "real_auc": auc(real, test), "empty_columns": made.isna().all().sum()}
        records.append({"rows": rows, "epsilon": epsilon, "generator": generator, **scores, "core_seconds": seconds})
    runs = pd.DataFrame(records).round(3)
    save_record(record_path(__file__), ["opendp"], runs=runs.to_dict("list"))
    print(runs.groupby(["rows", "epsilon", "generator"]).mean().round(3))


if __name__ == "__main__":
    main()
