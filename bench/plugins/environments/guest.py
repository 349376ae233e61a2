"""The program that the other interpreter runs: one JSON request a line in, JSON replies out.

It borrows tabfrontier's packages by their location, so none of our dependencies reach its import path.
"""

from __future__ import annotations

import importlib.util
import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

OLDEST_PYTHON = (3, 10)


def borrow(name: str, file: str) -> None:
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def answer(request: dict[str, Any], reply: Callable[..., None]) -> None:
    from tabfrontier.bench.plugins.code import import_class
    from tabfrontier.bench.plugins.environments.exchange import read_rows, write_rows
    from tabfrontier.bench.support.seeding import seeded
    from tabfrontier.bench.tables.training_data import TrainingData

    for name, file in request["packages"].items():
        if name not in sys.modules:
            borrow(name, file)
    generator = import_class(request["location"], request["source"])(**request["options"])
    generator.prepare()
    folder = Path(request["folder"])

    def checkpoint(step: int, state: Any) -> None:
        (folder / str(step)).mkdir()
        generator.save(state, folder / str(step))
        reply(checkpoint=int(step))

    if request["action"] == "train":
        fields = request["data"]
        levels, names, labels = tuple(fields["levels"]), tuple(fields["names"]), tuple(map(tuple, fields["labels"]))
        data = TrainingData(read_rows(folder), levels, fields["target"], names, labels)
        with seeded(request["seed"]):
            generator.train(data, tuple(request["steps"]), request["seed"], checkpoint)
    elif request["action"] == "sample":
        import numpy as np

        state = generator.load(folder / "state")
        with seeded(request["seed"]):
            write_rows(np.asarray(generator.sample(state, request["rows"], request["seed"]), dtype=float), folder)
    reply(done=generator.sample_counts())


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("The interpreter must be Python {}.{} or later.".format(*OLDEST_PYTHON))
    # The pipes move aside, so that whatever a generator prints or reads cannot corrupt them.
    incoming, outgoing = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    borrow("lazy_loader", sys.argv[1])
    borrow("tabfrontier", sys.argv[2])
    del sys.modules["lazy_loader"]  # The environment may have a release of its own.
    from tabfrontier.bench.support.errors import stack_of

    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in incoming:
            requests.put(line)
        os._exit(0)  # The harness has gone, perhaps in mid-training.

    def reply(**fields: Any) -> None:
        print(json.dumps(fields), file=outgoing, flush=True)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            answer(json.loads(requests.get()), reply)
        except Exception as error:
            reply(error=f"{type(error).__name__}: {error}", stack=stack_of(error))


if __name__ == "__main__":
    main()
