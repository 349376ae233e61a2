"""A user's text as the name of a file."""

import re


def safe_name(name: str) -> str:
    """Harmless as a file name, and as a cell in a spreadsheet."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80] or "table"
