"""Query results as dictionaries or as a frame."""

from collections.abc import Sequence

import polars as pl
from duckdb import DuckDBPyConnection

from lostconv_assets.store.tables import Row


def fetch_rows(warehouse: DuckDBPyConnection, sql: str, parameters: object = None) -> list[Row]:
    result = warehouse.execute(sql, parameters)
    names = [column[0] for column in result.description or []]
    return [dict(zip(names, values, strict=True)) for values in result.fetchall()]


def fetch_frame(warehouse: DuckDBPyConnection, sql: str) -> pl.DataFrame:
    return pl.DataFrame(warehouse.sql(sql))


def by_conversation(rows: Sequence[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row["conversation_id"], []).append(row)
    return grouped
