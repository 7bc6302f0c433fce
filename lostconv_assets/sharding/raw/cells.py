"""Refuses a cell that has two readings, since the wrong one would score right replies as 0."""

import re

from lostconv_assets.sharding.raw.rows import BadRow
from lostconv_assets.sharding.raw.workbook_cells import AS_TEXT, Unreadable

FAILED_FORMULA = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)|Err:5\d\d")
ACCOUNTING_NUMBER = re.compile(r"[$€£]?\s*(?:\([$€£]?[\d.,]+\)|[\d.,]+-)")
SHORTENED_NUMBER = re.compile(r"\dE[-+]\d\d")
"""How a spreadsheet shows a number that has more digits than fit, however many it keeps."""

NUMBER = re.compile(r"\d+(?:[.,']\d+|\s\d{3}(?!\d))*")
AMOUNT = re.compile(rf"(?:[A-Z]{{3}}|[A-Z]{{1,2}}\$)?\W*{NUMBER.pattern}(?:E[-+]\d+)?\s?(?:[^-\d\s.,]\S*)?")
"""One number with its currency or unit, as a spreadsheet formats it."""
BRACKETED = re.compile(r"[(\[][^)\]]*[)\]]|(?:\\|_)\{[^}]*\}|\\langle.*?\\rangle")
"""A point, an interval, a set or an index, whose commas divide its members."""
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
COMMA_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
POINT_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3}){2,}")
DECIMAL_COMMA = re.compile(r"\d[\d.\s']*,\d+")

# As spreadsheets shorten them in English, German, Dutch, French, Spanish, Portuguese and Italian.
MONTH = (
    "(?:janv?|ene|gen|f[eé][bv]r?|m[aä]r[sz]?|mr[tz]|a[pbv]r|ma[yig]|mei|jun|juin|giu|jul|juil|lug"
    "|aug|ago|ao[uû]t|sept?|set|o[ckut]t|nov|d[eéi][cz])"
)
SHORT_DATE = re.compile(rf"\d\d?(?:[-/]|\. ?){MONTH}\.?|{MONTH}\.?[-/]\d\d", re.IGNORECASE)
"""What a spreadsheet makes of 1/2 or 3-4."""
ANY_DATE = re.compile(
    rf"\d\d?\W+{MONTH}\W*\d*|{MONTH}\W+\d+|\d+([-/.])\d\d?\1\d{{4}}|\d{{4}}([-/])\d\d\2\d\d|\d+:\d\d(?::\d\d)?"
    r"|\d\d?[月월] ?\d\d?[日일]",
    re.IGNORECASE,
)


def check_cell(heading: str, value: object, may_name_an_error: bool = False) -> None:
    """For any cell that is used."""
    if isinstance(value, Unreadable):
        raise BadRow(f"its `{heading}` {value.cause}")
    if isinstance(value, str) and FAILED_FORMULA.fullmatch(value) and not may_name_an_error:
        raise BadRow(f"its `{heading}` is {value}, a formula's error")


def check_option(option: str, delimiter: str | None) -> None:
    if delimiter and SHORT_DATE.fullmatch(option):
        raise BadRow(f"the option {option} may be a date that a spreadsheet made of a fraction. {AS_TEXT}")


def check_answer(answer: object, delimiter: str | None, is_math: bool) -> None:
    """`delimiter` is that of a text file, where nothing tells a number from a date or from text."""
    if not isinstance(answer, str):
        return
    if is_math:
        answer = answer.rpartition("####")[2].strip()
    if is_math and ACCOUNTING_NUMBER.fullmatch(answer) and not _is_pair(answer):
        raise BadRow(f"the answer {answer} may be negative. Write it bare, or after a minus sign")
    if not delimiter:
        return
    if SHORT_DATE.fullmatch(answer) or (is_math and ANY_DATE.fullmatch(answer)):
        raise BadRow(
            f"the answer {answer} may be a date or time that a spreadsheet made of 1/2, 3-4 or the like. "
            f"{AS_TEXT}; spell out the month of a real date"
        )
    # In a sentence that is compared as text, no number is given a value.
    if not (is_math or AMOUNT.fullmatch(answer)):
        return
    if SHORTENED_NUMBER.search(answer):
        raise BadRow(
            f"the answer {answer} may be a long number that a spreadsheet shortened. {AS_TEXT}, "
            "in full or with a small e, as in 6.02e23"
        )
    divided = BRACKETED.sub(lambda members: members[0].replace(",", ", "), answer)
    if any(_is_ambiguous(number, delimiter, is_math) for number in NUMBER.findall(divided)):
        raise BadRow(
            f"the answer {answer} is ambiguous, since a point or a comma may mark decimals or thousands. "
            "Write it with a decimal point and no thousands mark, and save as .xlsx or with commas "
            "between the cells. In a list, put a space after each comma"
        )


def _is_pair(answer: str) -> bool:
    """(1,2) is a point or an interval, but (1,200) may be an amount."""
    return bool(re.fullmatch(r"\([\d.]+(?:,(?!\d{3}\b)[\d.]+)+\)", answer))


def _is_ambiguous(number: str, delimiter: str, is_math: bool) -> bool:
    if delimiter != "," and THOUSANDS_OR_DECIMAL.fullmatch(number):
        return True
    if COMMA_THOUSANDS.fullmatch(number):
        return False
    # As text, 192.168.100.200 is an address. In a comma-separated file, 1,5 is a list.
    if POINT_THOUSANDS.fullmatch(number):
        return is_math or delimiter == ";"
    return bool(DECIMAL_COMMA.fullmatch(number)) and (is_math or delimiter != ",")
