"""Finds a short answer in a reply, without knowing the right one."""

import re
from collections import deque
from itertools import pairwise

from lostconv_assets.records import Reading
from lostconv_assets.tasks.labels import LIST_ITEM, asks_for_more, declines, label_without_answer
from lostconv_assets.tasks.marked_answers import MarkedAnswer, marked_answers
from lostconv_assets.tasks.plain.afterthoughts import REMARK, hesitates, retraction
from lostconv_assets.tasks.plain.option_lines import OPTION_LINE, chosen_line, without_dismissals
from lostconv_assets.tasks.plain.sentences import Sentence, sentences, statements

LONGEST_ANSWER = 2000
MOST_CANDIDATES = 20
MOST_BARE_WORDS = 4

ANSWER_LINE = re.compile(
    r"[\s#>*_-]{0,12}(?:(?:the|my|final|correct|short) ){0,3}answer(?:\*\*)?[ ]?[:\uff1a]", re.IGNORECASE
)
ANSWER_PHRASE = re.compile(
    r"\b(?:answer|(?:correct|right|best) (?:option|choice|letter))(?:\*\*)?"
    r"(?: (?:is|would be|must be)\b:?|:)",
    re.IGNORECASE,
)
BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
NEGATION = re.compile(r"\b(?:not|never|neither|nor|wrong|incorrect|doubt|whether)\b|n['\u2019]t\b", re.I)
CONDITION = re.compile(r"\b(?:if|otherwise)\b", re.IGNORECASE)
COPULA = re.compile(
    r" (?:is|are|was|were|would be|must be|equals|=):? |\b(?:it|that)['\u2019]s ", re.IGNORECASE
)
ELABORATION = re.compile(r"(?:It|Its|This|That|They|He|She|Note)\b")
ILLUSTRATES = r"\b(?i:for (?:example|instance)|e\.g|such as|something like|like(?: this| so)?(?=:|\Z))\b"
OPENS_AN_EXAMPLE = re.compile(rf"\W*+(?:{ILLUSTRATES}|(?i:example:|like\b))|.*{ILLUSTRATES}\W*?:")
WRAPPED = re.compile(
    r"\*\*([^*]+)\*\*|\*([^*]+)\*|`+([^`]+)`+|\"([^\"]+)\"|'([^']+)'|\u201c([^\u201c]+)\u201d"
    r"|\$\$?([^$]+)\$\$?|\\[(\[]((?:(?!\\[)\]]).)+)\\[)\]]|\(([^()\s])\)"
    r"|\\(?:text(?:bf|it|rm|tt|sf)?|math(?:bf|rm|it|sf))\{((?:[^{}]|\{[^{}]*+\})++)\}"
)
FULL_STOP = re.compile(r"(?:(?<=[^.\s])[.\u3002]|(?<=[^\W\d]|\*)!)\Z")


def candidates(reply: str) -> list[str]:
    pick = read(reply).answer
    reply = _json_as_tags(reply)
    stated = statements(reply)
    spans = [unwrap(sentence.text) for sentence in stated] + [span for span, _ in _marked(reply)]
    others = [span for span in dict.fromkeys(spans) if span and span != pick]
    return [*others[-MOST_CANDIDATES:], pick] if pick else []


def read(reply: str) -> Reading:
    reply = _json_as_tags(reply)
    if marked := _marked(reply):
        answer, sentence = marked[-1]
        later = [each for each in sentences(reply) if each.start > sentence.start]
        if later and answer.startswith(unwrap(later[0].text)):
            del later[0]  # it is the answer, on a line of its own
        if taken_back := retraction(later):
            return _read_again(reply, *taken_back)
        is_single = len({span for span, _ in marked}) == 1
        if not is_single and CONDITION.search(sentence.text):
            return Reading(label="hedge", answer=answer)
        is_declared = bool(ANSWER_LINE.match(sentence.text)) or sentence.text.lower().startswith("<answer>")
        is_sure = is_single and is_declared and not asks_for_more(reply)
        is_sure = is_sure and _is_bare(answer) and not hesitates(later)
        return Reading(label="answer_attempt", answer=answer, is_sure=is_sure)
    stated = _without_examples(reply)
    if not stated:
        # Alone, "Hello" is no small talk and "None of the above" no refusal.
        if reply.strip() and _is_bare(reply) and not asks_for_more(reply):
            return Reading(label="answer_attempt", answer=unwrap(reply))
        return Reading(label=label_without_answer(reply))
    conclusion = _conclusion(stated)
    is_offered = _is_bare(conclusion) or COPULA.search(conclusion) or BOLD.search(conclusion)
    if asks_for_more(reply) and not is_offered:
        return Reading(label=label_without_answer(reply), answer=unwrap(conclusion))
    return Reading(label="answer_attempt", answer=unwrap(conclusion))


