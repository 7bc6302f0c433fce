"""Tells what a reply states from what it asks, declines or says in passing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lostconv_assets.tasks.labels import LIST_ITEM, REQUEST, declines

# A capital before a point is an initial, unless it is a choice that a question follows.
BREAK = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:St|Mt|Dr|Mr|Ms|Jr|vs))(?<!\bMrs)(?<!\be\.g)(?<!\bi\.e)(?<!^\d)(?<!^\d\d)
        \.[*"'\u201d)]{0,3}[ \t]++
      | (?:(?<=answer[ ]is[ ][A-Z])|(?<=[Oo]ption[ ][A-Z]))\.[ \t]++(?=[^.\n]{1,200}\?)
      | [!?][*"'\u201d)]{0,3}[ \t]++(?![a-z])
      | [\u3002\uff01\uff1f]""",
    re.VERBOSE,
)
# Not after a space, where it is code; not before a closing quote, where it is a title or someone's words.
ENDS_ASKING = re.compile(r"(?<![\s?=(,])[?\uff1f]++[!*_)]*+\Z")
SMALL_TALK = re.compile(
    r"\W*+(?:(?:sure(?: thing)?|certainly|of course|ok(?:ay)?|got it|understood|great|hello|hi|hmm+)\W*+\Z"
    r"|(?:(?:sure|certainly|of course|okay)\W++)?"
    r"(?:thanks|thank you|(?:I )?hope (?:this|that)|let me (?:know|think|see)|feel free|if you (?:have|need)"
    r"|(?:good|great) question|I(?:'d| would|'m| am) (?:be )?(?:happy|glad) to|I can help"
    r"|(?:once|as soon as) (?:you|I (?:have|know)))\b)",
    re.IGNORECASE,
)
# The list under such a question answers it. Under any other, it holds options or things to supply.
LEADS_IN = re.compile(
    r"[\W_]*+(?:(?:would you like|(?:do you )?want|need|ready for|shall I \w+(?: you)?) "
    r"(?:the|to (?:know|see|hear)|an? (?:list|summary|recipe|example))"
    r"|ready|why|how (?:to|does|is|(?:do|can) (?:I|we))|how do you (?!want|prefer|like)\w+)\b",
    re.IGNORECASE,
)
OFFERS_A_CHOICE = re.compile(r"\b(?:which|or|either|(?:one|any) of|these|following)\b", re.IGNORECASE)
FENCE = re.compile(r"[ \t]*+(?:```|~~~)[\w+#.-]*+\s*+\Z")


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    line_end: int
    """Where in the reply its line ends."""
    asks: bool
    """It is a question, a request for more, or an item listed under one."""


def sentences(reply: str) -> Iterator[Sentence]:
    """In order. A line of fenced code is one sentence, and never a question."""
    is_code = is_under_request = False
    offset = 0
    for line in reply.splitlines(keepends=True):
        line_start, offset = offset, offset + len(line)
        if FENCE.match(line):
            is_code = not is_code
            continue
        is_requested = is_under_request and bool(LIST_ITEM.match(line))
        ends = [] if is_code else [found.end() for found in BREAK.finditer(line)]
        for start, end in zip([0, *ends], [*ends, len(line)], strict=True):
            if not (text := line[start:end].strip()):
                continue
            is_request = bool(REQUEST.search(text.replace("\u2019", "'")))
            asks = not is_code and (is_requested or is_request or bool(ENDS_ASKING.search(text)))
            leads_in = LEADS_IN.match(text) and not (OFFERS_A_CHOICE.search(text) or LIST_ITEM.match(line))
            is_under_request = asks and (is_request or not leads_in)
            yield Sentence(text, line_start + line.index(text, start), offset, asks)


def statements(reply: str) -> list[Sentence]:
    """The sentences that could give an answer."""
    return [
        sentence
        for sentence in sentences(reply)
        if not sentence.asks
        and not sentence.text.rstrip("*").endswith(":")
        and sentence.text.strip("-*_= ")
        and not declines(sentence.text)
        and not SMALL_TALK.match(sentence.text.replace("\u2019", "'"))
    ]


def without_questions(reply: str) -> str:
    kept, position = [], 0
    for sentence in sentences(reply):
        if sentence.asks:
            kept.append(reply[position : sentence.start])
            position = sentence.start + len(sentence.text)
    return "".join([*kept, reply[position:]]).strip()
