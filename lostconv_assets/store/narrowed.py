"""Published tables, made again over a part of the evaluations' tasks and settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from lostconv_assets.store.models import sql_project

OF_THESE = "select * from evaluations where list_contains($evaluations, evaluation_id)"
IS_WITHIN = "list_contains($conditions, condition_id)"


@contextmanager
def narrowed(
    warehouse: DuckDBPyConnection, tables: Sequence[str], evaluations: list[str], conditions: list[str]
) -> Iterator[None]:
    """Meanwhile, on this connection, `tables` cover only these conditions of these evaluations.

    Temporary tables hide the published ones, so the figures come from the very same SQL.
    """
    keys = {"evaluations": evaluations, "conditions": conditions}
    if not warehouse.execute(f"{OF_THESE} and not {IS_WITHIN}", keys).fetchall():
        yield
        return
    project = sql_project()
    models = [model for model in project.models if model.name in tables]
    warehouse.execute(f"create temp table evaluations as {OF_THESE} and {IS_WITHIN}", keys)
    for statement in dict.fromkeys([*project.macros, *(view for model in models for view in model.views)]):
        warehouse.execute(statement.replace("create temp ", "create or replace temp "))
    for model in models:
        warehouse.execute(f"create temp table {model.name} as\n{model.query}")
    try:
        yield
    finally:
        warehouse.execute("".join(f"drop table temp.{name};" for name in ("evaluations", *tables)))
