"""Who leads, like for like: generators with a target head are set only against others that have one."""

from dataclasses import dataclass

import pandas as pd

from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive

BARE, WITH_HEAD = "Without a target head", "With a target head"
LEAST_DATASETS = 5
"""With as many, a lead's interval is over datasets, and so speaks of other tables too. With fewer, it is over seeds."""


def like_for_like(run: RunTables) -> dict[str, list[str]]:
    """The contenders in groups. Where all are alike, the one group has no title."""
    groups = {
        title: names
        for title, has_head in ((BARE, False), (WITH_HEAD, True))
        if (names := [name for name in run.contenders if run.has_head(name) == has_head])
    }
    return {"": run.contenders} if len(groups) == 1 else groups


def contests(run: RunTables) -> dict[str, list[str]]:
    """The groups in which there is someone to beat, if there are any."""
    groups = like_for_like(run)
    return {title: names for title, names in groups.items() if len(names) > 1} or groups


def unit_of_leads(run: RunTables) -> str:
    return "dataset" if len(run.manifest.datasets) >= LEAST_DATASETS else "seed"


@dataclass(frozen=True)
class Lead:
    best: str
    merit: float
    gaps: dict[str, pd.Series]
    """Its merit minus each rival's on the splits that both have, for each dataset or seed. The nearest comes first."""

    @property
    def tied(self) -> list[str]:
        return [name for name, gap in self.gaps.items() if not is_clearly_positive(gap)]


def paired_gap(merits: pd.DataFrame, name: str, rival: str, unit: str) -> pd.Series:
    return (merits[name] - merits[rival]).dropna().groupby(unit).mean()


def merits_by_split(run: RunTables) -> pd.DataFrame:
    """A column for each generator, in the run's order."""
    return run.merits().unstack("generator").reindex(columns=list(run.manifest.generators))


def leads(run: RunTables) -> dict[str, Lead]:
    """`run` lists its generators best first."""
    merits, unit = merits_by_split(run), unit_of_leads(run)
    return {
        title: Lead(best, merits[best].mean(), {rival: paired_gap(merits, best, rival, unit) for rival in rivals})
        for title, (best, *rivals) in contests(run).items()
    }
