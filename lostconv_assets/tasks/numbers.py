"""Numbers in text, as exact values."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

MAX_NUMERAL_CHARACTERS = 200
"""Longer runs of digits are no one's answer, and slow to convert."""

SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
CARDINALS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
PARTS = {word: value for word, value in ORDINALS.items() if value > 2} | {"half": 2, "halve": 2, "quarter": 4}
AMOUNTS = {
    word: value
    for value, words in {
        1: "once single",
        2: "twice double doubled pair couple both",
        3: "thrice triple tripled",
        4: "quadruple quadrupled",
        10: "decade",
        12: "dozen",
        100: "century",
    }.items()
    for word in words.split()
}

VULGAR_FRACTIONS = "\u00bc-\u00be\u2150-\u215e"
# A plain space groups digits too, but not in "2 100-meter laps", "3 500 ml bottles" or "3 100/200".
_IS_A_SIZE = r"\d{3}(?:-[a-z]|/\d|(?<!000)[ ]?(?:m[lL]|[km]?g|oz|lb)[ ][a-z]{3,}s\b)"
GROUPING = rf"(?:,|\{{,\}}|,?\\[,!;: ][ ]?|[\u00a0\u2009\u202f]|[ ](?!{_IS_A_SIZE}))"
NUMERAL = re.compile(
    rf"""
    (?=[-\u2212\u2013\\.\d{VULGAR_FRACTIONS}])  # passes over ordinary letters quickly
    (?P<minus>(?<![\w)\]%}}-])[-\u2212\u2013](?:\\?[$\u20ac\u00a3])?)?
    (?:
        (?:(?<![\d.])(?P<latex_whole>\d{{1,3}})[ ]?)?
        \\[dt]?frac\{{(?P<latex_top>\d++)\}}\{{(?P<latex_bottom>\d++)\}}
      | (?:(?<![\d.])(?P<vulgar_whole>\d++)[ ]?)?(?P<vulgar>[{VULGAR_FRACTIONS}])
      | (?<![\d./])(?:(?P<whole>\d{{1,3}})[ ](?=\d/\d(?!\d)))?(?P<top>\d++)/(?P<bottom>\d++)(?![.,/]\d)
      | (?P<decimal>
            (?:\d{{1,3}}(?:{GROUPING}\d{{3}}(?!\d))++|\d++)(?:\.\d++)?+(?:e[-+]?\d{{1,2}}(?!\w))?
          | (?<![\w.)])\.\d++
        )
        (?:[ ](?P<scale>{"|".join(SCALES)})\b)?
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_WORD = "|".join([*CARDINALS, *SCALES])
_INITIALS = "".join(sorted({word[0] for word in [*CARDINALS, *SCALES]}))
_JOINT = "[ -]|(?<=hundred) and |(?<=thousand) and "
SPELLED = re.compile(
    rf"\b(?=[{_INITIALS}])(?:{_WORD})\b(?:(?:{_JOINT})(?:{_WORD})\b){{0,12}}",
    re.IGNORECASE | re.ASCII,
)
CLOCK = re.compile(r"(?<![\d:])(\d{1,2})(?::\d\d)? ?([ap])\.?m\b", re.ASCII)
COUNTED = re.compile(rf"[ -](?:(and a half)|(dozen)|({'|'.join(PARTS)})s?)\b")
HUNDREDTHS = re.compile(r" ?(?:\\?%|per ?cent|cents?\b)")


@dataclass(frozen=True)
class Numeral:
    text: str
    value: Fraction
    start: int
    end: int


def numerals(text: str) -> list[Numeral]:
    """The numbers written in digits, in order: `-3`, `1,200.50`, `12 000`, `\\frac{3}{4}`, `2 million`."""
    return [
        Numeral(found[0], value, *found.span())
        for found in NUMERAL.finditer(text)
        if len(found[0]) <= MAX_NUMERAL_CHARACTERS and (value := _value(found)) is not None
    ]


def spelled_numerals(text: str) -> list[Numeral]:
    """The whole numbers written in words, in order: `seven`, `two hundred and forty-one`."""
    return [
        Numeral(found[0], Fraction(_spelled_value(found[0])), *found.span())
        for found in SPELLED.finditer(text)
    ]


def numbers_stated(text: str) -> set[Fraction]:
    """Every value that a reader could take from the text: "25%" gives 25 and 1/4, "10 PM" 10 and 22."""
    text = text.lower()
    stated: set[Fraction] = set()
    for numeral in [*numerals(text), *spelled_numerals(text)]:
        stated.update(_readings(numeral, text))
    for word in re.findall(r"[a-z]+", text):
        singular = word.removesuffix("s")
        stated.update(Fraction(table[singular]) for table in (ORDINALS, PARTS, AMOUNTS) if singular in table)
        if singular in PARTS:
            stated.add(Fraction(1, PARTS[singular]))
        if word in CARDINALS:
            stated.add(Fraction(CARDINALS[word]))
    for hour, half_of_day in CLOCK.findall(text):
        stated.add(Fraction(int(hour) % 12 + (12 if half_of_day == "p" else 0)))
    return stated


def _readings(numeral: Numeral, text: str) -> Iterator[Fraction]:
    yield from (numeral.value, abs(numeral.value))
    # "3/4" may be a date, "2 million" a count of millions, and "100,200" a list.
    yield from map(Fraction, re.findall(r"[0-9]+(?:\.[0-9]+)?", numeral.text))
    if HUNDREDTHS.match(text, numeral.end):
        yield numeral.value / 100
    if counted := COUNTED.match(text, numeral.end):
        if counted[1]:
            yield numeral.value + Fraction(1, 2)
        else:
            yield numeral.value * 12 if counted[2] else numeral.value / PARTS[counted[3]]
    if text.startswith("k", numeral.end) and not text[numeral.end + 1 : numeral.end + 2].isalpha():
        yield numeral.value * 1000


def _value(found: re.Match[str]) -> Fraction | None:
    if found[0].isdigit():  # by far the commonest
        return Fraction(int(found[0]))
    if found["decimal"]:
        scale = SCALES.get((found["scale"] or "").lower(), 1)
        value = Fraction(re.sub(GROUPING, "", found["decimal"])) * scale
    elif found["vulgar"]:
        part = Fraction(unicodedata.numeric(found["vulgar"])).limit_denominator(10)
        value = int(found["vulgar_whole"] or 0) + part
    else:
        whole, top, bottom = (
            int(found[part] or found[f"latex_{part}"] or 0) for part in ("whole", "top", "bottom")
        )
        if not bottom:
            return None
        value = whole + Fraction(top, bottom)
    return -value if found["minus"] else value


def _spelled_value(words: str) -> int:
    total = group = 0
    for word in re.split("[ -]", words.lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += CARDINALS.get(word, 0)
    return total + group
