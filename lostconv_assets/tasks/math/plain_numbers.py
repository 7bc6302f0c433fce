"""Tells a plain number, with whatever words and units, from an expression that only contains one."""

import re
from fractions import Fraction
from functools import lru_cache

from lostconv_assets.tasks.math.notation import MATH_WORDS, SHORT_UNITS, UNIT_POWER, tidy
from lostconv_assets.tasks.numbers import NUMERAL, numerals, spelled_numerals

MAX_ANSWER_CHARACTERS = 1000
"""A longer text is no one's answer, and is not looked into."""

NUMBER = "\0"
"""Stands for the number while what surrounds it is examined."""
SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "bn": 10**9}
SUFFIX = re.compile(rf"({'|'.join(SUFFIXES)})\b")
NAMING = re.compile(rf"^[^{NUMBER}=<>+*/^\\-]*(?:=|\\approx)|\\approx")
WORDING = re.compile(
    rf"""
    (?<={NUMBER})(?:{SHORT_UNITS}|[mgshlL]|{"|".join(SUFFIXES)}|[A-Za-z]{{4,}})\b{UNIT_POWER}
  | (?<={NUMBER})[ ][mgshlLCFKNVWJ]\b{UNIT_POWER}
  | (?:(?<={NUMBER})-|/[ ]?)[A-Za-z]{{2,}}+ | /[mgshdL]\b{UNIT_POWER}
  | (?<![\\{NUMBER}\w])(?!(?:{MATH_WORDS})\b)
    (?:(?:[ap]\.m|[A-Za-z][A-Za-z'\u2019]++)(?:-[A-Za-z]++)*+|[aAI](?=[ ]\w|:)){UNIT_POWER}
  | [^\W\x00-\x7f\u0370-\u03ff]
    """,
    re.VERBOSE,
)
POWER_OF_A_UNIT = re.compile(r"(?<=\d m)\^\{?[23]\}?$")
PUNCTUATION = re.compile(rf"[{NUMBER} .,:;?(){{}}\[\]\"'#\u3002]*")


@lru_cache(maxsize=1024)  # a reference is compared with every number of every reply
def value_of(answer: str) -> Fraction | None:
    """None unless the text names exactly one number, and does nothing to it."""
    if len(answer) > MAX_ANSWER_CHARACTERS:
        return None
    if NUMERAL.fullmatch(answer):  # by far the commonest
        return next((number.value for number in numerals(answer)), None)
    text = tidy(answer).strip("*_")
    text = POWER_OF_A_UNIT.sub("", text)
    found = numerals(text) or spelled_numerals(text)
    if len({number.value for number in found}) != 1:
        return None
    around = text
    for number in reversed(found):
        around = f"{around[: number.start]}{NUMBER}{around[number.end :]}"
    is_pair = re.search(r"[(\[].*,", text) and not re.search("[A-Za-z]", text)
    is_run = re.search(f"{NUMBER}[ ,:;(){{}}]*{NUMBER}", around)
    if is_pair or is_run or not PUNCTUATION.fullmatch(WORDING.sub("", NAMING.sub("", around))):
        return None
    suffix = SUFFIX.match(text, found[0].end)
    return found[0].value * (SUFFIXES[suffix[1]] if suffix else 1)
