"""Whether a wrong query still holds the comparisons that one shard asks for."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from lostconv_assets.records import Shard
from lostconv_assets.tasks.database.syntax import tokens, words
from lostconv_assets.tasks.numbers import numbers_stated

OPERATORS = {"=", "<", ">", "<=", ">=", "!=", "<>", "like"}
LOOSENING = ("not", "or", "except", "union", "case")
"""With other such words than the reference has, the same comparison can mean something else."""
QUOTES = "'\"`[]"
NUMBER = re.compile(r"[0-9]{1,30}(?:\.[0-9]{1,30})?")


def keeps_comparisons(reference: str, shards: Sequence[Shard], shard: Shard, answer: str) -> bool | None:
    """None where another wording of the query could mean the same, or the shard alone states no value."""
    others = "\n".join(each.text for each in shards if each.shard_id != shard.shard_id)
    wanted = {
        (column, operator, value)
        for column, operator, value in _comparisons(reference)
        if _states(shard.text, value) and not _states(others, value)
    }
    if not wanted:
        return None
    theirs, ours = [word.strip(QUOTES) for word in words(answer)], words(reference)
    if wanted <= set(_comparisons(answer)):
        return all(theirs.count(word) == ours.count(word) for word in LOOSENING) or None
    is_ignored = any(column not in theirs and not _states(answer, value) for column, _, value in wanted)
    return False if is_ignored else None


def _comparisons(sql: str) -> Iterator[tuple[str, str, str]]:
    listed = list(tokens(sql))
    for column, operator, value in zip(listed, listed[1:], listed[2:], strict=False):
        is_column = column.lastgroup in ("word", "quoted") and column[0].lower() != "not"
        if (
            is_column
            and operator[0].lower() in OPERATORS
            and value.lastgroup in ("string", "quoted", "number")
        ):
            yield column[0].strip(QUOTES).lower(), operator[0].lower(), value[0].strip(QUOTES)


def _states(text: str, value: str) -> bool:
    if NUMBER.fullmatch(value):
        return Fraction(value) in numbers_stated(text)
    core = value.strip("%")
    return len(core) > 1 and re.search(rf"(?<!\w){re.escape(core)}(?!\w)", text, re.IGNORECASE) is not None
