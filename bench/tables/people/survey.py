"""What a user's table says about people: which columns identify them, and which rows are one person's."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from tabfrontier.bench.support.wording import first_few
from tabfrontier.bench.tables.columns.hints import hints_person
from tabfrontier.bench.tables.columns.identifiers import FEW, IdentifierSpelling, usual_sizes
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.people.evidence import Finding, Holds
from tabfrontier.bench.tables.people.keys import by_key, find_people, key_codes
from tabfrontier.bench.tables.people.number_evidence import judge_numbers
from tabfrontier.bench.tables.people.relations import Relations
from tabfrontier.bench.tables.people.repeated_records import People
from tabfrontier.bench.tables.people.text_evidence import judge_text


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
            listed = first_few(self.people.columns, 6)
            reason = "going by {}" if self.key is not None else "since rows agree in {} more often than chance allows"
            notes.append(
                f"The {self.relations.rows:,} rows are about {self.people.count:,} people, {reason.format(listed)}. "
                "Each person counts once, and stays on one side of a split."
            )
            if not is_declared:
                notes[-1] += " If that is wrong, name the right column with --person, or list these in --public."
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
    private = {name: kind for name, kind in kinds.items() if name not in public}
    people = _infer_people(relations, private, found) if person is None else by_key(relations, person)
    if people is not None and len(people.columns) == 1:
        open_text = [name for name in private if name not in values and name not in settled]
        found |= _other_names(relations, people.columns[0], found, open_text)
    return Survey(relations, {name: found[name] for name in kinds if name in found}, people)


def _infer_people(relations: Relations, kinds: Mapping[str, str], found: Mapping[str, Finding]) -> People | None:
    identifiers = {name: found[name] for name in kinds if name in found}

    def is_part_of_a_name(name: str) -> bool:
        return identifiers[name].holds == Holds.TEXT and relations.distinct[name] < relations.rows / 2

    fields = [name for name in kinds if name not in identifiers or is_part_of_a_name(name)]
    labels = [name for name in kinds if name not in identifiers and kinds[name].endswith("category")]
    return find_people(relations, identifiers, fields, labels)


def _other_names(
    relations: Relations, key: str, found: Mapping[str, Finding], text: Collection[str]
) -> dict[str, Finding]:
    """Text that each person has one of their own in is one more name for them. Beside a card or a phone, surely so."""
    together = [
        name
        for name in (key, *relations.steady(key))
        if relations.distinct[name] > max(FEW, 0.8 * relations.distinct[key])
    ]
    is_sure = any(found[name].is_sure for name in together if name in found)
    doubtful = [name for name in together if name in text and not (name in found and found[name].is_sure)]
    return {name: Finding(found[name].holds if name in found else Holds.NAMES, is_sure) for name in doubtful}


def _codes(reader: CellReader, name: str, gaps: Collection[str]) -> np.ndarray:
    if not any(gap in reader.counts[name] for gap in gaps):
        return reader.codes[name]
    is_gap = np.array([cell in gaps for cell in reader.counts[name]])
    return np.where(is_gap[reader.codes[name]], -1, reader.codes[name])


def _is_code_of_a_label(name: str, found: Mapping[str, Finding], relations: Relations) -> bool:
    """A doubtful key that goes one to one with ordinary labels, such as products, is their code."""
    if found[name] != Finding(Holds.KEYS, is_sure=False) or hints_person(name) or relations.describes_a_person(name):
        return False
    labels = [other for other in relations.steady(name) if other not in found and other not in relations.values]
    return any(relations.distinct[label] >= 0.9 * relations.distinct[name] for label in labels)
