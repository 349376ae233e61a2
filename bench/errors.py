"""Errors that are shown to the user as a message, with no traceback."""


class InputError(ValueError):
    """A file, option or profile cannot be used. The message names the cause and the fix."""


class GeneratorError(RuntimeError):
    """A generator failed, or broke the adapter contract."""
