"""Puts the top-level folders inside the wheel's one package, without the links, which git on Windows makes text.

It also packs the published main study, for `--against published`, and the priors' results, to set a user's beside.
"""

import gzip
import io
import json
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ARCHIVE = "tabfrontier/analyses/load/published.tar.bz2"


def unzipped(path: Path) -> bytes:
    """Records resemble each other, so they pack far better together than each on its own."""
    return path.read_bytes() if path.is_file() else gzip.decompress(Path(f"{path}.gz").read_bytes())


def pack_run(folder: Path, path: Path) -> None:
    """With no times or owners, so that the same records give the same bytes."""
    records = {job["record"] for job in json.loads((folder / "run.json").read_bytes())["jobs"]}
    priors = json.loads((folder / "priors" / "priors.json").read_bytes())
    listed = ["priors.json", *(each["record"] for each in priors["comparisons"]), *priors["benchmarks"].values()]
    records |= {f"priors/{name}" for name in listed}
    records |= {path.relative_to(folder).as_posix() for path in (folder / "priors" / "teaching").rglob("*.json")}
    with tarfile.open(path, "w:bz2") as archive:
        for name in ["run.json", *sorted(records)]:
            content, member = unzipped(folder / name), tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


class Folders(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        for name in ("adapters", "analyses", "bench"):
            if version != "editable":
                build_data["force_include"][name] = f"tabfrontier/{name}"
            elif not Path(self.root, "tabfrontier", name).is_dir():
                raise OSError("An editable install needs links. Clone with `git clone -c core.symlinks=true`.")
        if version != "editable":
            self.scratch = TemporaryDirectory()
            pack_run(Path(self.root, "results"), packed := Path(self.scratch.name, "published"))
            build_data["force_include"][str(packed)] = ARCHIVE

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        if version != "editable":
            self.scratch.cleanup()
