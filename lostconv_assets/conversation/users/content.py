"""The words and numbers of a text, as the audit compares them."""

import calendar
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from lostconv_assets.records import Shard
from lostconv_assets.tasks.numbers import CARDINALS, numbers_stated, numerals, spelled_numerals

_COMMON = """about after again all also and any are back based been before being both but can could did does
    each every find for from get give got had has have her here him his how include into its just know let
    like make many more much need not now okay only other our out per please same set she should some
    specifically sure take than that the their them then there these they this those too total use used using
    want was well were what when where which while who will with would yes you your"""
COMMON_WORDS = frozenset([*_COMMON.split(), *CARDINALS])
WORD = re.compile(r"[^\W\d_]+")
UNIT = re.compile(r"(?::\d\d)? ?[ap]\.?m\b|[ -]and a half|[ -]?(?:%|per cent|[a-z]+)")
MULTIPLIER = re.compile(r"\b(?:half|twice|double|triple|thrice|dozen|a (?:quarter|third))\b(?! of the)")
NO_NEW_NUMBER = re.compile(r"(?:\d|\b(?:all|the|these|those)) $")
"""Before a number word: "2 million" is read whole, and "all three" points back."""
IMPLIED = {
    re.compile(rf"\b(?:{words})\b"): values
    for words, values in {
        "an?|each|every|per|daily|weekly|monthly|yearly|annual(?:ly)?": (1,),
        "no|none|nothing|empty|rest|(?:non-?)?negative|positive": (0,),
        "noon|midday": (12,),
        "midnight": (0, 12, 24),
        "half(?: an |[ -])hour": (30,),
        "week": (7,),
        "squared?|binary|even|odd|doubl\\w+|halv\\w+": (2,),
        "cubed?|tripl\\w+": (3,),
        **{f"{calendar.month_name[n]}|{calendar.month_abbr[n]}".lower(): (n,) for n in range(1, 13)},
    }.items()
}
"""Words that can stand for a number, but need not."""


@dataclass(frozen=True)
class Mention:
    """A number in a text."""

    text: str
    readings: frozenset[Fraction]
    parts: frozenset[Fraction] = frozenset()
    """3/4 may be a date, and 100,200 a list."""

    def is_among(self, values: Collection[Fraction]) -> bool:
        return any(each in values for each in self.readings) or (
            bool(self.parts) and all(each in values for each in self.parts)
        )


@dataclass(frozen=True)
class Content:
    stems: frozenset[str]
    mentions: tuple[Mention, ...]
    multipliers: tuple[Mention, ...]
    values: frozenset[Fraction]
    """All that a reader could take from the text."""


def joined_content(shards: Sequence[Shard]) -> Content:
    return _joined_content(*(shard.text for shard in shards))


@lru_cache(maxsize=2048)  # each repetition reveals much the same shards
def _joined_content(*texts: str) -> Content:
    each = list(map(content_of, texts))
    return Content(
        frozenset().union(*(content.stems for content in each)),
        tuple(mention for content in each for mention in content.mentions),
        tuple(mention for content in each for mention in content.multipliers),
        frozenset().union(*(content.values for content in each)),
    )


@lru_cache(maxsize=8192)  # a shard is read again at every turn
def content_of(text: str) -> Content:
    text = re.sub(r"(?<=\d):00\b", "", text.lower())
    implied = {Fraction(value) for words, values in IMPLIED.items() if words.search(text) for value in values}
    multipliers = tuple(Mention(word, frozenset(numbers_stated(word))) for word in MULTIPLIER.findall(text))
    values = frozenset(numbers_stated(text) | implied)
    return Content(stems_of(WORD.findall(text)), tuple(_mentions(text)), multipliers, values)


def stems_of(words: Sequence[str]) -> frozenset[str]:
    kept = (word for word in words if len(word) > 2 and word not in COMMON_WORDS)
    return frozenset(re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:6] for word in kept)


def _mentions(text: str) -> Iterator[Mention]:
    # "One" and "two" are pronouns too, and the 3 of "mp3" is part of a name.
    spelled = [
        each
        for each in spelled_numerals(text)
        if each.value > 2 and not NO_NEW_NUMBER.search(text[max(each.start - 7, 0) : each.start])
    ]
    written = [each for each in numerals(text) if not re.match("[a-z_]", text[each.start - 1 : each.start])]
    for numeral in (*written, *spelled):
        pieces = re.findall(r"[\d.]+|[a-z]+", numeral.text)
        parts = {value for piece in pieces for value in numbers_stated(piece)} if pieces[1:] else set()
        unit = UNIT.match(text, numeral.end)
        readings = numbers_stated(text[numeral.start : unit.end() if unit else numeral.end]) - parts
        yield Mention(numeral.text, frozenset(readings | {numeral.value}), frozenset(parts))
