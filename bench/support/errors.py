"""Errors that are shown to the user as a message, with no traceback."""

import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

MAX_REASON_CHARACTERS = 300
# PyTorch, XGBoost and CatBoost have no MemoryError: they say so in words.
NO_MEMORY = re.compile(r"(can't|cannot|failed to) allocate|out of memory|not enough memory|bad[_ ]m?alloc", re.I)


class InputError(ValueError):
    """A file, option or profile cannot be used. The message names the cause and the fix."""


class MissingPackagesError(InputError):
    def __init__(self, message: str, requirements: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.requirements = requirements


class DamagedFile(InputError):
    def __init__(self, path: object, cause: str = "") -> None:
        super().__init__(f"{path} is damaged, or was not written by tabfrontier. {cause}".strip())


class GeneratorError(RuntimeError):
    """A generator failed, or broke the adapter contract."""


def first_line(error: BaseException) -> str:
    """Later lines of a message often print the data itself."""
    return str(error).strip().partition("\n")[0][:MAX_REASON_CHARACTERS] or type(error).__name__


def machine_fault(error: BaseException | None) -> str | None:
    """What the machine lacks, if that is what caused `error`."""
    if error is None or isinstance(error, InputError | GeneratorError):
        return None if error is None else machine_fault(error.__cause__)
    if isinstance(error, MemoryError) or NO_MEMORY.search(str(error)):
        return "Ran out of memory. Use fewer rows, columns or jobs at once, or a larger machine."
    if "libomp.dylib" in str(error):
        return "XGBoost and LightGBM need the OpenMP library. On macOS, run: brew install libomp"
    return None


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Round the reading of a stored binary file, since damage makes readers raise errors of every kind."""
    try:
        yield
    except (InputError, GeneratorError, MemoryError, ImportError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise DamagedFile(path, f"({type(error).__name__}: {first_line(error)})") from error


def stack_of(error: BaseException) -> str:
    """Where it was raised, with no machine paths. Another interpreter's stack comes as a note."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames]
    return "\n".join([*lines, *(getattr(error, "__notes__", []) if isinstance(error, GeneratorError) else [])])
