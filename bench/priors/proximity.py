"""Question 4: each benchmark table's distance to the prior, beside how well the model did on it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import entropy

from tabfrontier.bench.plugins.prior_spec import PriorSpec
from tabfrontier.bench.priors import performance
from tabfrontier.bench.priors.benchmark_tables import covariates_of, read_tables
from tabfrontier.bench.priors.cache import map_cached
from tabfrontier.bench.priors.classifiers import MODELS, REQUIRES, RIVALS, TABICL_WEIGHTS
from tabfrontier.bench.priors.comparison import QUANTILES
from tabfrontier.bench.priors.coverage import NEIGHBOURS, TIE, Distances, scale_together
from tabfrontier.bench.priors.draws import Draw, plan_draws
from tabfrontier.bench.priors.embeddings import embed, representations_of
from tabfrontier.bench.priors.feature_sets import Cloud, points_of
from tabfrontier.bench.priors.features import signature
from tabfrontier.bench.priors.samples import sample_prior
from tabfrontier.bench.priors.teaching import baselines
from tabfrontier.bench.priors.teaching.episodes import SHAPE
from tabfrontier.bench.priors.teaching.exam import EPISODES, Exam
from tabfrontier.bench.priors.teaching.jobs import BaselineJob, Pupil, TeachingJob
from tabfrontier.bench.priors.teaching.presets import PRESETS, NamedPreset
from tabfrontier.bench.priors.teaching.teachers import PriorTeacher
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.records.priors import BenchmarkTable, ProximityRecord, Representation
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.support.packages import require_packages
from tabfrontier.bench.support.settings_files import Settings
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.tables.table import Table

FEATURE_REPRESENTATIONS = ("full", "columns", "correlations")
PREDICTOR = "predictor"
"""As a subject: that of `prior train`, pretrained on the prior."""


class BenchmarkSettings(Settings):
    tables: list[str] = Field(min_length=1)
    """Corpora that hold its tables."""
    scores: list[str] = []
    """Files of published scores. With none, the models are run."""
    matches: str | None = None
    """A file that pairs each `dataset` of the scores with a `table`, where their names differ."""
    subject: str = "tabicl"
    rivals: list[str] = []
    """By default, appendix D's models, or every other model in the scores."""
    weights: str | None = None
    standing: str = ""
    seeds: int = Field(default=3, ge=1)
    most_tables: int = Field(default=1_000, ge=1)
    preset: NamedPreset = PRESETS["small"]
    """Of the predictor, if that is the subject."""

    @property
    def models(self) -> list[str]:
        """The subject, then its rivals. The predictor has its own, which need no optional package."""
        if self.subject == PREDICTOR:
            return []
        return list(dict.fromkeys([self.subject, *(self.rivals or RIVALS)]))


@dataclass
class Scored:
    scores: pd.DataFrame
    rivals: list[str]
    tables: dict[str, Table]
    left_out: dict[str, str]
    sizes: dict[str, dict[str, float]] = field(default_factory=dict)
    covariates: dict[str, dict[str, float]] = field(default_factory=dict)
    """Those that the tables alone do not give."""
    standing: str = "Scores as given."
    embedded: tuple[dict[str, dict[str, np.ndarray]], list[dict[str, np.ndarray]]] | None = None
    """Each table's points in each of the subject's embeddings, and those of the prior's tables."""


def require_model(model: str) -> None:
    if model not in MODELS:
        raise InputError(f"Unknown model {model!r}. Choose from {', '.join(MODELS)}.")
    require_packages(REQUIRES.get(model, {}), f"Model {model}")


def _run_models(settings: BenchmarkSettings, seed: int, runner: Runner) -> Scored:
    _, *rivals = models = settings.models
    for model in models:
        require_model(model)
    tables, left_out = read_tables(settings.tables, None, settings.most_tables, seed)
    jobs = [
        performance.ModelJob(name, table, model, each, settings.weights)
        for each in range(settings.seeds)
        for name, table in tables.items()
        for model in (settings.subject, *rivals)
    ]
    rows = []
    for job, record in zip(jobs, runner.complete(jobs), strict=True):
        rows.append((job.name, job.model, "roc_auc", record.auc))
        if record.failure:
            left_out[job.name] = f"{job.model} failed: {record.failure}"
    scores = pd.DataFrame(rows, columns=["dataset", "model", "metric", "value"]).astype({"value": float})
    scores = scores[~scores["dataset"].isin(left_out)].groupby(["dataset", "model", "metric"], as_index=False).mean()
    return Scored(scores, rivals, tables, left_out, standing=f"Run here. Seeds: {settings.seeds}.")


