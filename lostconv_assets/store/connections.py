"""Opens the warehouse for reading."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.records import FORMAT_VERSION
from lostconv_assets.store.quotes import literal

OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
CURE = "Move it away and run again: it is rebuilt from Parquet, but for tables that you made in it by hand."


class HeldByWriter(LostconvError):
    """Another connection has the file open for writing."""


def waiting_copy(home: Home) -> Path:
    """Where fresh results wait while the warehouse is held. It exists only while it is the fresher."""
    return home.warehouse.with_suffix(".fresh.duckdb")


@contextmanager
def open_warehouse(home: Home) -> Iterator[DuckDBPyConnection]:
    """A read-only connection to the freshest results."""
    waiting = None
    with suppress(HeldByWriter):
        waiting = open_read_only(waiting_copy(home))
    connection = waiting or open_read_only(home.warehouse)
    if connection is None:
        raise InputError(f"There is no warehouse at {home.warehouse} yet. `lostconv run` makes it.")
    with connection:
        if waiting:
            _show_own_tables(waiting, home)
        try:
            yield connection
        except (duckdb.Error, LostconvError) as error:
            if damage := damage_in(home, error):
                raise damage from None
            raise


def damage_in(home: Home, error: Exception) -> LostconvError | None:
    """DuckDB finds a damaged block only when it reads it, and then names no file."""
    if "Corrupt database file" not in str(error) or CURE in str(error):
        return None
    files = " or ".join(str(path) for path in (waiting_copy(home), home.warehouse) if path.exists())
    return LostconvError(f"{files} is damaged. {CURE}")


def open_read_only(path: Path) -> DuckDBPyConnection | None:
    """None if there is no such file. While it is open, no other process can write to the file."""
    try:
        connection = duckdb.connect(path, read_only=True, config=OFFLINE)
    except duckdb.Error as error:
        if not path.exists():
            return None
        # The first is how DuckDB refuses when the holder is in this process.
        if isinstance(error, duckdb.ConnectionException) or "Could not set lock" in str(error):
            raise HeldByWriter(f"{path} is open for writing elsewhere. Close it there. ({error})") from None
        raise LostconvError(f"{path} cannot be opened ({error}). {CURE}") from None
    try:
        version = _format_version(connection)
    except duckdb.Error as error:
        connection.close()
        raise LostconvError(f"{path} cannot be read ({error}). {CURE}") from None
    if version > FORMAT_VERSION:
        connection.close()
        raise LostconvError(
            f"{path} has format version {version}, and this lostconv reads up to {FORMAT_VERSION}. "
            "Upgrade lostconv."
        )
    return connection


def _format_version(connection: DuckDBPyConnection) -> int:
    try:
        return connection.execute("select max(format_version)::int from warehouse_info").fetchall()[0][0] or 0
    except (duckdb.ProgrammingError, duckdb.DataError):  # nothing is published in it yet
        return 0


def _show_own_tables(waiting: DuckDBPyConnection, home: Home) -> None:
    """The user's tables are only in the live file, which can be read once its holder has left."""
    with suppress(duckdb.Error):
        waiting.execute(f"attach if not exists {literal(home.warehouse)} as live (read_only)")
        waiting.execute("set search_path = 'main,live.main'")
