"""Warns of conditions whose simulated user or labeller slips too often."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl
from duckdb import DuckDBPyConnection

from lostconv_assets.defs.resources import Warehouse
from lostconv_assets.defs.steps import AnyContext, Event, checked, explaining_failure
from lostconv_assets.store.rows import fetch_frame

ASSET = "simulator_audit"
NAMES = ("model", "remedy", "persona", "task", "setting", "instruction_set")
THRESHOLDS = {
    "few_shards_are_repeated": ("repeated_rate", 0.10, "The user seldom gives a shard twice"),
    "few_shards_are_skipped": ("skipped_rate", 0.25, "The user seldom skips a shard"),
    "few_shards_are_leaked": ("leaked_rate", 0.05, "The user seldom gives away a later shard"),
    "few_shards_are_distorted": ("distorted_rate", 0.10, "The user seldom changes what a shard says"),
    "few_user_turns_are_unchecked": ("unchecked_rate", 0.25, "The rules can judge most of the user's turns"),
    "few_user_turns_fall_back": ("user_fallback_rate", 0.10, "The user's message seldom has to be replaced"),
    "few_labels_fall_back": ("label_fallback_rate", 0.05, "The labeller's reply is seldom unusable"),
    "few_attempts_lack_an_answer": ("no_answer_rate", 0.05, "An attempt seldom has no answer to score"),
}
SPECS = [
    dg.AssetCheckSpec(
        name,
        asset=ASSET,
        description=f"{claim}: in every condition, {rate} is at most {most:.0%}. It is not evaluated if no "
        "condition has that rate.",
    )
    for name, (rate, most, claim) in THRESHOLDS.items()
]


@dg.multi_asset_check(name="simulator_checks", specs=SPECS, can_subset=True)
def checks(context: dg.AssetCheckExecutionContext, lostconv_warehouse: Warehouse) -> Iterator[Any]:
    with explaining_failure(context):
        with lostconv_warehouse.get_connection() as connection:
            found = list(results(context, connection))
        yield from found


def results(context: AnyContext, connection: DuckDBPyConnection) -> Iterator[Event]:
    audit = fetch_frame(connection, f"select * from {ASSET} where is_latest_grading order by all")
    for check in SPECS:
        rate, most, _ = THRESHOLDS[check.name]
        measured = audit.drop_nulls(rate)
        offending = measured.filter(pl.col(rate) > most).sort(rate, descending=True)
        findings = [
            f"{row[rate]:.1%}: {', '.join(row[name] for name in NAMES if row[name])} "
            f"(condition {row['condition_id']})"
            for row in offending.iter_rows(named=True)
        ]
        if measured.height:
            yield checked(context, check, findings, threshold=most, n_measured=measured.height)
