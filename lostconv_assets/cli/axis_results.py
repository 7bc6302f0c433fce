"""Prints MultiChallenge's results by axis."""

from duckdb import DuckDBPyConnection

from lostconv_assets.cli.figures import METRIC_HEADINGS, metric_cells, new_table, print_table
from lostconv_assets.cli.terminal import out
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.text import plain

AXES = """
    select * from multichallenge_axes
    where list_contains($conditions, condition_id) and list_contains($gradings, grading_id)
        and list_contains($sets, instruction_set)
    order by axis, list_position($conditions, condition_id)"""


def print_axes(warehouse: DuckDBPyConnection, filters: dict[str, list[str]]) -> None:
    table = new_table(("Axis",), METRIC_HEADINGS)
    rows = fetch_rows(warehouse, AXES, filters)
    for row in rows:
        table.add_row(plain(" + ".join(filter(None, [row["axis"], row["remedy"]]))), *metric_cells(row))
    if rows:
        out.print("\nMultiChallenge by axis", style="bold")
        print_table(table, rows)
