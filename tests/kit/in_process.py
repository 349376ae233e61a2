"""Runs jobs in the test's own process, where they start at once and can be watched."""

import pickle
from concurrent.futures import Future

from tabfrontier.bench.metrics import suite
from tabfrontier.bench.runs import jobs, sampling
from tabfrontier.bench.runs.isolation import Failure, Pool


def run_jobs_here(monkeypatch, cache):
    """With an empty cache, and without the slow metrics. Returns a list that gets the seed of each training run."""

    def call(pool, function, argument, *limits):
        try:
            return function(pickle.loads(pickle.dumps(argument)))
        except Exception as error:
            return Failure(f"{type(error).__name__}: {error}")

    def submit(threads, function, *arguments):
        (future := Future()).set_result(function(*arguments))
        return future

    def train(generator, table, steps, seed, handling, train=sampling.train):
        trained.append(seed)
        return train(generator, table, steps, seed, handling)

    trained = []
    monkeypatch.setenv("TABFRONTIER_CACHE", str(cache))
    monkeypatch.setattr(Pool, "call", call)
    monkeypatch.setattr("tabfrontier.bench.runs.executors.ThreadPoolExecutor.submit", submit)
    monkeypatch.setattr(sampling, "train", train)
    monkeypatch.setattr(suite, "detail_scores", lambda *_: {})
    monkeypatch.setattr(suite, "real_details", lambda *_: {})
    monkeypatch.setattr(suite, "whole_table_skills", lambda train, rows, tests, seed: [1.0] * len(tests))
    monkeypatch.setattr(jobs, "_LAST_SCORER", {})
    return trained
