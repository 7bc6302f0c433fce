"""Reads a reply to a math problem by rule."""

import re
from functools import lru_cache

from lostconv_assets.records import Label, Reading
from lostconv_assets.tasks.labels import asks_for_more, declines, label_without_answer
from lostconv_assets.tasks.math.conclusion import Conclusion, find_conclusion
from lostconv_assets.tasks.math.expressions import has_words
from lostconv_assets.tasks.math.label import is_beyond_doubt, label_of
from lostconv_assets.tasks.math.marks import FinalMark, final_mark
from lostconv_assets.tasks.math.notation import formula_of
from lostconv_assets.tasks.math.outcome import MARKER
from lostconv_assets.tasks.math.plain_numbers import MAX_ANSWER_CHARACTERS, value_of
from lostconv_assets.tasks.math.quantities import Quantity, find_quantities, quantity_of
from lostconv_assets.tasks.math.run_on import own_part
from lostconv_assets.tasks.math.sentences import Sentence, split_sentences

MAX_NESTING = 3
"""How many marks within marks are opened."""
OPERATES = re.compile(r"(?: [-+*] |[\\^])[^=]*$")
CHECKS = re.compile(r"\b(?:check|verif|confirm)", re.IGNORECASE)
NO_ANSWER = re.compile(
    r"\W*+(?:unknown|undetermined|n/a|(?:[\w']++,? ){3}\w.*)?\W*+", re.IGNORECASE | re.DOTALL
)
"""Of a mark without a quantity: nothing, a word for nothing, or more words than a name has."""


def candidates(reply: str) -> list[str]:
    return list(dict.fromkeys(_candidates(own_part(reply), MAX_NESTING)))


def read(reply: str) -> Reading:
    return _read(own_part(reply), MAX_NESTING)


def _candidates(text: str, depth: int) -> list[str]:
    mark, quantities = _scan(text, depth)
    listed = []
    for quantity in quantities:
        is_opened = mark and quantity.start == mark.start and _is_prose(mark)
        listed += (is_opened and _candidates(quantity.text, depth - 1)) or [quantity.text]
    return listed


def _read(text: str, depth: int) -> Reading:
    mark, quantities = _scan(text, depth)
    if not quantities:
        return Reading(label=label_without_answer(text), is_sure=not text.strip())
    sentences = split_sentences(text, quantities)
    if mark and not _is_superseded(mark, sentences):
        return _read_mark(text, sentences, mark, depth)
    if not (conclusion := find_conclusion(sentences)):
        return Reading(label=label_without_answer(text), answer=quantities[-1].text)
    label = label_of(text, sentences, conclusion)
    is_sure = label == "answer_attempt" and is_beyond_doubt(text, conclusion)
    return Reading(label=label, answer=conclusion.number.text, is_sure=is_sure)


def _is_superseded(mark: FinalMark, sentences: list[Sentence]) -> bool:
    """Whether it boxes a step or a first try, after which another answer is worked out and announced."""
    boxed = value_of(mark.text)
    if not mark.is_box or boxed is None or boxed.denominator != 1:  # a fraction may just be rounded later
        return False
    later = [sentence for sentence in sentences if sentence.start >= mark.end]
    if not (conclusion := find_conclusion(later)) or conclusion.cue != "marker":
        return False
    if conclusion.number.is_expression or CHECKS.search(conclusion.sentence.text):
        return False
    announced = conclusion.number.value
    is_worked_out = any(result.value == announced for sentence in later for result in sentence.results)
    return announced != boxed and is_worked_out and bool(MARKER.search(conclusion.sentence.text))


def _read_mark(text: str, sentences: list[Sentence], mark: FinalMark, depth: int) -> Reading:
    if _is_prose(mark) and (inner := _read(mark.text, depth - 1)).answer is not None:
        return Reading(label=inner.label, answer=inner.answer)
    if not re.search(r"[\d\\]", formula_of(mark.text)) and _gives_no_answer(mark.text):
        return Reading(label=label_without_answer(text), answer=mark.text)
    answer = quantity_of(mark.text, mark.start, mark.end)
    conclusion = Conclusion(Sentence(text[mark.start : mark.end], mark.start, [answer]), answer, "mark")
    label: Label = "hedge" if mark.offers_a_choice else label_of(text, sentences, conclusion)
    is_sure = label == "answer_attempt" and mark.is_alone and is_beyond_doubt(text, conclusion)
    return Reading(label=label, answer=mark.text, is_sure=is_sure)


@lru_cache(maxsize=MAX_NESTING + 1)  # a reply is read and has its candidates listed in one go
def _scan(text: str, depth: int) -> tuple[FinalMark | None, list[Quantity]]:
    """The final mark, and the quantities, among which all that it holds counts as one."""
    if not (mark := final_mark(text) if depth else None):
        return None, find_quantities(text)
    around = find_quantities(text[: mark.start] + "#" * (mark.end - mark.start) + text[mark.end :])
    outside = [quantity for quantity in around if quantity.end <= mark.start or quantity.start >= mark.end]
    inside = quantity_of(mark.text, mark.start, mark.end)
    return mark, sorted([*outside, inside], key=lambda quantity: quantity.start)


def _is_prose(mark: FinalMark) -> bool:
    """Whether it holds a sentence, which is read like a reply, and not just the answer."""
    formula = formula_of(mark.text[:MAX_ANSWER_CHARACTERS])
    return has_words(formula) and not (mark.is_box and OPERATES.search(formula))


def _gives_no_answer(text: str) -> bool:
    return declines(text) or asks_for_more(text) or bool(NO_ANSWER.fullmatch(text))
