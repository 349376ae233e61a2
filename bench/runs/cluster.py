"""Connects to a running Dask scheduler, or starts one whose workers are SLURM or PBS jobs."""

import shutil
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.errors import InputError, first_line
from tabfrontier.bench.support.packages import require_packages
from tabfrontier.bench.support.settings_files import Settings

CONNECT_SECONDS = 10
SUBMITTERS = {"slurm": "sbatch", "pbs": "qsub"}


class QueueSettings(Settings):
    """Any further key goes to dask-jobqueue."""

    model_config = ConfigDict(extra="allow")

    kind: Literal["slurm", "pbs"]
    jobs: int = Field(ge=1)
    cores: int = Field(ge=1)
    memory: str


def queue_cluster(settings: QueueSettings, refusal: Future[str]) -> Any:
    """With no jobs submitted yet. `refusal` is set if the queue refuses one while no worker runs."""
    require_packages({"dask_jobqueue": "dask-jobqueue", "cryptography": "cryptography"}, "A cluster file")
    from dask_jobqueue import PBSCluster, SLURMCluster
    from distributed.deploy.spec import ProcessInterface

    kind: Any = SLURMCluster if settings.kind == "slurm" else PBSCluster

    class Job(kind.job_cls):
        async def start(self) -> None:
            try:
                await super().start()
            except (RuntimeError, ValueError, OSError) as error:  # Dask would log it, and wait for ever.
                if not (cluster.scheduler.workers or refusal.done()):
                    said = str(error).rpartition("stderr:\n")[2].strip() or str(error)
                    refusal.set_result(f"{SUBMITTERS[settings.kind]} refused the job: {said}")
                await ProcessInterface.start(self)

    given = settings.model_dump(exclude={"kind", "jobs"})
    # A scheduler runs any client's code, and others share a login node. So workers get keys, and there is no dashboard.
    safe: dict[str, Any] = {"security": True, "shared_temp_directory": str(cache_folder("cluster")), "processes": 1}
    hidden = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    given["scheduler_options"] = hidden | given.get("scheduler_options", {})
    try:
        cluster = kind(job_cls=Job, **safe | given)
    except (TypeError, ValueError) as error:
        raise InputError(f"dask-jobqueue refuses the cluster file: {first_line(error)}") from error
    return cluster


@contextmanager
def connect(scheduler: str, refusal: Future[str]) -> Iterator[Any]:
    require_packages({"distributed": "distributed"}, "--scheduler")
    from distributed import Client

    with ExitStack() as opened:
        target: Any = scheduler
        if scheduler.lower().endswith(".toml"):
            settings = QueueSettings.read(Path(scheduler))
            if shutil.which(SUBMITTERS[settings.kind]) is None:
                raise InputError(f"There is no {SUBMITTERS[settings.kind]} here. Run this on the cluster's login node.")
            target = opened.enter_context(queue_cluster(settings, refusal))
            # Unlike a fixed number of jobs, this replaces those that reach their wall time.
            target.adapt(minimum_jobs=settings.jobs, maximum_jobs=settings.jobs)
        try:
            client = Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        yield opened.enter_context(client)
