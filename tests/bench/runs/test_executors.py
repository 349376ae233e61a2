from concurrent.futures import Future

import pytest

from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.errors import InputError


def test_a_task_that_was_begun_is_not_awaited_once_the_queue_refuses_its_workers():
    refusal = Future()
    outcome = Executor(_submit=lambda *_: Future(), _refusal=refusal).begin(print)
    refusal.set_result("No such partition.")
    with pytest.raises(InputError, match="No such partition"):
        outcome()
