"""The transcript browser's data. It is in scripts, since a page opened from disk cannot fetch."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import interval, provenance
from lostconv_assets.store.tables import Row

MOST_TRANSCRIPTS = 20_000
MOST_TRANSCRIPT_BYTES = 100_000_000
BYTES_A_FILE = 400_000
INSTRUCTIONS_A_FILE = 50
LONGEST_FIELD = 2_000
LONGEST_OPENING = 160

# Every condition gives its instructions in one order, so that the settings hold the same ones.
# An instruction's best and worst runs go first, to have a pair to set side by side.
CHOOSE = """
    create or replace temp table chosen as
    with sizes as (
        select
            conversation_id,
            sum(strlen(user_message) + strlen(reply) + coalesce(strlen(thinking), 0)
                + coalesce(strlen(sent_json), 0) + coalesce(strlen(steps_json), 0)) as n_bytes
        from turns group by conversation_id
    ),
    old_nights as (
        select condition_id from evaluations join nightly_verdicts using (evaluation_id)
        where night <= (select max(night) from nightly_verdicts) - 7
    ),
    placed as (
        select
            conversation_id, condition_id, instruction_hash, repetition,
            coalesce(n_bytes, 0) as n_bytes,
            conversation_id in (select unnest($wanted::varchar[])) as is_wanted,
            condition_id in (from old_nights) as is_old,
            dense_rank() over (partition by condition_id, instruction_set order by instruction_hash) as place,
            row_number() over (runs order by score desc nulls last, repetition) > 1
                and row_number() over (runs order by score nulls last, repetition desc) > 1 as is_middling
        from conversations left join sizes using (conversation_id)
        window runs as (partition by condition_id, instruction_hash)
    ),
    fitting as (
        from placed
        window queue as (
            order by is_wanted desc, is_old, is_middling, if(is_middling, repetition, 0), place, condition_id,
                repetition
        )
        qualify row_number() over queue <= $most and sum(n_bytes) over queue <= $most_bytes
    )
    select
        conversation_id,
        (sum(n_bytes + 500) over (order by instruction_hash, conversation_id) // $a_file)::int as file
    from fitting"""
TRANSCRIPTS = """
    with reviewed as (
        select
            conversation_id,
            turn,
            list({
                name: name, outcome: outcome, expected: expected_call, differing: differing_arguments,
                awaited: awaited_arguments
            } order by position) as calls
        from tool_calls semi join loading using (conversation_id)
        group by conversation_id, turn
    ),
    unmade as (
        select conversation_id, list(expected_call order by position) as missing
        from missing_calls semi join loading using (conversation_id)
        group by conversation_id
    ),
    judged as (
        select conversation_id, turn, list([verdict, criterion, reason] order by position) as rulings
        from criteria semi join loading using (conversation_id) group by all
    ),
    played as (
        select
            conversation_id,
            list({
                turn: turn, shard: shard_id, user: user_message, reply: reply, thinking: thinking,
                sent: sent_json, label: label, finish: finish_reason, isCounted: is_counted,
                isPlanted: is_planted, twist: twist, flags: user_flags, fallback: user_fallback,
                isAttempt: attempts.turn is not null, score: score, loggedScore: logged_score,
                answer: if(steps_json is null, answer, null), criteria: rulings,
                tools: if(
                    steps_json is null,
                    null,
                    {steps: steps_json, calls: coalesce(calls, []), awaitsConfirmation: awaits_confirmation}
                )
            }) as turns
        from (from turns semi join loading using (conversation_id)) as turns
        left join (from attempts semi join loading using (conversation_id)) as attempts
            using (conversation_id, turn)
        left join reviewed using (conversation_id, turn) left join judged using (conversation_id, turn)
        group by conversation_id
    )
    select file, to_json({
        id: conversation_id, grading: grading_id, status: status, endReason: end_reason, error: error,
        score: score, loggedScore: logged_score, turns: list_sort(coalesce(turns, [])), missing: missing
    })
    from loading join conversations using (conversation_id) left join played using (conversation_id)
    left join unmade using (conversation_id)
    order by file, conversation_id"""
FILES_AT_ONCE = 64
INDEX = """
    with labelled as (
        select conversation_id, list_sort(list(distinct label)) as labels
        from turns semi join chosen using (conversation_id)
        where is_counted and label is not null
        group by conversation_id
    )
    select
        conversation_id, condition_id, grading_id, instruction_set, instruction_hash, repetition, status,
        score, n_turns, coalesce(labels, []) as labels, file
    from chosen join conversations using (conversation_id) left join labelled using (conversation_id)
    order by task, instruction_id, model, setting, condition_id, repetition"""
RUNS = """
    with runs as (
        select
            condition_id, grading_id, instruction_set, instruction_hash,
            list({repetition: repetition, id: conversation_id, status: status, score: score}) as runs
        from graded_conversations
        group by all
    ),
    axes as (
        select instruction_set, instruction_hash, instruction_json ->> '$.fields.axis' as axis
        from instructions where task = 'multichallenge' and is_valid
    )
    select condition_id, grading_id, instruction_set, to_json({
        hash: instruction_hash, id: instruction_id, nRuns: n_runs, performance: performance,
        aptitude: aptitude, unreliability: unreliability, runs: list_sort(runs), axis: axis
    }) as row
    from instruction_metrics join runs using (condition_id, grading_id, instruction_set, instruction_hash)
    left join axes using (instruction_set, instruction_hash)
    order by condition_id, grading_id, instruction_set, performance nulls last,
        instruction_id, instruction_hash"""
INSTRUCTIONS = f"""
    with played as (
        select instruction_hash, min(instruction_id) as instruction_id from instruction_metrics group by all
    ),
    records as (
        select instruction_hash, min(instruction_json) as record
        from instructions semi join played using (instruction_hash) group by all
    ),
    parts as (
        select
            instruction_hash,
            list({{id: shard_id, text: left(text, {LONGEST_FIELD}), length: length(text)}} order by position)
                as shards
        from shards group by all
    )
    select
        instruction_hash, instruction_id, coalesce(shards, []) as shards,
        (record -> 'fields')::varchar as fields
    from played left join records using (instruction_hash) left join parts using (instruction_hash)
    order by instruction_hash"""
SHOWN_OF_A_RESULT = (
    *("name", "model", "remedy", "task", "setting", "assistant_id", "instruction_set", "grading_id"),
    *("performance", "aptitude", "unreliability", "pass_k", "k", "n_instructions", "native_tools"),
    "persona",
)


def write_browser_data(source: Source, folder: Path, wanted: Collection[str] = ()) -> int:
    """Returns how many transcripts it holds. A sample takes the conversation ids in `wanted` first."""
    folder.mkdir()
    limits = {"most": MOST_TRANSCRIPTS, "most_bytes": MOST_TRANSCRIPT_BYTES, "a_file": BYTES_A_FILE}
    source.warehouse.execute(CHOOSE, limits | {"wanted": list(wanted)})
    index = source.rows(INDEX)
    _write_transcripts(source, folder, max((row["file"] for row in index), default=0))
    for result_id, rows in groupby(source.rows(RUNS), key=lambda row: source.result(row)["result_id"]):
        _write(folder, f"result-{result_id}", _array(row["row"] for row in rows))
    instructions = list(_write_instructions(source, folder))

    result_places = {row["result_id"]: place for place, row in enumerate(source.results)}
    instruction_places = {row[0]: place for place, row in enumerate(instructions)}
    catalogue = {
        "results": [
            {key: row[key] for key in SHOWN_OF_A_RESULT}
            | {"id": row["result_id"], "interval": interval(row, "performance"), "caption": provenance([row])}
            for row in source.results
        ],
        "instructions": instructions,
        "conversations": [
            [
                result_places[source.result(row)["result_id"]],
                instruction_places[row["instruction_hash"]],
                *(
                    row[key]
                    for key in ("conversation_id", "repetition", "status", "score", "n_turns", "labels")
                ),
                row["file"],
            ]
            for row in index
        ],
    }
    _write(folder, "catalogue", json.dumps(catalogue, separators=(",", ":")))
    return len(index)


def _write_transcripts(source: Source, folder: Path, last_file: int) -> None:
    for first in range(0, last_file + 1, FILES_AT_ONCE):
        source.warehouse.execute(
            "create or replace temp table loading as from chosen where file >= ? and file < ?",
            [first, first + FILES_AT_ONCE],
        )
        for file, rows in groupby(source.warehouse.execute(TRANSCRIPTS).fetchall(), key=lambda row: row[0]):
            _write(folder, f"transcripts-{file}", _array(row[1] for row in rows))


def _write_instructions(source: Source, folder: Path) -> Iterator[list[Any]]:
    """Yields the catalogue's entry for each: its hash, id, opening words and file."""
    rows = source.rows(INSTRUCTIONS)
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
    return [(name, text) for name, text in texts if len(text) <= LONGEST_FIELD]


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


def _write(folder: Path, name: str, content: str) -> None:
    # A browser may guess that a file with tags in it is a page.
    safe = content.replace("<", "\\u003c")
    (folder / f"{name}.js").write_text(f'receive("{name}", {safe});\n', encoding="utf-8")
