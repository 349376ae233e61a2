"""What the user is told about a table that has been read."""

from collections.abc import Mapping

from tabfrontier.bench.tables.columns.inference import Loaded


def lines_by_kind(kinds: Mapping[str, str]) -> list[str]:
    """A line for each kind, with the names of its columns."""
    return [
        f"  {kind + ':':12}{', '.join(name for name in kinds if kinds[name] == kind)}"
        for kind in dict.fromkeys(kinds.values())
    ]


def describe_columns(loaded: Loaded) -> list[str]:
    kinds, target = loaded.schema.kinds, loaded.schema.target
    lines = [f"{loaded.source.name}: {len(loaded.table):,} rows, {len(kinds)} columns", *lines_by_kind(kinds)]
    if target is not None:
        lines.append(f"  target:     {target} ({'classification' if loaded.table.is_classification else 'regression'})")
    return [*lines, "Change a type with --categorical, --numeric, --dates or --identifiers.", *loaded.notes]
