"""Errors that are shown to the user as a message, with no traceback."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """A file, option or profile cannot be used. The message names the cause and the fix."""


class GeneratorError(RuntimeError):
    """A generator failed, or broke the adapter contract."""


def explain(error: "ValidationError") -> str:
    return "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
