"""Builds a user's own tables in the draft, each by itself, so that a broken one stops no other."""

from collections.abc import Sequence
from contextlib import suppress

import duckdb
from duckdb import DuckDBPyConnection

from lostconv_assets.errors import LostconvError
from lostconv_assets.store.manifest import Manifest, OwnTables, count_rows, list_relations
from lostconv_assets.store.own_models import OwnModel, OwnSql, broken_input, cause_in
from lostconv_assets.store.quotes import identifier, literal


def is_current(manifest: Manifest, own: OwnSql) -> bool:
    """Whether the user's tables would come out the same, given that ours have not changed."""
    built = manifest.own
    return (
        built.sql_hash == own.sql_hash
        and built.descriptions.keys() == {model.name for model in own.models}
        and not any(model.has_other_inputs for model in own.models)
    )


def drop_own_tables(connection: DuckDBPyConnection, built: OwnTables) -> None:
    for name in built.descriptions:
        connection.execute(f"drop table {identifier(name)}")


def build_own_tables(
    draft: DuckDBPyConnection, own: OwnSql, macros: Sequence[str]
) -> tuple[OwnTables, dict[str, str]]:
    """What was built, and the cause for each table that could not be."""
    built = OwnTables(folder=own.folder, sql_hash=own.sql_hash)
    broken: dict[str, str] = {}
    if not (own.models and own.folder):
        return built, broken
    # A connection of its own has none of the staging views, which show only the changed partitions.
    [(database,)] = draft.execute("select current_database()").fetchall()
    with draft.cursor() as connection:
        connection.execute(f"use {identifier(database)}")
        connection.execute("reset memory_limit; reset disabled_optimizers; reset preserve_insertion_order")
        connection.execute(f"set file_search_path = {literal(own.folder.parent)}")
        for text in (*macros, "create or replace temp macro is_being_built(partition_id) as true"):
            connection.execute(text)
        taken = {name.lower(): kind for name, kind, _ in list_relations(connection)}
        for model in own.models:
            if cause := broken_input(model, broken):
                broken[model.name] = cause
            elif kind := taken.get(model.name):
                cause = f"The warehouse has a {kind} {model.name} that was made by hand. Drop or rename it."
                broken[model.name] = cause_in(model.path, cause)
            else:
                try:
                    built.row_counts[model.name] = _build(connection, model)
                    built.descriptions[model.name] = model.description
                except (duckdb.Error, LostconvError) as error:
                    with suppress(duckdb.TransactionException):  # a failed commit has ended it already
                        connection.rollback()
                    broken[model.name] = cause_in(model.path, error)
    return built, broken


def _build(connection: DuckDBPyConnection, model: OwnModel) -> int:
    table, key = identifier(model.name), ", ".join(map(identifier, model.key))
    connection.begin()
    connection.execute(f"create table {table} as {model.query}")
    columns = connection.sql(f"from {table}").columns
    for column in (*model.key, *model.columns):
        if column.lower() not in map(str.lower, columns):
            where = "Its unique key" if column in model.key else "A comment"
            raise LostconvError(f"{where} names {column}, but its columns are: {', '.join(columns)}.")
    query = f"select {key} from {table} group by {key} having count(*) > 1 limit 1"
    if repeated := connection.execute(f"select columns(*)::varchar from ({query})").fetchone():
        values = ", ".join(f"{name} = {value}" for name, value in zip(model.key, repeated, strict=True))
        raise LostconvError(f"Its unique key is repeated: more than one row has {values}.")
    connection.execute(f"comment on table {table} is {literal(model.description)}")
    for column, comment in model.columns.items():
        connection.execute(f"comment on column {table}.{identifier(column)} is {literal(comment)}")
    count = count_rows(connection, model.name)
    connection.commit()
    return count
