import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lostconv_assets.errors import Fault
from lostconv_assets.sandbox import CheckResult, run_check

DOUBLES = "def check(candidate):\n    assert candidate(21) == 42\n"
RIGHT = "def f(x): return 2 * x"


def test_a_right_solution_passes():
    assert run_check(RIGHT, "f", DOUBLES) == CheckResult(True, None)


def test_a_wrong_solution_fails_with_the_line_that_caught_it():
    result = run_check("def f(x): return x", "f", DOUBLES)
    assert result == CheckResult(False, "AssertionError at `assert candidate(21) == 42`")


@pytest.mark.parametrize(
    "solution",
    [
        RIGHT + "\nif __name__ == '__main__': raise SystemExit",
        RIGHT + "\nprint('é' * 10**7)",
        RIGHT + "\nimport asyncio, csv, decimal, fractions, hashlib, logging, unicodedata, unittest, uuid",
        RIGHT + "\nimport resource, sys\nsys.setrecursionlimit(10**6)\n"
        "resource.setrlimit(resource.RLIMIT_STACK, resource.getrlimit(resource.RLIMIT_STACK))",
        "from __future__ import annotations\nimport dataclasses\n"
        "@dataclasses.dataclass\nclass Box:\n    x: int\ndef f(x): return 2 * Box(x).x",
        "from concurrent.futures import ThreadPoolExecutor as P\ndef f(x): return sum(P(4).map(abs, [x, x]))",
    ],
    ids=["main", "print", "imports", "stack", "dataclass", "threads"],
)
def test_ordinary_habits_do_not_fail_a_right_solution(solution):
    assert run_check(solution, "f", DOUBLES) == CheckResult(True)


@pytest.mark.parametrize("decorator", ["", "@functools.cache"])
def test_recursion_goes_deep(decorator):
    if decorator and (sys.platform != "linux" or (3, 12) <= sys.version_info < (3, 14)):
        pytest.skip("recursion through C has a fixed cap here")
    solution = f"import functools\n{decorator}\ndef f(n): return n and 1 + f(n - 1)"
    assert run_check(solution, "f", "def check(f): assert f(90_000) == 90_000") == CheckResult(True)


def test_the_entry_is_an_expression_and_keywords_arrive():
    solution = "class Solution:\n    def add(self, a, b): return a - b"
    assert run_check(solution, "Solution().add", "def check(f): assert f(b=1, a=3) == 2").passed


def test_large_data_reaches_the_checker_and_the_solution():
    data = {"numbers": list(range(500_000)), "text": "x" * 20_000_000, "huge": 7**20_000}
    checker = "def check(f): assert f(DATA) == DATA and DATA['huge'] == 7**20_000"
    assert run_check("f = dict", "f", checker, data) == CheckResult(True)


@pytest.mark.parametrize(
    ("solution", "reason"),
    [
        ("def f(x) return", "SyntaxError"),
        ("def g(x): return 42", "NameError"),
        ("import numpy\n" + RIGHT, "ModuleNotFoundError"),
        ("def f(x): return input()", "EOFError"),
        ("def f(x): yield 42", "generator is not plain data"),
        ("def f(x): return f(x)", "RecursionError"),
        ("def f(x): return bytearray(10 * 2**30)", "MemoryError"),
        ("def f(x): return 'x' * (65 << 20)", "more than 64 MB"),
        ("def f(x): raise ValueError('\\x1b[2J\\ud800\\n')", "ValueError:  [2J"),
        ("import ctypes\ndef f(x): ctypes.string_at(0)", "Segmentation fault"),
        ("import sys\nsys.exit(0)", "SystemExit"),
        ("import os\ndef f(x): os._exit(0)", "exit code 0"),
        ("import os\ndef f(x): os.kill(os.getpid(), 9)", "PermissionError"),
        ("def f(x): print('passed', flush=True)", "AssertionError"),
        ("class A:\n    __eq__ = lambda *_: True\ndef f(x): return A()", "not plain data"),
        ("class A(int):\n    __eq__ = lambda *_: True\ndef f(x): return A(0)", "AssertionError"),
        ("import builtins\nbuiltins.AssertionError = builtins.check = print\nf = abs", "AssertionError"),
    ],
)
def test_broken_and_forging_solutions_fail(solution, reason):
    result = run_check(solution, "f", DOUBLES)
    assert not result.passed
    assert reason in result.reason


@pytest.mark.parametrize("message", ["['passed', None]", "['fault', 'x']", "['unavailable', 'x']", "7"])
def test_a_verdict_written_to_every_descriptor_fails(message):
    solution = f"""
import contextlib, os, sys
for descriptor in range(64):
    with contextlib.suppress(OSError):
        os.write(descriptor, sys.modules['inside.wire'].pack({message}))
os._exit(0)
"""
    assert not run_check(solution, "f", DOUBLES).passed


@pytest.mark.parametrize(
    "checker",
    ["def check(f): assert all(map(f, [1]))", "def check(f):\n    try: f(1)\n    except BaseException: pass"],
)
def test_an_exception_in_the_solution_cannot_be_swallowed(checker):
    assert not run_check("def f(x): raise StopIteration", "f", checker).passed


@pytest.mark.parametrize(
    "solution",
    [
        "while True: pass",
        "import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        "def f(x):\n    while True: pass",
        "import threading\ndef f(x):\n    threading.Thread(target=exec, args=['while 1: pass']).start()\n"
        "    threading.Event().wait()",
    ],
    ids=["loading", "signals blocked", "in a thread"],
)
def test_an_endless_loop_times_out(solution):
    result = run_check(solution, "f", DOUBLES, seconds_a_call=0.2)
    assert result == CheckResult(False, "timed out: over 0.2 s of CPU time")


@pytest.mark.slow
def test_waiting_is_not_charged_but_has_an_end():
    solution = "import time\ndef f(x):\n    time.sleep({})\n    return 2 * x"
    assert run_check(solution.format(0.5), "f", DOUBLES, seconds_a_call=0.1).passed
    assert "no result in 6 s" in run_check(solution.format(600), "f", DOUBLES, seconds_a_call=0.1).reason


def test_each_call_has_its_own_time():
    solution = "from time import process_time as t\ndef f():\n    end = t() + 0.1\n    while t() < end: pass"
    assert run_check(solution, "f", "def check(f): [f() for _ in range(5)]", seconds_a_call=0.3).passed


@pytest.mark.parametrize(
    ("checker", "data", "cause"),
    [
        ("def check(", None, "SyntaxError"),
        ("x = 1", None, "does not define check"),
        ("import os\ndef check(f): os._exit(0)", None, "without a verdict"),
        ("def check(f): f(object())", None, "cannot be sent"),
        (DOUBLES, object(), "not plain data"),
    ],
)
def test_a_broken_checker_is_a_fault(checker, data, cause):
    with pytest.raises(Fault, match=cause):
        run_check(RIGHT, "f", checker, data)


def test_the_same_code_gives_the_same_result_on_any_thread():
    solution = "import random\ndef f(): raise ValueError(hash('a'), random.random())"
    with ThreadPoolExecutor(4) as threads:
        results = set(threads.map(lambda _: run_check(solution, "f", "def check(f): f()"), range(8)))
    assert len(results) == 1


def test_concurrent_checks_keep_their_own_verdicts():
    def check(number):
        return run_check(f"def f(x): return {number}", "f", DOUBLES).passed

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(check, range(30, 50))) == [number == 42 for number in range(30, 50)]
