"""A prior's resemblance to a published corpus, beside that of the published priors."""

from tabfrontier.analyses.load.prior_study import Comparison, read_study
from tabfrontier.analyses.load.published import published_folder
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS
from tabfrontier.bench.priors.features import REVISION
from tabfrontier.bench.studies.suite import PRIORS


def published_against(corpus: str) -> tuple[list[Comparison], str]:
    """Each published prior against that corpus, in today's features; and how that study was scaled down."""
    with published_folder() as folder:
        study = read_study(folder / PRIORS)
    found = [each for each in study.comparisons if each.b == corpus and study.manifest.sources[each.a].prior]
    return [
        each for each in found if each.feature_set in DEFAULT_SETS and each.revision == REVISION
    ], study.manifest.scale
