"""Values that lead to one person: e-mail addresses, phone numbers, and numbers with a check digit."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

import phonenumbers
from stdnum import ean, iban, luhn
from stdnum.util import get_number_modules

EMAIL = re.compile(r"[\w.+%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
LONG_NUMBER = re.compile(r"\+?\(?\d(?:[ ./()-]{0,2}\d){6,}")
_IBAN = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?")
_DATE_OR_ROUND = re.compile(r"(?<!\d)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?!\d)|(000|999)(?!\d)")
LEAST_TO_CHECK = 6
"""A check digit fits one value in ten by chance, and some two hundred schemes are tried."""


def holds_contact(cell: str) -> bool:
    """Whether an e-mail address, or a phone, card or account number, stands anywhere in the cell."""
    if "@" in cell and EMAIL.search(cell):
        return True
    for run in LONG_NUMBER.findall(cell):
        digits = re.sub(r"\D", "", run)
        if run.startswith("+") and _is_phone(run, None):
            return True
        # Dates and bands such as 10000-19999 have as many digits, and so have the codes of products.
        if len(digits) >= 9 and not _DATE_OR_ROUND.search(run) and run != cell and not ean.is_valid(digits):
            return True
        if 13 <= len(digits) <= 19 and luhn.is_valid(digits) and not ean.is_valid(digits):
            return True
    return any(map(iban.is_valid, _IBAN.findall(cell)))


def _is_phone(cell: str, region: str | None) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(cell, region))
    except phonenumbers.NumberParseException:
        return False


def _nearly_all(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    misses = 0
    for tried, cell in enumerate(cells):
        misses += not test(cell)
        if misses > min(len(cells) // 8, 1 + tried // 4):
            return False
    return True


def _passes_by_design(test: Callable[[str], bool], cells: Sequence[str], altered: Sequence[str]) -> bool:
    """Many schemes accept any number of the right length. A real fit is lost when the values are altered."""
    return len(cells) >= LEAST_TO_CHECK and _nearly_all(test, cells) and sum(map(test, altered)) < 0.7 * len(altered)


def _mistyped(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"\d(?=\D*\d\D*$)", lambda digit: str((int(digit[0]) + 3) % 10), cell) for cell in cells]


@cache
def _checks() -> list[Callable[[str], bool]]:
    checks = (module.is_valid for module in get_number_modules())
    national = [check for check in checks if re.fullmatch(r"stdnum\.[a-z]{2}_?\.\w+", check.__module__)]
    return [luhn.is_valid, iban.is_valid, *national]


def are_product_codes(cells: Sequence[str]) -> bool:
    return _passes_by_design(ean.is_valid, cells, _mistyped(cells))


def have_check_digits(cells: Sequence[str]) -> bool:
    """Whether these are card, account, tax or national numbers of one scheme."""
    if not _nearly_all(lambda cell: 8 <= len(cell) <= 42 and sum(map(str.isdigit, cell)) >= 6, cells):
        return False
    if all(re.search(r"(000|999)$", cell) for cell in cells):
        return False
    mistyped = _mistyped(cells)
    return any(_passes_by_design(check, cells, mistyped) for check in _checks())


def are_phone_numbers(numbers: Sequence[int]) -> bool:
    """Whether these bare numbers are one country's phones, while numbers of about their size are not."""
    cells = [str(number) for number in numbers]
    nearby = [str(round(number * (0.96 + 0.013 * (place % 7)))) for place, number in enumerate(numbers)]
    regions = sorted(phonenumbers.SUPPORTED_REGIONS) if len(cells) >= 20 else []
    return any(_passes_by_design(partial(_is_phone, region=region), cells, nearby) for region in regions)
