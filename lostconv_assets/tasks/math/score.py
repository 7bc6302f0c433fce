"""An answer is right when it has exactly the reference's value, however it is written."""

import re
from fractions import Fraction

from lostconv_assets.tasks.math.notation import tidy
from lostconv_assets.tasks.math.plain_numbers import MAX_ANSWER_CHARACTERS, SUFFIXES, value_of
from lostconv_assets.tasks.numbers import SCALES

LATEX = re.compile(r"\\[A-Za-z]|\w[\^_][\d{]|\d!")
NO_FORMULA = re.compile(r"\d+(?:-\d+)+|\d+/\d+/\d+|[A-Za-z ]{2,}|(?i:n/a)")
"""A range, a date or words, which would parse as a difference, a quotient or a product."""
CHOICE_AND_VALUE = re.compile(r"(\([A-E]\)) ([^-+*/(].*|-\d.*)")
LETTER_AFTER_NUMBER = re.compile(r"\d ?([A-Za-z])\b")
NAMED_VARIABLE = re.compile(r"(?:\$|\\\( ?|in terms of )([A-Za-z])\b")


def is_right(answer: str, reference: str, question: str) -> bool:
    if len(answer) > MAX_ANSWER_CHARACTERS:
        return False
    given, expected = value_of(answer), reference_value(reference, question)
    if given is not None and expected is not None:
        return given == expected or any(given == expected * unit for unit in _units(answer, question))
    if choice := CHOICE_AND_VALUE.fullmatch(tidy(answer)):
        return any(is_right(part, reference, question) for part in choice.groups())
    # Imported here, so that plain numbers never load mpmath.
    from lostconv_assets.tasks.math.equality import are_equal

    if given is not None and not _has_variable(answer, question) and are_equal(str(given), reference):
        return True
    return are_equal(answer, reference if expected is None else str(expected))


def reference_value(reference: str, question: str) -> Fraction | None:
    """None unless it is a plain number."""
    return None if _has_variable(reference, question) else value_of(reference)


def is_reference(text: str) -> bool:
    """Whether it is a number, a formula that has a value, or other LaTeX, which is compared as text."""
    if value_of(text) is not None:
        return True
    if len(text) > MAX_ANSWER_CHARACTERS or NO_FORMULA.fullmatch(text):
        return False
    return bool(LATEX.search(text) and tidy(text)) or has_value(text)


def has_value(formula: str) -> bool:
    from lostconv_assets.tasks.math.equality import values_of

    return values_of(formula) is not None


def _has_variable(text: str, question: str) -> bool:
    """`2k` is 2,000 and `5m` five metres, unless the question has a `$k$` or an `$m$`."""
    letter = LETTER_AFTER_NUMBER.search(text)
    return letter is not None and letter[1] in NAMED_VARIABLE.findall(question)


def _units(answer: str, question: str) -> list[int]:
    """To "how many million?", "3 million" and "3M" say 3."""
    if answer[-1].isdigit():
        return []
    named = {size for word, size in SCALES.items() if word in answer.lower()}
    named |= {size for suffix, size in SUFFIXES.items() if answer.endswith(suffix)}
    return [size for word, size in SCALES.items() if size in named and _counts_in(word, question)]


def _counts_in(scale: str, question: str) -> bool:
    return any(phrase in question.lower() for phrase in (f"in {scale}s", f"how many {scale}"))
