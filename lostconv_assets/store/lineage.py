"""Finds the tables and views that a SQL query reads."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from duckdb import DuckDBPyConnection

from lostconv_assets.errors import LostconvError

SYNTAX_TREE = "select json_serialize_sql(?, skip_null := true, skip_empty := true, skip_default := true)"


def relations_read(parser: DuckDBPyConnection, name: str, query: str) -> list[str]:
    """By DuckDB's parser, since every launch needs this of all our files, and sqlglot takes a second."""
    [(text,)] = parser.execute(SYNTAX_TREE, [query]).fetchall()
    tree = json.loads(text, object_hook=_pruned)
    if tree["error"]:
        raise LostconvError(f"DuckDB cannot tell what {name}.sql reads: {tree['error_message']}")
    return list(_tables_in(tree, frozenset()))


def _pruned(node: dict[str, Any]) -> dict[str, Any] | None:
    """Columns and constants are most of a tree, and read nothing."""
    return None if node.get("class") in ("COLUMN_REF", "CONSTANT") else node


def _tables_in(node: Any, ctes: frozenset[str]) -> Iterator[str]:
    if isinstance(node, dict):
        kind = node.get("type")
        if kind == "BASE_TABLE" and (node.get("schema_name") or node["table_name"].lower() not in ctes):
            yield node["table_name"].lower()
        if kind == "RECURSIVE_CTE_NODE":
            ctes |= {node["cte_name"].lower()}
        # A CTE hides a table of its name only from what comes after it.
        for cte in node.pop("cte_map", {}).get("map", ()):
            yield from _tables_in(cte["value"], ctes)
            ctes |= {cte["key"].lower()}
    for child in node.values() if isinstance(node, dict) else node:
        if isinstance(child, dict | list):
            yield from _tables_in(child, ctes)


@cache
def names_read(name: str, sql: str) -> list[str]:
    """For a user's query, by sqlglot. A table function, such as one that reads a file, has an empty name."""
    import sqlglot
    from sqlglot.optimizer.scope import traverse_scope

    try:
        scopes = traverse_scope(sqlglot.parse_one(sql.lower(), dialect="duckdb"))
    except sqlglot.errors.SqlglotError as error:
        raise LostconvError(f"sqlglot cannot tell what {name}.sql reads: {error}") from None
    return [
        each.name
        for scope in scopes
        for each in scope.tables
        if each.db or each.name not in scope.cte_sources
    ]
