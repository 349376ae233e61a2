"""The DiffICL paper's Table 3, with further variants."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits.display import difference, interval, title_of
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import mean_of_all
from tabfrontier.analyses.stats.results import ABLATIONS, Results
from tabfrontier.bench.metrics.keys import WITH_AUGMENTED

EFFECTS = ["xgboost", "xgboost_augmented", "dcr_overfit", "membership_auc", "whole_table", "detection_auc"]
ABOUT = "With every row as context."
HEADLINES = {
    "no-pretraining": "Without pretraining",
    "no-target-head": "Without its target head",
    "difficl+head": "With a target head",
}
VARIANTS = {
    "difficl+head": "A separate model, fitted to the real rows, draws the target.",
    "no-target-head": "The diffusion model draws the target too.",
    "no-pretraining": "The network is untrained, so it returns the mean of its Gaussian mixtures' estimates.",
    "own-table": "The network is trained on the table itself, and on no other. This is the paper's DiffICL(S).",
    "short": "Release 0.1's network is pretrained briefly. It is the base of the variants whose names start so.",
    "short-no-permutations": "Rows and columns are not permuted in pretraining. This is the paper's DiffICL(N).",
    "short-no-sample-attention": "There is no attention to context rows. The closed-form estimates still read them.",
    "short-no-penalty": "Pretraining has the paper's loss alone, with no penalty for favouring the context's rows.",
}


def base_of(run: RunTables, name: str) -> str:
    """`short-no-penalty` differs in one way from `short`; any other, from `difficl`."""
    prefixes = [other for other in run.manifest.generators if name.startswith(f"{other}-")]
    return max(prefixes, key=len, default="difficl")


def effect(run: RunTables, name: str, base: str) -> pd.DataFrame:
    """For each dataset: the mean change from `base`, over the seeds that both have."""
    scores = run.last_checkpoints().set_index(["generator", "dataset", "seed"])[EFFECTS]
    ours, theirs = scores.loc[name].align(scores.loc[base], join="inner", axis=0)
    return (ours - theirs).groupby("dataset").agg(mean_of_all)


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(ABLATIONS)) is None or "difficl" not in run.manifest.generators:
        return
    names = results.listed_order(ABLATIONS)
    per_seed = run.last_checkpoints().groupby(["generator", "seed"])[list(WITH_AUGMENTED)].mean()
    effects = {name: effect(run, name, base_of(run, name)) for name in names if name != "difficl"}
    lines = [
        f"{part}, DiffICL's XGBoost changes by {difference(effects[name]['xgboost'])} points, and its "
        f"detection AUC by {difference(effects[name]['detection_auc'])}."
        for name, part in HEADLINES.items()
        if name in effects
    ]
    if lines and run.has_head("difficl"):
        lines.append(
            "Every variant but no-target-head has the head, which draws the target whatever the network learned. So "
            "whole table and detection show a part's worth better than XGBoost does."
        )
    section = Section("DiffICL with each part taken away", run.manifest.scale, lines)

    rows = [
        [name, base_of(run, name), str(run.seeds_of(name)), *changes.apply(difference)]
        for name, changes in effects.items()
    ]
    table = TextTable(["Variant", "Against", "Seeds", *map(title_of, EFFECTS)], rows)
    caption = f"Points on test rows, paired by split, with 95% intervals over the datasets. {ABOUT}"
    section.table("ablation-effects", "What each part does", caption, table)

    rows = [[name, str(run.seeds_of(name)), *per_seed.loc[name].apply(interval)] for name in names]
    table = TextTable(["Variant", "Seeds", *map(title_of, WITH_AUGMENTED)], rows)
    caption = (
        "Percent on test rows, with 95% intervals over seeds. A seed also sets the split, so compare rows with "
        f"as many seeds. {ABOUT}"
    )
    section.table("ablations", "Each variant's utility", caption, table, fold=True)
    section.notes(
        "What each variant is", (f"{name}: {VARIANTS[name]}" for name in names if name in VARIANTS), fold=True
    )
    yield section
