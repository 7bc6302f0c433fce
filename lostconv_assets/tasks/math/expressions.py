"""Finds the expressions in a reply, so that none of their parts is taken for an answer."""

import re
from collections.abc import Iterator

from lostconv_assets.tasks.math.notation import MATH_WORDS, SUPERSCRIPTS, TEXT, WORD, tidy
from lostconv_assets.tasks.math.plain_numbers import value_of
from lostconv_assets.tasks.numbers import GROUPING, VULGAR_FRACTIONS

Span = tuple[int, int]

# A dollar sign opens a formula only by Pandoc's rule, which leaves "$5 and $6" alone.
TYPESET = re.compile(
    r"\\\[(.{1,600}?)\\\]|\\\((.{1,600}?)\\\)|\$\$(.{1,600}?)\$\$"
    r"|(?<![\\\w$])\$((?![\s,.])(?:\\.|[^$\n\\]){1,300}+)(?<![\s(=*/])\$(?![\d.]?\d)"
    r"|\\begin\{(?:align|equation|gather)\*?\}(.{1,2000}?)\\end\{(?:align|equation|gather)\*?\}",
    re.DOTALL,
)
SIDE_END = re.compile(
    r"\\begin\{[pb]matrix\}.*?\\end\{[pb]matrix\}"
    r"|(?P<end>&?=|\\approx|\u2248|\\(?:Rightarrow|implies|q?quad)|\\\\|\\(?:begin|end)\{\w+\*?\}|\Z)",
    re.DOTALL,
)

_BRACES = r"\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]{0,40}+\}){0,60}+\}){0,80}+\}"
_LETTER = r"(?<![A-Za-z'\u2019\\])[A-Za-z](?![A-Za-z'\u2019])"
_BRACKETS = rf"\((?:[^()A-Za-z=\n]|{_LETTER}|\\[a-z]++|{MATH_WORDS}|\([^()=\n]{{1,40}}+\)){{1,60}}+\)"
_NUMBER = rf"(?:\\?\$)?(?:\d++(?:{GROUPING}\d{{3}}(?!\d))*+(?:\.\d++)?+|\.\d++|[{VULGAR_FRACTIONS}])"
_SIGN = (
    r"[\u221a\u221b\u00b1]|\\pm\b|\+/-|\b(?:the )?(?:square root of|root(?= \d))"
    rf"|(?:\\|(?<![A-Za-z]))(?!pi)(?:{MATH_WORDS})(?![a-z])"
)
_SYMBOL = rf"[\u03c0\u221e]|(?:\\|(?<![A-Za-z]))pi\b|\\[dt]?(?:frac|binom){_BRACES}{_BRACES}"
_SIGNED = rf"(?:{_SIGN})(?:\[\d\])? ?(?:{_NUMBER}|{_BRACES}|{_BRACKETS}|{_LETTER})"
_VARIABLE = rf"(?![aAI] [\w$]){_LETTER}|(?<=\d)[a-z]{{1,2}}(?![A-Za-z])"
_TIMES_AS_MUCH = r"x (?:as|more|less|the|[a-z]{3,}er)\b"
_AFTER = (
    rf"[\^_](?:-?\w++|{_BRACES}|{_BRACKETS})|[{SUPERSCRIPTS}]++|(?<=\d)\\overline{_BRACES}"
    r"|(?<=\d) (?:squared|cubed|factorial|and a half)\b"
)
_NAMED_TERM = (
    r" \+ [a-z]++(?: [a-z]++){0,3}+(?=[.*)]|$)| ?[-+\u2212] ?(?:[a-z]++_\w++|\\text\{[^{}]{1,60}+\})"
)
"""An unknown in words, as in "$60 + tax". A dash before plain words is punctuation."""
_FACTOR = (
    rf"(?:{_SIGNED}|{_SYMBOL}|{_NUMBER}|(?!{_TIMES_AS_MUCH})(?:{_VARIABLE})|{_BRACKETS})(?:{_AFTER}){{0,4}}+"
)
_OPERATOR = (
    r" ?(?:[-+/\u2212\u00d7\u00f7\u00b7]|(?<!\*)\*(?!\*)|\\(?:times|cdot|div)\b) ?"
    r"| x (?=[$\d(])|(?<=\d):(?=\d)"
    rf"| (?:plus|minus|times) (?={_VARIABLE}|{_SIGNED}|{_SYMBOL})| to the power(?: of)? "
    rf"| (?={_SIGNED}|{_SYMBOL}|[xyn](?:[.,*$]|\Z))|"
)
RUN = re.compile(
    # The lookahead passes over ordinary words quickly.
    rf"(?<![\w\\^])(?=[^A-Za-z\s]|.[^A-Za-z]|{MATH_WORDS}|the [sr]|square|root)"
    rf"-?{_FACTOR}(?:(?:{_OPERATOR}){_FACTOR}){{0,40}}+(?:{_NAMED_TERM})?"
)
"""Numbers, variables and signs that operators join, with no word between them."""

