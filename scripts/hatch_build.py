"""Puts the top-level folders inside the wheel's one package, without the links, which git on Windows makes text."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Folders(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        for name in ("adapters", "analyses", "bench"):
            if version != "editable":
                build_data["force_include"][name] = f"tabfrontier/{name}"
            elif not Path(self.root, "tabfrontier", name).is_dir():
                raise OSError("An editable install needs links. Clone with `git clone -c core.symlinks=true`.")
