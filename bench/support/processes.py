"""Child processes, with the children that they start."""

import signal
from contextlib import suppress

import psutil


def family_of(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [*parent.children(recursive=True), parent]


def kill_family(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in family_of(pid):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def describe_exit(status: int) -> str:
    if status == -9:
        return "The process was killed, most likely for running out of memory."
    return f"The process crashed: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}."
