"""Invented tables with rules, and with columns as they really come. Their names give nothing away."""

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.columns.inference import ReadOptions, load
from tabfrontier.bench.tables.rules.rule_set import RuleSet

ZONES = {f"stop {index}": f"zone {index % 3}" for index in range(12)}


def days(start, offsets):
    return (np.datetime64(start) + np.asarray(offsets)).astype(str)


def loans(rows=400, seed=0):
    """Tools that are hired out. Every kind of rule holds."""
    rng = np.random.default_rng(seed)
    out = np.busday_offset("2021-03-01", rng.integers(0, 500, rows))
    stop = rng.choice(list(ZONES), rows)
    pieces, rate = rng.integers(1, 7, rows), rng.lognormal(2.5, 0.5, rows).round(2)
    hire, deposit = (pieces * rate).round(2), rng.uniform(3, 20, rows).round(2)
    size, cover = rng.integers(0, 3, rows), rng.choice(["without", "part", "full"], rows)
    return pd.DataFrame(
        {
            "out": out.astype(str),
            "tag": pd.DatetimeIndex(out).day_name(),
            "back": (out + rng.geometric(0.3, rows) - 1).astype(str),
            "stop": stop,
            "zone": [ZONES[each] for each in stop],
            "pieces": pieces,
            "rate": rate,
            "hire": hire,
            "deposit": deposit,
            "due": (hire + deposit).round(2),
            **{name: (size == index).astype(int) for index, name in enumerate(("small", "medium", "large"))},
            "cover": cover,
            "excess": np.where(cover == "without", np.nan, rng.integers(50, 500, rows)),
            "late": rng.choice(["yes", "no"], rows),
        }
    )


def faults(rows):
    """For rows like `loans`, which break each rule. It shares no code with the product."""
    out, back = pd.to_datetime(rows["out"]), pd.to_datetime(rows["back"])
    return pd.DataFrame(
        {
            "order": back < out,
            "weekday": out.dt.day_name() != rows["tag"],
            "weekend": out.dt.weekday > 4,
            "zone": rows["stop"].map(ZONES) != rows["zone"],
            "product": (rows["pieces"] * rows["rate"] - rows["hire"]).abs() > 0.0051,
            "sum": (rows["hire"] + rows["deposit"] - rows["due"]).abs() > 1e-9,
            "size": rows[["small", "medium", "large"]].sum(axis=1) != 1,
            "gap": rows["excess"].isna() != (rows["cover"] == "without"),
        }
    )


SITES = {
    "p": (12.0, 44.5),
    "q": (-8.3, 47.1),
    "r": (3.7, 30.2),
    "s": (21.4, 35.9),
    "t": (-1.2, 58.8),
    "u": (15.5, 52.3),
}
WORTH = {"A": 1, "B": 90, "C": 20_000}


def surveys(rows=500, seed=0):
    """Codes, an amount in three currencies, coordinates round six sites, and a heavy tail."""
    rng = np.random.default_rng(seed)
    site, money = rng.choice(list(SITES), rows), rng.choice(list(WORTH), rows)
    north, east = (np.array([SITES[each] for each in site]) + rng.normal(0, 0.06, (rows, 2))).round(4).T
    return pd.DataFrame(
        {
            "a": np.where(rng.random(rows) < 0.15, -999, rng.lognormal(10, 0.4, rows).round()),
            "until": np.where(rng.random(rows) < 0.3, "9999-12-31", days("2020-01-01", rng.integers(0, 1500, rows))),
            "money": money,
            "paid": (pd.Series(money).map(WORTH) * rng.lognormal(3, 0.25, rows)).round(2),
            "site": site,
            "north": north,
            "east": east,
            "reach": (10 * rng.pareto(0.6, rows)).round(1),
        }
    )


def typed(frame, target=None, **reading):
    return load(pd.DataFrame(frame), target, ReadOptions(**reading)).table


def found(frame, *declared, **reading):
    return RuleSet.find(typed(frame, **reading), declared).sentences
