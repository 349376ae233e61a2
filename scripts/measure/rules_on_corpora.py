"""How many real tables have rules, and how often held-out real rows, and drawn ones, break them."""

import argparse
import hashlib
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import record_path, save_record
from threadpoolctl import threadpool_limits

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.synthesis.checkpoints import train as train_generator
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.columns.inference import ReadOptions, infer
from tabfrontier.bench.tables.corpora.entries import local_entries, read_content
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table

DESIGN_SHARE = 0.3
"""A hash of its content places each table from 0 to 1. The thresholds were chosen on the tables below this."""


def tables(corpus: Path, design: bool) -> Iterator[tuple[str, Table | None]]:
    """Typed as `synth` types them. None stands for a table that it refuses."""
    with local_entries(corpus) as entries:
        for entry in entries:
            content = entry.content()
            if (int.from_bytes(hashlib.sha256(content).digest()[:6]) / 2**48 < DESIGN_SHARE) == design:
                try:
                    yield entry.name, infer(read_content(entry.name, entry.suffix, content), None, ReadOptions()).table
                except InputError:
                    yield entry.name, None


def halves(table: Table) -> tuple[Table, Table]:
    order = np.random.default_rng(0).permutation(len(table))
    return table.take(order[::2]), table.take(order[1::2])


def measure(table: Table) -> dict[str, Any]:
    train, held_out = halves(table)
    rules = RuleSet.find(train)
    broken = int(rules.breaks_any(held_out).sum())
    result = {"rows": len(held_out), "broken": broken, "kinds": {rule.kind for rule in rules.rules}}
    if rules.rules:
        for name, handling in (("copula", Handling()), ("recoded_copula", Handling(finds_rules=True))):
            (checkpoint,) = train_generator(resolve("copula").build(), train, [1], 0, handling)
            result[name] = rules.breaks_any(checkpoint.sample(500, 0)).mean()
    return result


def summarize(results: list[dict[str, Any]]) -> dict[str, Any]:
    shares = np.array([each["broken"] / each["rows"] for each in results])
    has_rules = np.array([bool(each["kinds"]) for each in results])
    return {
        "tables": len(results),
        "tables_with_rules": int(has_rules.sum()),
        "tables_by_kind": dict(Counter(kind for each in results for kind in sorted(each["kinds"])).most_common()),
        "broken_share_of_all_rows": sum(each["broken"] for each in results) / sum(each["rows"] for each in results),
        "mean_broken_share": shares.mean(),
        "mean_broken_share_with_rules": shares[has_rules].mean(),
        "tables_over_two_percent": int((shares > 0.02).sum()),
        "worst_broken_share": shares.max(),
        # Of drawn rows on the tables with rules, before any is drawn again.
        "copula_broken_share": np.mean([each["copula"] for each in results if each["kinds"]]),
        "recoded_copula_broken_share": np.mean([each["recoded_copula"] for each in results if each["kinds"]]),
        "worst_recoded_copula_broken_share": max(each.get("recoded_copula", 0) for each in results),
    }


def seconds_to_find(rows: int, columns: int) -> float:
    """On correlated numbers with gaps, categories, and a few rules."""
    rng = np.random.default_rng(0)
    values = (
        50 + 10 * rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns)) + rng.normal(0, 9, (rows, columns))
    ).round(2)
    values[:, ::4] = np.digitize(values[:, ::4], [30, 45, 55, 70])
    values[:, 5::10][rng.random(values[:, 5::10].shape) < 0.1] = np.nan
    values[:, 3] = (values[:, 1] + values[:, 2]).round(2)
    labels = tuple(None if index % 4 else tuple("abcde") for index in range(columns))
    table = Table(values, tuple(f"c{index}" for index in range(columns)), labels)
    started = time.process_time()
    assert "c3 = c1 + c2" in RuleSet.find(table).sentences
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="Folders or zips of tables.")
    parser.add_argument("--design", action="store_true", help="Use the tables that the thresholds were chosen on.")
    parser.add_argument("--out", type=Path, default=record_path(__file__))
    arguments = parser.parse_args()
    threadpool_limits(1)
    results = {
        corpus.stem: [None if table is None else measure(table) for _, table in tables(corpus, arguments.design)]
        for corpus in arguments.corpora
    }
    results["all"] = [each for its in results.values() for each in its]
    sizes = ((1_000, 200), (100_000, 20), (100_000, 200), (1_000, 1_000))
    record = {
        "part": "design" if arguments.design else "report",
        "corpora": {
            name: summarize(list(filter(None, its))) | {"refused": its.count(None)} for name, its in results.items()
        },
        "speed": [
            {"rows": rows, "columns": columns, "seconds": seconds_to_find(rows, columns)} for rows, columns in sizes
        ],
    }
    save_record(arguments.out, ["scipy"], **record)


if __name__ == "__main__":
    main()
