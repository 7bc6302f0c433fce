"""The pairs here are model-written."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lostconv_assets.tasks.math.score import is_reference, is_right

SAME = [
    (r"\dfrac{3}{7}", r"\frac{3}{7}"),
    ("4/3", r"\frac43"),
    (r"\frac{-3}{8}", r"-\frac 38"),
    ("0.75", r"\frac 34"),
    (r"\frac{9}{5}", r"1\frac45"),
    (r"0.1\overline{6}", "1/6"),
    (r"\frac{1}{\sqrt3}", r"\frac{\sqrt{3}}{3}"),
    ("6\u221a3", r"\sqrt{108}"),
    ("\u221a51", r"\sqrt{51}"),
    ("2*sqrt(5)", r"2 \sqrt{5}"),
    (r"\sqrt[3]{-8}", "-2"),
    (r"12\pi \text{ cm}^2", r"12\pi"),
    ("12\u03c0 square inches", r"12\pi"),
    ("2^{10}", "1024"),
    ("2\u00b9\u2070", "1024"),
    (r"1.2 \times 10^{-3}", "0.0012"),
    ("8!", "40320"),
    (r"\binom{5}{2}", "10"),
    (r"\log_2 8", "3"),
    (r"\sin 30^\circ", "0.5"),
    (r"\frac{\cos x}{\sin x}", r"\cot x"),
    ("9i + 6", "6+9i"),
    ("(x+1)^2", "x^2 + 2x + 1"),
    ("ab + 2a + 5b + 10", "(a+5)(b+2)"),
    ("(2, 5)", r"\left( 2, 5 \right)"),
    ("x = 2, y = 5", "(2,5)"),
    ("(12, 102)", "(12,102)"),
    ("(-1, 0.5)", r"\begin{pmatrix} -1 \\ 1/2 \end{pmatrix}"),
    (r"\begin{bmatrix} 1 & 0 \\ 0 & 2/2 \\ \end{bmatrix}", r"\begin{pmatrix}1&0\\0&1\end{pmatrix}"),
    (r"\left[\begin{array}{c} 1 \\ 2 \end{array}\right]", r"\begin{pmatrix}1\\2\end{pmatrix}"),
    ("(-1) 5i + 6", "6 - 5i"),
    (r"\textbf{(C) } 18", "18"),
    (r"\textbf{(C) } 18", r"\text{(C)}"),
    (r"18^{\text{th}}", "18"),
    (r"\pounds 18", "18"),
    ("6 times the square root of 3", r"6\sqrt3"),
    ("-2, 1", "1,-2"),
    (r"x = 1 \text{ or } x = -2", "1,-2"),
    (r"1 - \sqrt{19} \text{ and } 1 + \sqrt{19}", r"1 \pm \sqrt{19}"),
    (r"-2, 1+\sqrt5, 1-\sqrt5", r"\{1\pm\sqrt{5},-2\}"),
    (r"-2 \leq x \leq 7", r"x \in [-2,7]"),
    ("[-2, 7]", r"x \in [-2,7]"),
    (r"x > 3 \text{ or } x < 2", r"(-\infty, 2) \cup (3, \infty)"),
    ("2x + 3", "y = 2x + 3"),
    ("4x - 2y + 6 = 0", "y = 2x + 3"),
    ("f(x) = 3 + 2x", "2x+3"),
    ("5", "x=5"),
    ("3 + 4 = 7", "7"),
    (r"\sqrt{2} \approx 1.41", r"\sqrt2"),
    (r"40^{\circ}", r"40^\circ"),
    ("40 degrees", r"40^\circ"),
    ("864", r"864 \mbox{ inches}^2"),
    ("270/7", r"\frac{270}7\text{ degrees}"),
    ("11111111100", r"11,\! 111,\! 111,\! 100"),
    (r"\$1.5 \text{ million}", "1500000"),
    ("25", "025"),
    ("40k", "40000"),
    ("5m", "5"),
    ("$18/day", "18"),
    ("2 and a half hours", "2.5"),
    ("52_{8}", "52_8"),
    ("52", "52_8"),
    ("Evelyn", r"\text{Evelyn}"),
    (r"\textbf{East}", r"\text{east}"),
    ("C", r"\text{(C)}"),
    ("2^{2024}", "4^{1012}"),
    ("2024!", "2024!"),
    ("3 : 4", "3:4"),
]
DIFFERENT = [
    *((part, "6") for part in (r"6\sqrt{3}", "6\u221a3", r"6\pi", "6x", "6 - x", "6xy", "6i", "6^6", "6!")),
    *((part, "6") for part in (r"\pm 6", r"\sqrt{6}", r"\frac{x}{6}", "6\u00bd", "6k", "6\u00b2", "(6, 6)")),
    *((part, "6") for part in ("6 + 6", "x > 6", r"x \ne 6", "6:6", "6, 6", r"\ln 6", "6 squared", "6_7")),
    (r"6 \text{ hours } 30 \text{ minutes}", "6"),
    ("6", r"6\sqrt{3}"),
    ("51", r"\sqrt{51}"),
    ("1.414213562373095", r"\sqrt2"),
    ("0.333333", r"\frac13"),
    ("2^{2024} + 1", "2^{2024}"),
    ("10^{-400}", "0"),
    ("(5, 2)", "(2, 5)"),
    ("(3, 4)", "(3, 4]"),
    ("12102", "(12,102)"),
    ("1", "1,-2"),
    ("1, -2, 3", "1,-2"),
    ("1, 1, 2", "1, 2, 2"),
    (r"1 + \sqrt{19}", r"1 \pm \sqrt{19}"),
    ("q - p", "p - q"),
    ("3r^2", "3R^2"),
    ("x", "|x|"),
    ("x_1 + 1", "x_2 + 1"),
    ("0", "5x - 7y + 4 = 0"),
    ("5x - 7y + 4 = 0", "0"),
    ("2x + 3y = 0", "5x - 7y = 0"),
    ("y = 2x - 3", "y = 2x + 3"),
    (r"x \ge 2", r"(2,\infty)"),
    ("42", "52_8"),
    ("52_9", "52_8"),
    ("B", r"\text{(C)}"),
    ("teas", r"\text{east}"),
    ("3!!", "720"),
    ("", r"\pi"),
]


@pytest.mark.parametrize(("answer", "reference"), SAME)
def test_the_same_value_passes(answer, reference):
    assert is_reference(reference)
    assert is_right(answer, reference, "")


@pytest.mark.parametrize(("answer", "reference"), DIFFERENT)
def test_another_value_fails(answer, reference):
    assert is_reference(reference)
    assert not is_right(answer, reference, "")


def test_a_letter_that_the_question_uses_is_a_variable():
    question = "Answer in terms of $k$."
    assert is_right("2k", "2k", question)
    assert is_right("k + k", "2k", question)
    assert is_right("2k", "k + k", question)
    assert not is_right("2000", "2k", question)


@pytest.mark.parametrize(
    "answer",
    [
        "9^{9^{9^9}}",
        "9^9^9^9",
        "(10^{100})!",
        "((9!)!)!",
        r"\binom{10^{99}}{10^{98}}",
        r"\exp(\exp(\exp(9)))",
        r"\sin(10^{700})",
        "(-1)^{10^{700}}",
        "0^{-1}",
        "1/0",
        r"\infty - \infty",
        r"2^\infty",
        "(1, 2)^2",
        "(" * 140 + "x" + ")" * 140,
        r"\sqrt" * 190 + "2",
        r"\pm 1" * 100,
        "x+" * 5000,
    ],
)
def test_what_is_huge_or_undefined_just_fails(answer):
    assert not is_right(answer, r"\sqrt{7}", "")


def test_threads_agree():
    pairs = [(rf"\ln({n}\sqrt{{{n}}})", rf"\frac32 \ln {n}") for n in range(2, 60)]
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda pair: is_right(*pair, ""), pairs))


def test_plain_numbers_load_no_library_and_formulas_compile_no_code():
    program = r"""
