from fractions import Fraction

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lostconv_assets.tasks.numbers import numbers_stated, numerals, spelled_numerals


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$100.00, then 1,200.50.", ["100", "1200.5"]),
        ("1,2,3 and 1,2345", ["1", "2", "3", "1", "2345"]),
        (r"1{,}200 or 1\,200 or 1,\!200", ["1200"] * 3),
        ("-3, \u22124, -$5 and $-6", ["-3", "-4", "-5", "-6"]),
        ("10-3, 10 - 3, (1)-2", ["10", "3", "10", "3", "1", "2"]),
        (r"3/4, 2 1/2, \frac{1}{8}, .5", ["3/4", "5/2", "1/8", "1/2"]),
        ("1.5 million, 2e3", ["1500000", "2000"]),
        ("12 000, 1\u00a0200.5, 2 100-meter laps, 1999 200", ["12000", "1200.5", "2", "100", "1999", "200"]),
        ("1\u00bd, \u2153, -2 \u00be", ["3/2", "1/3", "-11/4"]),
        ("1/0 and " + "9" * 5000, []),
    ],
)
def test_numerals_are_exact(text, values):
    assert [numeral.value for numeral in numerals(text)] == [Fraction(value) for value in values]


def test_spelled_numerals():
    found = spelled_numerals("Someone has Two hundred and forty-one, not seven.")
    assert [numeral.value for numeral in found] == [241, 7]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a quarter", "0.25"),
        ("twice", "2"),
        ("a dozen", "12"),
        ("three dozen", "36"),
        ("25%", "0.25"),
        ("25%", "25"),
        ("2 million", "2000000"),
        ("the third", "3"),
        ("two-thirds", "2/3"),
        ("two and a half", "2.5"),
        ("at 10 PM", "22"),
        ("$50k", "50000"),
    ],
)
def test_numbers_stated(text, value):
    assert Fraction(value) in numbers_stated(text)


def test_nothing_is_stated_without_a_number():
    assert numbers_stated("Someone often weighs the tent.") == set()


@seed(1)
@settings(database=None, deadline=None)
@given(st.integers(-(10**15), 10**15))
def test_a_formatted_number_reads_back(number):
    assert [numeral.value for numeral in numerals(f"It is {number:,}.00.")] == [number]
