"""What a benchmark's page says of the prior studies beside it. Each has a page of its own."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.studies.priors.page import PAGE, prior_page


def links(results: Results) -> dict[str, str]:
    return {study.manifest.title: f"{folder}/{PAGE}" for folder, study in results.priors.items()}


def sections(results: Results) -> Iterator[Section]:
    if answers := [line for study in results.priors.values() for line in prior_page(study).answer[:1]]:
        yield Section("How close are priors to real tables?", findings=answers, links=links(results))
