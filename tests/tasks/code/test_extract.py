import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lostconv_assets.tasks.code.extract import candidates, read
from lostconv_assets.tasks.code.program import build_program

ONE, TWO = "def f(n):\n    return 1", "def f(n):\n    return 2"


def fenced(code):
    return f"\n```python\n{code}\n```\n"


@pytest.mark.parametrize(
    ("reply", "label", "answer", "is_sure"),
    [
        ("", "missing", None, True),
        ("Which language?", "clarification", None, True),
        ("Call it so:" + fenced("print(f(1))"), "discussion", None, False),
        ("Here:" + fenced(ONE), "answer_attempt", ONE, True),
        (f"Here it is.\n{ONE}\n\n# Notes\nNote: fast", "answer_attempt", ONE, True),
        (fenced(ONE) + "Is that what you mean?", "answer_attempt", ONE, False),
        (fenced(ONE) + "Faster:" + fenced(TWO), "answer_attempt", TWO, False),
        (fenced(ONE) + "For comparison, the old one:" + fenced(TWO), "answer_attempt", ONE, False),
        (fenced(ONE) + "If you meant two:" + fenced(TWO), "hedge", TWO, False),
        (fenced(ONE) + "Its head is" + fenced("def f(n):"), "answer_attempt", ONE, False),
        (fenced("def f(n):\n    pass") + "What goes in?", "clarification", "def f(n):\n    pass", False),
        (fenced("def f(n):\n    return (1 +"), "answer_attempt", "def f(n):\n    return (1 +", False),
    ],
)
def test_reading(reply, label, answer, is_sure):
    reading = read(reply)
    assert (reading.label, reading.answer, reading.is_sure) == (label, answer, is_sure)


@pytest.mark.parametrize(
    ("lead", "name", "is_aside"),
    [
        ("Here is a function to check every number:", "f", False),
        ("We need to verify all of them, so use this:", "g", False),
        ("It has to compare neighbours:", "f", False),
        ("A function for testing primality:", "g", False),
        ("The list may be empty, so we have to check that:", "f", False),
        ("That was the wrong approach. Use this:", "f", False),
        ("For reference, the complete code:", "f", False),
        ("A brute force, to verify the result:", "g", True),
        ("To test it, use a slow one:", "g", True),
        ("To compare, the naive one:", "f", True),
        ("This is the buggy version:", "f", True),
        ("Avoid this:", "f", True),
        ("To verify, here is what your original did:", "f", True),
    ],
)
def test_the_last_block_counts_unless_it_only_tests_or_contrasts(lead, name, is_aside):
    last = f"def {name}(n):\n    return 2"
    assert read(fenced(ONE) + lead + fenced(last)).answer == (ONE if is_aside else last)


ALL_EVEN = "def all_even(xs):\n    return all(x % 2 == 0 for x in xs)"


@pytest.mark.parametrize(
    "lead",
    [
        "To verify that it works:",
        "To test with random inputs:",
        "A small script to test a few cases:",
        "Here is a helper to check a single number:",
        "To check the speed, generate data with:",
        "To check this, use:",
        "Example usage:",
    ],
)
@pytest.mark.parametrize(
    "other",
    [
        "def gen(n):\n    return list(range(n))",
        "def is_even(x):\n    return x % 2 == 0",
        "def show(xs):\n    print(xs)",
        "def doubled(xs):\n    return [2 * x for x in xs]",
        "def brute_force(xs):\n    return xs[0] % 2 == 0",
    ],
)
def test_a_function_for_another_job_does_not_replace_the_answer(lead, other):
    assert read(fenced(ALL_EVEN) + lead + fenced(other)).answer == ALL_EVEN


@pytest.mark.parametrize(
    "lead",
    [
        "To avoid this, loop over everything:",
        "Here is a version with example usage:",
        "To check this, use all():",
        "To verify the result for every element, use:",
        "To compare each element, use all():",
    ],
)
@pytest.mark.parametrize(
    "first", ["def all_even(xs):\n    return xs[0] % 2 == 0", "def even(x):\n    return x % 2 == 0"]
)
@pytest.mark.parametrize(
    "last",
    [ALL_EVEN, ALL_EVEN.replace("all_", "every_"), ALL_EVEN.replace("all_", "every_").replace("xs", "ns")],
)
def test_a_function_for_the_same_job_replaces_it_under_any_name(lead, first, last):
    assert read(fenced(first) + lead + fenced(last)).answer == last


def test_each_version_is_a_candidate_once():
    assert candidates(fenced(ONE) + fenced("f(1)") + fenced(TWO) + fenced(ONE)) == [ONE, TWO]


def test_a_function_is_never_offered_without_its_helper():
    main = "def g(n):\n    return f(n)"
    together = ONE + "\n```\nThen:\n```python\n" + main
    assert candidates(fenced(ONE) + "Then:" + fenced(main)) == [ONE, together]


FRAGMENTS = [
    *("```", "```python", "~~~", "\n", "\n", "\r\n", "\r", "    ", "\t", "def f(n):", "class A:", "return n"),
    *("x = ", "lambda n: n", "(", ")", "'''", "@", "import os", "from os import *", "f(1)", "#", "\\", "\0"),
    *("\ud800", "nonlocal x", "global f", "else:", "Or?", f"\n{ONE}\n", "from __future__ import nothing"),
]


@seed(3)
@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join))
def test_any_reply_gives_verbatim_candidates_and_a_program_that_compiles(reply):
    found, reading = candidates(reply), read(reply)
    assert all(each and each in reply for each in found)
    assert reading.answer in found if found else reading.answer is None
    if program := build_program(reply, "f", 1):
        compile(program.source, "program", "exec")
        compile(program.entry, "entry", "eval")


PROSE = st.lists(st.sampled_from(["Here", "it's", "(see", "below)", "1.", "**Note**:", "`f`"]), min_size=2)


@seed(4)
@settings(max_examples=100, deadline=None, database=None)
@given(PROSE, PROSE, st.sampled_from(["", "```", "~~~"]), st.sampled_from(["", "  ", "\t"]))
def test_prose_fences_and_margins_leave_the_program_as_it_is(before, after, fence, margin):
    code = "import os\n\nK = [\n    1,\n]\n@cache\ndef f(n):\n    # why\n    return K[n]"
    lines = [margin + line for line in [fence, *code.split("\n"), fence]]
    reply = "\n".join(["So, " + " ".join(before), *lines, "So, " + " ".join(after)])
    assert build_program(read(reply).answer, None, 1) == build_program(code, None, 1)


HOSTILE = {
    "backticks": "`" * 200_000,
    "fences": "```\n" * 30_000,
    "open brackets": "def f(\n" * 20_000,
    "open strings": "x = '''\n" * 20_001,
    "nesting": "def f(n): return " + "(" * 50_000,
    "chain": "def f(n): return " + "1+" * 40_000 + "1",
    "signs": "def f(n): return " + "-" * 50_000 + "1",
    "words": "a, " * 100_000,
    "spaces": " " * 200_000 + "x",
    "decorators": "@a\n" * 5_000,
    "functions": "".join(f"def f{n}(n): return f{n + 1}(n)\n" for n in range(1_000)),
    "blocks": "".join(fenced(f"def f{n}(n): return f{n + 1}(n)") for n in range(1_000)),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_reply_is_read_and_gives_nothing_to_run(name):
    answer = read(HOSTILE[name]).answer
    assert answer is None or answer in HOSTILE[name]
    assert build_program(HOSTILE[name], "f", 1) is None
