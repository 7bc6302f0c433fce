"""Finds the sentence in which a reply concludes, and the number that it concludes with."""

import re
from dataclasses import dataclass
from typing import Literal

from lostconv_assets.tasks.math.outcome import MARKER, pick_outcome
from lostconv_assets.tasks.math.quantities import Quantity
from lostconv_assets.tasks.math.sentences import Sentence

CONCLUDES = re.compile(
    r"^\W{0,8}(?:so|in (?:total|all|conclusion|summary|short)"
    r"|altogether|overall|finally|(?:this|that) means)\b"
    r"|\b(?:therefore|thus|hence|round(?:ed|ing|s)? (?:up|down))\b"
    r"|\b(?:can't|cannot) (?:have|buy|purchase) (?:a |an )?(?:fraction|part|half)",
    re.IGNORECASE,
)
ASIDE = re.compile(
    r"^\W{0,8}(?:please|let me know|note\b|i hope|i apologi[sz]e|feel free"
    r"|if you (?:have(?! \$?\d)|can|need|provide|meant?)|keep in mind"
    r"|(?:to |let's )?(?:double.)?(?:check|verify))",
    re.IGNORECASE,
)
OPENS_A_CHECK = re.compile(
    r"\W{0,8}(?:verification|(?:to |let's |quick |sanity |double.)?(?:check|verify))\b[^\d\n]{0,30}$",
    re.IGNORECASE,
)
BULLET = re.compile(r" {0,8}[-*\u2022] ")
EXPLAINS = re.compile(
    r"\W{0,8}(?:(?:this|that)(?: is|'s)? (?:because|assumes|assuming)"
    r"|(?:however|but), if\b.{0,200}?\bwould)\b",
    re.IGNORECASE,
)
"""A reason or a what-if that follows the answer."""
LEADS_ON = re.compile(r"\b(?:is|are|be|was|equals?|of)[ *:]{0,6}$")
OPENS_WORKING = re.compile(r"\bhow (?:I|we|to|you)\b.{0,40}\banswer\W{0,8}$")

Cue = Literal["mark", "marker", "conclusion", "none"]
"""What shows the answer: a box, tag or field; words like "the answer is"; words like "so"; or nothing."""


@dataclass(frozen=True)
class Conclusion:
    sentence: Sentence
    number: Quantity
    cue: Cue


def find_conclusion(sentences: list[Sentence]) -> Conclusion | None:
    statements = [s for s in _without_a_check(sentences) if not s.is_question and not ASIDE.match(s.text)]
    if not (found := _concluding_sentence(statements)):
        return None
    sentence, cue = found
    earlier = (each for each in statements if each.start < sentence.start)
    return Conclusion(sentence, pick_outcome(sentence, earlier), cue)


def _without_a_check(sentences: list[Sentence]) -> list[Sentence]:
    """Without a closing section that puts a concluded answer back into the problem and concludes nothing."""
    at = next((at for at, each in reversed(list(enumerate(sentences))) if OPENS_A_CHECK.match(each.text)), 0)
    if not (found := at and _concluding_sentence(sentences[:at])) or found[1] == "none":
        return sentences
    check = [each for each in sentences[at:] if each.numbers]
    answer = pick_outcome(found[0]).value
    if any(_cue(each, "none") != "none" for each in sentences[at:]):
        return sentences
    return sentences[:at] if any(answer in each.values for each in check) else sentences


def _concluding_sentence(statements: list[Sentence]) -> tuple[Sentence, Cue] | None:
    closing = next((sentence for sentence in reversed(statements) if sentence.numbers), None)
    if closing and closing.is_bare and not BULLET.match(closing.text):
        return closing, "marker"
    best: tuple[Sentence, Cue] | None = None
    announced: Cue = "none"
    is_final = False
    for sentence in statements:
        if sentence.numbers:
            # A list under "In summary:" only recaps.
            is_recap = best is not None and best[1] != "none" and BULLET.match(sentence.text)
            if announced == "marker" and not (is_final or sentence.is_bare):
                announced = "conclusion"  # it may only open the working
            cue = _cue(sentence, "none" if is_recap else announced)
            if best is None or _overrides(sentence, cue, *best):
                best = sentence, cue
            # "So the pay for 7 shifts is:" has a number, but its outcome is still to come.
            announced = cue if LEADS_ON.search(sentence.text) else "none"
        elif sentence.text.strip(" *") == "1." or OPENS_WORKING.search(sentence.text):
            announced = "none"  # what was announced is a list of steps
        elif any(map(str.isalpha, sentence.text)):
            # "The answer is:" lends its cue to the next sentence.
            announced = "none" if sentence.text.rstrip(" *").endswith(".") else _cue(sentence, announced)
            is_final = "final" in sentence.text.lower()
    return best


def _cue(sentence: Sentence, announced: Cue) -> Cue:
    if announced == "marker" or MARKER.search(sentence.text):
        return "marker"
    return "conclusion" if CONCLUDES.search(sentence.text) else announced


def _overrides(later: Sentence, cue: Cue, earlier: Sentence, earlier_cue: Cue) -> bool:
    if cue == "marker":
        return True
    if EXPLAINS.match(later.text) and (earlier_cue != "none" or "if" not in later.text.split()):
        return False
    if later.is_spelled and not earlier.is_spelled and (cue == "none" or earlier_cue != "none"):
        return False
    if earlier_cue == "none":
        return cue != "none" or not earlier.bold or bool(later.results or later.bold)
    if cue == "conclusion":
        is_restated = len(earlier.values) == 1 and earlier.values <= later.values
        return not (earlier_cue == "marker" and is_restated)
    # Something new is worked out, so the earlier sentence closed only a step.
    outcomes = [*later.results, *later.bold]
    is_new = bool(outcomes) and outcomes[-1].value != pick_outcome(earlier).value
    return (
        is_new
        and earlier_cue == "conclusion"
        and (not earlier.bold or not later.bold.isdisjoint(later.results))
    )
