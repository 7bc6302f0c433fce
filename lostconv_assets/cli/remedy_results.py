"""Prints what each remedy changed."""

from collections.abc import Sequence
from itertools import groupby

from duckdb import DuckDBPyConnection

from lostconv_assets.cli.figures import figure, new_table, print_table, size, with_interval
from lostconv_assets.cli.terminal import out
from lostconv_assets.report.wording import counted
from lostconv_assets.runner.evaluation import Evaluation
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row
from lostconv_assets.text import plain

REMEDIES = """
    select * from remedies
    where list_contains($evaluations, evaluation_id) and list_contains($settings, setting)
        and instruction_set = $set
    order by list_position($settings, setting), list_position($evaluations, evaluation_id)"""
HEADINGS = ("N x runs", "FULL", "Plain", "Perf.", "Gain (95%)", "Gap closed (95%)", "Unrel.", "Tokens", "USD")


def print_remedies(
    warehouse: DuckDBPyConnection, evaluations: Sequence[Evaluation], instruction_set: str
) -> None:
    filters = {
        "evaluations": [each.evaluation_id for each in evaluations],
        "settings": [condition.setting.name for condition in evaluations[0].conditions],
        "set": instruction_set,
    }
    rows = fetch_rows(warehouse, REMEDIES, filters)
    for setting, group in groupby(rows, key=lambda row: row["setting"]):
        table = new_table(("Remedy",), HEADINGS)
        in_setting = list(group)
        for row in in_setting:
            table.add_row(
                plain(row["remedy"]),
                size(row),
                *(figure(row[f"{each}_performance"]) for each in ("full", "plain", "remedy")),
                with_interval(row, "gain"),
                with_interval(row, "gap_closed", ".0f", "%"),
                figure(row["unreliability_change"], "+.1f"),
                figure(row["extra_tokens"], "+,.0f"),
                figure(row["extra_cost_usd"], "+.5f"),
            )
        out.print(f"\nRemedies in {setting.upper()}", style="bold")
        print_table(table, in_setting)
    if rows:
        out.print("Unrel., tokens and USD are changes from plain; the last two are for one conversation.")
    if any(row["gap_closed_low"] is None and row["n_instructions"] for row in rows):
        out.print("A share has no interval where FULL is not clearly above plain. Go by the gain there.")
    for row in rows:
        if row["n_rewritten"] < row["n_instructions"] * (row["runs_min"] or 0) / 2:
            out.print(_seldom_applied(row))


def _seldom_applied(row: Row) -> str:
    n, setting = row["n_rewritten"], row["setting"].upper()
    changed = (
        f"only {counted(n, 'conversation')} in {setting}, fewer than half. In the rest it"
        if n
        else f"no conversation in {setting}, so any gain is chance. It"
    )
    return (
        f"{plain(row['remedy'])} changed {changed} found nothing to change, or its model's replies could not "
        "be used."
    )
