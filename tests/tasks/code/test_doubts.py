"""The problems are model-written."""

import pytest

from lostconv_assets.tasks.code.task import CodeTask
from tests.support.plain import instruction, make

TASK = make(CodeTask)


def cases(*outputs):
    return {"public_test_cases": [{"input": "1", "output": output} for output in outputs]}


def check(assertion):
    return {"test": f"def check(candidate):\n    assert {assertion}\n"}


@pytest.mark.parametrize(
    ("problem", "tests", "doubt"),
    [
        ("Return the pairs in **any order**.", cases("[1, 2]", "[]"), "any order"),
        ("The order of the output\ndoes not matter.", check("candidate(1) == ['a', 'b']"), "any order"),
        ("Return them in any order.", check("sorted(candidate(1)) == [1, 2]"), None),
        ("Make the moves in any order, and count them.", cases("1", "2"), None),
        ("Return them in ascending order.", cases("[1, 2]", "[]"), None),
        ("If there are several, return any of them.", cases("1", "2"), "several answers"),
        ("Answers within 10^-5 of the actual answer are accepted.", cases("0.5", "2.0"), "tolerance"),
        ("Answers within 10-5 are accepted.", cases("[0.5]", "[2.0]"), "tolerance"),
        ("An absolute error of at most 0.01 is fine.", check("candidate(1) == 0.33"), "tolerance"),
        ("Use a tolerance of 1e-3.", check("abs(candidate(1) - 0.33) < 1e-3"), None),
        ("Answers within 1e-9 are accepted.", cases("0.5", "2.0"), None),
        ("Say if two numbers are within 0.01.", cases("true", "false"), None),
    ],
)
def test_a_freedom_that_the_tests_do_not_allow_is_a_doubt(problem, tests, doubt):
    doubts = TASK.doubts(instruction(prompt=problem, **tests))
    assert [doubt in each for each in doubts] == ([True] if doubt else [])
