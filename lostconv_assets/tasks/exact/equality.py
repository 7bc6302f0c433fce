"""Whether a span of a reply gives an accepted answer. Merely holding its words is not enough."""

import re
import unicodedata
from collections.abc import Iterator

from lostconv_assets.tasks.plain.short_answers import BOLD, COPULA, NEGATION, unwrap

ARTICLE = re.compile(r"\A(?:the|an?) (?=[^\W\d]{3})")
EXPLANATION = re.compile(r"[.!] |,? (?:because|since)\b|, (?:as|which|not)\b| \(| [\u2013\u2014] |\u2014")
OPTION_LETTER = re.compile(r"\(?([A-Za-z])\) ")
SECOND_THOUGHT = re.compile(
    r"\b(?:or|but|however|actually|wait|instead|maybe|perhaps|either|if|unless|wrong|incorrect)\b"
    r"|\b(?:sorry|oops|correction|scratch that|I mean)\b|\bno[,!:\u2014]",
    re.I,
)
CHOSEN_OPTION = re.compile(r"[*(]*+[A-Za-z](?:\)|\**+\Z)")
OTHER_OPTION = re.compile(r"(?<![\w(])\(?[A-Za-z]\)|\A\W*+(?:and|&) \W*+[A-Z]\b")
NEXT_OPTION = re.compile(r"\W*+(?:(?:and|also) \W*+[A-Z]\b|[A-Za-z]\))")
# Beside a bold span, these make it a part of the answer, or a point that the answer is measured from.
QUALIFIER = re.compile(
    r"(?:\b(?:than|over|under|above|below|before|after|near|outside|except|least|most|up to|between|and"
    r"|plus|minus|negative|times|twice|(?:north|south|east|west|half) of)|[<>\u2264\u2265\u2260&/+]=?"
    r"|\A\W*+\w++(?<!so)(?<!yes)(?<!thus)(?<!hence)(?<!therefore),|\d ?(?:to|-)) *+\Z|-\Z",
    re.I,
)
CONTINUATION = re.compile(
    r",? *+(?:and(?! (?:it|this|that)\b)|as well as|plus|minus|times|to \d|hundred|thousand|[mb]illion)\b"
    r"| *+[&/+]|, (?-i:[A-Z\d(])|[-\u2013.]?\w",
    re.I,
)


def normal_form(text: str) -> str:
    text = unicodedata.normalize("NFC", text.casefold()).replace("\u2019", "'").replace("\u2212", "-")
    return ARTICLE.sub("", unwrap(" ".join(text.split())))


def is_match(span: str, accepted: list[str]) -> bool:
    forms = {normal_form(answer) for answer in accepted}
    return any(normal_form(meaning) in forms for meaning in _meanings(span))


def _meanings(span: str) -> Iterator[str]:
    """The span; what is left of it without an explanation; and what such a statement names."""
    claims = [span] + [
        span[: found.start()]
        for found in EXPLANATION.finditer(span)
        if not SECOND_THOUGHT.search(span, found.start())
        and not (CHOSEN_OPTION.match(span[: found.start()]) and NEXT_OPTION.match(span, found.start()))
    ]
    for claim in claims:
        yield claim
        yield from _named(claim)


def _named(claim: str) -> Iterator[str]:
    copula = COPULA.search(claim)
    if copula:
        subject, complement = claim[: copula.start()], claim[copula.end() :]
        if not NEGATION.search(subject) and not SECOND_THOUGHT.search(subject):
            yield complement
    if NEGATION.search(claim) or SECOND_THOUGHT.search(claim):
        return
    if copula and complement.startswith("the ") and not COPULA.search(complement):
        yield subject
    # Where a statement names something after "is", a bold word before it is only its topic.
    if len(bold := BOLD.findall(claim)) == 1 and not (copula and BOLD.search(subject)):
        before, _, after = claim.partition(f"**{bold[0]}**")
        if not QUALIFIER.search(before) and not CONTINUATION.match(after):
            yield bold[0]
    if (option := OPTION_LETTER.match(claim)) and not OTHER_OPTION.search(claim[option.end() :]):
        yield option[1]
