"""Warns of conditions whose simulated user or labeller slips too often."""

from collections.abc import Iterator

import dagster as dg

from lostconv_assets.defs.markdown import verbatim
from lostconv_assets.runner.launch import Launch
from lostconv_assets.store.connections import open_warehouse
from lostconv_assets.store.rows import fetch_rows

ASSET = "simulator_audit"
MOST_LISTED = 50
THRESHOLDS = {
    "few_shards_are_repeated": ("repeated_rate", 0.10),
    "few_shards_are_skipped": ("skipped_rate", 0.25),
    "few_shards_are_leaked": ("leaked_rate", 0.05),
    "few_shards_are_distorted": ("distorted_rate", 0.10),
    "few_user_turns_fall_back": ("user_fallback_rate", 0.10),
    "few_labels_fall_back": ("label_fallback_rate", 0.05),
    "few_attempts_lack_an_answer": ("no_answer_rate", 0.05),
}


@dg.multi_asset_check(
    name="simulator_checks",
    specs=[
        dg.AssetCheckSpec(name, asset=ASSET, description=f"In every condition, {rate} is at most {most:.0%}.")
        for name, (rate, most) in THRESHOLDS.items()
    ],
    can_subset=True,
)
def checks(
    context: dg.AssetCheckExecutionContext, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.AssetCheckResult]:
    with open_warehouse(launch.home) as warehouse:
        rows = fetch_rows(warehouse, f"select * from {ASSET} where is_latest_grading order by all")
    for key in sorted(context.selected_asset_check_keys, key=lambda key: key.name):
        rate, most = THRESHOLDS[key.name]
        offending = sorted((row for row in rows if (row[rate] or 0) > most), key=lambda row: -row[rate])
        lines = [
            f"{row[rate]:.1%}: {row['model']}, {row['task']}, {row['setting']}, {row['instruction_set']} "
            f"(condition {row['condition_id']})"
            for row in offending[:MOST_LISTED]
        ]
        listed = {"conditions": verbatim("\n".join(lines))} if lines else {}
        yield dg.AssetCheckResult(
            asset_key=ASSET,
            check_name=key.name,
            passed=not offending,
            severity=dg.AssetCheckSeverity.WARN,
            metadata={"threshold": most, "n_conditions": len(offending), **listed},
        )
