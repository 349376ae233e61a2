"""What a benchmark's page says of the prior studies beside it. Each has a page of its own."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.studies.priors import teaching, teaching_closeness
from tabfrontier.analyses.studies.priors.page import PAGE, prior_page


def sections(results: Results) -> Iterator[Section]:
    answers = [line for study in results.priors.values() for line in prior_page(study).answer[:1]]
    links = {study.manifest.title: f"{name}/{PAGE}" for name, study in results.priors.items()}
    if answers:
        yield Section("How close are priors to real tables?", findings=answers, links=links)
    taught = Section("What do priors teach a predictor?")
    for name, study in results.teaching.items():
        if not study.search:
            closeness = [line for section in teaching_closeness.sections(study) for line in section.findings]
            taught.findings.extend([*teaching.answer(study), *closeness])
        taught.links[study.manifest.title] = f"{name}/{teaching.PAGE}"
    if taught.links:
        yield taught
