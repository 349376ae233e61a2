import os

import pytest


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script first on the PATH, to stand in for a program."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def write(name, body):
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)

    return write
