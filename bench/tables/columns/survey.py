"""What a user's table says about people: which columns identify them, and which rows are one person's."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from tabfrontier.bench.tables.columns.evidence import Finding, Holds, judge_numbers, judge_text
from tabfrontier.bench.tables.columns.hints import hints_person
from tabfrontier.bench.tables.columns.identifiers import FEW, IdentifierSpelling, usual_sizes
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.relations import Relations
from tabfrontier.bench.tables.people import by_key, find_people, key_codes
from tabfrontier.bench.tables.repeated_records import People


@dataclass(frozen=True)
class Survey:
    relations: Relations
    identifiers: dict[str, Finding]
    people: People | None

    @property
    def key(self) -> str | None:
        """The column that says who a row is about."""
        return self.people.columns[0] if self.people and len(self.people.columns) == 1 else None

    @property
    def weights(self) -> np.ndarray | None:
        """For each row, so that a person's rows add up to 1."""
        return None if self.people is None else 1 / np.bincount(self.people.of_row)[self.people.of_row]

    def repeating(self, columns: Mapping[str, IdentifierSpelling]) -> dict[str, IdentifierSpelling]:
        """The identifiers that repeat, with how they do, and with which other columns."""
        relations, distinct = self.relations, self.relations.distinct
        sizes = {name: its for name in columns if (its := usual_sizes(relations.codes[name]))}
        keys: dict[str, IdentifierSpelling] = {}
        for name in sorted(sizes, key=lambda name: (name != self.key, -distinct[name])):
            steady = relations.steady(name)
            leaders = (other for other in keys if keys[other].follows is None)
            leader = next((other for other in leaders if other in steady or name in relations.steady(other)), None)
            update: dict[str, object] = {"sizes": sizes[name]}
            if leader is None:
                update["steady"] = tuple(
                    sorted((other for other in steady if other not in columns), key=distinct.__getitem__)
                )
            else:
                update |= {"follows": leader, "per_followed": float(f"{self._values_per(name, leader):.2g}")}
            keys[name] = columns[name].model_copy(update=update)
        return keys

    def _values_per(self, name: str, leader: str) -> float:
        codes = self.relations.codes
        both = (codes[name] >= 0) & (codes[leader] >= 0)
        return len(np.unique(codes[name][both])) / len(np.unique(codes[leader][both]))

    def notes(self, is_declared: bool) -> list[str]:
        notes = []
        if self.identifiers:
            notes.append(
                f"Identifiers ({', '.join(name or 'the unnamed first column' for name in self.identifiers)}) are left "
                "out of the models and the metrics; synthetic rows get fresh values, "
                "unique unless the real ones repeat."
            )
        if unsure := [name for name, finding in self.identifiers.items() if not finding.is_sure]:
            notes.append(
                f"The values of {', '.join(unsure)} may identify people, so they are replaced. "
                "If they are harmless, list the column in --public."
            )
        if self.people is not None and self.people.count < self.relations.rows:
            count = f"The {self.relations.rows:,} rows are about {self.people.count:,} people"
            listed = ", ".join(self.people.columns[:6]) + (", ..." if len(self.people.columns) > 6 else "")
            reason = (
                f"going by {listed}"
                if self.key is not None
                else f"since rows agree in {listed} more often than chance allows"
            )
            advice = (
                ""
                if is_declared
                else " If that is wrong, name the right column with --person, or list these in --public."
            )
            notes.append(f"{count}, {reason}. Each person counts once, and stays on one side of a split.{advice}")
        return notes


def survey(
    reader: CellReader,
    kinds: Mapping[str, str],
    values: Mapping[str, np.ndarray],
    settled: Collection[str],
    public: Collection[str],
    person: str | None,
) -> Survey:
    """`kinds` is what each column is if it is no identifier. Those in `settled` keep their kind whatever they hold."""
    codes = {name: _codes(reader, name, reader.gaps(name) if name in values else {""}) for name in kinds}
    times = [name for name in kinds if kinds[name] == "time"]
    relations = Relations(codes, values, times)
    found = {name: Finding(Holds.KEYS) for name in kinds if kinds[name] == "identifier"}
    for name, kind in kinds.items():
        if name in settled or name in public or kind == "time" or not (cells := reader.present(name)):
            continue
        if name not in values:
            finding = judge_text(name, cells, relations)
        else:
            finding = None if np.nansum(values[name] % 1) else judge_numbers(name, cells, relations)
        if finding is not None:
            found[name] = finding
    found = {name: finding for name, finding in found.items() if not _is_code_of_a_label(name, found, relations)}

    codes |= {name: key_codes(reader.counts[name])[reader.codes[name]] for name in found}
    relations = Relations(codes, values, times)
    if person is not None:
        people: People | None = by_key(relations, person)
    else:
        candidates = {name: finding for name, finding in found.items() if name not in public}
        parts = [
            name
            for name in candidates
            if found[name].holds == Holds.TEXT and relations.distinct[name] < relations.rows / 2
        ]
        fields = [name for name in kinds if name not in public and (name not in found or name in parts)]
        labels = [name for name in kinds if name not in found and kinds[name].endswith("category")]
        people = find_people(relations, candidates, fields, labels)
    if people is not None and len(people.columns) == 1:
        # Whatever each person has a text of their own in is one more name for them.
        for name in relations.steady(people.columns[0]):
            is_open = name not in values and name not in settled and name not in public
            if is_open and relations.distinct[name] > max(FEW, 0.8 * relations.distinct[people.columns[0]]):
                found.setdefault(name, Finding(Holds.NAMES))
    for name in [
        name for name in found if found[name].holds == Holds.CONTACTS and relations.distinct[name] < relations.rows
    ]:
        found |= {
            other: found[other]._replace(is_sure=True)
            for other in relations.steady(name)
            if other in found and found[other].holds == Holds.NAMES
        }
    return Survey(relations, {name: found[name] for name in kinds if name in found}, people)


def _codes(reader: CellReader, name: str, gaps: Collection[str]) -> np.ndarray:
    if not any(gap in reader.counts[name] for gap in gaps):
        return reader.codes[name]
    is_gap = np.array([cell in gaps for cell in reader.counts[name]])
    return np.where(is_gap[reader.codes[name]], -1, reader.codes[name])


def _is_code_of_a_label(name: str, found: Mapping[str, Finding], relations: Relations) -> bool:
    """A doubtful key that goes one to one with ordinary labels, such as products, is their code."""
    if found[name] != Finding(Holds.KEYS, False) or hints_person(name) or relations.describes_a_person(name):
        return False
    labels = [other for other in relations.steady(name) if other not in found and other not in relations.values]
    return any(relations.distinct[label] >= 0.9 * relations.distinct[name] for label in labels)
