"""Reasons to distrust a database instruction, from its reference query and its shards."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from lostconv_assets.records import Shard
from lostconv_assets.tasks.database.execution import Database, Row
from lostconv_assets.tasks.database.syntax import as_run, tokens, words
from lostconv_assets.tasks.database.ties import limit_cuts_a_tie
from lostconv_assets.tasks.numbers import numbers_stated

CODE = re.compile(r".?|yes|no|true|false")
"""A value such as 'F' or 'yes' is the database's code for something that a shard says in words."""


def unstated_values(reference: str, schema: str, shards: Sequence[Shard]) -> Iterator[str]:
    said = "\n".join(shard.text for shard in shards)
    numbers, letters = numbers_stated(said), _letters(said)
    names = {word.strip('"`[]') for word in words(schema)}
    before = ["", ""]
    for token in tokens(reference):
        text = token[0]
        if token.lastgroup == "number":
            if len(text) < 100 and not _is_number_given(Fraction(text), before, numbers):
                yield f"The reference uses the number {text}, which no shard states."
        elif token.lastgroup == "string" or (text[0] == '"' and text[1:-1].lower() not in names):
            parts = [_letters(part) for part in text[1:-1].split("%")]
            is_number = re.fullmatch(r"\d{1,30}", text[1:-1]) and Fraction(text[1:-1]) in numbers
            if not is_number and any(not CODE.fullmatch(part) and part not in letters for part in parts):
                yield f"The reference uses the value {text}, which no shard states."
        before = [before[1], text.lower()]


def giveaways(reference: str, shards: Sequence[Shard]) -> Iterator[str]:
    query = _letters(reference)
    for shard in shards:
        if query and query in _letters(shard.text):
            yield f"Shard {shard.shard_id} gives the reference query away."


def weak_result(results: Sequence[Sequence[Row]]) -> Iterator[str]:
    """Takes the reference's rows on each database."""
    cells = {cell for rows in results for row in rows for cell in row}
    if cells <= {0, None} and all(len(rows) <= 1 for rows in results):
        returned = " or ".join(sorted("NULL" if cell is None else "0" for cell in cells)) or "no rows"
        yield f"The reference returns {returned}, so almost any query that matches nothing passes."


def arbitrary_rows(reference: str, databases: Sequence[Database]) -> Iterator[str]:
    if any(limit_cuts_a_tie(database, as_run(reference)) for database in databases):
        yield "The reference's LIMIT cuts through a tie, so a right query that keeps another tied row fails."


def _is_number_given(number: Fraction, before: list[str], stated: set[Fraction]) -> bool:
    if number in stated or before[1] == "by":
        return True
    if before[1] in ("<", ">", "<=", ">=") and before[0] == ")":
        # On a count, "at least 2" is `> 1`, and "several" or "any" needs no number.
        return number <= 1 or bool({number - 1, number + 1} & stated)
    is_idiom = number == 1 and before[1] in ("limit", "select", "(", "then", "*")
    return is_idiom or number == 0


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
