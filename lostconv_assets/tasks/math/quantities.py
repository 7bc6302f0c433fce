"""Lists what a reply could give as its answer: numbers, and whole expressions."""

import re
from dataclasses import dataclass
from fractions import Fraction

from lostconv_assets.tasks.math.expressions import find_expressions
from lostconv_assets.tasks.math.plain_numbers import SUFFIX, SUFFIXES, value_of
from lostconv_assets.tasks.numbers import Numeral, numerals, spelled_numerals

ANSWERING_ONE = re.compile(r"(?:\A|\b(?:is|only|has|have|needs?) |[:*] ?)\Z")
BEFORE_SCRIPT = re.compile(r"[\^_]\{?\Z")
ROUNDS_TO = re.compile(r" ?(?:\u2248|\\approx) ?")


@dataclass(frozen=True)
class Quantity:
    text: str
    value: Fraction | str
    """A number's value, or an expression's text."""
    start: int
    end: int

    def __hash__(self) -> int:
        return self.start  # a fraction is slow to hash

    @property
    def is_expression(self) -> bool:
        return isinstance(self.value, str)

    @property
    def is_spelled(self) -> bool:
        return not self.is_expression and self.text[0].isalpha()


def quantity_of(text: str, start: int, end: int) -> Quantity:
    value = value_of(text)
    return Quantity(text, text if value is None else value, start, end)


def find_quantities(text: str) -> list[Quantity]:
    """In order. A number within an expression is not listed."""
    spans = find_expressions(text)
    covered = {at for span in spans for at in range(*span)}
    found = [quantity_of(text[start:end], start, end) for start, end in spans]
    found += [
        _with_suffix(text, number)
        for number in _numbers(text)
        if number.end - 1 not in covered
        and not BEFORE_SCRIPT.search(text, max(0, number.start - 2), number.start)  # the 2 of cm^2
    ]
    return _with_roundings(text, sorted(found, key=lambda quantity: quantity.start))


def _numbers(text: str) -> list[Numeral]:
    in_digits = numerals(text)
    ends = {number.end for number in in_digits}
    return in_digits + [
        number
        for number in spelled_numerals(text)
        # "One" is mostly a pronoun, and the "million" of "2 million" is already counted.
        if number.end not in ends and (number.value != 1 or _is_answering_one(text, number))
    ]


def _is_answering_one(text: str, number: Numeral) -> bool:
    if number.start == 0:
        return not text[number.end :].strip(" .!\n")
    return bool(ANSWERING_ONE.search(text[max(0, number.start - 8) : number.start]))


def _with_suffix(text: str, number: Numeral) -> Quantity:
    if suffix := SUFFIX.match(text, number.end):
        return Quantity(
            number.text + suffix[0], number.value * SUFFIXES[suffix[1]], number.start, suffix.end()
        )
    return Quantity(number.text, number.value, number.start, number.end)


def _with_roundings(text: str, quantities: list[Quantity]) -> list[Quantity]:
    """An exact value and its rounding are one answer, which is right if either is."""
    joined: list[Quantity] = []
    for quantity in quantities:
        exact = joined[-1] if joined else None
        is_exact = exact is not None and (exact.is_expression or "frac" in exact.text)
        if exact and is_exact and ROUNDS_TO.fullmatch(text, exact.end, quantity.start):
            joined[-1] = Quantity(text[exact.start : quantity.end], quantity.value, exact.start, quantity.end)
        else:
            joined.append(quantity)
    return joined
