"""What a warehouse file was built from, kept in a private schema of that file."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from pydantic import BaseModel, ValidationError

from lostconv_assets.store.quotes import identifier

SCHEMA = "_lostconv"


class OwnTables(BaseModel):
    """The tables that were built from the user's SQL files."""

    folder: Path | None = None
    sql_hash: str | None = None
    descriptions: dict[str, str] = {}
    row_counts: dict[str, int] = {}


class Manifest(BaseModel):
    sql_hash: str | None = None
    """None where the tables cannot be built upon."""
    fingerprints: dict[str, str] = {}
    """Of each partition's Parquet files."""
    shared_fingerprints: dict[str, str] = {}
    """Of the files of each Parquet table that belongs to no model."""
    checksums: dict[str, int] = {}
    """Of the rows of each table that is built whole, so that an edit by hand is undone."""
    descriptions: dict[str, str] = {}
    """Each table's comment, which tells it from a user's table of the same name."""
    row_counts: dict[str, int] = {}
    unstored: dict[str, str] = {}
    """As `gaps.count_unstored` gave it, which stands until the tables change."""
    own: OwnTables = OwnTables()

    def write(self, connection: DuckDBPyConnection) -> None:
        connection.execute(f"create schema if not exists {SCHEMA}")
        connection.execute(
            f"create or replace table {SCHEMA}.manifest as select ? as content", [self.model_dump_json()]
        )


def read_manifest(connection: DuckDBPyConnection) -> Manifest:
    """Lists only the tables that are still ours, and asks for a rebuild if any was dropped or cut."""
    try:
        rows = connection.execute(f"select content from {SCHEMA}.manifest").fetchall()
        manifest = Manifest.model_validate_json(rows[0][0])
    except (duckdb.CatalogException, IndexError, ValidationError):
        return Manifest()
    present = {(name, comment) for name, kind, comment in list_relations(connection) if kind == "table"}
    for built in (manifest, manifest.own):
        built.descriptions = dict(present.intersection(built.descriptions.items()))
        if {name: count_rows(connection, name) for name in built.descriptions} != built.row_counts:
            built.sql_hash = None
    return manifest


def list_relations(connection: DuckDBPyConnection) -> list[tuple[str, str, str]]:
    """The name, kind and comment of each table and view in the main schema."""
    here = "database_name = current_database() and schema_name = 'main' and not internal"
    return connection.execute(f"""
        select table_name, 'table', comment from duckdb_tables() where {here}
        union all
        select view_name, 'view', comment from duckdb_views() where {here}""").fetchall()


def checksum(connection: DuckDBPyConnection, table: str) -> int:
    query = f"select coalesce(sum(hash(each_row)), 0) from {identifier(table)} as each_row"
    return int(connection.execute(query).fetchall()[0][0])


def count_rows(connection: DuckDBPyConnection, table: str) -> int:
    return int(connection.execute(f"select count(*) from {identifier(table)}").fetchall()[0][0])