import sys
from lostconv_assets.tasks.math.score import is_right
assert is_right("$1,200.00", "1200", "") and not is_right("3/4", r"40^\circ", "")
assert "mpmath" not in sys.modules
assert is_right(r"\sqrt{4}", "2", "")
events = []
sys.addaudithook(lambda event, _: events.append(event) if event in ("compile", "exec") else None)
assert is_right(r"17 + 4\sqrt{9}", "29", "") and not is_right("abs(-29)", "29", "")
assert not events and "sympy" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


PIECES = [
    *"0129 ,.-+/*^_!|=<:&;()[]{}xie$",
    *(r"\frac", r"\sqrt", r"\sin", r"\log", r"\binom", r"\infty", r"\pm", r"\cup", r"\{", r"\}", r"\le"),
    *(r"\overline", r"\text{", r"\begin{pmatrix}", r"\end{pmatrix}", "(1,2)", "{9}", r"^\circ", "\u0663"),
]
FORMULAS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@seed(1)
@settings(database=None, deadline=None, max_examples=500)
@given(FORMULAS, FORMULAS)
def test_any_text_gets_a_verdict_and_a_reference_passes_itself(answer, reference):
    assert is_right(answer, reference, "") in (True, False)
    assert not is_reference(reference) or is_right(reference, reference, "")
