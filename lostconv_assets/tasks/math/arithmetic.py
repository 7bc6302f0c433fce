"""Arithmetic on complex numbers of high precision, in which every step takes a bounded time."""

import math
import threading
from typing import Any

from mpmath import MPContext

Number = Any
"""One of mpmath's real or complex numbers, which have no types of their own."""

PRECISION_BITS = 4096
MAX_BITS = 2500
"""Larger values are refused, so that whole numbers which differ by 1 are always told apart."""
EQUAL_BITS = 3000
MAX_FACTORIAL = 350
MAX_ARGUMENT = 1000

CONTEXT = MPContext()
CONTEXT.prec = PRECISION_BITS
LOCK = threading.Lock()
"""mpmath changes a context's precision as it works, so one thread uses it at a time."""


class NoValue(ValueError):
    """The text is no formula that we can read, or its value is undefined or too large."""


def bounded(value: Number) -> Number:
    if CONTEXT.isnan(value) or (value and CONTEXT.isfinite(value) and CONTEXT.mag(value) > MAX_BITS):
        raise NoValue
    return value


def are_close(one: Number, other: Number) -> bool:
    if not (CONTEXT.isfinite(one) and CONTEXT.isfinite(other)):
        return bool(one == other)
    return bool(abs(one - other) <= CONTEXT.ldexp(max(1, abs(one)), -EQUAL_BITS))


def power(base: Number, exponent: Number) -> Number:
    # The size is known before the work is done, so a tower of powers stops at once.
    if base and not abs(exponent * CONTEXT.log(base)) <= MAX_BITS * math.log(2):
        raise NoValue
    if not base and not 0 <= CONTEXT.re(exponent) <= MAX_ARGUMENT:
        raise NoValue
    return bounded(base**exponent)


def root(value: Number, degree: Number) -> Number:
    is_real_and_odd = not CONTEXT.im(value) and CONTEXT.re(value) < 0 and whole(degree) % 2
    return -power(-value, 1 / degree) if is_real_and_odd else power(value, 1 / degree)


def factorial(value: Number) -> Number:
    return bounded(CONTEXT.mpf(math.factorial(whole(value, MAX_FACTORIAL))))


def binomial(total: Number, chosen: Number) -> Number:
    return bounded(CONTEXT.mpf(math.comb(whole(total, 10**6), whole(chosen))))


def apply(function: str, argument: Number) -> Number:
    """One of `notation.FUNCTIONS`. A logarithm is the natural one."""
    if function not in ("ln", "log") and not abs(argument) <= MAX_ARGUMENT:
        raise NoValue
    return bounded(getattr(CONTEXT, function.replace("arc", "a"))(argument))


def whole(value: Number, at_most: int = MAX_ARGUMENT) -> int:
    if not abs(value) <= at_most or not are_close(value, nearest := CONTEXT.nint(CONTEXT.re(value))):
        raise NoValue
    if nearest < 0:
        raise NoValue
    return int(nearest)
