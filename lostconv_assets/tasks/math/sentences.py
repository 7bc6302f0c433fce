"""Splits a reply into sentences, each with the quantities that it names."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from lostconv_assets.tasks.math.calculations import AFTER_EQUALS, are_operands, is_result
from lostconv_assets.tasks.math.quantities import Quantity
from lostconv_assets.tasks.numbers import HUNDREDTHS

SENTENCE_END = re.compile(
    r"(?=[\n A-Z])"  # passes over ordinary letters quickly
    r"(?:\n|(?:(?<=[.!?])(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.)|(?<=\.\$)) {1,4}(?=[A-Z*(])"
    r"|(?<=\.\\\]) ?(?=[A-Z]))"
)
DISPLAY = re.compile(r"\\\[.{1,600}?\\\]|\$\$.{1,600}?\$\$", re.DOTALL)
BOLD = re.compile(r"\*\*[^*\n]{1,200}\*\*|\\(?:mathbf|textbf)\{[^{}]{1,80}\}")
LABELLING = re.compile(r"\b(?:step|option|case|scenario|part|equation) \Z", re.IGNORECASE)
AFTER_LIST_MARK = re.compile(r"[.)] \S")
ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th)\b")
CLOCK = re.compile(r"\d\d?:\d\d")
AM_OR_PM = re.compile(r" ?[ap]\.?m\b", re.IGNORECASE)
MARKUP = re.compile(
    r"(?:\\(?:text|mathrm|mbox)\{[^{}]*+\}|\\[a-z]++|\^\d|[ *$%.,{}()\[\]\\^\u20ac\u00a3\u00b0])*+"
)
LOOK_BEHIND = 48


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    numbers: list[Quantity]

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_question(self) -> bool:
        return self.text.rstrip(' *)"').endswith("?")

    @property
    def is_spelled(self) -> bool:
        return all(number.is_spelled for number in self.numbers[:1])

    @property
    def is_bare(self) -> bool:
        """Whether it is one quantity with nothing but markup and a unit."""
        if len(self.numbers) != 1:
            return False
        start, end = self.numbers[0].start - self.start, self.numbers[0].end - self.start
        before, after = self.text[:start], self.text[end:]
        if before.strip(" $"):  # set apart by markup, it may have a unit in plain text too
            after = re.sub(r" [a-z]{1,15}", "", after, count=1)
        return not self.is_spelled and bool(MARKUP.fullmatch(before + after))

    def before(self, number: Quantity) -> str:
        at = number.start - self.start
        return self.text[max(0, at - LOOK_BEHIND) : at]

    def after(self, number: Quantity) -> str:
        at = number.end - self.start
        return self.text[at : at + LOOK_BEHIND]

    def restates(self, left: Quantity, right: Quantity) -> bool:
        """Whether the second is the first in hundredths, as in "0.7 or 70%"."""
        is_hundredfold = isinstance(left.value, Fraction) and left.value * 100 == right.value
        return is_hundredfold and bool(HUNDREDTHS.match(self.after(right)))

    @cached_property
    def values(self) -> set[Fraction | str]:
        return {number.value for number in self.numbers}

    @cached_property
    def bold(self) -> set[Quantity]:
        # "**Day 3:**" is a heading.
        spans = [
            span.span()
            for span in BOLD.finditer(self.text)
            if not (span[0].endswith(":**") or self.text.startswith(":", span.end()))
        ]
        places = {at for span in spans for at in range(*span)}
        return {number for number in self.numbers if number.start - self.start in places}

    @cached_property
    def operands(self) -> set[Quantity]:
        """The numbers that go into a calculation."""
        return {
            number
            for left, right in pairwise(self.numbers)
            if are_operands(self.before(left), self.text[left.end - self.start : right.start - self.start])
            for number in (left, right)
        }

    @cached_property
    def results(self) -> list[Quantity]:
        """The numbers that a calculation arrives at, in signs or in words."""
        calculated_from = min(
            (number.end for number in self.numbers if number in self.operands or number.is_expression),
            default=self.end,
        )
        return [
            number
            for at, number in enumerate(self.numbers)
            if number not in self.operands
            and is_result(self.before(number), at > 0, number.start > calculated_from)
        ]


def split_sentences(reply: str, numbers: list[Quantity]) -> list[Sentence]:
    """Each with its quantities: the numbers that are no list mark, step number or ordinal."""
    starts = [number.start for number in numbers]
    sentences = []
    start = 0
    # A display formula is one sentence, however many lines it takes.
    joined = DISPLAY.sub(lambda formula: formula[0].replace("\n", " "), reply)
    for end in SENTENCE_END.finditer(f"{joined}\n"):
        text = joined[start : end.start()]
        inside = numbers[bisect_left(starts, start) : bisect_left(starts, start + len(text))]
        if text.strip():
            sentence = Sentence(text, start, inside)
            sentences.append(Sentence(text, start, _quantities(sentence, reply)) if inside else sentence)
        start = end.end()
    return sentences


def _quantities(sentence: Sentence, reply: str) -> list[Quantity]:
    quantities = [number for number in sentence.numbers if not _is_label(sentence, number, reply)]
    quantities = [number for number in quantities if not _is_clock_time(sentence, number)] or quantities
    return [number for number in quantities if not number.is_spelled] or quantities


def _is_clock_time(sentence: Sentence, number: Quantity) -> bool:
    return bool(CLOCK.fullmatch(number.text) or AM_OR_PM.match(sentence.after(number)))


def _is_label(sentence: Sentence, number: Quantity, reply: str) -> bool:
    before, after = sentence.before(number), reply[number.end : number.end + 3]
    opens_line = number.start - sentence.start < LOOK_BEHIND and not before.strip(" *#")
    is_list_mark = opens_line and len(number.text) <= 2 and bool(AFTER_LIST_MARK.match(after))
    is_ordinal = bool(ORDINAL_ENDING.match(after)) and not AFTER_EQUALS.search(before)
    return is_list_mark or is_ordinal or bool(LABELLING.search(before, len(before) - len("equation ")))
