"""Rewrites the many ways to typeset an answer as one, without its dressing and units."""

import re
import unicodedata
from functools import lru_cache

from lostconv_assets.tasks.numbers import SCALES

FUNCTIONS = "arcsin|arccos|arctan|sinh|cosh|tanh|sin|cos|tan|cot|sec|csc|log|ln|exp"
MATH_WORDS = rf"{FUNCTIONS}|sqrt|pi"
SHORT_UNITS = "[cmk]m|[km]g|m[lLs]|ft|in|yd|mi|oz|lbs?|hrs?|sq|[mk]ph|mpg|kWh?|st|nd|rd|th|[ap]m|[AP]M"
"""Those that could be taken for a product of variables."""
WORD = (
    rf"(?<![\\A-Za-z])(?!(?:{MATH_WORDS}|{'|'.join(SCALES)})(?![A-Za-z]))"
    rf"(?:{SHORT_UNITS}|(?=[A-Za-z]{{0,3}}[aeiouAEIOU])[A-Za-z]{{3,}}+|[A-Za-z]{{4,}}+)(?![A-Za-z])"
)
UNIT_POWER = r"(?:\^\{?[23]\}?)?"
SUPERSCRIPTS = "\u2070\u00b9\u00b2\u00b3\u2074-\u207b\u207f"
SIGNS = str.maketrans(
    {
        **dict.fromkeys("\u2212\u2013", "-"),
        **dict.fromkeys("\u00d7\u00b7\u22c5", "*"),
        **dict.fromkeys("\u00f7\u2044", "/"),
        **dict.fromkeys("\u00a0\u2009\u202f~\n\t", " "),
        **dict.fromkeys("\u20ac\u00a3\u00a5\u20b9\u00a2`", ""),
        "\u03c0": r"\pi ",
        "\u03b8": r"\theta ",
        "\u221a": r"\sqrt ",
        "\u221b": r"\sqrt[3]",
        "\u221e": r"\infty ",
        "\u00b1": r"\pm ",
        "\u2264": r"\le ",
        "\u2265": r"\ge ",
        "\u2260": r"\ne ",
        "\u2248": r"\approx ",
        "\u2208": r"\in ",
        "\u222a": r"\cup ",
    }
)
TEXT = r"\\(?:text(?:bf|it|rm|normal)?|mbox|mathrm|operatorname) ?"
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\\\(?:\[\w{1,6}\])?", ";"),  # first, so that no later step takes half of it
        (r"(?<=\d)(?:\{,\}|,\\! ?|\\[,;: ])(?=\d{3}(?!\d))", ""),
        (r"(?<=[\d)])\*\*(?=[\d(])", "^"),
        (r"\\?[$%]|\\[()\[\]!]|\*\*|\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-z])", ""),
        (r"\\(?:text)?color\{\w+\}|\\(?:[lL]arge|LARGE|[hH]uge|small|bf|it|rm)(?![a-z]) ?", ""),
        (r"\\[,;: ]|\\q?quad", " "),
        (r"\\(?:pounds|euro|textdollar)\b|\^\{?(?:\\\w+)?\{?(?:st|nd|rd|th)\}?\}?", ""),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\(?:times|cdot|ast)(?![a-z])|(?<=\d) ?x ?(?=\d)|(?<=\d) times (?=\w\b)", "*"),
        (r"\\div(?![a-z])", "/"),
        (r"\\([lgn]e)q(?:slant)?", r"\\\1"),
        (r"<=", r"\\le "),
        (r">=", r"\\ge "),
        (r"\\lt\b", "<"),
        (r"\\gt\b", ">"),
        (r"[(\[] ?\\begin\{(?:matrix\}|array\}\{\w+\})", r"\\begin{pmatrix}"),
        (r"\\end\{(?:matrix|array)\} ?[)\]]", r"\\end{pmatrix}"),
        (r"\\langle", "("),
        (r"\\rangle", ")"),
        (r"\\[lr]?vert", "|"),
        (r"\\(?:emptyset|varnothing)", r"\\{\\}"),
        (r"\^ ?(?:\\circ|\{\\circ\})|\\degree", "\u00b0"),
        (r"\\(?:boxed|fbox|mathbf|mathsf|mathtt|mathit|bm|boldsymbol|underline) ?(?=\{)", ""),
        (rf"{TEXT}\{{ *(and|or|[ei]|{MATH_WORDS}|{'|'.join(SCALES)})\b([^{{}}]*)\}}", r" \1\2 "),
        # Words set as text after a value are its unit. The mark keeps "5 hours 30 minutes" from closing up.
        (rf"(?<=[\w}})\u00b0])(?: *+/?{TEXT}\{{[^{{}}\d]*+\}}{UNIT_POWER})++", "'"),
        (rf"{TEXT}\{{([^{{}}]*)\}}", r" \1 "),
        (TEXT, ""),
        (r"'(?= *+(?:[,)}=]|and\b|or\b|\\approx|$))", ""),
        (r"(?<=\d):00(?![\d:])", ""),
        (r" and a half\b", "+1/2"),
        (r" plus ", "+"),
        (r" minus ", "-"),
        (r"(?<=\d) squared\b", "^2"),
        (r"(?<=\d) cubed\b", "^3"),
        (r"(?<=\d) factorial\b", "!"),
        (r" to the power(?: of)? ", "^"),
        (r"(?: times)? ?\b(?:the )?(?:square root of|root) (?=\d)", " sqrt "),
        (r"(?:\\|(?<![A-Za-z]))sqrt ?(\d[\d.]*+)", r"\\sqrt{\1}"),
        (rf"(?<![\\A-Za-z])({MATH_WORDS})(?![A-Za-z])", r"\\\1"),
        (r" {2,}+", " "),
    ]
]
TRAILING_UNIT = re.compile(rf"(?<=[\w}})])(?:(?: |(?<=\d)|/){WORD}{UNIT_POWER})++$")


@lru_cache(maxsize=256)  # finding, comparing and parsing each ask for the same text
def tidy(text: str) -> str:
    """LaTeX with one spelling for each sign, and no delimiters, spacing, currency or units in `\\text`."""
    text = re.sub(f"[{SUPERSCRIPTS}]+", lambda run: f"^{{{unicodedata.normalize('NFKC', run[0])}}}", text)
    text = text.translate(SIGNS)
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    # Degrees are a unit like any other, except as the argument of a function.
    text = re.sub("\u00b0[CF]?", r"\\degree " if re.search(rf"\\(?:{FUNCTIONS})", text) else "", text)
    return text.strip().rstrip(" .,")


def formula_of(text: str) -> str:
    """The tidy text without a unit in words at its end, and with commas for "and" and "or"."""
    return TRAILING_UNIT.sub("", re.sub(r",? (?:and|or) ", ",", tidy(text)))
