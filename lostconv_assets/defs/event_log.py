"""Dagster's SQLite event log with its connections kept open, for the command line.

Dagster makes a new engine for each event and so compiles each statement anew, which is most of the time
of a run with nothing to do. The files are the same, so the UI reads them as its own.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import sqlalchemy

from lostconv_assets.defs.dagster_private import SqliteEventLogStorage

BUSY_TIMEOUT_SECONDS = 30


class KeptOpenEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        # Dagster's own makes its own class, whatever `cls` is.
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engines(self) -> dict[str, sqlalchemy.Engine]:
        return {}

    @cached_property
    def _tables_found(self) -> set[str]:
        return set()

    def has_table(self, table_name: str) -> bool:
        """Dagster asks at each materialization, through a new engine."""
        if table_name not in self._tables_found and super().has_table(table_name):
            self._tables_found.add(table_name)
        return table_name in self._tables_found

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                engine = sqlalchemy.create_engine(
                    self.conn_string_for_shard(shard), connect_args={"timeout": BUSY_TIMEOUT_SECONDS}
                )
                sqlalchemy.event.listen(engine, "connect", _skip_flushes)
                if not sqlalchemy.inspect(engine).has_table("alembic_version"):
                    self._initdb(engine)
                self._engines[shard] = engine
            with self._engines[shard].begin() as connection:
                yield connection

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()


def _skip_flushes(connection: sqlite3.Connection, _: object) -> None:
    """With a write-ahead log, a power cut can then lose the last events, but not damage the file."""
    connection.execute("pragma synchronous = normal")
