"""Prints the four outcomes of the recovery settings."""

from duckdb import DuckDBPyConnection

from lostconv_assets.cli.figures import figure, interval, new_table, print_table, setting_name
from lostconv_assets.cli.terminal import out
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row
from lostconv_assets.text import plain

RECOVERY = """
    select * from recovery
    where list_contains($conditions, condition_id) and list_contains($gradings, grading_id)
        and list_contains($sets, instruction_set)
    order by list_position($conditions, condition_id)"""
HEADINGS = ("N", "Left out", "Could", "Did", "SHARDED", "Kept", "Recovered", "95%")


def print_recovery(warehouse: DuckDBPyConnection, filters: dict[str, list[str]]) -> None:
    if not (rows := fetch_rows(warehouse, RECOVERY, filters)):
        return
    table = new_table(("Task", "Setting"), HEADINGS)
    for row in rows:
        table.add_row(
            row["task"],
            plain(setting_name(row)),
            str(row["n_instructions"]),
            str(row["n_not_applicable"]),
            *(figure(row[column]) for column in ("aptitude", "performance", "sharded_performance")),
            _kept(row),
            figure(row["recovery_rate"]),
            interval(row, "recovery_rate"),
        )
    out.print("\nRecovery", style="bold")
    print_table(table, rows)
    out.print("A setting leaves out instructions that it does not apply to. SHARDED is on those that remain.")
    if n_undecided := sum(row["n_undecided"] for row in rows):
        out.print(f"No rule or --judge could tell whether {n_undecided:,} facts were kept; hence the range.")


def _kept(row: Row) -> str:
    if not row["n_undecided"]:
        return figure(row["kept_rate"])
    shares = (
        100 * count / row["n_constraints"] for count in (row["n_kept"], row["n_kept"] + row["n_undecided"])
    )
    return "-".join(f"{share:.0f}" for share in shares)
