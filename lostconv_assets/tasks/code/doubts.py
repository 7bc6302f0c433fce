"""Reasons to distrust a code instruction, from its problem and its tests."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from unicodedata import normalize

from lostconv_assets.tasks.code.comparing import TOLERANCE
from lostconv_assets.tasks.code.fields import CodeFields
from lostconv_assets.tasks.code.suite import Suite
from lostconv_assets.tasks.code.syntax import parse_or_empty

ANY_ORDER = re.compile(
    r"\b(?:any|arbitrary|no particular|whatever) order\b|\bregardless of (?:the |their )?order"
    r"|\border(?:ing)?\b[^.\n]{0,60}?\b(?:(?:does ?n[o']t|not) matter|(?:not |n't |un)important|irrelevant)",
    re.IGNORECASE,
)
ANY_ANSWER = re.compile(
    r"\b(?:return|output|print) any (?:(?:one )?of them|one\b|valid\b|such\b)|\breturn any[.,]", re.IGNORECASE
)
# Copied from a web page, 10 to the power of -5 often reads `10-5`.
ALLOWANCE = re.compile(
    r"\b(?:within|tolerance|error|precision|accura\w+|differ\w*)\b[^.\n]{0,60}?"
    r"(?:(?:\b10[ ^*{(]*+(?:<sup>)?|\b1(?:\.0)?e)[-\u2212\u207b]"
    r"(?P<power>\d\d?|[\u00b9\u00b2\u00b3\u2074-\u2079])"
    r"|(?P<decimal>\b0\.0\d*+))",
    re.IGNORECASE,
)
IGNORES_ORDER = re.compile(r"\b(?:sorted|sort|set|frozenset|Counter)\(")
IS_TOLERANT = re.compile(r"\b(?:f?abs|isclose|allclose|approx|round)\(")


def find_doubts(fields: CodeFields, suite: Suite) -> Iterator[str]:
    if len({"".join(case.expected.split()) for case in suite.cases}) == 1:
        yield "every case expects the same result, so a function that always returns it passes"
    asked = [each for each in fields.signatures if each.name == fields.function_name]
    if asked and not asked[-1].takes(suite.n_arguments):
        yield f"the tests pass {suite.n_arguments} arguments, which {asked[-1].name} does not take"

    problem, test = " ".join(fields.problem.replace("**", "^").split()), fields.test or ""
    words = problem.replace("^", "").replace("`", "")
    if ANY_ORDER.search(words) and not IGNORES_ORDER.search(test):
        if any(map(_has_an_order, _expected(test, suite))):
            yield "the problem allows any order, but the tests accept only one"
    elif ANY_ANSWER.search(words) and any(True for _ in _expected(test, suite)):
        yield "the problem allows any of several answers, but the tests accept only one"
    allowed = max(map(_size, ALLOWANCE.finditer(problem)), default=0)
    if (
        allowed > TOLERANCE
        and not IS_TOLERANT.search(test)
        and any(map(_has_a_float, _expected(test, suite)))
    ):
        yield f"the problem allows a tolerance of {allowed:g}, but the tests allow only {TOLERANCE:g}"


def _size(allowance: re.Match[str]) -> float:
    return float(allowance["decimal"] or f"1e-{normalize('NFKC', allowance['power'])}")


def _expected(test: str, suite: Suite) -> Iterator[object]:
    """The results that the cases, or the test's `==`, hold an answer to."""
    yield from (json.loads(case.expected) for case in suite.cases)
    for node in (node for each in parse_or_empty(test) for node in ast.walk(each.node)):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq):
            for side in (node.left, *node.comparators):
                with suppress(ValueError, TypeError):
                    yield ast.literal_eval(side)


def _has_an_order(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_an_order, value.values()))
    return isinstance(value, list | tuple) and any(item != value[0] or _has_an_order(item) for item in value)


def _has_a_float(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_a_float, value.values()))
    return isinstance(value, float) or (isinstance(value, list | tuple) and any(map(_has_a_float, value)))
