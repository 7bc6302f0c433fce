"""Prints the personas side by side, and what the assistant drew out of those whose intent forms."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil

from duckdb import DuckDBPyConnection

from lostconv_assets.cli.figures import figure, new_table, print_table, size, with_interval
from lostconv_assets.cli.terminal import out
from lostconv_assets.runner.evaluation import Evaluation
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row
from lostconv_assets.text import plain

ROWS = """
    select * from {}
    where list_contains($evaluations, evaluation_id) and list_contains($settings, setting)
        and instruction_set = $set
    order by list_position($settings, setting), list_position($evaluations, evaluation_id)"""
HEADINGS = ("N x runs", "FULL", "Plain", "Perf.", "Change (95%)", "Added gap (95%)", "Replaced", "No score")
OF_UNCERTAINTY = {
    "Uncert.": ("uncertainty", "d"),
    "Perf.": ("performance", ".1f"),
    "Drawn out": ("drawn_out_share", ".0f"),
    "At limit": ("at_limit_share", ".0f"),
    "Never": ("never_given_share", ".0f"),
    "At turn": ("mean_definite_turn", ".1f"),
    "Turns": ("mean_turns", ".1f"),
    "Simulated satisfaction": ("simulated_satisfaction", ".2f"),
}
DOUBTS = {
    "n_unfounded_claims": "Claims of the user model that the assistant asked, set aside as unfounded",
    "n_unread_reactions": "Reactions of the user model that could not be read, where rules decided",
}
MOST_TURNS_SHOWN = 10
MOST_REPLACED = 0.25


def print_personas(
    warehouse: DuckDBPyConnection, evaluations: Sequence[Evaluation], instruction_set: str
) -> None:
    filters = {
        "evaluations": [each.evaluation_id for each in evaluations],
        "settings": [condition.setting.name for condition in evaluations[0].conditions],
        "set": instruction_set,
    }
    printers = {"personas": _print_changes, "uncertainty": _print_uncertainty, "clarity": _print_clarity}
    for table, print_rows in printers.items():
        rows = fetch_rows(warehouse, ROWS.format(table) + ", turn" * (table == "clarity"), filters)
        for setting, group in groupby(rows, key=lambda row: row["setting"]):
            print_rows(setting.upper(), list(group))


def _print_changes(setting: str, rows: list[Row]) -> None:
    table = new_table(("Persona",), HEADINGS)
    for row in rows:
        table.add_row(
            _name(row),
            size(row),
            *(figure(row[f"{each}_performance"]) for each in ("full", "plain", "persona")),
            *(with_interval(row, each) for each in ("change", "gap_change")),
            f"{row['n_user_fallbacks']:,}/{row['n_user_turns']:,}",
            f"{row['n_failed'] + row['n_unfinished']:,}",
        )
    out.print(f"\nPersonas in {setting}", style="bold")
    print_table(table, rows)
    out.print(
        "Change is from the plain user. Added gap is how many more points are lost since one's own FULL."
    )
    for row in rows:
        if row["n_user_fallbacks"] > MOST_REPLACED * row["n_user_turns"]:
            out.print(
                f"Many turns of {_name(row)} were replaced by fixed words, so its figures say little of "
                "that persona. Take a stronger --user.",
                style="yellow",
            )


def _print_uncertainty(setting: str, rows: list[Row]) -> None:
    table = new_table(("Persona",), tuple(OF_UNCERTAINTY))
    for row in rows:
        table.add_row(_name(row), *(figure(row[key], form) for key, form in OF_UNCERTAINTY.values()))
    out.print(f"\nUnformed facts in {setting}", style="bold")
    out.print(table)
    out.print(
        "Of the unformed facts, the percentages that the assistant drew out, that were given at the turn "
        "limit, and that were never given; then the mean turn at which one was given."
    )
    for column, doubt in DOUBTS.items():
        if total := sum(row[column] for row in rows):
            out.print(f"{doubt}: {total:,}.")


def _print_clarity(setting: str, rows: list[Row]) -> None:
    last = max(row["turn"] for row in rows)
    turns = range(last, 0, -ceil(last / MOST_TURNS_SHOWN))[::-1]
    table = new_table(("Persona",), tuple(map(str, turns)))
    for _, group in groupby(rows, key=lambda row: row["evaluation_id"]):
        own = list(group)
        table.add_row(_name(own[0]), *(figure(own[:turn][-1]["clarity"], ".0f") for turn in turns))
    out.print(f"\nClarity in {setting}: the percentage of the facts made definite, by turn", style="bold")
    out.print(table)


def _name(row: Row) -> str:
    return plain(" + ".join(filter(None, [row["persona"], row["remedy"]])))
