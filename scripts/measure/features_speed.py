"""Table features: time against the plain version, and memory against corpus size. Run it on a quiet machine."""

import json
import os
import subprocess
import sys
import tempfile
import timeit
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, record_path, save_record, use_one_thread

from tabfrontier.bench.priors.features import signature
from tabfrontier.bench.support.cache import CACHE_VARIABLE
from tabfrontier.bench.tables.corpora.entries import as_parquet
from tabfrontier.bench.tables.corpora.whole_table import whole_table
from tabfrontier.bench.tables.files.reading import Source

sys.path.append(str(ROOT / "tests" / "kit"))
from plain_features import plain_features

SHAPE, CORPUS_SHAPE, CORPUS_SIZES = (512, 20), (512, 8), (1_000, 10_000)
# VmHWM starts afresh in a new program, where ru_maxrss would carry this script's peak over.
MEASURE = """
import json, re, sys
from tabfrontier.bench.priors.samples import sample_corpus
sample = sample_corpus("it", sys.argv[1], 10**6, 0)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 2**10
features = sum(len(each.to_bytes()) for each in sample.signatures) / 2**20
print(json.dumps({"tables": len(sample.signatures), "peak_mib": round(peak, 1), "features_mib": round(features, 1)}))
"""


def frame(shape: tuple[int, int], rng: np.random.Generator) -> pd.DataFrame:
    """Skewed numbers with gaps, and every fourth column coded."""
    values = np.where(rng.random(shape) < 0.02, np.nan, rng.lognormal(size=shape))
    values[:, ::4] = values[:, ::4].round()
    return pd.DataFrame(values).add_prefix("c")


def milliseconds(rng: np.random.Generator) -> dict[str, float]:
    source = Source(frame(SHAPE, rng), "table.parquet")
    table = whole_table(source)
    ways = {
        "ours": lambda: signature(table),
        "ours_from_frame": lambda: signature(whole_table(source)),
        "plain": lambda: plain_features(source.frame),
    }
    return {
        name: round(1e3 * float(np.median(timeit.repeat(way, number=1, repeat=101))), 3) for name, way in ways.items()
    }


def memory(rng: np.random.Generator) -> list[dict[str, float]]:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.zip"
        for size in CORPUS_SIZES:
            with zipfile.ZipFile(corpus, "a") as archive:
                for number in range(len(archive.namelist()), size):
                    archive.writestr(f"{number}.parquet", as_parquet(frame(CORPUS_SHAPE, rng)))
            environment = os.environ | {CACHE_VARIABLE: f"{folder}/cache{size}"}
            measured = json.loads(subprocess.check_output([sys.executable, "-c", MEASURE, corpus], env=environment))
            found.append(measured | {"corpus_mib": round(corpus.stat().st_size / 2**20, 1)})
    return found


if __name__ == "__main__":
    use_one_thread()
    rng = np.random.default_rng(0)
    save_record(record_path(__file__), ["pandas", "scipy"], milliseconds=milliseconds(rng), memory=memory(rng))
