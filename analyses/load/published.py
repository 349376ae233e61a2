"""The published main study: results/ in a clone, and an archive that the build makes of it in a wheel."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PUBLISHED = "published"
ARCHIVE = Path(__file__).with_name("published.tar.bz2")
IN_A_CLONE = Path(__file__).resolve().parents[2] / "results"


@contextmanager
def published_folder() -> Iterator[Path]:
    """Laid out like the output of any `run`. It is only for reading."""
    if not ARCHIVE.is_file():
        yield IN_A_CLONE
        return
    with TemporaryDirectory() as folder, tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = lambda member, _: member  # It is our own, and Python 3.12 warns if none is named.
        archive.extractall(folder)
        yield Path(folder)
