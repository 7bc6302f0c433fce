"""What code can tell of a split: where its segments stand, and which values it lost or added."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from lostconv_assets.instructions.parser import storable
from lostconv_assets.tasks.numbers import Numeral, numbers_stated, numerals, spelled_numerals

BULLET = re.compile(r"\s*(?:[-*\u2022]|\d{1,2}[.)])\s+(.*)")
QUOTED = re.compile(r"""(?<![\w"'`])(["'`])(\w(?:(?!\1).){0,60})\1(?![\w"'`])""")
MULTIPLE = re.compile(r"\b(?:half|twice|thrice|double|triple|dozen|quarter)\b", re.IGNORECASE)
EDGES = " .,;:?!\"'"
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Flaw(Exception):
    """Why a try is of no use."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


def read_list(reply: str, original: str = "") -> list[str]:
    """The items of a bulleted, numbered or JSON list; else the reply's lines.

    A line goes on with an item if it is indented, or is copied from `original`, as a formula on its own is.
    """
    lines = [line for line in reply.splitlines() if line.strip() and not line.startswith("```")]
    with suppress(ValueError, RecursionError):
        listed = json.loads("\n".join(lines))
        if isinstance(listed, list) and all(isinstance(item, str) for item in listed):
            return [storable(item).strip() for item in listed if item.strip()]
    items: list[str] = []
    copied = " ".join(original.split())
    for line in lines:
        if bullet := BULLET.fullmatch(line):
            items.append(bullet[1])
        elif items and (line[0].isspace() or " ".join(line.split()) in copied):
            items[-1] += f"\n{line}"
    return [item.strip() for item in items or lines if item.strip()]


def locate(pieces: Sequence[str], text: str) -> list[str]:
    """Each piece in the text's own words and order. Case, spacing, quote marks and end marks may differ."""
    straight = text.translate(STRAIGHT_QUOTES)
    trimmed = (each.translate(STRAIGHT_QUOTES).strip(EDGES) for each in pieces)
    spans: list[tuple[int, int]] = []
    # The longest first, so that a short piece does not take its words from the middle of another.
    for piece in sorted(filter(None, trimmed), key=len, reverse=True):
        words = r"\s+".join(map(re.escape, piece.split()))
        pattern = rf"(?<!\w)[\"'.]?{words}(?!\w)[\"']?\??"
        found = [match.span() for match in re.finditer(pattern, straight, re.IGNORECASE)]
        if not found:
            raise Flaw("not_verbatim", f"{piece!r} is not in the original")
        free = [(start, end) for start, end in found if all(end <= a or b <= start for a, b in spans)]
        if not free:
            raise Flaw("segments_overlap", f"{piece!r} overlaps another segment")
        spans.append(free[0])
    return [text[start:end] for start, end in sorted(spans)]


def question_first(items: Sequence[str]) -> list[str]:
    """Where just one item is a question, it is the intent."""
    questions = [item for item in items if item.endswith("?")]
    return sorted(items, key=lambda item: item not in questions) if len(questions) == 1 else list(items)


def check_nothing_lost(original: str, parts: Sequence[str]) -> None:
    original, said = original.translate(STRAIGHT_QUOTES), "\n".join(parts).translate(STRAIGHT_QUOTES)
    stated, words = numbers_stated(said), " ".join(said.casefold().split())
    lost = [each.text for each in _numbers(original) if each.value not in stated]
    lost += [word for word in MULTIPLE.findall(original) if not numbers_stated(word) & stated]
    lost += [
        found[0] for found in QUOTED.finditer(original) if " ".join(found[2].casefold().split()) not in words
    ]
    if lost:
        raise Flaw("value_lost", f"left out: {', '.join(dict.fromkeys(lost))}")


def check_nothing_added(original: str, parts: Sequence[str]) -> None:
    stated = numbers_stated(original)
    if added := [each.text for each in _numbers("\n".join(parts)) if each.value not in stated]:
        raise Flaw("value_added", f"not in the original: {', '.join(dict.fromkeys(added))}")


def _numbers(text: str) -> list[Numeral]:
    # "One" is as often a pronoun, or stands for "a".
    return [*numerals(text), *(each for each in spelled_numerals(text) if each.value != 1)]
