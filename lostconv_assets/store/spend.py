"""Keeps the Parquet table `llm_calls` level with the journal, so that recorded spend never shrinks.

A call that the table has and the journal has lost is noted beside the journal, in `<name>.lost.parquet`.
"""

from operator import itemgetter
from pathlib import Path

import polars as pl

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.store.blame_table import REPLAYS_SUFFIX
from lostconv_assets.store.journal import is_being_written, read_journal
from lostconv_assets.store.parquet import Damaged, read_frame, read_notes, write_frame
from lostconv_assets.store.tables import LLM_CALLS

SHARDING_JOURNAL = "sharding.jsonl"
SHARDING_CALLS = ("_sharding", "calls")
PAYMENT = ["call_id", "called_at"]
"""A call whose reply was lost is paid for again, under the same id."""


def store_all_calls(home: Home) -> list[str]:
    """For every journal that is or was there, but those that a run is writing. Gives the warnings."""
    journals = {*home.journal.glob("*/*/[!.]*.jsonl"), *home.journal.glob(f"*/{SHARDING_JOURNAL}")}
    journals |= {
        path.with_suffix("").with_suffix(".jsonl") for path in home.journal.rglob("[!.]*.lost.parquet")
    }
    for path in (home.parquet / LLM_CALLS.name).glob("*/*/[!.]*.parquet"):
        folder, task = path.parts[-3:-1]
        is_sharding = (task, path.stem) == SHARDING_CALLS
        journal = home.journal / folder / (SHARDING_JOURNAL if is_sharding else f"{task}/{path.stem}.jsonl")
        if journal not in journals and (is_sharding or "journal_bytes" in read_notes(path)):
            journals.add(journal)
    warnings = [store_calls(home, journal) for journal in sorted(journals) if not is_being_written(journal)]
    return list(filter(None, warnings))


def store_calls(home: Home, journal: Path) -> str | None:
    """Gives a warning if the journal has lost calls since it was last read."""
    folder, *place = journal.relative_to(home.journal).with_suffix("").parts
    is_sharding = len(place) == 1
    path = LLM_CALLS.path(home, folder, *(SHARDING_CALLS if is_sharding else place))
    stat = journal.stat() if journal.exists() else None
    size = str(stat.st_size if stat else 0)
    is_same_size = read_notes(path).get("journal_bytes") == size
    if is_same_size and not (stat and stat.st_mtime_ns > path.stat().st_mtime_ns):
        return None

    # Read before the journal, which a run may have added to and stored meanwhile.
    stored = _or_empty(read_frame(path))
    journalled = _journalled_calls(journal).unique(PAYMENT, maintain_order=True)
    # A replay is no conversation of ours, so its calls count as spend and in nothing else.
    if is_sharding or journal.stem.endswith(REPLAYS_SUFFIX):
        unplaced = (pl.lit(None, LLM_CALLS.schema[name]).alias(name) for name in ("conversation_id", "turn"))
        journalled = journalled.with_columns(unplaced)
    lost_path = journal.with_suffix(".lost.parquet")
    noted = _read_lost(lost_path)
    known = pl.concat([noted, journalled])
    newly_lost = stored.join(known, on=PAYMENT, how="anti", nulls_equal=True)
    if not newly_lost.is_empty():
        earlier_ids = [_earlier_id(payment) for payment in known.select(PAYMENT).iter_rows()]
        newly_lost = newly_lost.filter(~pl.col("call_id").is_in(earlier_ids))
    lost = pl.concat([noted, newly_lost]).join(journalled, on=PAYMENT, how="anti")
    if lost.is_empty():
        lost_path.unlink(missing_ok=True)
    elif not lost.equals(noted):
        write_frame(lost_path, lost, {})
    write_frame(path, _with_unique_ids(pl.concat([lost, journalled])), {"journal_bytes": size})
    if newly_lost.is_empty():
        return None
    return (
        f"{journal} {'is cut short or damaged' if stat else 'is missing'}: it has lost {newly_lost.height:,} "
        f"of its paid replies, which cost ${newly_lost['cost_usd'].sum():,.4f}. Their spend stays on record. "
        "Restore it from a backup, or they are paid for again if they are ever needed."
    )


def _journalled_calls(journal: Path) -> pl.DataFrame:
    """Only the table's columns are kept of each line, so the replies are never all in memory."""
    columns = itemgetter(*LLM_CALLS.schema)
    rows = [columns(vars(entry) | vars(entry.reply)) for entry in read_journal(journal)]
    by_column = dict(zip(LLM_CALLS.schema, zip(*rows, strict=True), strict=False))
    return pl.DataFrame(by_column or None, schema=LLM_CALLS.schema)


def _with_unique_ids(calls: pl.DataFrame) -> pl.DataFrame:
    """Of the payments for one call, the last keeps its id."""
    is_last = calls["call_id"].is_last_distinct()
    if is_last.all():
        return calls
    ids = [
        payment[0] if keeps else _earlier_id(payment)
        for payment, keeps in zip(calls.select(PAYMENT).iter_rows(), is_last, strict=True)
    ]
    return calls.with_columns(call_id=pl.Series(ids, dtype=pl.String))


def _earlier_id(payment: tuple[object, ...]) -> str:
    return content_hash([str(part) for part in payment])


def _read_lost(path: Path) -> pl.DataFrame:
    try:
        return _or_empty(read_frame(path))
    except Damaged as damage:
        cure = "It notes what lost replies cost. Restore it from a backup, or delete it."
        raise Damaged(path, damage.cause, cure) from None


def _or_empty(calls: pl.DataFrame | None) -> pl.DataFrame:
    return pl.DataFrame(schema=LLM_CALLS.schema) if calls is None else calls
