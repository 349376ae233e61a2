import gc
import os
import subprocess
import sys
from types import SimpleNamespace

# Set before NumPy and PyTorch load: tests run side by side, one core each.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ.pop("TABFRONTIER_DATA_DIR", None)

import pytest  # noqa: E402
import warm_workers  # noqa: E402
from filelock import FileLock  # noqa: E402
from hypothesis import settings  # noqa: E402
from invented import customers  # noqa: E402
from places import ROOT  # noqa: E402

from tabfrontier.cli import main  # noqa: E402

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    os.environ["TABFRONTIER_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def pytest_collection_finish():
    """The libraries are millions of objects, which every full garbage collection would otherwise go through."""
    gc.freeze()


def pytest_sessionfinish():
    for child in warm_workers.spare:
        child.kill()


@pytest.fixture(autouse=True)
def _warm_workers(request, monkeypatch):
    if not request.node.get_closest_marker("new_workers"):
        monkeypatch.setattr("tabfrontier.bench.runs.executors.Pool", warm_workers.WarmPool)


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs the command line in this process. Returns its status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tabfrontier", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=exit.value.code, out=out, err=err)

    return run


@pytest.fixture
def only_xgboost(monkeypatch):
    """Leaves out the other learners in this process. They take most of the time of scoring, and decide nothing."""
    from tabfrontier.bench.metrics import suite

    monkeypatch.setattr(suite, "LEARNERS", {"xgboost": suite.LEARNERS["xgboost"]})
    monkeypatch.setattr(suite, "OTHER_LEARNERS", [])


@pytest.fixture
def customers_csv(tmp_path):
    customers(200).to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """A folder with everything that the records in results/ render to. Workers of pytest-xdist share one."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with FileLock(shared / "rendered.lock"):
        if not (shared / "rendered").exists():
            command = [sys.executable, "-m", "tabfrontier", "report", ROOT / "results", "--out", own / "rendering"]
            subprocess.run(command, check=True)
            (own / "rendering").rename(shared / "rendered")
    return shared / "rendered"
