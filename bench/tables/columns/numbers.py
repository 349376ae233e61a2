"""Numbers as people write them: 1234.5, 1.234,50 EUR, ($1,234.50), 12%."""

import math
import re
from collections import Counter
from statistics import mode
from typing import Literal

import numpy as np

from tabfrontier.bench.tables.columns.spelling import Counts, Spelling, draw, is_shared, shared_ways

DecimalMark = Literal[".", ","]
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|SEK|NOK|DKK|PLN|kr\.?|zł"


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+\u2212])?(?P<prefix>(?:{_CURRENCY})\s?)?(?P<inner_sign>[-\u2212])?"
        rf"(?=[{decimal}]?[0-9])"
        rf"(?P<whole>[1-9][0-9]{{0,2}}(?P<group>[{grouping}\s'\u2019])(?:[0-9]{{2,3}}(?P=group))*[0-9]{{3}}|[0-9]*)"
        rf"(?:[{decimal}](?P<fraction>[0-9]*))?(?P<exponent>[eE][-+]?[0-9]+)?"
        rf"(?P<suffix>\s?(?:%|{_CURRENCY}))?(?(open)\)|(?P<last_sign>-)?)"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")


def _is_negative(parts: re.Match[str]) -> bool:
    return bool(parts["open"] or parts["inner_sign"] or parts["last_sign"] or parts["sign"] in ("-", "\u2212"))


def parse_numbers(cells: Counts, decimal: DecimalMark) -> dict[str, float]:
    """The value of each cell that is a finite number under this decimal mark."""
    values = {}
    for cell in cells:
        if parts := _PATTERNS[decimal].fullmatch(cell):
            whole = parts["whole"].replace(parts["group"], "") if parts["group"] else parts["whole"]
            value = float(f"{whole}.{parts['fraction'] or ''}{parts['exponent'] or ''}")
            if math.isfinite(value):
                values[cell] = -value if _is_negative(parts) else value
    return values


def looks_like_codes(values: dict[str, float]) -> bool:
    """Whether reading these as numbers would lose something: 007, +4420, 1.1 beside 1.10, or 16 digits."""
    if any(_CODE.fullmatch(cell) for cell in values) or all(re.fullmatch(r"\+[0-9 ]+", cell) for cell in values):
        return True
    dotted = [value for cell, value in values.items() if re.fullmatch(r"[0-9]+\.[0-9]+", cell) and value % 1]
    return len(values) <= 20 and len(set(dotted)) < len(dotted)


class NumberSpelling(Spelling):
    kind: Literal["number"] = "number"
    decimal: DecimalMark = "."
    group: str = ""
    prefix: str = ""
    suffix: str = ""
    least_decimals: int = 0
    exponent: str = ""
    """The letter e or E, if most values are written with one."""
    mantissa_decimals: int = 0
    plus: bool = False
    brackets: bool = False
    whole: bool = False
    gaps: dict[str, int] = {}

    @classmethod
    def learn(cls, cells: Counts, values: dict[str, float], gaps: Counts, decimal: DecimalMark) -> "NumberSpelling":
        everyone = sum(cells.values())
        found = [parts for cell in values if (parts := _PATTERNS[decimal].fullmatch(cell))]

        def usual(part: str) -> str:
            return max((tally := Counter(parts[part] or "" for parts in found)), key=tally.__getitem__, default="")

        def habit(having: list[re.Match[str]]) -> bool:
            return is_shared(sum(cells[parts.string] for parts in having), everyone)

        grouped = [parts for parts in found if parts["group"]]
        scientific = 2 * sum(bool(parts["exponent"]) for parts in found) > len(found)
        alike = [parts for parts in found if bool(parts["exponent"]) == scientific]
        least_decimals = min((len(parts["fraction"] or "") for parts in alike), default=0)
        return cls(
            decimal=decimal,
            group=mode(parts["group"] for parts in grouped) if habit(grouped) else "",
            prefix=usual("prefix"),
            suffix=usual("suffix"),
            least_decimals=least_decimals,
            exponent=alike[0]["exponent"][0] if scientific else "",
            mantissa_decimals=max(len(parts["fraction"] or "") for parts in found) if scientific else 0,
            plus=habit([parts for parts in found if parts["sign"] == "+"]),
            brackets=habit([parts for parts in found if parts["open"]]),
            whole=not least_decimals and all(value % 1 == 0 and abs(value) < 2**53 for value in values.values()),
            gaps=shared_ways(gaps, everyone),
        )

    def write(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = draw(self.gaps, len(values), rng)
        present = ~np.isnan(values)
        cells[present] = [self._spell(value) for value in values[present]]
        return cells

    def _spell(self, value: float) -> str:
        if self.exponent:
            scientific = np.format_float_scientific(abs(value), self.mantissa_decimals, trim="-")
            digits, _, power = scientific.partition("e")
        else:
            digits, power = np.format_float_positional(abs(value), trim="-"), ""
        whole, _, fraction = digits.partition(".")
        fraction = fraction.ljust(self.least_decimals, "0")
        text = f"{int(whole):,}".replace(",", self.group) + (self.decimal + fraction if fraction else "")
        text = f"{self.prefix}{text}{self.exponent}{power}{self.suffix}"
        if value < 0:
            return f"({text})" if self.brackets else f"-{text}"
        return f"+{text}" if self.plus and value > 0 else text
