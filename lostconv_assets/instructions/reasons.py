"""Puts into words the rows that an expectation failed on, one sentence for each instruction."""

from collections.abc import Collection

import polars as pl

from lostconv_assets.instructions.suite import MIN_SHARDS

MOST_LISTED = 5
WORDED_ALREADY = {
    "record_is_readable": "parse_error",
    "task_fields_are_present": "field_errors",
    "matches_its_source_row": "source_difference",
    "reference_passes_the_scorer": "score_note",
}


def reasons(check: str, failed: pl.DataFrame, task_names: Collection[str]) -> dict[int, str]:
    """By position in the set. Uniqueness fails on every copy, and the later ones are named."""
    if failed.is_empty():
        return {}
    row, shard_id = pl.col("row"), pl.col("shard_id")
    match check:
        case "task_is_known":
            return {
                at: (f"there is no task named {task!r}" if task else "`task` is missing")
                + f"; the tasks are {', '.join(task_names)}"
                for at, task in failed.select(row, "task").rows()
            }
        case "has_enough_shards":
            noun = pl.when(n_shards=1).then(pl.lit("shard")).otherwise(pl.lit("shards"))
            reason = pl.format("it has {} {}, and needs at least {}", "n_shards", noun, MIN_SHARDS)
        case "instruction_id_is_unique":
            other = pl.when(row == row.first()).then(row.get(1)).otherwise(row.first()).over("instruction_id")
            failed = failed.select(row="rows", other=other).explode("row").drop_nulls()
            reason = pl.format("its id is also that of a different instruction, row {} of the set", "other")
        case "instruction_is_not_repeated":
            failed = _later_copies(failed, "instruction_hash")
            reason = pl.format("it repeats row {} of the set, {}", "first_row", "first_instruction_id")
        case "shard_ids_are_unique":
            failed = _listed(_later_copies(failed, "row", "shard_id"), shard_id)
            reason = pl.format("duplicate shard id: {}", "listed")
        case "no_shard_is_empty":
            failed, reason = _listed(failed, shard_id), pl.format("empty shard: {}", "listed")
        case "no_shard_is_repeated":
            repeat = pl.format("shard {} repeats shard {}", shard_id, "first_shard_id")
            failed = _listed(_later_copies(failed, "row", "words", "other_keys"), repeat)
            reason = pl.col("listed")
        case _:
            reason = pl.col(WORDED_ALREADY[check])
    return dict(failed.select(row, reason.alias("reason")).rows())


def _later_copies(rows: pl.DataFrame, *key: str) -> pl.DataFrame:
    """Each row whose key came before, with that first row's columns as `first_*`."""
    firsts = pl.all().first().over(key).name.prefix("first_")
    return rows.with_columns(firsts).filter(~pl.struct(key).is_first_distinct())


def _listed(shards: pl.DataFrame, item: pl.Expr) -> pl.DataFrame:
    items = item.cast(pl.String).unique(maintain_order=True)
    n_more = items.len().cast(pl.Int64) - MOST_LISTED
    more = pl.when(n_more > 0).then(pl.format(" and {} more", n_more)).otherwise(pl.lit(""))
    return shards.group_by("row").agg(listed=items.head(MOST_LISTED).str.join(", ") + more)
