"""Runs the searches, each told what the earlier ones explain."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from tabfrontier.bench.tables.rules.kinds import Lookup, Rule
from tabfrontier.bench.tables.rules.search.blanks import find_blanks
from tabfrontier.bench.tables.rules.search.calendar import find_calendars, find_date_parts
from tabfrontier.bench.tables.rules.search.equations import find_equations
from tabfrontier.bench.tables.rules.search.evidence import Evidence
from tabfrontier.bench.tables.rules.search.lookups import find_lookups, without_implied
from tabfrontier.bench.tables.rules.search.one_hot import find_one_hot
from tabfrontier.bench.tables.rules.search.orders import find_orders
from tabfrontier.bench.tables.rules.search.pairs import find_pairs


def _pairs_within(rules: Iterable[Rule]) -> set[frozenset[str]]:
    return {frozenset(pair) for rule in rules for pair in combinations(rule.columns, 2)}


def _siblings(evidence: Evidence, lookups: list[Lookup]) -> set[frozenset[str]]:
    """Pairs of columns that one key gives in every row. Whatever holds between them follows from that."""
    given = defaultdict(list)
    for rule in lookups:
        if (rule.positions(evidence.cells) >= 0).all():
            given[rule.key, rule.part].append(rule.column)
    return {frozenset(pair) for columns in given.values() for pair in combinations(columns, 2)}


def find_rules(evidence: Evidence) -> list[Rule]:
    groups, parts = list(find_one_hot(evidence)), list(find_date_parts(evidence))
    members = [name for group in groups for name in group.members]
    of_parts = _pairs_within(parts)
    equations = parts + [rule for rule in find_equations(evidence, members) if frozenset(rule.columns) not in of_parts]
    formulas = _pairs_within(rule for rule in equations if len(rule.columns) == 2)
    every_lookup = [rule for rule in find_lookups(evidence, evidence.names) if frozenset(rule.columns) not in formulas]
    lookups = without_implied(every_lookup, evidence)
    looked_up = _pairs_within(every_lookup) | _siblings(evidence, every_lookup)
    explained = _pairs_within(groups) | looked_up
    blanks = list(find_blanks(evidence, explained))
    pairs = find_pairs(evidence, explained | formulas | _pairs_within(blanks))
    implied = {frozenset((rule.left.name, name)) for rule in equations for name in rule.right.columns}
    orders = find_orders(evidence, implied | looked_up)
    return [*lookups, *equations, *groups, *find_calendars(evidence), *orders, *blanks, *pairs]
