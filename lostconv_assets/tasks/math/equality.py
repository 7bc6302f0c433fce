"""Whether two formulas say the same. Those with variables are compared at several values of them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import TypeGuard

from lostconv_assets.tasks.math.arithmetic import CONTEXT, LOCK, NoValue, Number, are_close
from lostconv_assets.tasks.math.formula import Group, Relation, Value, evaluate
from lostconv_assets.tasks.math.notation import formula_of

N_SAMPLES = 3
MAX_PLUS_MINUSES = 3

IN_A_BASE = re.compile(r"\{?([\dA-F.]+)\}?_\{? ?(\w+) ?\}?")
PROSE = re.compile(r"(?<![\\A-Za-z{])(?:[A-Za-z]{4}|[A-Z][a-z]{2})")
THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:[, ]\d{3})+(?!,?\d)")
PLUS_MINUS = re.compile(r"\\pm(?![a-z])")
FLIPPED = {">": "<", r"\ge": r"\le"}


def are_equal(answer: str, reference: str) -> bool:
    given, expected = formula_of(answer), formula_of(reference)
    if _as_text(given) == _as_text(expected):
        return bool(given)
    if in_a_base := IN_A_BASE.fullmatch(expected):  # the question names the base, so an answer need not
        return given.strip("{}") == in_a_base[1]
    # Only an absolute value needs negative samples, at which roots and logarithms obey other laws.
    signs = (1, -1) if "|" in given + expected else (1,)
    samples = [(values_of(answer, sign), values_of(reference, sign)) for sign in signs]
    with LOCK:
        return all(ours and theirs and _match(ours, theirs) for ours, theirs in samples)


@lru_cache(maxsize=1024)
def values_of(text: str, sign: int = 1) -> tuple[Value, ...] | None:
    """Its value at each sample, or None if it has none."""
    formula = formula_of(text)
    if not re.search(r"[(\[]|\\\{", formula):  # between brackets, "12,102" is a pair
        formula = THOUSANDS.sub(lambda number: re.sub("[, ]", "", number[0]), formula)
    first, *rest = PLUS_MINUS.split(formula)
    if PROSE.search(formula) or len(rest) > MAX_PLUS_MINUSES:
        return None
    variants = [
        first + "".join(operator + piece for operator, piece in zip(operators, rest, strict=True))
        for operators in product("+-", repeat=len(rest))
    ]
    try:
        with LOCK:
            return tuple(
                _together([evaluate(variant, sample, sign) for variant in variants])
                for sample in range(N_SAMPLES)
            )
    except NoValue:
        return None


def _as_text(formula: str) -> str:
    """For what has no value: a name, a choice's letter, or notation that we do not parse."""
    if named := re.fullmatch(r"[({ ]*([A-Z]|[A-Za-z][A-Za-z ]{2,}?)[)} ]*", formula):
        return named[1].lower() if len(named[1]) > 1 else named[1]
    return re.sub(r"\{(\w+)\}(?!\{)", r"\1", formula.replace(" ", ""))


def _together(values: Sequence[Value]) -> Value:
    """The set of all that a formula with `\\pm` stands for."""
    if len(values) == 1:
        return values[0]
    listed = [value.items if _is_unordered(value) else (value,) for value in values]
    return Group("{}", tuple(item for items in listed for item in items))


def _match(given: Sequence[Value], expected: Sequence[Value]) -> bool:
    if all(map(_is_same, given, expected)):
        return True
    # Two equations say the same if one is a constant multiple of the other.
    ours, theirs = [*map(_imbalance, given)], [*map(_imbalance, expected)]
    if not all([*ours, *theirs]) or are_close(theirs[0], theirs[1]):
        return False
    return all(are_close(one * theirs[0], other * ours[0]) for one, other in zip(ours, theirs, strict=True))


def _imbalance(value: Value) -> Number:
    """An equation's left side less its right; None for anything else."""
    if isinstance(value, Relation) and value.signs == ("=",) and all(map(_is_number, value.sides)):
        left, right = value.sides
        return None if are_close(left, right) else CONTEXT.fsub(left, right)
    return None


def _is_same(given: Value, expected: Value) -> bool:
    given, expected = _as_interval(given), _as_interval(expected)
    if isinstance(given, Relation) and isinstance(expected, Relation) and given.signs == expected.signs:
        return _in_order(given.sides, expected.sides)
    if isinstance(given, Relation):
        return any(_is_same(outcome, expected) for outcome in _outcomes(given))
    if isinstance(expected, Relation):
        return expected.names[0] is not None and any(_is_same(given, side) for side in _outcomes(expected))
    if _is_number(given) and _is_number(expected):
        return are_close(given, expected)
    if _is_unordered(given) or _is_unordered(expected):
        if isinstance(given, Group) and isinstance(expected, Group) and given.kind + expected.kind == ",()":
            return _in_order(given.items, expected.items)
        return _in_any_order(given, expected)
    both_are_groups = isinstance(given, Group) and isinstance(expected, Group)
    return both_are_groups and given.kind == expected.kind and _in_order(given.items, expected.items)


def _outcomes(relation: Relation) -> Sequence[Value]:
    """What a chain such as `x = 1/3 \\approx 0.33` arrives at: both the exact and the rounded value."""
    if not set(relation.signs) <= {"=", r"\approx", r"\in"}:
        return ()
    if relation.names[0] is None and relation.sides[-1] == 0 and _imbalance(relation):
        return ()  # "x^2 - 4 = 0" states a condition, not a result
    return relation.sides[-2:] if relation.signs[-1] == r"\approx" else relation.sides[-1:]


def _as_interval(value: Value) -> Value:
    """`2 < x \\le 5` as `(2, 5]`, and `x > 2` as `(2, \\infty)`. Anything else as it is."""
    if not isinstance(value, Relation):
        return value
    sides, signs, names = value.sides, value.signs, value.names
    if set(signs) <= set(FLIPPED):
        sides, signs, names = sides[::-1], tuple(FLIPPED[sign] for sign in signs[::-1]), names[::-1]
    if not set(signs) <= {"<", r"\le"}:
        return value
    match [name is not None for name in names]:
        case [True, False]:
            sides, signs = (-CONTEXT.inf, *sides), ("<", *signs)
        case [False, True]:
            sides, signs = (*sides, CONTEXT.inf), (*signs, "<")
        case [False, True, False]:
            pass
        case _:
            return Relation(sides, signs, names)
    return Group("(["[signs[0] != "<"] + ")]"[signs[1] != "<"], (sides[0], sides[2]))


def _in_order(given: Sequence[Value], expected: Sequence[Value]) -> bool:
    return len(given) == len(expected) and all(map(_is_same, given, expected))


def _in_any_order(given: Value, expected: Value) -> bool:
    ours, theirs = (value.items if _is_unordered(value) else (value,) for value in (given, expected))
    # A list counts its repeats, as of a double root; a set does not.
    is_set = any(isinstance(value, Group) and value.kind == "{}" for value in (given, expected))
    matches = [[_is_same(one, other) for other in theirs] for one in ours]
    if not is_set:
        repeats = [sum(_is_same(one, other) for other in ours) for one in ours]
        if len(ours) != len(theirs) or repeats != [sum(row) for row in matches]:
            return False
    return all(map(any, matches)) and all(any(row[at] for row in matches) for at in range(len(theirs)))


def _is_unordered(value: Value) -> TypeGuard[Group]:
    return isinstance(value, Group) and value.kind in (",", "{}")


def _is_number(value: Value) -> bool:
    return not isinstance(value, Group | Relation)