def _taught(settings: BenchmarkSettings, prior: PriorSpec, runner: Runner) -> Scored:
    """Every model sits the same episodes, in which each table's target is cut into two classes."""
    from tabfrontier.bench.priors.teaching.embedding import embed_both

    rivals = settings.rivals or list(baselines.RIVALS)
    if len(settings.tables) > 1 or settings.weights or not set(rivals) <= set(baselines.RIVALS):
        raise InputError(f"The predictor takes one corpus, no weights, and rivals from {', '.join(baselines.RIVALS)}.")
    exam = Exam.of(settings.tables[0], settings.most_tables, with_regression=False)
    pupils = [Pupil(PriorTeacher(prior), settings.preset, seed) for seed in range(settings.seeds)]
    jobs = [*(TeachingJob(prior.plugin.use, each, exam) for each in pupils), *(BaselineJob(n, exam) for n in rivals)]
    frames = []
    for model, record in zip([PREDICTOR] * len(pupils) + rivals, runner.complete(jobs), strict=True):
        if record.scores is None:
            raise GeneratorError(f"The {model} failed. {record.failure}")
        frames.append(pd.DataFrame({"dataset": list(exam.tables), "model": model, "value": record.scores.auc}))
    scores = pd.concat(frames).groupby(["dataset", "model"], as_index=False).mean().assign(metric="roc_auc")
    ((real, invented),) = runner.executor.map_or_raise(embed_both, [(pupils[0], exam)], "The predictor's embedding")
    shares = {name: np.array([each.labels.mean() for each in found]) for name, found in exam.episodes.items()}
    balance = {name: round(float(entropy([each, 1 - each], base=2).mean()), 6) for name, each in shares.items()}
    return Scored(
        scores,
        rivals,
        {name: replace(table, target=None) for name, table in exam.tables.items()},
        exam.left_out,
        covariates={name: {"class_balance": each} for name, each in balance.items()},
        standing=f"The subject is not TabICL, but a small predictor that was pretrained on this prior for "
        f"{settings.preset.steps:,} steps. Its AUC is a mean over {counted(settings.seeds, 'seed')}. Every model "
        f"had the same {EPISODES} episodes a table, of {SHAPE.context} rows and up to {SHAPE.columns} inputs.",
        embedded=(dict(zip(exam.tables, real, strict=True)), invented),
    )


def _published(name: str, settings: BenchmarkSettings, seed: int) -> Scored:
    scores = performance.read_scores(settings.scores)
    known = {model.casefold(): model for model in scores["model"]}
    for model in (settings.subject, *settings.rivals):
        if model.casefold() not in known:
            raise InputError(f"The scores have no model {model!r}. They have {', '.join(known.values())}.")
    settings.subject = known[settings.subject.casefold()]
    rivals = [known[model.casefold()] for model in settings.rivals or known]
    table_of, sizes = {dataset: dataset for dataset in scores["dataset"]}, {}
    if settings.matches:
        matches = performance.read_columns(settings.matches, ["dataset", "table"])
        if "benchmark" in matches and name in set(matches["benchmark"]):
            matches = matches[matches["benchmark"] == name]
        for row in matches.to_dict("records"):
            given = {kind: pd.to_numeric(row.get(f"benchmark_{kind}"), "coerce") for kind in ("rows", "columns")}
            table_of[row["dataset"]] = row["table"]
            sizes[row["dataset"]] = {kind: float(size) for kind, size in given.items() if size and size > 0}
    found, unreadable = read_tables(settings.tables, set(table_of.values()), settings.most_tables, seed)
    tables, left_out = {}, {}
    used: dict[str, str] = {}
    for dataset in scores.loc[scores["model"] == settings.subject, "dataset"].unique():
        if (table := table_of[dataset]) not in found:
            left_out[dataset] = unreadable.get(table, f"No corpus has a table {table!r}.")
        elif table in used:
            left_out[dataset] = f"The same table as {used[table]}, so not an independent case."
        else:
            tables[dataset], used[table] = found[table], dataset
    return Scored(
        scores, [model for model in dict.fromkeys(rivals) if model != settings.subject], tables, left_out, sizes
    )


def _standings(scored: Scored, subject: str) -> dict[str, tuple[str, dict[str, float]]]:
    """For each dataset that every model has a score on: the metric, and how the subject did."""
    models, standings = [subject, *scored.rivals], {}
    if not scored.rivals:
        raise InputError(f"{subject} needs at least one rival.")
    for dataset in scored.tables.keys() - scored.left_out.keys():
        rows = scored.scores[scored.scores["dataset"] == dataset]
        by_metric = rows.pivot(index="metric", columns="model", values="value").reindex(columns=models).dropna()
        if by_metric.empty:
            scored.left_out[dataset] = "Not every model has a score in one metric."
        else:
            metric = next((each for each in performance.SCORES if each in by_metric.index), by_metric.index[0])
            standings[dataset] = metric, performance.standing_of(by_metric.loc[metric], subject, metric)
    return dict(sorted(standings.items()))


