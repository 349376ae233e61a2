"""The papers' own figures."""

import pytest

from tabfrontier.analyses.load import papers


def test_the_papers_summary_agrees_with_its_appendix_where_the_paper_does():
    for name in ("ctgan", "tvae", "tabsyn", "tabdiff", "difficl"):
        by_appendix = papers.per_dataset()[:, name, "xgboost"].mean()
        assert papers.summaries()["synthetic"][name][0] == pytest.approx(by_appendix, abs=0.3)
