import gzip
import json
from pathlib import Path

import pytest

from lostconv_assets.errors import InputError
from lostconv_assets.interchange.record import parse_log
from lostconv_assets.interchange.renderer import render
from lostconv_assets.interchange.writer import write_logs
from tests.support.provider import Provider
from tests.support.sums import configure, forgets, rows, run_arguments, write_sums

TURNS = """
    select setting, instruction_id, repetition, status, end_reason, conversations.score, turn, shard_id,
        user_message, reply, label, finish_reason, answer, attempts.score
    from conversations join turns using (conversation_id) left join attempts using (conversation_id, turn)
    order by all"""
FIGURES = "select full_performance, concat_performance, sharded_performance from leaderboard order by all"


@pytest.mark.slow
def test_export_then_import_gives_the_same_conversations(lostconv, monkeypatch, tmp_path):
    write_sums()
    with Provider(forgets) as tested:
        configure('system_prompt = "Be brief."', tested=tested)
        assert lostconv(*run_arguments(runs=2)).code == 0
        assert lostconv(*run_arguments("--temperature", 0)).code == 0
    turns, figures = rows(TURNS), rows(FIGURES)

    assert lostconv("export", "all.jsonl.gz").code == 0
    records = [json.loads(line) for line in gzip.decompress(Path("all.jsonl.gz").read_bytes()).splitlines()]
    assert {record["trace"][0]["content"] for record in records} == {
        request.messages[0]["content"] for request in tested.requests
    }
    assert {(record["conv_type"], record["score"]) for record in records} == {
        ("full", 1),
        ("concat", 1),
        ("sharded", 0),
    }
    for _ in range(2):
        assert "Exported 18 " in lostconv("export", "logs", "--model", "tested", "--task", "math").out
    assert len(list(Path("logs").iterdir())) == 3
    for bad in (["x.csv"], ["x.jsonl", "--model", "nobody"], ["sums.json"]):
        assert lostconv("export", *bad).code == 2

    assert lostconv("import", "logs").code == 0
    assert rows(
        "select origin, count(*), count(distinct comparison_id) from leaderboard group by 1 order by 1"
    ) == [
        ("imported", 2, 1),
        ("simulated", 2, 1),
    ]
    assert rows("select count(distinct comparison_id) from leaderboard") == [(2,)]

    monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "fresh"))
    assert lostconv("import", "all.jsonl.gz", "--instructions", "sums.json").code == 0
    assert (rows(TURNS), rows(FIGURES)) == (turns, figures)
    assert rows("select bool_and(score = logged_score) from conversations") == [(True,)]


def test_unlabelled_turns_unscored_attempts_and_their_label_names():
    class Sparse(dict):
        def __missing__(self, key):
            return None

    said = {"user_message": "ask", "reply": "say", "finish_reason": "stop"}
    attempt = said | {"label": "answer_attempt", "is_attempt": True, "answer": "4"}
    turns = [said, said | {"label": "refusal"}, attempt, attempt | {"score": 42.5}]
    names = {"setting": "sharded", "task": "t", "instruction_id": "i", "model": "m"}
    record = render(Sparse(names, score=42.5, repetition=1), [Sparse(turn) for turn in turns], "")

    assert (record["score"], '"response_type": "refuse"' in json.dumps(record)) == (0.425, True)
    assert [
        (turn.label, turn.evaluation and turn.evaluation.logged_score) for turn in parse_log(record).turns
    ] == [
        (None, None),
        ("refusal", None),
        ("answer_attempt", None),
        ("answer_attempt", 42.5),
    ]


@pytest.mark.parametrize("theirs", ['{"conv_id": "a", "note": "mine"}\n', "not a log"])
def test_other_logs_are_never_overwritten(theirs):
    Path("theirs.jsonl").write_text(theirs)
    records = [{"conv_id": "a", "lostconv": {}}]
    with pytest.raises(InputError, match="nothing was written"):
        write_logs({Path("new.jsonl"): records, Path("theirs.jsonl"): records})
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("theirs.jsonl", theirs)]
