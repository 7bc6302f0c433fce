"""Labels a reply that gives no answer."""

import re

from lostconv_assets.records import Label, Reading

QUESTION = re.compile(r"[?\uff1f]++(?![\w=&])")
REQUEST = re.compile(
    r"\b(?:please,? (?:\w+ )?(?:provide|specify|tell|share|give|clarify|confirm|supply|let me know)"
    r"|(?:could|can|would) you (?:\w+ )?(?:provide|specify|tell|share|give|clarify|confirm)"
    r"|(?:I|we)(?:'d|'ll| would| will| still| also| just){0,2}"
    r" need (?:to know|more|some|additional|the|you))\b",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"\b(?:(?:I|we) (?:\w+ )?(?:cannot|can't|can not|won't|do not have|don't have)|(?:un|not )able to"
    r"|(?:not|n't have) enough (?:\w+ )?(?:information|details|context|data)"
    r"|not sufficient|insufficient (?:information|data)"
    r"|(?:cannot|can't) be (?:determined|calculated|answered|solved|used|done)|(?:im|not )possible to"
    r"|none of the|no (?:\w+ )?functions?)\b",
    re.IGNORECASE,
)
REQUEST_WORDS = ("please", "could you", "can you", "would you", " need ")
REFUSAL_WORDS = ("not", "n't", "able to", "insufficient", "possible to", "none of", "function")
"""Each match of the pattern holds one of these, which are far quicker to look for."""
LIST_ITEM = re.compile(r"^[ \t]*+(?:[-*\u2022]|\d{1,2}[.)])[ \t]", re.MULTILINE)


def asks_for_more(text: str) -> bool:
    return bool(QUESTION.search(text)) or _is_found(REQUEST, REQUEST_WORDS, _straight(text))


def declines(text: str) -> bool:
    return _is_found(REFUSAL, REFUSAL_WORDS, _straight(text))


def label_without_answer(reply: str) -> Label:
    if not any(character.isalnum() for character in reply):
        return "missing"
    n_questions = len(QUESTION.findall(reply))
    request = REQUEST.search(_straight(reply))
    n_items_requested = len(LIST_ITEM.findall(reply, request.end())) if request else 0
    if max(n_questions, n_items_requested) > 1:
        return "interrogation"
    if n_questions or request:
        return "clarification"
    return "refusal" if declines(reply) else "discussion"


def read_without_code(reply: str) -> Reading:
    """For a task that is answered in code, where only an empty reply or a lone question is beyond doubt."""
    label = label_without_answer(reply)
    is_lone_question = bool(re.fullmatch(r"[^.?!\n`]{1,200}\?", reply.strip()))
    return Reading(label=label, is_sure=label == "missing" or is_lone_question)


def _is_found(pattern: re.Pattern[str], words: tuple[str, ...], text: str) -> bool:
    # Beyond ASCII, a pattern that ignores case matches letters that `lower` leaves alone.
    may_match = not text.isascii() or any(map(text.lower().__contains__, words))
    return may_match and bool(pattern.search(text))


def _straight(text: str) -> str:
    return text.replace("\u2019", "'")
