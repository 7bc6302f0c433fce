"""Where a query sorts, told from its tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lostconv_assets.tasks.database.syntax import Token, tokens

LIMIT = re.compile(r"limit \d+(?: offset (\d{1,9}))?|limit (\d{1,9}) , \d+")


@dataclass(frozen=True)
class Sort:
    """An ORDER BY clause."""

    end: int
    """Where its last key ends in the query."""
    is_outermost: bool
    orders_the_result: bool
    """False in a window, or in a subquery that only yields a value."""
    has_limit: bool
    offset: int | None
    """How many rows its LIMIT passes over; None if that is not a plain number."""


def sorts(sql: str) -> Iterator[Sort]:
    found = list(tokens(sql))
    passes_order_on, before = [True], ""
    for at, token in enumerate(found):
        word = token[0].lower()
        if word == "(":
            passes_order_on.append(passes_order_on[-1] and before == "from")
        elif word == ")" and len(passes_order_on) > 1:
            passes_order_on.pop()
        elif (before, word) == ("order", "by"):
            end, limit = _clause(found[at:])
            plain = LIMIT.fullmatch(limit)
            offset = int(plain[1] or plain[2] or 0) if plain else None if limit else 0
            yield Sort(end, len(passes_order_on) == 1, passes_order_on[-1], bool(limit), offset)
        before = word


def deciding_sort(sql: str) -> Sort | None:
    """The one that gives the result its order, if any does."""
    return next((sort for sort in reversed(list(sorts(sql))) if sort.orders_the_result), None)


def _clause(following: Sequence[Token]) -> tuple[int, str]:
    """Where the keys end, and the words of the LIMIT after them."""
    depth = end = 0
    limit: list[str] = []
    for token in following:
        word = token[0].lower()
        depth += (word == "(") - (word == ")")
        if depth < 0 or word == ";":
            break
        if limit or (word == "limit" and not depth):
            limit.append(word)
        else:
            end = token.end()
    return end, " ".join(limit)
