"""The jobs that gave no scores, and what is missing because of them."""

from collections.abc import Iterator, Mapping

from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.bench.support.wording import counted, listed

TITLE, MOST_OPEN = "Incomplete results", 10


def caveats(runs: Mapping[str, Findings]) -> list[str]:
    count = sum(len(each.run.failures) for each in runs.values())
    return [f'{counted(count, "job")} gave no scores. "{TITLE}" has the reasons.'] * bool(count)


def sections(runs: Mapping[str, Findings]) -> Iterator[Section]:
    """The main run has no name."""
    section = Section(TITLE)
    for study, findings in runs.items():
        where, failures = f" in {study}" * bool(study), findings.run.failures
        lacking = [f"{name} lacks a checkpoint on {listed(datasets)}." for name, datasets in findings.unranked.items()]
        section.notes(
            f"Generators without a selected checkpoint for every seed{where}", lacking, len(lacking) > MOST_OPEN
        )
        if len(failures):
            table = TextTable(
                ["Dataset", "Generator", "Seed", "Reason"], failures.astype(str).to_numpy().tolist(), is_prose=True
            )
            section.table("", f"Jobs without scores{where}", "", table, fold=len(failures) > MOST_OPEN)
    if section.exhibits:
        yield section
