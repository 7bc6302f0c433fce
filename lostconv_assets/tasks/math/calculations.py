"""Tells what goes into a calculation from what comes out of it, whether it is in signs or in words."""

import re

DRESSING = r"(?:[ *$\\(\[\u20ac\u00a3]|<\w+>|\\?(?:mathbf|textbf|text)\{){0,8}\Z"
"""Currency signs and markup between a word and the number that follows it."""

_UNIT = r"[ *%/'a-z-]{0,40}?(?:\([^()]{0,40}\)|\\text\{[^{}]{0,40}\})?[ )$%\\]{0,4}"
OPERATOR = re.compile(
    rf"{_UNIT}(?:[-+\u2212\u00d7\u00f7/\u00b7]|(?<!\*)\*(?!\*)|\\(?:times|div|cdot)|\bx|(?<=%) of"
    r"|\b(?:times|plus|minus|(?:multiplied|divided|increased|decreased|reduced) by|added to|subtracted from)"
    rf"(?: (?:the|an?|another|his|her)(?: [a-z]{{1,15}})?)?){DRESSING}",
    re.IGNORECASE,
)
"""All that stands between two operands: a unit or a note, then a sign or its word."""
NAMES_OPERATION = re.compile(
    r"\b(?:(?:sum|product|difference|quotient|average) (?:of|between)"
    rf"|(?:add|subtract|multiply|divid|convert)(?:e|ing)?)(?: the)?{DRESSING}",
    re.IGNORECASE,
)
JOINS_OPERANDS = re.compile(rf"{_UNIT}\b(?:and|by|from)(?: the)?{DRESSING}")

_ROUGHLY = rf"(?: an?(?: [a-z]{{1,12}}){{1,2}} of)?(?: (?:about|approximately|exactly))?{DRESSING}"
AFTER_EQUALS = re.compile(rf"(?:[=\u2248]|\\approx|>>){DRESSING}")
AFTER_YIELDS = re.compile(
    r"\b(?:equal(?:s|l?ing)|yield(?:s|ing)|result(?:s|ing) in|total(?:s|l?ing)|gives(?: us)?"
    r"|(?:to|and|we|you) get"
    r"|(?:equal|equivalent|comes?|amounts?|adds? up|round(?:s|ed)(?: up| down)?|simplifies|leading) to)"
    + _ROUGHLY
)
AFTER_CONTINUES = re.compile(rf"\b(?:(?:which|that) is|giving(?: us)?|leaving|making){_ROUGHLY}")


def are_operands(before: str, between: str) -> bool:
    """Of two numbers, given the text before the first and the text between them."""
    return bool(
        OPERATOR.fullmatch(between) or (NAMES_OPERATION.search(before) and JOINS_OPERANDS.fullmatch(between))
    )


def is_result(before: str, follows_a_number: bool, follows_a_calculation: bool) -> bool:
    """Of a number, given the text before it and what its sentence has had so far."""
    return bool(
        AFTER_EQUALS.search(before)
        or (follows_a_number and AFTER_YIELDS.search(before))
        or (follows_a_calculation and AFTER_CONTINUES.search(before))
    )
