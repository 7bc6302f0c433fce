import json

import pytest

from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.code.comparing import is_same_result
from lostconv_assets.tasks.code.task import CodeTask
from lostconv_assets.tasks.sources import Sources

COUNTING = [(["banana", "a"], 3), (["abc", "z"], 0)]
RIGHT = "def tally(s, x):\n    return s.count(x)\n"


@pytest.fixture
def task(tmp_path):
    return CodeTask(Sources(tmp_path, may_download=False), Prompts())


def problem(**fields):
    return Instruction(instruction_id="mine/1", task="code", shards=(), fields={"prompt": "Do it.", **fields})


def with_cases(cases):
    written = [{"input": "\n".join(map(json.dumps, ins)), "output": json.dumps(out)} for ins, out in cases]
    return problem(public_test_cases=json.dumps(written), metadata={"func_name": "how_many"})


def with_test(cases):
    asserts = "".join(f"    assert candidate({repr(ins)[1:-1]}) == {out!r}\n" for ins, out in cases)
    return problem(test=f"def check(candidate):\n{asserts}", metadata={"func_name": "how_many"})


def scored(task, instruction, reply):
    assert task.field_problems(instruction) == []
    reading = task.read(reply)
    assert reading.label == "answer_attempt"
    assert reading.answer in reply
    return task.score(instruction, reading.answer).score


def fenced(code):
    return f"```python\n{code}\n```\n"


RIGHT_REPLIES = {
    "named like a method that it calls": fenced("def count(s, x):\n    return s.count(x)"),
    "helper, constant and example": fenced(
        "STEP = 1\ndef same(a, b):\n    return a == b\n"
        "def mine(s, x):\n    return sum(STEP for c in s if same(c, x))\nprint(mine('aa', 'a'))"
    ),
    "no fence": "from typing import List\n\ndef f(s: List[str], x):\n    return s.count(x)\n\nThat's all.",
    "helper below": fenced(
        "def mine(s, x):\n    return sum(eq(c, x) for c in s)\ndef eq(a, b): return a == b"
    ),
    "recursive": fenced("def f(s, x):\n    return (s[0] == x) + f(s[1:], x) if s else 0"),
    "input": fenced(RIGHT + "s = input()\nwhile True:\n    print(tally(s, input()))"),
    "wrong assert": fenced(RIGHT + "assert tally('a', 'a') == 5"),
    "exit below": fenced("import sys\n" + RIGHT + "sys.exit(1)"),
    "main": fenced(RIGHT + "def main():\n    while 1: print(tally('a', 'a'))\nmain()"),
    "guarded main": fenced(RIGHT + "if __name__ == '__main__':\n    raise SystemExit(tally(1, 2))"),
    "example hides a builtin": fenced("def f(s, x):\n    return sum(c == x for c in s)\nsum = 0"),
    "example changes state": fenced(
        "seen = {}\ndef f(s, x):\n    return seen.setdefault(x, s.count(x))\nf('a', 'a')\nprint(f('z', 'z'))"
    ),
    "example rebinds a constant": fenced(
        "K = 1\ndef f(s, x): return K * s.count(x)\nK = 10\nprint(f('', ''))"
    ),
    "example rebinds the function": fenced(RIGHT + "tally = 8"),
    "placeholder filled below": fenced("K = None\ndef f(s, x): return K * s.count(x)\nK = 1"),
    "wrapper prints": fenced(RIGHT + "def go(s, x): print(tally(s, x))"),
    "wrapper adds a caption": fenced(RIGHT + "def go(s, x): return f'Count: {tally(s, x)}'"),
    "wrapper named for showing": fenced(RIGHT + "def show(s, x): return str(tally(s, x))"),
    "endless example": fenced(RIGHT + "n = 0\nwhile True:\n    n += 1"),
    "table from a loop": fenced(
        "T = []\nfor i in range(9):\n    T.append(i)\ndef f(s, x): return T[s.count(x)]"
    ),
    "table from a call": fenced(
        "T = {}\ndef f(s, x): return T[s.count(x)]\ndef fill(a, b):\n    T.update({0: a, 3: b})\nfill(0, 3)"
    ),
    "table from a helper": fenced(
        "def f(s, x): return T[s.count(x)]\ndef table(a, b): return list(range(a, b))\nT = table(0, 9)"
    ),
    "constant that calls a method of the same name": fenced(
        "ONE = 'a'.count('a')\ndef n(s, x): return ONE * s.count(x)\ndef count(s, x): return n(s, x)"
    ),
    "helper that calls back": fenced(
        "K = 1\ndef rest(s, x, k): return how_many(s[K:], x)\n"
        "def how_many(s, x): return (s[0] == x) + rest(s, x, 0) if s else 0"
    ),
    "shadowed constant": fenced("c = 0\ndef f(s, x): return len([c for c in s if c == x]) + c"),
    "import for an example": fenced("import no_such_plotter\n" + RIGHT),
    "future import": fenced("from __future__ import annotations\ndef f(s: Unknown, x): return s.count(x)"),
    "preloaded names": fenced(
        "@lru_cache(None)\ndef f(s: List[str], x):\n    return pow(Counter(s)[x], 1, 7) + math.floor(0.5)"
    ),
    "Solution": fenced(
        "class Solution:\n    def __init__(self): self.n = 0\n    def go(self, s, x):\n"
        "        for c in s: self.n += self.eq(c, x)\n        return self.n\n"
        "    def eq(self, a, b): return a == b\nprint(Solution().go('a', 'a'))"
    ),
    "static method": fenced("class Text:\n    @staticmethod\n    def go(s, x): return s.count(x)"),
    "method without its class": fenced("def go(self, s, x):\n    return s.count(x)"),
    "lambda": fenced("f = lambda s, x: s.count(x)"),
    "expected name wins": fenced("def how_many(s, x): return s.count(x)\ndef other(s, x): return 9"),
    "expected name on a helper": fenced("def how_many(s): return len(s)\ndef f(s, x): return s.count(x)"),
    "only one fits": fenced(RIGHT + "def show(s): return str(s)"),
    "blocks that work together": (
        f"First:\n{fenced('ONE = 1')}Then:\n{fenced('def eq(a, b): return ONE * (a == b)')}"
        f"Last:\n{fenced('def f(s, x): return sum(eq(c, x) for c in s)')}Use it:\n{fenced('f(1, 2)')}"
    ),
    "helper in a later block": fenced("def f(s, x): return n(s, x)") + "with\n" + fenced("n = str.count"),
    "tests in a later block": fenced(RIGHT) + "Tests:\n" + fenced("def test_it():\n    assert tally('', 1)"),
    "indented, CRLF": "1. Write:\r\n   ```python\r\n   def f(s, x):\r\n       return s.count(x)\r\n   ```",
    "backticks in a string": fenced("def f(s, x):\n    '''\n    ```\n    '''\n    return s.count(x)"),
    "cut off in the example": "```python\n" + RIGHT + "print(tally('ba",
    "one line": "Use ```python def f(s, x): return s.count(x)``` here.",
    "a console below": fenced(RIGHT + ">>> tally('a', 'a')\n1"),
}


