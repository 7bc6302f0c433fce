"""The text of one cell of a workbook, whose format may show something other than what it stores."""

import re
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

AS_TEXT = "Format the cell as text and type it again"
MOST_DIGITS = 15
"""A spreadsheet turns any further digit into 0."""

# In a number format: a currency, a colour, spacing, and the marks around literal text.
DECORATION = re.compile(r"""\[[^\]]*\]|[_*].|"(?:[A-Z]{3}|[A-Z]{1,2}\$|kr|zł|Kč) ?"|[\\"\s()+$€£¥₹]""")
LITERAL = re.compile(r'"[^"]*"|[\\_*].')
PLAIN_FORMAT = re.compile(r"(?:general|@|(?P<whole>[#?0,]*[#?0])?(?:\.[#?0]*)?(?:e-?0+)?)%?", re.IGNORECASE)
"""One that at most rounds a number and groups its digits."""

SHIFTED = {
    "superscript": dict(zip("0123456789+-\u2212()n ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ⁿ ", strict=True)),
    "subscript": dict(zip("0123456789+-\u2212()n ", "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎ₙ ", strict=True)),
}


class Unreadable(str):
    """A cell that does not tell what was typed into it. A column that nobody reads may hold one."""

    cause: str

    @classmethod
    def because(cls, shown: object, cause: str) -> "Unreadable":
        cell = cls(shown)
        cell.cause = cause
        return cell


def cell_text(cell: Any, typed: Any) -> str:
    """The same text as in a comma-separated copy, except that a number is never rounded for show.

    `typed` is the same cell with its formula in place of the result.
    """
    value = cell.value
    if value is None:
        if typed.data_type == "f" and cell.data_type == "n":
            return Unreadable.because("=", "is a formula with no stored result. Open the file and save it")
        return ""
    if isinstance(value, date | time | timedelta):
        return Unreadable.because(
            value,
            f"is stored as the date or time {str(value).removesuffix(' 00:00:00')}, which a spreadsheet "
            f"also makes of 1/2 or 3:4. {AS_TEXT}",
        )
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    return _rich_text(cell) if isinstance(value, list) else _cleaned(str(value))


def _number(value: float, number_format: str) -> str:
    stored = Decimal(f"{value:.{MOST_DIGITS}g}")
    if abs(stored) >= 10**MOST_DIGITS:
        return Unreadable.because(value, f"is {value}, a long number that may have lost digits. {AS_TEXT}")
    first_section = number_format.partition(";")[0]
    plain = PLAIN_FORMAT.fullmatch(DECORATION.sub("", first_section))
    # A bare % multiplies by 100, but a quoted one is only shown.
    number = stored.scaleb(2) if "%" in LITERAL.sub("", first_section) else stored
    if not plain or (plain["whole"] or "").count("0") > len(str(abs(int(number)))):
        return Unreadable.because(
            f"{stored:f}",
            f"is stored as {stored:f}, but its format, {number_format}, shows something else. {AS_TEXT}",
        )
    return f"{number.normalize():f}{'%' if plain[0].endswith('%') else ''}"


def _rich_text(cell: Any) -> str:
    """Raised and lowered text keeps its place, or 10³ would be 103."""
    parts = []
    for run in cell.value:
        text, font = str(run), getattr(run, "font", cell.font)
        if font.strike and text.strip():
            return Unreadable.because(cell.value, f"has {text!r:.60} struck out. Delete it, or its line")
        if shifted := SHIFTED.get(font.vertAlign):
            if not shifted.keys() >= set(text):
                cause = f"has {text!r:.60} as a {font.vertAlign}. Write it as plain text, such as 2^x or x_i"
                return Unreadable.because(cell.value, cause)
            text = "".join(map(shifted.__getitem__, text))
        parts.append(text)
    return _cleaned("".join(parts))


def _cleaned(text: str) -> str:
    from openpyxl.utils.escape import unescape

    return unescape(text).replace("\r\n", "\n").strip()
