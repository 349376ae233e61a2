"""The page of a prior study."""

from dataclasses import replace
from functools import lru_cache, partial

from tabfrontier.analyses.exhibits.page import Page
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.studies import claims
from tabfrontier.analyses.studies.priors import headlines, proximity_figures, searches, tables
from tabfrontier.bench.support.wording import counted

PAGE = "priors.html"


@lru_cache(4)  # Its own page and the benchmark's both need them.
def prior_sections(study: Study, name: str) -> list[Section]:
    """In the order of the page. `name` is that of the comparisons' files."""
    studies = (partial(headlines.sections, name=name), searches.sections, proximity_figures.sections)
    return [section for sections in (*studies, claims.of_priors) for section in sections(study)]


def _left_out(study: Study) -> Section:
    section = Section("What was left out")
    section.notes("Failures", (f"{each.title}, {each.feature_set}: {each.record.failure}" for each in study.failures))
    for label, source in study.manifest.sources.items():
        reasons = (f"{name}: {reason}" for name, reason in source.skipped.items())
        section.notes(f"{counted(len(source.skipped), 'table')} of {label}", reasons, fold=True)
    return section


def prior_page(study: Study, name: str = "priors") -> Page:
    sections, left_out = list(prior_sections(study, name)), _left_out(study)
    answer = ["No comparison was finished."]
    if sections and sections[0].findings:
        answer, sections[0] = sections[0].findings[:2], replace(sections[0], findings=sections[0].findings[2:])
    caveats = [f"{counted(len(study.failures), 'comparison')} failed."] * bool(study.failures)
    return Page(
        "Prior study",
        study.manifest.title,
        answer,
        sections + [left_out] * bool(left_out.exhibits),
        key_figures=headlines.key_figures(study),
        caveats=caveats + [study.manifest.scale] * bool(study.manifest.scale),
        method=[*headlines.METHOD, *tables.source_lines(study)],
    )
