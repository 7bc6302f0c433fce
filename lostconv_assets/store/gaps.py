"""Finds what was paid for and is not in the published results."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from lostconv_assets.home import Home
from lostconv_assets.store.locks import is_in_use

UNSTORED_CONVERSATIONS = """
    select
        split_part(partition_id, '/', 1) as folder,
        coalesce(min(model) filter (role = 'assistant'), folder) as name,
        count(distinct conversation_id)
    from llm_calls
    anti join conversations using (conversation_id)
    anti join forgotten_conversations using (conversation_id)
    where conversation_id is not null
    group by folder
    order by name, folder"""


def count_unstored(warehouse: DuckDBPyConnection) -> dict[str, str]:
    """By model folder, in words: how many conversations have replies in the journal and are not stored."""
    rows = warehouse.execute(UNSTORED_CONVERSATIONS).fetchall()
    return {folder: f"{count:,} of {model}" for folder, model, count in rows}


def missing_conversations(home: Home, unstored: Mapping[str, str]) -> list[str]:
    """A warning of those that no run is working on."""
    listed = ", ".join(count for folder, count in unstored.items() if not is_in_use(home, folder))
    if not listed:
        return []
    return [
        f"Conversations that were paid for are missing from the results: {listed}. Their run was killed, or "
        "files in parquet/ were deleted. Run the same commands again: the replies come from the journal."
    ]


def count_calls(warehouse: DuckDBPyConnection) -> tuple[int, float]:
    """How many calls are on record, and what they cost."""
    [(count, usd)] = warehouse.execute(
        "select count(*), coalesce(sum(cost_usd), 0) from llm_calls"
    ).fetchall()
    return count, usd


def shrunken_spend(before: tuple[int, float], after: tuple[int, float]) -> list[str]:
    """A warning, if calls have gone from the journal and from Parquet alike."""
    if after[0] >= before[0] and after[1] > before[1] - 1e-6:
        return []
    return [
        f"The recorded spend has shrunk from ${before[1]:,.4f} to ${after[1]:,.4f}, and the count of calls "
        f"from {before[0]:,} to {after[0]:,}. They are gone from both journal/ and parquet/. "
        "Restore them from a backup."
    ]
