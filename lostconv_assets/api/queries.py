"""SQL on the warehouse, read-only."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lostconv_assets.api.arguments import as_text
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home, Place
from lostconv_assets.store.quotes import identifier

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection


def query(sql: str, *, home: Place | None = None) -> "pl.DataFrame":
    """The result of a query on the warehouse, which it cannot change.

    Args:
        sql: In DuckDB's dialect. docs/tables.md lists the tables.
        home: The folder that holds the results. Default: `LOSTCONV_HOME`, else `./lostconv_data`.

    Raises:
        InputError: The query is wrong, or nothing has been run yet.

    Example:
        >>> query("select model, setting, avg(performance) from metrics group by all")
    """
    with connected_for(as_text("sql", sql), Home.from_environment(home)) as warehouse:
        return frame(warehouse, sql)


@contextmanager
def connected_for(sql: str, home: Home) -> Iterator["DuckDBPyConnection"]:
    """A connection on which whatever is wrong with the user's SQL raises `InputError`."""
    import duckdb

    from lostconv_assets.store.connections import open_warehouse

    with open_warehouse(home) as warehouse:
        try:
            sql.encode()
            if not warehouse.extract_statements(sql):
                raise InputError("The query is empty.")
            yield warehouse
        except (duckdb.Error, UnicodeEncodeError) as error:
            raise InputError(str(error)) from None


def frame(warehouse: "DuckDBPyConnection", sql: str, parameters: object = None) -> "pl.DataFrame":
    import polars as pl

    relation = warehouse.sql(sql, params=parameters)
    if relation is None:
        return pl.DataFrame()
    # Polars has no type for DuckDB's intervals, and refuses two columns of one name.
    named = relation.select("*")
    columns = [
        f"{identifier(name)}{'::varchar' if str(kind) == 'INTERVAL' else ''} as {identifier(name)}"
        for name, kind in zip(named.columns, named.types, strict=True)
    ]
    try:
        return pl.DataFrame(named.select(", ".join(columns)))
    except pl.exceptions.PolarsError as error:
        raise InputError(str(error).removeprefix("got external error: ")) from None