ONE_NUMBER = re.compile(rf"-?{_NUMBER}")
HAS_A_VALUE = re.compile(r"[\d\u03c0]|\\(?:pi|infty|frac|sqrt|sin|cos|tan|cot|sec|csc)|[a-z] ?[-+] ?[a-z]\b")
ARITHMETIC = re.compile(
    r"(?:[-+*/().$% \d\u00d7\u00f7]|(?<=\d),(?=\d{3}))*+"
    r"|[^\\^]*\\frac\{[-+*/().,\d ]+\}\{[-+*/().,\d ]+\}[^\\^]*"
)
RANGE = re.compile(r"\$?[\d.,]+[-\u2013]\$?[\d.,]+")
WORKED_OUT = re.compile(r"[^\n=\u2248]{0,80}?(?:[=\u2248]|\\approx)")


def find_expressions(text: str) -> list[Span]:
    """In order. A sum that is then worked out is none: its numbers stand for themselves."""
    formulas = TYPESET.finditer(text) if "$" in text or "\\" in text else ()
    spans = [span for formula in formulas for span in _sides(text, formula)]
    covered = {at for span in spans for at in range(*span)}
    spans += [
        run.span()
        for run in RUN.finditer(text)
        if not ONE_NUMBER.fullmatch(run[0])
        and covered.isdisjoint(range(*run.span()))
        and re.search("[\\d\u03c0]", run[0])
        and not RANGE.fullmatch(run[0])
        and _is_expression(text, *run.span())
    ]
    return sorted(spans)


def is_arithmetic(expression: str) -> bool:
    """Whether it has only numbers and the four operations."""
    if ARITHMETIC.fullmatch(expression) and "\\" not in expression:  # most need no tidying
        return True
    return bool(ARITHMETIC.fullmatch(tidy(expression))) and not has_variables(expression)


def has_variables(expression: str) -> bool:
    return bool(re.search(r"(?<![\\A-Za-z])(?![pb]matrix)[A-Za-z]", tidy(expression)))


def has_words(text: str) -> bool:
    return bool(re.search(WORD, re.sub(rf"{TEXT}\{{[^{{}}]*\}}|\\(?:begin|end)\{{\w+\*?\}}", "", text)))


def _sides(text: str, formula: re.Match[str]) -> Iterator[Span]:
    """The expressions between the equals signs of a typeset formula."""
    start, end = formula.span(formula.lastindex or 0)
    if formula[4] and has_words(formula[4]):  # two prices after all
        return
    first = start
    for mark in SIDE_END.finditer(text, start, end):
        if mark["end"] is None:
            continue
        side = text[start : mark.start()]
        span = start + len(side) - len(side.lstrip(" \n&")), start + len(side.rstrip(" \n.,"))
        if mark["end"] == "=" and start == first and text[mark.end() : end].strip(" \n.,") == "0":
            if has_variables(side) and HAS_A_VALUE.search(side):  # the equation itself is the result
                yield span[0], end
                return
        elif HAS_A_VALUE.search(side) and not has_words(tidy(side)) and _is_expression(text, *span):
            yield span
        start = mark.end()


def _is_expression(text: str, start: int, end: int) -> bool:
    span = text[start:end]
    if WORKED_OUT.match(text, end) and is_arithmetic(span):
        return False
    return ":" in span or value_of(span) is None
