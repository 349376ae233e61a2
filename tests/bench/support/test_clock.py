import subprocess
import sys

from tabfrontier.bench.support.clock import Stopwatch


def test_processor_time_counts_a_child_that_runs_or_has_ended_and_no_waiting():
    busy = "import time\nwhile time.process_time() < 0.2: pass\ntime.sleep(0.5)\nprint(flush=True)\ninput()"
    watch, pipe = Stopwatch(), subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", busy], stdin=pipe, stdout=pipe) as child:
        child.stdout.readline()
        assert 0.15 < watch.core_seconds < watch.seconds - 0.25
        child.communicate(b"\n")
    assert watch.core_seconds > 0.15
