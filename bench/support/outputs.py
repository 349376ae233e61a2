"""No output overwrites an input, however either is spelled, and one that cannot be written is refused early."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from tabfrontier.bench.support.errors import InputError

_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


def real_path(path: Path | str) -> Path:
    """With no links or `..`, whether or not its folders exist."""
    return Path(os.path.realpath(path))


def is_same(path: Path | str, other: Path | str) -> bool:
    """Only the file system knows of hard links, and whether letter case counts."""
    path, other = real_path(path), real_path(other)
    return path == other or (path.exists() and other.exists() and path.samefile(other))


def is_within(path: Path, folder: Path) -> bool:
    places = real_path(path), real_path(path.parent)  # They differ if `path` is a link.
    return any(is_same(each, folder) for place in places for each in (place, *place.parents))


def check_writable(folder: Path) -> None:
    """By trying, since permissions say nothing of root or of a read-only disk. It makes no folder."""
    nearest = next(each for each in (real_path(folder), *real_path(folder).parents) if each.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        cause = f"no file can be made in {nearest}" if nearest.is_dir() else f"{nearest} is not a folder"
        raise InputError(f"Cannot write in {folder}: {cause} ({error.strerror}).") from error


def _refuse_inputs(path: Path, inputs: tuple[object, ...]) -> None:
    if any(is_same(path, each) for each in inputs if isinstance(each, str | Path)):
        raise InputError(f"{path} is the input file. Choose another place for the output.")


def check_output(path: Path, suffixes: tuple[str, ...], *inputs: object) -> None:
    """Called before the work, so that none is lost."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path.name}: end the name in {' or '.join(suffixes)}.")
    if real_path(path).is_dir():
        raise InputError(f"{path} is a folder.")
    _refuse_inputs(path, inputs)
    check_writable(path.parent)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """For a command that fills a folder, and learns the names of its inputs and outputs as it goes."""
    token = _inputs.set(set() if _inputs.get() is None else _inputs.get())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: Path) -> Path:
    if (inputs := _inputs.get()) is not None:
        inputs.add(real_path(path))
    return path


def check_not_noted(path: Path) -> None:
    if path.exists():
        _refuse_inputs(path, tuple(each for each in _inputs.get() or () if each.name.lower() == path.name.lower()))
