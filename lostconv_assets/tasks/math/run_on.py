"""Cuts a reply where, having answered, it invents another question or another speaker's turn."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from lostconv_assets.tasks.math.conclusion import find_conclusion
from lostconv_assets.tasks.math.marks import final_mark
from lostconv_assets.tasks.math.quantities import find_quantities, quantity_of
from lostconv_assets.tasks.math.sentences import split_sentences

MAX_OPENINGS = 5
"""Each is checked by reading all that precedes it."""
WORKING_CHARACTERS = 80
"""How much of what follows a question is taken for the start of its working."""

OPENING = re.compile(
    r"""
    (?P<token> <\|(?:im_start|im_end|endoftext|eot_id|start_header_id|user)\|> | <start_of_turn> | \[INST\] )
  | (?:^[ #*>\[]{0,8}|(?<=[\d.!])[ ]?)(?P<speaker>(?-i:User|Human|USER|HUMAN))[*\]]{0,2}:
  | (?:^[ #*>\[]{0,8}|(?<=[.!])[ ](?=Q))
    (?P<heading>(?:(?:next|new|another|practice|bonus|follow-up)[ ])?
    (?:question|problem|exercise|instruction|q)
    (?:[ ]?\#?\d{1,3})?)[*\]]{0,2}(?:[:.]|[ ]*$)
  | (?<=\n\n)(?!\W{0,4}(?:wait|but|hmm|however|actually|oh|so|let|if|now|check)\b)
    (?=[^\n?=]{0,300}?\d[^\n?=]{0,300}\?)(?=[^\n?]{0,600}?\b(?:how[ ]m[au]|what)[^\n.?]{0,200}\?)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
MAY_RUN_ON = re.compile(r"[?<]|\[inst|user|human|problem|exercise|instruction|question|q\b|q\d")
"""Far quicker than `OPENING`, and found wherever that is."""
SPEAKS = re.compile(r"[^\n]*\?|.*?\b(?:Assistant|AI|ASSISTANT|Bot)[*\]]{0,2}:", re.DOTALL)
"""What follows a speaker's name, and not a list's "Human: 8 * 2 = 16"."""
QUESTION = re.compile(
    r"[^=]{0,600}?(?:\?|\b(?:find|calculate|compute|determine|solve|evaluate)\b[^\n]*)", re.IGNORECASE
)
LOOKS_BACK = re.compile(r"\b(?:earlier|previous(?:ly)?|initial(?:ly)?|my last)\b|^\W*before,", re.IGNORECASE)
LIST_ITEM = re.compile(r" {0,8}(?:[-*\u2022]|\d{1,2}[.)]) ")


@lru_cache(maxsize=1)  # a reply is read and has its candidates listed in one go
def own_part(reply: str) -> str:
    """The reply up to where it runs on, or all of it."""
    if not MAY_RUN_ON.search(reply.lower()):
        return reply
    start = 0
    for opening in islice(OPENING.finditer(reply), MAX_OPENINGS):
        before = reply[: opening.start()]
        if not before.strip():
            # It begins by repeating the question, whose numbers are no answer.
            start = reply.find("\n", opening.end()) + 1
        elif _runs_on(before[start:], opening, reply[opening.end() :]):
            return before
    return reply


def _runs_on(text: str, opening: re.Match[str], rest: str) -> bool:
    if opening["token"] or opening["speaker"]:
        return bool(text.strip() and (opening["token"] or SPEAKS.match(rest)))
    if not (question := QUESTION.match(rest)) or not (found := _answer_in(text)):
        return False
    answer, is_plain = found
    facts = _values(question[0])
    heading = opening["heading"] or ""
    # A reply may also ask itself the question of its next step, which builds on the last.
    is_a_fresh_start = bool(heading) and not heading[-1].isdigit() and is_plain and len(facts) > 1
    if not is_a_fresh_start and answer in _values(rest[: question.end() + WORKING_CHARACTERS]):
        return False
    # The weaker the sign of an answer, the plainer the new question must be.
    new_facts = facts - _values(text)
    return bool(facts) if is_plain else bool(heading) and len(new_facts) > 1


def _answer_in(text: str) -> tuple[Fraction | str, bool] | None:
    """What it answers, and whether it says so plainly."""
    sentences = split_sentences(text, find_quantities(text))
    conclusion = find_conclusion(sentences)
    if conclusion and LOOKS_BACK.search(conclusion.sentence.text):
        return None
    if mark := final_mark(text):
        return quantity_of(mark.text, mark.start, mark.end).value, True
    if not conclusion or (conclusion.cue != "marker" and LIST_ITEM.match(conclusion.sentence.text)):
        return None
    return conclusion.number.value, conclusion.cue == "marker"


def _values(text: str) -> set[Fraction | str]:
    return {quantity.value for quantity in find_quantities(text)}
