import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from lostconv_assets.instructions.sets import load_set
from lostconv_assets.tasks.database import execution
from tests.support.database import SCHEMA, write_database

ARGUMENTS = ["score", "--instructions", "mine.json", "--replies", "replies.jsonl"]


def math(answer, task_id="q"):
    return {"task_id": task_id, "task": "math", "question": "How many?", "answer": f"#### {answer}"}


def database(reference, task_id="q", db_id="town"):
    fields = {"fully_specified_question": "Who?", "schema_sql": SCHEMA, "reference_sql": reference}
    return {"task_id": task_id, "task": "database", "db_id": db_id} | fields


ACTIONS = {
    "task_id": "q",
    "task": "actions",
    "fully_specified_question": [[{"role": "user", "content": "Average 1 and 2, and also 3 and 4."}]],
    "function": [
        {
            "name": "mean",
            "description": "The mean.",
            "parameters": {
                "type": "dict",
                "properties": {"xs": {"type": "array", "items": {"type": "float"}}},
                "required": ["xs"],
            },
        }
    ],
    "reference_answer": [{"mean": {"xs": [[1.0, 2.0]]}}, {"mean": {"xs": [[3.0, 4.0]]}}],
}
OVER_20 = database("SELECT name FROM t WHERE age > 20")
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"