@pytest.mark.parametrize("name", RIGHT_REPLIES)
def test_a_right_function_passes(task, name):
    assert scored(task, with_cases(COUNTING), RIGHT_REPLIES[name]) == 100


WRONG_CODE = {
    "wrong on the last case": "def f(s, x): return 3",
    "raises": "def f(s, x): return 1 / 0",
    "only prints": "def f(s, x): print(s.count(x))",
    "too few parameters": "def f(s): return s.count('a')",
    "no Python": "def f(s, x):\nreturn s.count(x)",
    "only its helper is right": RIGHT + "def f(s, x): return tally(s, x) + 1",
    "its result is text": RIGHT + "def f(s, x): return f'{tally(s, x)} times'",
    "redefined": RIGHT + "def tally(s, x): return -1",
    "10 GB": "def f(s, x):\n    hoard = bytearray(10**10)\n    return s.count(x)",
    "exit before the tests": "import sys\nsys.exit(0)\ndef f(s, x): return -1",
    "exit in the call": "import sys\ndef f(s, x): sys.exit(0)",
    "equal to everything": "class A:\n    def __eq__(self, other): return True\ndef f(s, x): return A()",
}


@pytest.mark.parametrize("build", [with_cases, with_test])
@pytest.mark.parametrize("name", WRONG_CODE)
def test_a_wrong_function_fails(task, build, name):
    assert scored(task, build(COUNTING), fenced(WRONG_CODE[name])) == 0


@pytest.mark.slow
def test_an_endless_loop_fails_and_the_next_answer_is_scored(task):
    assert scored(task, with_test(COUNTING), "def f(s, x):\n    while True:\n        s += ''") == 0
    assert scored(task, with_test(COUNTING), RIGHT) == 100


@pytest.mark.parametrize("build", [with_cases, with_test])
@pytest.mark.parametrize(
    ("result", "expected", "score"),
    [("0.1 + 0.2", 0.3, 100), ("(1, (2, 3))", [1, [2, 3]], 100), ("0.31", 0.3, 0), ("(2, 1)", [1, 2], 0)],
)
def test_floats_and_tuples(task, build, result, expected, score):
    assert scored(task, build([([1], expected)]), f"def f(n): return {result}") == score


@pytest.mark.parametrize(
    ("left", "right", "is_same"),
    [
        (2.0000000001, 2, True),
        (1e12 + 1, 10**12, False),
        (1.0, 10**400, False),
        (float("nan"), 1, False),
        ({"a": (0.1 + 0.2,)}, {"a": [0.3]}, True),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        ([1], [1, 1], False),
        ("ab", ["a", "b"], False),
        (None, 0, False),
    ],
)
def test_comparison(left, right, is_same):
    assert is_same_result(left, right) is is_same_result(right, left) is is_same


def test_the_prompts_helper_serves_the_answer_and_the_test(task):
    instruction = problem(
        prompt='def double(n):\n    return 2 * n\n\ndef quad(n):\n    """Twice double."""\n',
        test="def check(candidate):\n    assert candidate(3) == double(6) == quad(3)\n\ncheck(quad)",
    )
    assert scored(task, instruction, "def mine(n): return double(double(n))") == 100
    assert scored(task, instruction, "def double(n): return 0\ndef mine(n): return double(n)") == 0
