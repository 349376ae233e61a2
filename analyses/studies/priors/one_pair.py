"""What `prior compare` prints of two sources, and of the published priors against the same corpus."""

from dataclasses import replace

from tabfrontier.analyses.load.prior_study import Comparison, Study, read_study
from tabfrontier.analyses.load.published import published_folder
from tabfrontier.analyses.studies.priors.giveaways import giveaways
from tabfrontier.analyses.studies.priors.tables import comparison_table, resemblance_table
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS
from tabfrontier.bench.studies.suite import PRIORS


def published_against(corpus: str) -> Study:
    """The published study, with only its priors' comparisons with that corpus."""
    with published_folder() as folder:
        study = read_study(folder / PRIORS)
    return replace(study, comparisons=[each for each in study.of_priors(DEFAULT_SETS) if each.b == corpus])


def as_json(comparisons: list[Comparison], published: Study | None) -> dict[str, object]:
    by_set = {each.feature_set: each.summary() | {"giveaways": giveaways(each)} for each in comparisons}
    others: dict[str, dict[str, object]] = {}
    for each in published.comparisons if published else ():
        others.setdefault(each.a, {})[each.feature_set] = each.summary()
    first = comparisons[0].feature_set
    return {**by_set[first], "feature_set": first, "feature_sets": by_set, "published": others}


def as_lines(comparisons: list[Comparison]) -> list[str]:
    lines = comparison_table(comparisons).aligned()
    for each in comparisons:
        if each is comparisons[0] or each.feature_set in DEFAULT_SETS:
            lines += ["", f"What tells {each.a} from {each.b} in {each.feature_set}:"]
            lines += [f"- {line}" for line in giveaways(each)]
    return lines


def lines_beside(comparisons: list[Comparison], published: Study) -> list[str]:
    ours = [replace(each, a=f"{each.a} (this run)") for each in comparisons]
    table = resemblance_table([*ours, *published.comparisons])
    title = "Beside the published priors. An AUC grows with the tables a side, so compare rows that have about as many."
    return ["", title, *table.aligned(), f"The published study: {published.manifest.scale}"]
