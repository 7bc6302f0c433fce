"""Cuts a reply where, having answered, it invents another question or another speaker's turn."""

import re
from functools import lru_cache
from itertools import islice

from lostconv_assets.tasks.math.conclusion import find_conclusion
from lostconv_assets.tasks.math.marks import final_mark
from lostconv_assets.tasks.math.quantities import find_quantities
from lostconv_assets.tasks.math.sentences import split_sentences

MAX_OPENINGS = 5
"""Each is checked by reading all that precedes it."""

OPENING = re.compile(
    r"""
    (?P<turn> <\|(?:im_start|im_end|endoftext|eot_id|start_header_id|user)\|> | <start_of_turn> | \[INST\]
      | (?:^[ #*>\[]{0,8}|(?<=[\d.!])[ ]?)(?-i:User|Human|USER|HUMAN)[*\]]{0,2}:
    )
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
        elif _has_answered(before[start:], opening, reply[opening.end() :]):
            return before
    return reply


def _has_answered(text: str, opening: re.Match[str], rest: str) -> bool:
    """The weaker the sign of a new question, the plainer the answer before it must be."""
    if opening["turn"]:
        return bool(text.strip())
    if final_mark(text):
        return True
    quantities = find_quantities(text)
    if not (conclusion := find_conclusion(split_sentences(text, quantities))):
        return False
    if conclusion.cue == "marker":
        return True
    # A reply may also set out the facts, and then the question that they belong to.
    question = rest.strip().partition("\n")[0]
    new_facts = {new.value for new in find_quantities(question)} - {old.value for old in quantities}
    return bool(opening["heading"]) and len(new_facts) > 1 and not LIST_ITEM.match(conclusion.sentence.text)