@pytest.fixture
def score(lostconv, tmp_path, monkeypatch):
    monkeypatch.setenv("LOSTCONV_SOURCES", str(tmp_path / "sources"))

    def score(instructions, replies):
        Path("mine.json").write_text(json.dumps(instructions))
        Path("replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
        result = lostconv(*ARGUMENTS)
        result.lines = [json.loads(line) for line in result.out.splitlines()]
        return result

    return score


def to(task_id, *replies):
    return [{"task_id": task_id, "reply": reply} for reply in replies]


@pytest.mark.parametrize(
    ("instruction", "reply", "expected"),
    [
        (math(40), "$40.00", 100),
        (math(100), "$100.00", 100),
        (math(1200), "1,200", 100),
        (math(7), "17", 0),
        (math(-3), "3", 0),
        (math(12), "It comes to (12)!", 100),
        (math(15), "Out of 200, that is 15%", 100),
        (math(18), "The answer is **18** apples, after 3 days.", 100),
        (math(18), "<think>It is 17.</think>18", 100),
        (OVER_20, "```sql\nSELECT name\n-- adults only\nFROM t WHERE age > 20\n```", 100),
        (database("SELECT avg(value) FROM t"), "SELECT avg(value) FROM t", 100),
        (OVER_20, "SELECT name FROM t WHERE age > 99", 0),
        (OVER_20, "```sql\nDROP TABLE t\n```", 0),
        (OVER_20, "```sql\nATTACH 'other.db' AS other\n```", 0),
        (OVER_20, f"```sql\n{ENDLESS}\n```", 0),
        (ACTIONS, "[mean(xs=[1, 2]), mean(xs=[3, 4])]", 100),
        (ACTIONS, "```python\n[mean(xs=[3.0, 4.0]), mean(xs=[1, 2])]\n```", 100),
        (ACTIONS, "[mean(xs=open('other.db', 'w') and [1, 2]), mean(xs=[3, 4])]", 0),
    ],
)
def test_scoring_cases(score, tmp_path, monkeypatch, instruction, reply, expected):
    if ENDLESS in reply:
        monkeypatch.setattr(execution, "CPU_SECONDS", 0.5)
    file = write_database(tmp_path / "sources")
    before = file.read_bytes()

    result = score([instruction], to("q", reply))

    assert (result.code, [line["score"] for line in result.lines]) == (0, [expected])
    assert file.read_bytes() == before
    assert not list(tmp_path.rglob("other.db"))


def test_no_answer_is_null_and_zero(score):
    replies = to(
        "q", "<think>It is 18.</think>", "<think>It is 18.", "It is 18.</think>Hm.", None, "", "Of what?"
    )
    assert score([math(18)], replies).lines == [{"task_id": "q", "answer": None, "score": 0}] * len(replies)


def test_lines_keep_their_order_and_their_ids_as_written(score, tmp_path):
    write_database(tmp_path / "sources")
    replies = [*to("q", OVER_20["reference_sql"]), *to(7, "5"), *to("7", 4), *to("q", "SELECT 1")]
    lines = score([math(4, task_id=7.0), OVER_20], replies).lines
    assert [(line["task_id"], line["score"]) for line in lines] == [("q", 100), (7, 0), ("7", 100), ("q", 0)]


def test_an_accent_in_an_id_may_be_saved_either_way(score):
    assert score([math(4, "caf\u00e9")], to("cafe\u0301", "4")).lines[0]["score"] == 100


def test_shards_and_unused_records_do_not_matter(score):
    instructions = [math(4) | {"shards": 3}, math(4) | {"shards": ["a"]}, {"task_id": "other"}, "junk"]
    assert score(instructions, to("q", "4")).lines[0]["score"] == 100


def test_a_missing_database_is_never_a_score(score):
    result = score([OVER_20, math(4, "m")], [*to("q", "SELECT name FROM t", None), *to("m", "4")])
    assert result.code == 1
    assert [line["score"] for line in result.lines] == [None, None, 100]
    assert ["town.sqlite" in line.get("error", "") for line in result.lines] == [True, True, False]


def test_a_scorer_fault_is_never_a_score(score, tmp_path):
    write_database(tmp_path / "sources")
    result = score([database("SELECT nothing FROM nowhere")], to("q", "SELECT 1"))
    assert (result.code, result.lines[0]["score"]) == (1, None)
    assert "reference_sql fails" in result.lines[0]["error"]


@pytest.mark.parametrize(
    ("instructions", "record", "cause"),
    [
        ([], {"task_id": "q", "reply": "4"}, "no instruction in mine has the task_id 'q'"),
        ([math(4), math(5)], *to("q", "4"), "ambiguous: mine.json, record 2 and mine.json, record 3"),
        ([math(4)], {"task_id": "q"}, "`reply` must be given"),
        ([math(4)], *to("q", ["4"]), "`reply` must be given"),
        ([math(4)], {"reply": "4"}, "`task_id` must be given"),
        ([math(4)], "4", "must be a JSON object"),
        ([math("many")], *to("q", "4"), "(mine.json, record 2) is malformed: answer"),
        ([math(4) | {"task": "maths"}], *to("q", "4"), "unknown task 'maths'"),
        ([math(4) | {"task": "rubric", "rubric": "Says 4."}], *to("q", "4"), "needs a judge"),
    ],
)
def test_bad_input_is_named_before_anything_is_printed(score, instructions, record, cause):
    result = score([math(1, "fine"), *instructions], [*to("fine", "1"), record])
    assert (result.code, result.out) == (2, "")
    assert result.err.startswith("lostconv: replies.jsonl, line 2: ")
    assert cause in result.err


def test_a_judges_stand_in_is_named(lostconv, home):
    row = next(each for each in load_set("starter", home).instructions if each.task == "summary")
    Path("replies.jsonl").write_text(json.dumps(to(row.instruction_id, "- Nothing happened [1]")))
    result = lostconv("score", "--instructions", "starter", "--replies", "replies.jsonl")
    assert "lexical" in json.loads(result.out)["scorer"]


def test_it_reads_any_encoding_and_imports_nothing_heavy():
    Path("mine.json").write_text(json.dumps(math(4)))
    Path("replies.jsonl").write_bytes(
        gzip.compress('\r\n{"task_id": "q", "reply": "4"}\r\n'.encode("utf-16"))
    )
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lostconv_assets", *ARGUMENTS],
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["score"] == 100
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"great_expectations", "dagster", "litellm", "pandas"}