def _measure(points: dict[str, np.ndarray], prior: np.ndarray) -> tuple[dict[str, float], Representation]:
    """A table's distance is the mean over its points, of which it has several in the space of columns."""
    real, prior = scale_together(np.vstack(list(points.values())), prior)
    to_prior, edges = Distances.between(real, prior), np.cumsum([len(each) for each in points.values()])
    per_table = np.split(to_prior.queries[:, -1], edges[:-1])
    one_each = real[edges - 1 - np.random.default_rng(0).integers(np.diff(edges, prepend=0))]
    return {name: round(float(each.mean()), 6) for name, each in zip(points, per_table, strict=True)}, Representation(
        covered_by_prior=round(float(np.mean([(each <= to_prior.threshold() + TIE).mean() for each in per_table])), 6),
        prior_covered=Distances.between(prior, one_each).covered() if len(one_each) > NEIGHBOURS else None,
        own_distances=np.quantile(to_prior.own[:, -1], QUANTILES).round(5).tolist(),
    )


def _embedded(sources: list[Table] | list[Draw], weights: str, executor: Executor) -> list[dict[str, np.ndarray]]:
    digest = performance.weights_digest(weights)
    keys = (digest + (each.key if isinstance(each, Draw) else each.digest()) for each in sources)
    orders = [(key, (each, weights)) for key, each in zip(keys, sources, strict=True)]
    return list(map(representations_of, map_cached(embed, orders, executor, "TabICL's embedding")))


def measure_proximity(
    name: str, settings: BenchmarkSettings, prior: PriorSpec, count: int, seed: int, runner: Runner
) -> ProximityRecord:
    runs_tabicl = not settings.scores and "tabicl" in (settings.subject, *settings.rivals)
    settings = settings.model_copy(update={"weights": settings.weights or (TABICL_WEIGHTS if runs_tabicl else None)})
    if weights := settings.weights:
        require_packages(REQUIRES["tabicl"], "TabICL")
        performance.weights_digest(weights)  # Missing weights are reported before any work.
    if settings.scores:
        scored = _published(name, settings, seed)
    else:
        scored = (
            _taught(settings, prior, runner) if settings.subject == PREDICTOR else _run_models(settings, seed, runner)
        )
    if not (standings := _standings(scored, settings.subject)):
        example = "".join(f" {dataset}: {reason}" for dataset, reason in list(scored.left_out.items())[:1])
        raise InputError(f"No table of {name} has a score from every model.{example}")

    signatures = {dataset: signature(scored.tables[dataset]) for dataset in standings}
    draws = plan_draws(prior, count, seed, [each.shape for each in signatures.values()])
    drawn, rng = sample_prior(prior.plugin.use, draws, runner.executor).signatures, np.random.default_rng(seed)
    spaces = {
        space: (
            {dataset: points_of(each, space) for dataset, each in signatures.items()},
            Cloud(drawn, space).draw(count, rng),
        )
        for space in FEATURE_REPRESENTATIONS
    }
    if weights:
        tables = [performance.for_models(scored.tables[dataset]) for dataset in standings]
        real = dict(zip(standings, _embedded(tables, weights, runner.executor), strict=True))
        scored.embedded = real, _embedded(draws, weights, runner.executor)
    if scored.embedded:
        real, invented = scored.embedded
        for space in invented[0]:
            points = {dataset: real[dataset][space] for dataset in standings}
            spaces[space] = points, np.vstack([each[space] for each in invented])
    measured = {
        space: _measure(present, of_prior)
        for space, (points, of_prior) in spaces.items()
        if (present := {dataset: each for dataset, each in points.items() if len(each)}) and len(of_prior) > NEIGHBOURS
    }
    return ProximityRecord(
        prior=prior.configuration(),
        draws=count,
        subject=settings.subject,
        rivals=scored.rivals,
        standing=settings.standing or scored.standing,
        weights=weights and f"{Path(weights).name} ({performance.weights_digest(weights)})",
        tables=[
            BenchmarkTable(
                name=dataset,
                metric=metric,
                performance=standing,
                covariates=covariates_of(scored.tables[dataset], signatures[dataset], scored.sizes.get(dataset, {}))
                | scored.covariates.get(dataset, {}),
                distances={space: found[dataset] for space, (found, _) in measured.items() if dataset in found},
            )
            for dataset, (metric, standing) in standings.items()
        ],
        left_out=dict(sorted(scored.left_out.items())),
        representations={space: summary for space, (_, summary) in measured.items()},
    )
