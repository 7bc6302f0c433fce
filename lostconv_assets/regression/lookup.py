"""Finds the sides that a name can mean, and reads them from the warehouse."""

from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from lostconv_assets.errors import InputError
from lostconv_assets.instructions.sets import FILE_ENDING
from lostconv_assets.regression.sides import JUDGED_SETTING, SAMPLE_PREFIX, Result, Side, Terms, label
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row

SHORTEST_ID = 6
MOST_LISTED = 20

SUBJECTS = f"""
    select distinct
        evaluation_id, conditions.model, model_id, conditions.snapshot, evaluations.remedy, instruction_set
    from evaluations
    join conditions using (condition_id)
    join metrics using (condition_id, grading_id)
    where evaluations.setting = '{JUDGED_SETTING}' and n_completed > 0
    order by conditions.model, conditions.snapshot nulls first, evaluations.remedy nulls first,
        instruction_set, evaluation_id"""
TERMS = """
    select evaluations.task, evaluations.setting, protocol_id, conditions.user_model, user_temperature,
        plays_on, prompts_hash, grading_id, labeller, judge, scorer_version
    from evaluations
    join conditions using (condition_id)
    left join gradings using (grading_id)
    where evaluation_id = $evaluation_id"""
ITS_CONVERSATIONS = """(
    select * from graded_conversations
    semi join (from evaluations where evaluation_id = $evaluation_id) using (condition_id, grading_id)
    where instruction_set = $instruction_set)"""
# A conversation that never began says nothing either way, so it is not counted as lost.
RESULTS = f"""
    select setting, instruction_hash, coalesce(instruction_id, instruction_hash) as instruction_id, task,
        bool_or(status = 'skipped') as is_skipped,
        coalesce(list(score order by repetition) filter (status <> 'unfinished' or n_turns > 0), []) as scores
    from {ITS_CONVERSATIONS}
    where status <> 'not_applicable'
    group by all order by all"""
EXTRAS = f"""
    select
        (
            select count(*) from instructions
            where is_valid and instruction_set = $instruction_set
                and task in (
                    select task from evaluations
                    where evaluation_id = $evaluation_id and setting = '{JUDGED_SETTING}')
        ) as n_valid,
        (
            select arg_min(served_model, called_at) from llm_calls
            semi join {ITS_CONVERSATIONS} using (conversation_id)
            where role = 'assistant'
        ) as served_model,
        (select max(confidence) from nightly_verdicts where evaluation_id = $evaluation_id)
            as sampled_confidence"""
TRAITS = """
    select concat_ws(
        ', ', 'temperature ' || min(temperature), max(max_tokens) || ' tokens',
        'system prompt ' || to_json(left(min(system_prompt), 60)),
        'remedy version ' || min(remedy_version), 'remedy by ' || min(remedy_model),
        'user ' || coalesce(min(evaluations.user_model), max(evaluations.user_mode)),
        'labels by ' || min(labeller), 'judge ' || min(judge))
    from evaluations join conditions using (condition_id) left join gradings using (grading_id)
    where evaluation_id = ?"""


def all_empty_warning(warehouse: DuckDBPyConnection, side: Side) -> str | None:
    """Against the zeros of a broken set-up, any other side looks good."""
    keys = {"evaluation_id": side.evaluation_id, "instruction_set": side.instruction_set}
    [row] = fetch_rows(warehouse, f"select count(*) as n from {ITS_CONVERSATIONS} where is_all_empty", keys)
    if not row["n"]:
        return None
    return f"{side.label} has only empty replies in {row['n']:,} of its conversations. Check its set-up."


def find_sides(warehouse: DuckDBPyConnection, name: str, instruction_set: str | None) -> list[Side]:
    """`name` is MODEL[+REMEDY][@SNAPSHOT], or the start of an id. No sample or remedy is ever implied."""
    subjects = fetch_rows(warehouse, SUBJECTS)
    in_set = [row for row in subjects if not instruction_set or _is_named(row, instruction_set)]
    found = (
        [row for row in in_set if _label(row) == name]
        or [row for row in in_set if _stem(row) == name and not row["snapshot"].startswith(SAMPLE_PREFIX)]
        or [row for row in in_set if len(name) >= SHORTEST_ID and row["evaluation_id"].startswith(name)]
    )
    if not found:
        where = f" on {instruction_set}" if instruction_set else ""
        near = [row for row in subjects if name in (row["model"], _stem(row))] or subjects
        known = list(dict.fromkeys(f"{_label(row)} on {row['instruction_set']}" for row in near))
        there = f" There are: {'; '.join(known[:MOST_LISTED])}." if known else ""
        raise InputError(f"No evaluation named {name!r}{where} has SHARDED scores.{there}")
    return [_read(warehouse, row) for row in found]


def reread(warehouse: DuckDBPyConnection, side: Side) -> Side | None:
    """The same evaluation and set as they stand now; None if they are no longer stored."""
    subject = side.model_dump(
        include={"evaluation_id", "model", "model_id", "snapshot", "remedy", "instruction_set"}
    )
    now = _read(warehouse, subject)
    return now if now.results else None


def list_choices(warehouse: DuckDBPyConnection, sides: Sequence[Side]) -> str:
    lines = dict.fromkeys(
        f"  {side.evaluation_id}  {side.label} on {side.instruction_set}: "
        + warehouse.execute(TRAITS, [side.evaluation_id]).fetchall()[0][0]
        for side in sides
    )
    return "\n".join(["Name one by its id, and its set with --instructions:", *lines])


def _is_named(subject: Row, asked: str) -> bool:
    """By the set's full name, or by its file, whatever that held at the time."""
    name = subject["instruction_set"]
    return asked == name or name.rpartition("@")[0] == FILE_ENDING.sub("", Path(asked).name) != ""


def _label(subject: Row) -> str:
    return label(subject["model"], subject["snapshot"], subject["remedy"])


def _stem(subject: Row) -> str:
    return label(subject["model"], None, subject["remedy"])


def _read(warehouse: DuckDBPyConnection, subject: Row) -> Side:
    keys = {name: subject[name] for name in ("evaluation_id", "instruction_set")}
    terms: dict[str, dict[str, Terms]] = {}
    for row in fetch_rows(warehouse, TERMS, {"evaluation_id": subject["evaluation_id"]}):
        terms.setdefault(row["setting"], {})[row["task"]] = Terms.of(row)
    results: dict[str, dict[str, Result]] = {}
    skipped = set()
    for row in fetch_rows(warehouse, RESULTS, keys):
        if row["is_skipped"]:
            skipped.add(row["instruction_hash"])
        else:
            result = Result(**{name: row[name] for name in Result.model_fields})
            results.setdefault(row["setting"], {})[row["instruction_hash"]] = result
    (extras,) = fetch_rows(warehouse, EXTRAS, keys)
    return Side(**subject, **extras, terms=terms, results=results, skipped=sorted(skipped))
