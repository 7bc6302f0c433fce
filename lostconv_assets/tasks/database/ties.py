"""Finds the rows that a query's sort leaves tied, by breaking every tie upwards and then downwards."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from lostconv_assets.tasks.database.equality import same_rows
from lostconv_assets.tasks.database.execution import Database, QueryFailed, Row, run_query
from lostconv_assets.tasks.database.sorts import Sort, deciding_sort, sorts


def ranks(database: Database, sql: str, n_rows: int) -> list[int]:
    """A number for each of its rows, which only tied rows share."""
    sort, untied = deciding_sort(sql), list(range(n_rows))
    if sort is None or sort.offset is None or (sort.offset and not sort.is_outermost):
        return untied
    try:
        up, down = _both_ways(database, sql[: sort.end] if sort.offset else sql, sort)
    except QueryFailed:
        return untied
    found = _ranks(up, down)[sort.offset : sort.offset + n_rows] if len(up) == len(down) else []
    return found if len(found) == n_rows else untied


def limit_cuts_a_tie(database: Database, sql: str) -> bool:
    """Whether its rows depend on which of several tied ones a LIMIT keeps, at any depth."""
    for sort in sorts(sql):
        try:
            if sort.has_limit and _is_cut(database, sql, sort):
                return True
        except QueryFailed:
            continue
    return False


def _is_cut(database: Database, sql: str, sort: Sort) -> bool:
    if not same_rows(*_both_ways(database, sql, sort), is_ordered=False):
        return True
    if not (sort.offset and sort.is_outermost):
        return False
    # The middle of a tie is the same from both ends.
    whole = _ranks(*_both_ways(database, sql[: sort.end], sort))
    return sort.offset < len(whole) and whole[sort.offset - 1] == whole[sort.offset]


def _both_ways(database: Database, sql: str, sort: Sort) -> tuple[list[Row], list[Row]]:
    def with_keys(n_columns: int, direction: str) -> str:
        keys = "".join(f", {number} COLLATE BINARY {direction}" for number in range(1, n_columns + 1))
        return f"{sql[: sort.end]}{keys} {sql[sort.end :]}"

    # SQLite refuses a key past the last column, which is the one sure way to count them under a `*`.
    for width in count():
        try:
            run_query(database, f"SELECT 1 FROM ({with_keys(width + 1, 'ASC')}) LIMIT 0")
        except QueryFailed:
            break
    return run_query(database, with_keys(width, "ASC")), run_query(database, with_keys(width, "DESC"))


def _ranks(up: Sequence[Row], down: Sequence[Row]) -> list[int]:
    """A tie ends where both orders have given the same rows so far."""
    found, rank = [], 0
    surplus: Counter[Row] = Counter()
    for pair in zip(up, down, strict=True):
        found.append(rank)
        for row, step in zip(pair, (1, -1), strict=True):
            surplus[row] += step
            if not surplus[row]:
                del surplus[row]
        rank += not surplus
    return found
