"""The transcript browser's data. It is in scripts, since a page opened from disk cannot fetch."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from lostconv_assets.report import browser_queries as queries
from lostconv_assets.report.loss import TOO_FEW
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import interval, lacks_interval, provenance
from lostconv_assets.store.tables import Row

MOST_TRANSCRIPTS = 20_000
MOST_TRANSCRIPT_BYTES = 100_000_000
BYTES_A_FILE = 400_000
INSTRUCTIONS_A_FILE = 50
FILES_AT_ONCE = 16
LONGEST_OPENING = 160
SHOWN_OF_A_RESULT = (
    *("name", "model", "remedy", "task", "setting", "assistant_id", "instruction_set", "grading_id"),
    *("performance", "aptitude", "unreliability", "pass_k", "k", "n_instructions", "native_tools"),
    *("persona", "origin", "condition_id", "is_sample"),
)
SHOWN_OF_A_CONVERSATION = (
    *("conversation_id", "repetition", "status", "score", "n_turns", "labels", "has_attempt", "cause"),
    "file",
)


def write_browser_data(source: Source, folder: Path, wanted: Collection[str] = ()) -> int:
    """Returns how many transcripts it holds. A sample takes the conversation ids in `wanted` first."""
    folder.mkdir()
    # DuckDB keeps the turns in memory once it has read them, so this large query goes before that.
    for result_id, rows in groupby(
        source.rows(queries.RUNS), key=lambda row: source.result(row)["result_id"]
    ):
        _write(folder, f"result-{result_id}", _array(row["row"] for row in rows))
    source.warehouse.execute(queries.SIZES)
    limits = {"most": MOST_TRANSCRIPTS, "most_bytes": MOST_TRANSCRIPT_BYTES, "a_file": BYTES_A_FILE}
    source.warehouse.execute(queries.CHOOSE, limits | {"wanted": list(wanted)})
    index = source.rows(queries.INDEX)
    _write_transcripts(source, folder, max((row["file"] for row in index), default=0))
    instructions = list(_write_instructions(source, folder))

    result_places = {row["result_id"]: place for place, row in enumerate(source.results)}
    instruction_places = {row[0]: place for place, row in enumerate(instructions)}
    catalogue = {
        "nStored": source.rows("select count(*) as n from conversations")[0]["n"],
        "results": list(_results(source)),
        "instructions": instructions,
        "conversations": [
            [
                result_places[source.result(row)["result_id"]],
                instruction_places[row["instruction_hash"]],
                *(row[key] for key in SHOWN_OF_A_CONVERSATION),
            ]
            for row in index
        ],
    }
    _write(folder, "catalogue", json.dumps(catalogue, separators=(",", ":")))
    return len(index)


def _results(source: Source) -> Iterator[Row]:
    """A night's sample also has its night, and the conditions of that night's baseline."""
    nights = {row["condition_id"]: row for row in source.rows(queries.NIGHTS)}
    for row in source.results:
        limits = interval(row, "performance")
        yield {
            **{key: row[key] for key in SHOWN_OF_A_RESULT},
            **nights.get(row["condition_id"], {}),
            "id": row["result_id"],
            "interval": limits and f"95% interval: {limits}",
            "caption": provenance([row]) + (f" {TOO_FEW}." if lacks_interval(row, "performance") else ""),
        }


def _write_transcripts(source: Source, folder: Path, last_file: int) -> None:
    for first in range(0, last_file + 1, FILES_AT_ONCE):
        source.warehouse.execute(
            "create or replace temp table loading as from chosen where file >= ? and file < ?",
            [first, first + FILES_AT_ONCE],
        )
        for file, rows in groupby(
            source.warehouse.execute(queries.TRANSCRIPTS).fetchall(), key=lambda row: row[0]
        ):
            _write(folder, f"transcripts-{file}", _array(row[1] for row in rows))


def _write_instructions(source: Source, folder: Path) -> Iterator[list[Any]]:
    """Yields the catalogue's entry for each: its hash, id, opening words and file."""
    rows = source.rows(queries.INSTRUCTIONS)
    for file, start in enumerate(range(0, len(rows), INSTRUCTIONS_A_FILE)):
        some = rows[start : start + INSTRUCTIONS_A_FILE]
        records = [
            {"hash": row["instruction_hash"], "shards": row["shards"], "fields": _fields(row)} for row in some
        ]
        _write(folder, f"instructions-{file}", json.dumps(records))
        for row in some:
            opening = row["shards"][0]["text"] or "" if row["shards"] else ""
            cut = opening[:LONGEST_OPENING] + "\N{HORIZONTAL ELLIPSIS}" * (len(opening) > LONGEST_OPENING)
            yield [row["instruction_hash"], row["instruction_id"] or row["instruction_hash"], cut, file]


def _fields(row: Row) -> list[tuple[str, str]]:
    """The short ones, which hold the whole question and its reference answer."""
    fields = json.loads(row["fields"] or "null") or {}
    texts = (
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in fields.items()
        if value is not None
    )
    return [(name, text) for name, text in texts if len(text) <= queries.LONGEST_FIELD]


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


def _write(folder: Path, name: str, content: str) -> None:
    # A browser may guess that a file with tags in it is a page.
    safe = content.replace("<", "\\u003c")
    (folder / f"{name}.js").write_text(f'receive("{name}", {safe});\n', encoding="utf-8")
