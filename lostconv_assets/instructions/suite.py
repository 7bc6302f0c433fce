"""The Great Expectations suite. It reads one row of measures an instruction, and says which rows fail."""

import threading
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lostconv_assets.errors import LostconvError
from lostconv_assets.records import FULL_MARKS

MIN_SHARDS = 2
"""The fewest that make a conversation. The released instructions have three or more."""

CHECKS = {
    "record_is_readable": "The record has an id, a list of shards, and only values that can be stored.",
    "task_is_known": "The record names a task that is installed.",
    "has_enough_shards": f"There are at least {MIN_SHARDS} shards.",
    "instruction_id_is_unique": "No different instruction in the set has this id.",
    "instruction_is_not_repeated": "No earlier row in the set has the same content.",
    "shard_ids_are_unique": "No two shards have the same id.",
    "no_shard_is_empty": "Every shard says something.",
    "no_shard_is_repeated": "No two shards are the same, case and spacing aside.",
    "task_fields_are_present": "The record has the keys that its task needs.",
    "matches_its_source_row": "Its question and reference are those of the benchmark row that its id names.",
    "reference_passes_the_scorer": "The reference answer earns full marks from our own scorer.",
}

# Great Expectations keeps its context in one global.
_ONE_CONTEXT = threading.Lock()


def failed_checks(measures: Sequence[Mapping[str, object]], task_names: Collection[str]) -> list[list[str]]:
    """The checks that each row fails. A row has one measure a check, left out where it does not apply."""
    import great_expectations as gx
    import pandas as pd
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    frame = pd.DataFrame([dict(row) for row in measures], columns=list(CHECKS))
    with _ONE_CONTEXT:
        context = gx.get_context(project_config=config, mode="ephemeral")
        asset = context.data_sources.add_pandas("shards").add_dataframe_asset("instructions")
        batch = asset.add_batch_definition_whole_dataframe("set").get_batch({"dataframe": frame})
        suite = gx.ExpectationSuite("shard_validity", expectations=_expectations(len(measures), task_names))
        outcome = batch.validate(suite, result_format="COMPLETE")

    failing: dict[str, set[int]] = {}
    for result in outcome.results:
        rows = set(result.result.get("unexpected_index_list") or [])
        # A failure that names no rows, or only some, must not let bad rows through.
        if not result.success and len(rows) != result.result.get("unexpected_count"):
            raise LostconvError(f"The shard validity suite could not run: {result.exception_info}")
        if rows and result.expectation_config:
            failing[result.expectation_config.kwargs["column"]] = rows
    return [[check for check in CHECKS if row in failing.get(check, ())] for row in range(len(measures))]


def _expectations(n_rows: int, task_names: Collection[str]) -> list[Any]:
    from great_expectations import expectations as expect

    def no_finding(check: str) -> Any:
        return expect.ExpectColumnValuesToBeNull(column=check)

    def between(check: str, low: float | None, high: float | None) -> Any:
        return expect.ExpectColumnValuesToBeBetween(column=check, min_value=low, max_value=high)

    return [
        expect.ExpectTableRowCountToEqual(value=n_rows),
        no_finding("record_is_readable"),
        expect.ExpectColumnValuesToBeInSet(column="task_is_known", value_set=sorted(task_names)),
        between("has_enough_shards", MIN_SHARDS, None),
        between("instruction_id_is_unique", 1, 1),
        between("instruction_is_not_repeated", 1, 1),
        between("shard_ids_are_unique", 0, 0),
        between("no_shard_is_empty", 0, 0),
        between("no_shard_is_repeated", 0, 0),
        no_finding("task_fields_are_present"),
        no_finding("matches_its_source_row"),
        between("reference_passes_the_scorer", FULL_MARKS, None),
    ]
