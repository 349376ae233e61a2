"""Labels that so few people have that they point to them."""

from dataclasses import replace

import numpy as np

from tabfrontier.bench.tables.columns.inference import Loaded
from tabfrontier.bench.tables.columns.spelling import RARE
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE


def pool_rare_labels(loaded: Loaded) -> Loaded:
    """In the schema too, so that nothing made from it can hold one."""
    source, schema, table = loaded
    rare = {}
    for name, labels, column in zip(table.names, table.labels, table.values.T, strict=True):
        if labels and name not in schema.public:
            known = table.take(~np.isnan(column))
            people = known.count_people(column[~np.isnan(column)].astype(int))
            if codes := [code for code in np.flatnonzero(people < ENOUGH_PEOPLE).tolist() if labels[code] != RARE]:
                rare[name] = codes
    if not rare:
        return loaded
    note = f"In {', '.join(rare)}, labels of fewer than five people become {RARE}. To keep them, use --public."
    return Loaded(replace(source, notes=[*source.notes, note]), *schema.pooled_table(table, rare))
