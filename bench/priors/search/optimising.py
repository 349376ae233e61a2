"""The searches of a prior's options that Optuna steers."""

from functools import partial

import optuna
from optuna.trial import TrialState

from tabfrontier.bench.plugins.space import choose
from tabfrontier.bench.priors.search.evaluation import Trials, Yardstick, joint_loss
from tabfrontier.bench.priors.search.genetic import POPULATION, GeneticSampler
from tabfrontier.bench.runs.records.searches import Evaluation
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.trials import next_round, open_storage, suggest, tpe
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.support.stored import key_of


def optimise(method: str, yardstick: Yardstick, sizes: tuple[int, int, int], url: str | None, runner: Runner) -> Trials:
    """`sizes` are the studies, the trials of each, and how many of its trials run at once."""
    count, trials, at_once = sizes
    storage = open_storage(url, runner.store.folder)
    at_once = {"genetic": POPULATION, "joint": 1}.get(method, at_once)
    sampler = (lambda _: GeneticSampler(yardstick.seed)) if method == "genetic" else tpe
    names = [f"{method}-{key_of(yardstick.configuration())}-{index}" for index in range(count)]
    studies = [
        optuna.create_study(storage=storage, study_name=name, direction="minimize", load_if_exists=True)
        for name in names
    ]
    finished = sum(len(study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])[:trials]) for study in studies)
    with showing(console := runner.console), counting("Trials", count * trials - finished) as progress:
        while asked := [
            (trial, choose(yardstick.declared.space, partial(suggest, trial)))
            for index, study in enumerate(studies)
            for trial in next_round(study, sampler, [yardstick.seed, index], at_once, trials)
        ]:
            chosen = [options for _, options in asked]
            found = runner.executor.map_or_raise(yardstick.evaluate, chosen, "A trial", batch=1)
            for (trial, _), evaluation in zip(asked, found, strict=True):
                trial.set_user_attr("evaluation", evaluation.model_dump(exclude_none=True))
                trial.study.tell(trial, joint_loss(evaluation) if method == "joint" else evaluation.auc)
                progress.done += 1
            best = min(study.best_value for study in studies)
            console.print(f"Trial {asked[-1][0].number + 1:,} of {trials:,}, {progress.timing}: best {best:.4f}.")
    return [
        ({"study": index, "trial": trial.number} | trial.params, Evaluation(**trial.user_attrs["evaluation"]))
        for index, study in enumerate(studies)
        for trial in study.get_trials(states=[TrialState.COMPLETE])
        if trial.number < trials
    ]
