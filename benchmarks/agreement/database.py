"""The database scorer and extractor against Spider's evaluator."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.agreement.logs import json_lines
from benchmarks.agreement.replies import passes
from benchmarks.agreement.report import Agreement
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.database.equality import same_rows
from lostconv_assets.tasks.database.execution import Database, run_query
from lostconv_assets.tasks.database.syntax import as_run, is_well_formed
from lostconv_assets.tasks.database.task import DatabaseTask
from lostconv_assets.tasks.sources import Sources

VERDICTS = "oracles/spider/verdicts.jsonl"
WRAPPINGS = (
    "{}",
    "```sql\n{}\n```",
    "Use `{}` for that.",
    "Here:\n{}\nThis query lists them.",
    "You can run {}. It works.",
)


def measure(data: Path) -> list[Agreement]:
    return [*measure_scorer(data), _extraction(_task(data), json_lines(data / VERDICTS))]


def measure_scorer(data: Path) -> list[Agreement]:
    task = _task(data)
    result = Agreement("database scorer", "Spider's evaluator, with its defaults")
    for row in json_lines(data / VERDICTS):
        ours = _passes(task, row["db_id"], row["gold"], row["predicted"])
        reason = None if ours == row["official"] else _explain(task, data, row)
        result.count(ours == row["official"], f"{row['system']}, row {row['row']}", reason)
    return [result]


def _passes(task: DatabaseTask, db_id: str, reference: str, answer: str) -> bool:
    fields = {"fully_specified_question": "unused", "schema_sql": "unused", "db_id": db_id}
    instruction = Instruction(
        instruction_id="unused", task="database", shards=(), fields=fields | {"reference_sql": reference}
    )
    return passes(task, instruction, answer)


def _explain(task: DatabaseTask, data: Path, row: dict[str, Any]) -> str | None:
    """The rule of the evaluator's that gives its verdict when we follow it too."""
    gold, predicted = (re.sub(r"(?i)\bdistinct\b", " ", row[key]) for key in ("gold", "predicted"))
    if _passes(task, row["db_id"], gold, predicted) == row["official"]:
        if row["official"]:
            return "on purpose: the rows are the same only once an inner DISTINCT is removed"
        return "on purpose: the rows are the same as written, and differ once DISTINCT is removed"
    database = Database(data / "sources/spider/database" / row["db_id"] / f"{row['db_id']}.sqlite")
    expected, found = (run_query(database, as_run(query)) for query in (gold, predicted))
    is_reordered = same_rows(expected, found, is_ordered=False) and not same_rows(
        expected, found, is_ordered=True
    )
    return "on purpose: tied rows come in another order" if is_reordered and not row["official"] else None


def _task(data: Path) -> DatabaseTask:
    return DatabaseTask(Sources(data / "sources", may_download=False), Prompts())


def _extraction(task: DatabaseTask, rows: Sequence[dict[str, Any]]) -> Agreement:
    """No log holds a scored database reply, so real queries are put into made-up ones."""
    result = Agreement("database extractor", "Spider queries in five made-up replies")
    for query in sorted({row[key].strip() for row in rows for key in ("gold", "predicted")}):
        reason = None if is_well_formed(query) else "SQLite cannot parse the query, so it scores 0 anyway"
        for wrapping in WRAPPINGS:
            reading = task.read(reply := wrapping.format(query))
            result.count((reading.label, reading.answer) == ("answer_attempt", query), reply, reason)
    return result
