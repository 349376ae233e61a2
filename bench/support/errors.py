"""Errors that are shown to the user as a message, with no traceback."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

MAX_REASON_CHARACTERS = 300


class InputError(ValueError):
    """A file, option or profile cannot be used. The message names the cause and the fix."""


class MissingPackagesError(InputError):
    def __init__(self, message: str, requirements: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.requirements = requirements


class GeneratorError(RuntimeError):
    """A generator failed, or broke the adapter contract."""


def first_line(error: BaseException) -> str:
    """Later lines of a message often print the data itself."""
    return str(error).strip().partition("\n")[0][:MAX_REASON_CHARACTERS] or type(error).__name__


def stack_of(error: BaseException) -> str:
    """Where it was raised, with no machine paths. Another interpreter's stack comes as a note."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames]
    return "\n".join([*lines, *(getattr(error, "__notes__", []) if isinstance(error, GeneratorError) else [])])


def explain(error: "ValidationError") -> str:
    return "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