def unwrap(span: str) -> str:
    """Without the emphasis, quotes and full stop around it."""
    span = span.strip()[:LONGEST_ANSWER]
    while True:
        wrapped = WRAPPED.fullmatch(span)
        inner = (wrapped[wrapped.lastindex or 0] if wrapped else FULL_STOP.sub("", span)).strip()
        if inner == span or not inner:
            return span
        span = inner


def _read_again(reply: str, retracting: Sentence, offered: str) -> Reading:
    stated = [each for each in statements(reply) if each.start > retracting.start]
    answer = offered or (_conclusion(stated) if stated else retracting.text)
    return Reading(label="answer_attempt", answer=unwrap(answer))


def _without_examples(reply: str) -> list[Sentence]:
    """The statements, but for those that show what a request is asking for."""
    examples, has_asked, is_listing = set(), False, False
    for sentence in sentences(reply):
        has_asked = has_asked or sentence.asks or declines(sentence.text)
        if has_asked and OPENS_AN_EXAMPLE.match(sentence.text):
            examples.add(sentence)
            is_listing = sentence.text.rstrip("*").lower().endswith((":", "e.g."))
        elif is_listing and (OPTION_LINE.match(sentence.text) or LIST_ITEM.match(sentence.text)):
            examples.add(sentence)
        else:
            is_listing = False
    return [sentence for sentence in statements(reply) if sentence not in examples]


def _json_as_tags(reply: str) -> str:
    """Of a JSON object only the answer is kept, so that no other field is read as prose."""
    fields = [mark for mark in marked_answers(reply) if mark.kind == "json"]
    if not fields:
        return reply
    start, end = reply.index("{"), reply.rfind("}", fields[-1].end) + 1 or len(reply)
    tags = " ".join(f"<answer>{field.text}</answer>" for field in fields)
    return f"{reply[:start]}{tags}{reply[end:]}"


def _held(mark: MarkedAnswer) -> str:
    """Tags can hold a whole reply, and a box another box."""
    is_long = mark.kind == "tag" and ("\n" in mark.text or ANSWER_PHRASE.search(mark.text))
    if is_long and "<answer>" not in mark.text.lower():
        return read(mark.text).answer or mark.text
    inner = marked_answers(mark.text)
    innermost = [
        one for one, after in pairwise([*inner, None]) if one and not (after and after.start < one.end)
    ]
    return " or ".join(dict.fromkeys(one.text for one in innermost)) or mark.text


def _marked(reply: str) -> list[tuple[str, Sentence]]:
    """What the reply itself calls its answer, and the sentence that does so."""
    found = []
    every, marks, taken_to = list(sentences(reply)), deque(marked_answers(reply)), 0
    for sentence, following in zip(every, [*every[1:], None], strict=False):
        is_within_a_mark, held = sentence.start < taken_to, []
        while marks and marks[0].start < sentence.start + len(sentence.text):
            if (mark := marks.popleft()).start >= taken_to:
                held.append(_held(mark))
                taken_to = mark.end
        if is_within_a_mark and not held:
            continue
        marker = ANSWER_LINE.match(sentence.text)
        if not marker and sentence.asks:
            continue
        if not marker and not REMARK.search(sentence.text):
            marker = ANSWER_PHRASE.search(sentence.text)
        if held:
            found.append((unwrap(" or ".join(dict.fromkeys(held))), sentence))
        elif marker and not NEGATION.search(sentence.text, 0, marker.start()):
            start = sentence.start + marker.end()
            rest = reply[start : min(sentence.line_end, start + LONGEST_ANSWER)]
            if marker.string.count("**", 0, marker.end()) % 2:
                rest = rest.replace("**", "", 1)  # it closes the bold that the marker opened
            if not rest.strip() and following and not following.asks:
                rest = reply[following.start : following.line_end]
            found.append((unwrap(rest), sentence))
    return [(span, sentence) for span, sentence in found if span]


def _conclusion(stated: list[Sentence]) -> str:
    texts = [sentence.text for sentence in stated]
    if option := chosen_line(texts):
        return option
    texts = without_dismissals(texts)
    if len(texts) > 1 and all(LIST_ITEM.match(text) for text in texts[-2:]):
        # The last of several options is not a choice among them.
        items = [text for text in texts if LIST_ITEM.match(text)]
        if all(_is_bare(item) for item in items):
            return "\n".join(items)
    while len(texts) > 1 and ELABORATION.match(texts[-1]) and not _is_bare(texts[-1]):
        if NEGATION.search(texts[-1]):
            break  # it may take the answer back
        texts.pop()
    item = LIST_ITEM.match(texts[-1])
    return texts[-1][item.end() :] if item else texts[-1]


def _is_bare(text: str) -> bool:
    return len(text.split(maxsplit=MOST_BARE_WORDS)) <= MOST_BARE_WORDS
