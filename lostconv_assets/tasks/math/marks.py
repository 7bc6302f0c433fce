"""Reads the answer that a reply puts in a box, in tags or in a JSON field."""

import re
from dataclasses import dataclass

from lostconv_assets.tasks.marked_answers import MarkedAnswer, marked_answers
from lostconv_assets.tasks.math.plain_numbers import value_of

LISTS_ANOTHER = re.compile(r"(?:\\[()]|\\q?quad|\\text\{|[ $,}]|(?:and|or)\b|[a-z](?:_\d)? ?=){0,24}")


@dataclass(frozen=True)
class FinalMark:
    text: str
    """What it holds; for boxes side by side, what each holds, with commas between."""
    start: int
    end: int
    is_box: bool
    is_alone: bool
    """Whether no other mark in the reply says something else."""
    offers_a_choice: bool
    """Whether it is boxes that "or" joins, unless as the values of a variable."""


def final_mark(reply: str) -> FinalMark | None:
    """The last field or tag, else the last box. A mark inside another is part of that one."""
    marks: list[MarkedAnswer] = []
    for mark in marked_answers(reply):
        if not marks or mark.start >= marks[-1].end:
            marks.append(mark)
    if not (marks := [mark for mark in marks if mark.kind != "box"] or marks):
        return None
    listed = marks[-1:]
    joints: list[str] = []
    for mark in reversed(marks[:-1]):
        if not (joint := LISTS_ANOTHER.fullmatch(reply, mark.end, listed[-1].start)):
            break
        listed.append(mark)
        joints += re.findall("[a-z]+", joint[0])
    # One number in two forms is one answer.
    texts = {value_of(mark.text) or mark.text: mark.text for mark in reversed(listed)}.values()
    return FinalMark(
        text=", ".join(texts),
        start=listed[-1].start,
        end=listed[0].end,
        is_box=marks[-1].kind == "box",
        is_alone=len({mark.text for mark in marks}) == 1,
        offers_a_choice="or" in joints and len(texts) > 1 and not any(len(word) == 1 for word in joints),
    )
