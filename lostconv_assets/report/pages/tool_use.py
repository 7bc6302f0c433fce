"""Acting too early, and the other ways in which tool calls go wrong."""

from collections.abc import Iterator

from lostconv_assets.report import signs
from lostconv_assets.report.blocks import Block, Cell, Column, Note, Section
from lostconv_assets.report.columns import count, figure, linked_words, words
from lostconv_assets.report.links import to_instruction
from lostconv_assets.report.names import grouped
from lostconv_assets.report.pages.analysed import Analysed, Cause
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import MISSING
from lostconv_assets.store.tables import Row

LONGEST_SHARD = 200
SHARDS = f"""
    select distinct instruction_hash, shard_id, left(text, {LONGEST_SHARD}) as text, length(text) as length
    from shards semi join awaited_facts using (instruction_hash, shard_id)"""
FAULTS = {
    "Wrong argument": "n_wrong_argument",
    "Repeated": "n_repeated",
    "Forbidden": "n_forbidden",
    "Unexpected": "n_unexpected",
    "Missing": "n_missing",
}
EARLY = [
    figure("Acts early", "early_share", ".0f", "%"),
    figure("If it does", "early_performance", group="Score"),
    figure("Otherwise", "other_performance", group="Score"),
    *(count(heading, key, "Conversations with such a call") for heading, key in FAULTS.items()),
    count("At the limit", "n_at_limit"),
    count("Conversations", "n_conversations"),
]
AWAITED = [
    linked_words("Instruction", "instruction_id", to_instruction),
    words("Tool", "name"),
    words("Argument", "argument"),
    Column("Shard not yet given", lambda row: Cell(row["shard_text"] or MISSING), is_text=True),
    count("Early", "n_conversations", "Runs"),
    count("All", "n_runs", "Runs"),
]


def tables(source: Source) -> dict[str, dict[str, list[Row]]]:
    """The rows of `tool_use` and `awaited_facts` by result, each fact with the words of its shard."""
    texts = {
        (row["instruction_hash"], row["shard_id"]): row["text"]
        + "\N{HORIZONTAL ELLIPSIS}" * (row["length"] > LONGEST_SHARD)
        for row in source.rows(SHARDS)
    }
    awaited = {
        key: [row | {"shard_text": texts.get((row["instruction_hash"], row["shard_id"]))} for row in rows]
        for key, rows in source.by_result("awaited_facts").items()
    }
    return {"tool_use": source.by_result("tool_use"), "awaited_facts": awaited}


def cause(analysed: Analysed) -> Cause:
    rows = analysed.rows("tool_use")
    lead = (
        "A conversation acts early if a call needs a fact that the user has not given yet. A missing call is "
        "an expected one that was never made. The limit is that on rounds of calls in a turn."
    )
    blocks: list[Block] = [analysed.table("tool_use", "Early calls, and other wrong ones", lead, EARLY, rows)]
    if not any(row["n_calls"] for row in rows):
        blocks.append(
            Note("No conversation has any tool call. Check the set-up before you trust the scores.")
        )
    section = Section(
        "acting-early",
        "Does it act too early?",
        "A model that calls a tool before it has the facts must guess an argument, or leave it out.",
        [*blocks, *_awaited(analysed)],
    )
    return Cause("acting too early", section, analysed.sign(rows, signs.acting_early))


def _awaited(analysed: Analysed) -> Iterator[Block]:
    rows = [
        row
        for same in grouped(analysed.rows("awaited_facts"), "result_id")
        for row in sorted(same, key=lambda row: (-row["n_conversations"], row["instruction_id"]))
    ]
    if rows:
        lead = "In each setting, the most frequent come first. No shard is named where several could hold it."
        yield analysed.table("awaited_facts", "The facts that it did not wait for", lead, AWAITED, rows)
