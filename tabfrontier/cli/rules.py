"""rules."""

import json
from typing import Annotated

from typer import Option

from tabfrontier._console import make_console, say
from tabfrontier.cli.options import Declared, Reading
from tabfrontier.cli.own_table import File


def rules(
    file: File,
    reading: Reading,
    rule: Declared = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list with one object a rule.")] = False,
) -> None:
    """List the exact rules between your table's columns, which synthetic rows will keep."""
    from tabfrontier.bench.synthesis.protection.labels import pool_rare_labels
    from tabfrontier.bench.tables.columns.inference import ReadOptions, load
    from tabfrontier.bench.tables.rules.rule_set import RuleSet

    loaded = pool_rare_labels(load(file, options=ReadOptions(**reading.keywords())))
    found = RuleSet.find(loaded.table, rule or (), lines=loaded.source.frame.index).rules
    say(make_console(), loaded.source.notes)
    if as_json:
        described = [
            {"kind": each.kind, "columns": each.columns, "text": str(each), "declared": each.declared is not None}
            for each in found
        ]
        print(json.dumps(described, indent=1))
    elif found:
        lines = (f"{each} (declared)" if each.declared else str(each) for each in found)
        say(make_console(stderr=False), dict.fromkeys(lines))
    else:
        say(make_console(stderr=False), [f"No rules were found in {loaded.source.name}."])
